// The knowledge map: claims in the clusters where they were born, with their files and the pages that cite them.

import { read } from "../api.js";
import { capital, counted, h, number, put, svg, to } from "../dom.js";
import { card, chip, choice, empty, freshnessChip, heading, prose } from "../parts.js";
import { kept } from "../place.js";
import { load } from "../regions.js";
import { claimBoxes, filterForm } from "./filters.js";

const TONES = {
  current: "good",
  moved: "good",
  holds: "good",
  changed: "warn",
  check: "warn",
  gone: "warn",
  contradicted: "warn",
  disputed: "bad",
};
const ORIGINS = {
  conversation: "Conversation",
  document: "Document",
  import: "Imported file",
  history: "Git history",
  direct: "Stored directly",
};
const TYPES = { claim: "Claim", file: "File", page: "Page" };
const ORDER = ["file", "claim", "page"];
const ALONG = { ArrowRight: 1, ArrowLeft: -1 };
const ACROSS = { ArrowDown: 1, ArrowUp: -1 };

export function graph(parameters, view) {
  let asked = parameters;
  const map = load(
    () => read("map", asked),
    (answer) => {
      const state = kept("graph"); // the selection and the zoom, for as long as the filters stay
      if (state.address !== to("graph", asked))
        Object.assign(state, { address: to("graph", asked), selected: null, zoom: null });
      view.anchor = () => /^file:(.*)/s.exec(state.selected)?.[1];
      return drawn(answer, Object.values(asked).some(Boolean), state);
    },
  );
  const sizes = Object.assign(
    choice("limit", [
      ["", "Latest 80"],
      ["30", "Latest 30"],
      ["200", "Latest 200"],
    ]),
    { ariaLabel: "How many claims" },
  );
  return [
    heading(
      "Knowledge map",
      "Claims, grouped by where each was born, with the files and pages that they touch. " +
        "It is not the code index, and shows no imports or calls; nor is it the list of claims.",
    ),
    filterForm("graph", view, parameters, [claimBoxes(), sizes], (values) => {
      asked = values;
      map.reload();
    }),
    map,
  ];
}

const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function originName({ id, kind }) {
  const [, client, conversation] = /^agent:([^#]*)#(.*)/s.exec(id) ?? [];
  return kind === "conversation" && client ? `${client} · ${conversation.slice(0, 8)}` : id;
}

function address({ type, ref }) {
  return {
    claim: to("claim", { id: ref }),
    file: to("claims", { path: ref }),
    page: to("knowledge", { name: ref }),
  }[type];
}

function drawn({ clusters, nodes, edges, total, left_out: leftOut }, filtered, remembered) {
  if (!nodes.length)
    return h(
      "div.card",
      empty(
        filtered ? "No claim matches." : "There is nothing to map yet.",
        !filtered && "The map is made of claims, and this project has none.",
      ),
    );
  // The layout is wide, and a narrow window is tall.
  if (innerWidth < 760) for (const one of [...nodes, ...clusters]) [one.x, one.y] = [one.y, one.x];
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const claims = nodes.filter((node) => node.type === "claim");
  const panel = h(
    "div.selection",
    { "aria-live": "polite" },
    h(
      "p.muted",
      "Click a node, or use the keys: ← and → go through files, claims or pages, and ↑ and ↓ between those.",
    ),
  );
  let selected;

  const lines = edges.map(({ source, target, type }) => {
    const [from, end] = [byId.get(source), byId.get(target)];
    return svg(`line.edge.${type}`, { x1: from.x, y1: from.y, x2: end.x, y2: end.y });
  });
  const marks = nodes.map((node) =>
    svg(
      `g.node.${node.type}-node.${TONES[node.state] ?? ""}`,
      { transform: `translate(${node.x} ${node.y})`, onclick: () => select(node) },
      svg("title", `${TYPES[node.type]}: ${node.label}`),
      node.type === "claim"
        ? svg("circle", { r: 7 })
        : [
            svg("rect", {
              x: -7,
              y: -7,
              width: 14,
              height: 14,
              rx: 3,
              transform: node.type === "page" && "rotate(45)",
            }),
            svg("text", { y: 23 }, cut(node.label.replace(/^\S*\/(?=\S+$)/, ""), 16)),
          ],
    ),
  );
  const picture = svg(
    "svg.graph",
    {
      tabindex: 0,
      role: "application",
      "aria-label":
        "Knowledge map. Left and right go through files, claims or pages; up and down between those. Enter opens one.",
    },
    clusters.map((one) =>
      svg(
        "circle.cluster",
        { cx: one.x, cy: one.y, r: one.radius },
        svg("title", `${ORIGINS[one.kind]}: ${one.id}`),
      ),
    ),
    lines,
    marks,
    clusters.map((one) =>
      svg("text.cluster-name", { x: one.x, y: one.y - one.radius - 7 }, cut(originName(one), 22)),
    ),
  );

  function select(node) {
    [selected, remembered.selected] = [node, node.id];
    panel.classList.add("chosen");
    const near = new Set([node.id]);
    edges.forEach((edge, at) => {
      const touches = edge.source === node.id || edge.target === node.id;
      if (touches) near.add(edge.source).add(edge.target);
      lines[at].classList.toggle("near", touches);
    });
    nodes.forEach((one, at) => {
      marks[at].classList.toggle("near", near.has(one.id));
      marks[at].classList.toggle("selected", one === node);
    });
    picture.classList.add("focused");
    const born = clusters.find((one) => one.id === node.cluster);
    put(
      panel,
      h(
        "div.meta",
        chip("accent", TYPES[node.type]),
        node.state && state(node),
        h(
          "span",
          born
            ? `${ORIGINS[born.kind]}: ${originName(born)}`
            : `${counted(near.size - 1, "claim")} on this map`,
        ),
      ),
      h("a", { href: address(node) }, prose(node.label)),
    );
  }
  /** Along the nodes of one type; or across to the next type, by an edge if there is one. */
  function neighbour(key) {
    const rows = ORDER.map((type) => nodes.filter((one) => one.type === type)).filter((row) => row.length);
    if (!selected) return rows[0][0];
    const own = rows.findIndex((row) => row.includes(selected));
    if (key in ALONG) return rows[own].at((rows[own].indexOf(selected) + ALONG[key]) % rows[own].length);
    const row = rows.at((own + ACROSS[key]) % rows.length);
    return row.find((one) => marks[nodes.indexOf(one)].classList.contains("near")) ?? row[0];
  }
  const zoom = navigable(picture, [...nodes, ...clusters], remembered);
  if (byId.has(remembered.selected)) select(byId.get(remembered.selected));
  picture.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return; // those are the browser's
    if (event.key in ALONG || event.key in ACROSS) {
      select(neighbour(event.key));
      zoom(1, selected);
    } else if (event.key === "Enter" && selected) location.hash = address(selected);
    else if (event.key === "Escape") picture.classList.remove("focused");
    else if ("+-".includes(event.key)) zoom(event.key === "+" ? 1 / 1.4 : 1.4, selected);
    else return;
    event.preventDefault();
  });
  const control = (label, text, factor) =>
    h("button", { type: "button", "aria-label": label, onclick: () => zoom(factor, selected) }, text);
  const key = (name, words) => h("li", h(`i.swatch.${name}`), words);
  const scope =
    claims.length < total
      ? `A sample: the latest ${number(claims.length)} of ${counted(total, "claim")}`
      : capital(`${total > 1 ? "all " : ""}${counted(total, "claim")}`);
  return h(
    "div.stack",
    card(
      "Map",
      scope + (leftOut ? `, without ${number(leftOut)} of their files and pages.` : "."),
      h(
        "div.canvas",
        picture,
        h(
          "div.zoom",
          control("Zoom in", "+", 1 / 1.4),
          control("Zoom out", "−", 1.4),
          control("Fit the map", "Fit", Infinity),
        ),
      ),
      panel,
      h(
        "ul.legend",
        key("dot.good", "Current claim"),
        key("dot.warn", "Stale claim"),
        key("dot.bad", "Disputed claim"),
        key("dot", "Draft or unchecked claim"),
        key("file-node", "File"),
        key("page-node", "Page"),
        key("dot.origin", "Where they were born"),
      ),
    ),
    card(
      "By origin",
      "The same claims, as a list.",
      h(
        "ul.rows",
        clusters.map((one) => {
          const own = claims.filter((node) => node.cluster === one.id);
          return h(
            "li",
            h(
              "details",
              h(
                "summary",
                h("span", originName(one)),
                h("span.meta", h("span", ORIGINS[one.kind]), h("span", counted(own.length, "claim"))),
              ),
              h(
                "ul.served",
                own.map((node) =>
                  h("li", state(node), " ", h("a", { href: address(node) }, prose(node.label))),
                ),
              ),
            ),
          );
        }),
      ),
    ),
  );
}

function state(node) {
  if (node.state === "unserved") return chip("plain", "Not served");
  return node.state === "disputed" ? chip("bad", "Disputed") : freshnessChip(node.state);
}

/** Fits the picture to `points`, lets it be dragged, and returns `zoom(factor, towards)`. */
function navigable(picture, points, remembered) {
  const [xs, ys] = ["x", "y"].map((axis) =>
    points.flatMap((one) => [-1, 1].map((side) => one[axis] + side * ((one.radius ?? 10) + 40))),
  );
  const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
  const span = (values) => Math.max(...values) - Math.min(...values);
  const whole = { x: middle(xs), y: middle(ys), scale: 1 };
  const [width, height] = [Math.max(span(xs), 360), Math.max(span(ys), 400)];
  let { x, y, scale } = remembered.zoom ?? whole;
  function show() {
    const isWhole = x === whole.x && y === whole.y && scale === 1;
    remembered.zoom = isWhole ? null : { x, y, scale };
    picture.setAttribute(
      "viewBox",
      [x - (width * scale) / 2, y - (height * scale) / 2, width * scale, height * scale].join(" "),
    );
  }
  function zoom(factor, towards) {
    scale = Math.min(1, Math.max(0.1, scale * factor));
    if (scale === 1 || towards) ({ x, y } = scale === 1 ? whole : towards);
    show();
  }
  picture.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) return;
    const units = 1 / picture.getScreenCTM().a;
    [x, y] = [x - event.movementX * units, y - event.movementY * units];
    show();
  });
  picture.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey) return; // a plain wheel scrolls the page
      event.preventDefault();
      zoom(event.deltaY > 0 ? 1.1 : 1 / 1.1);
    },
    { passive: false },
  );
  show();
  return zoom;
}
