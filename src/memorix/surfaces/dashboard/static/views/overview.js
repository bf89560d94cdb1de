// What needs attention, claims over time, and the repository by what is known of it.

import { action, notify, write } from "../acting.js";
import { read } from "../api.js";
import { ago, capital, counted, h, icon, number, svg, to } from "../dom.js";
import { callout, card, chip, empty, heading, prose } from "../parts.js";
import { load } from "../regions.js";
import { treemap } from "./treemap.js";

const BADGES = {
  stale: ["Stale claims", to("claims", { verdict: "stale" })],
  conflicts: ["Conflicts", to("conflicts")],
  review: ["Pending review", to("review")],
  links: ["Broken links", to("knowledge", { lint: "links" })],
  snapshot: ["Snapshot"],
  scan: ["Scan"],
  jobs: ["Jobs"],
};
const GROUPS = {
  holds: "holding",
  check: "to check",
  contradicted: "contradicted",
  unsure: "out of sight",
  unjudged: "not checked yet",
};

export function overview(parameters, view) {
  let path = parameters.path ?? "";
  const health = load(async () => {
    const state = await read("attention");
    return { ...state, ...(state.failing_jobs > 0 && (await read("jobs"))) };
  }, attention);
  const map = load(() => read("repository", { path }), repository);
  view.follow = (next) => {
    path = next.path ?? "";
    map.reload();
  };
  return [
    heading(
      "Memory Overview",
      "What agents believe about this project, checked against the code as it is now.",
    ),
    health,
    card("Repository", "Files by folder, coloured by the claims that are tied to them.", map),
    card(
      "Claims over time",
      "By when they were learned.",
      load(() => read("timeline"), timeline),
    ),
  ];
}

function attention(state) {
  const badges = Object.fromEntries(state.badges.map((badge) => [badge.name, badge]));
  const { snapshot } = state;
  const fix = (label, operation, done) => action(label, async () => notify(...done(await write(operation))));
  const worktree = {
    clean: "clean",
    dirty: `${counted(snapshot.changed_paths, "file")} changed`,
    unavailable: "no git",
  };
  const revision = snapshot.revision ? h("code", snapshot.revision.slice(0, 7)) : "No commit";
  const indexed = (done) => [`Indexed ${counted(done.completeness.indexed, "file")}.`];
  const ran = ({ failures }) => (failures.length ? [failures[0].error, "bad"] : ["The jobs are done."]);
  return h(
    "section.attention",
    { "aria-label": "What needs attention" },
    !state.enabled &&
      callout("warn", prose("Memorix is switched off for agents here: see `enabled` in memorix.toml.")),
    [badges.writes, badges.merge]
      .filter((badge) => !badge.ok)
      .map((badge) => callout("warn", prose(`${badge.message}. See \`${badge.command}\`.`))),
    h(
      "div.stats",
      h(
        "a.stat",
        { href: to("claims") },
        h("span", "Claims"),
        h("strong", number(state.claims)),
        h("small", "in use"),
      ),
      ["stale", "conflicts", "review", "links"].map((name) => stat(badges[name], state)),
    ),
    h(
      "div.checks",
      check(
        badges.snapshot,
        [revision, `, ${worktree[snapshot.worktree]}, first seen `, ago(snapshot.time)],
        fix("Index now", "index", indexed),
      ),
      check(
        badges.scan,
        badges.scan.ok
          ? `${counted(snapshot.completeness.indexed, "file")} in the code index`
          : prose(`See \`${badges.scan.command}\`.`),
      ),
      check(
        badges.jobs,
        badges.jobs.ok ? "Background work" : failedJobs(state),
        fix("Run again", "run-jobs", ran),
      ),
    ),
  );
}

function stat(badge, state) {
  const [label, href] = BADGES[badge.name];
  const tone = badge.ok ? "ok" : badge.name === "review" ? "accent" : badge.name === "stale" ? "warn" : "bad";
  const sampled = badge.name === "stale" && !state.all_judged;
  const notes = {
    stale: "to check, or contradicted",
    conflicts: "to settle",
    review: "drafts and proposals",
    links: "in pages",
  };
  const plain = !sampled && (badge.name !== "links" || state.workspace || badge.ok);
  return h(
    `a.stat.${tone}`,
    { href, "data-badge": badge.name },
    h("span", label),
    h("strong", number(badge.count)),
    h("small", plain ? notes[badge.name] : prose(badge.message)),
  );
}

function check(badge, detail, fix) {
  return h(
    `div.check.${badge.ok ? "good" : "warn"}`,
    { "data-badge": badge.name },
    icon(badge.ok ? "check" : "alert"),
    h("div", h("strong", h("span.hidden", `${BADGES[badge.name][0]}: `), badge.message), h("small", detail)),
    !badge.ok && fix,
  );
}

function failedJobs({ jobs = [], failures }) {
  const why = (job) => failures.find((failure) => failure.kind === job.kind)?.error ?? "failed";
  return jobs
    .filter((job) => job.attempts > 0 && ["failed", "queued"].includes(job.state))
    .map((job) => h("div", `${job.kind}: ${why(job)}`));
}

function repository(root) {
  if (!root.files && !root.claims) return empty("This worktree has no files.");
  const names = root.path ? root.path.split("/") : [];
  const crumb = (name, depth) =>
    h("a", { href: to("overview", { path: names.slice(0, depth).join("/") }) }, name);
  const counts = Object.entries(GROUPS)
    .filter(([group]) => root[group])
    .map(([group, words]) =>
      h("a", { href: to("claims", { path: root.path, verdict: group }) }, `${number(root[group])} ${words}`),
    );
  return [
    h(
      "div.map-head",
      h(
        "nav.crumbs",
        { "aria-label": "Folder" },
        crumb("All files", 0),
        names.map((name, at) => crumb(name, at + 1)),
      ),
      h("p.tally", counted(root.claims, "anchored claim"), counts),
    ),
    treemap(root),
    h(
      "ul.legend",
      h("li", h("i.swatch.none"), "Nothing known"),
      h("li", h("i.swatch.ramp"), "Fewer to more claims a file"),
      h("li", h("i.swatch.to-check"), "Share to check"),
      h("li", h("i.swatch.contradicted"), "Share that is contradicted"),
      root.unsure + root.unjudged > 0 && h("li", h("i.swatch.unsure"), "Share that is not checked"),
    ),
    root.troubled.length > 0 && troubled(root),
  ];
}

/** By their whole paths, for which a tile may have no room. */
function troubled(root) {
  const file = ({ path, check, contradicted }) =>
    h(
      "li",
      h("a.path", { href: to("claims", { path, verdict: "stale" }) }, path),
      contradicted > 0 && chip("bad", `${number(contradicted)} contradicted`),
      check > 0 && chip("warn", `${number(check)} to check`),
    );
  const more = h(
    "a",
    { href: to("claims", { path: root.path, verdict: "stale" }) },
    `and ${counted(root.more_troubled, "more file")}`,
  );
  return [
    h("h3", "Files with stale claims"),
    h("ul.troubled", root.troubled.map(file), root.more_troubled > 0 && h("li", more)),
  ];
}

function timeline({ days, periods, earlier }) {
  const total = (period) => period.in_use + period.drafts + period.retired;
  const most = Math.max(...periods.map((period) => total(period)));
  if (!most && !earlier) {
    return empty("No claims yet.", "Agents store them as they work. So can you, with “Add a claim”.");
  }
  const step = 10 ** Math.floor(Math.log10(Math.max(most / 2, 1)));
  const top = Math.max(2, Math.ceil(most / 2 / step) * step * 2);
  const day = (start) =>
    new Date(start).toLocaleDateString("en", {
      month: "short",
      day: "numeric",
      year: days > 1 ? "numeric" : undefined,
      timeZone: "UTC",
    });
  const told = ({ start, in_use, drafts, retired }) =>
    `${days > 1 ? `${days} days from ` : ""}${day(start)}: ${number(in_use)} in use, ${counted(drafts, "draft")}, ${number(retired)} retired`;
  const bar = (name, place, from, count) =>
    count > 0 && svg(`rect.${name}`, { x: place + 0.12, width: 0.76, y: top - from - count, height: count });
  const middle = periods[Math.floor(periods.length / 2)];
  return [
    h(
      "div.chart",
      h(
        "div.scale",
        { "aria-hidden": "true" },
        [top, top / 2, 0].map((value) => h("span", number(value))),
      ),
      svg(
        "svg",
        {
          viewBox: `0 0 ${periods.length} ${top}`,
          preserveAspectRatio: "none",
          role: "img",
          "aria-label": periods.filter(total).map(told).join("; "),
        },
        [0, top / 2, top].map((y) => svg("line", { x1: 0, x2: periods.length, y1: y, y2: y })),
        periods.map((period, place) =>
          svg(
            "g",
            svg("title", told(period)),
            svg("rect.column", { x: place, width: 1, y: 0, height: top }),
            bar("in-use", place, 0, period.in_use),
            bar("drafts", place, period.in_use, period.drafts),
            bar("retired", place, period.in_use + period.drafts, period.retired),
          ),
        ),
      ),
      h(
        "div.dates",
        { "aria-hidden": "true" },
        [day(periods[0].start), day(middle.start), "Today"].map((text) => h("span", text)),
      ),
    ),
    h(
      "ul.legend",
      h("li", h("i.swatch.in-use"), "Still in use"),
      h("li", h("i.swatch.drafts"), "Drafts"),
      h("li", h("i.swatch.retired"), "Retired since"),
      h(
        "li",
        capital(`each bar is ${days === 1 ? "a day" : `${days} days`}`),
        earlier > 0 && `; ${number(earlier)} are older`,
      ),
    ),
  ];
}
