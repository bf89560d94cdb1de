// Makes elements. A string is always a text node: nothing here parses HTML.

const SVG = "http://www.w3.org/2000/svg";

const ICONS = {
  overview: "M4 4h7v9H4zM14 4h6v5h-6zM14 12h6v8h-6zM4 16h7v4H4z",
  workset: "M4 5h16v14H4zM8 10l3 2.5L8 15M13 15h3",
  claims: "M4 5h16v11h-8l-4 4v-4H4zM8 9h8M8 12.5h5",
  knowledge: "M12 6c-2-1.5-5-2-8-1.5V18c3-.5 6 0 8 1.5 2-1.5 5-2 8-1.5V4.5C17 4 14 4.5 12 6zM12 6v13",
  review: "M4 13l2.5-8h11L20 13v6H4zM4 13h5l1 2.5h4l1-2.5h5",
  workflows: "M4 6l1.5 1.5L8 5M12 6.5h8M4 12l1.5 1.5L8 11M12 12.5h8M5 18.5h2M12 18.5h8",
  graph:
    "M4 7a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0M15.5 8a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0M9 18a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0M9 7.2l6.5.6M7.5 9.3l3 6.4M16.7 10.2l-3.8 5.7",
  conversations: "M3 5h12v8H8l-3 3v-3H3zM18 9h3v8h-2v3l-3-3h-6v-1",
  commands: "M5 7l5 5-5 5M13 17h6",
  plus: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  alert: "M12 4l9 16H3zM12 10v4.5M12 17.2v.1",
  cross: "M6 6l12 12M18 6L6 18",
  dash: "M7 12h10",
  pin: "M9 4h6l-1 6 3 4H7l3-4zM12 14v6",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  theme: "M4 12a8 8 0 1 0 16 0 8 8 0 1 0-16 0M12 4v16M12 9l5.5-2.5M12 14l7.7-3.5M12 18.5l7-3.2",
};

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replaces an element's children. Lists are flattened, and what is false or empty is left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** `h("a.chip.stale", {href}, "text")`. The attributes may be left out. */
export function h(selector, ...rest) {
  return make((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  return make((tag) => document.createElementNS(SVG, tag), selector, rest);
}

function make(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(create(tag), rest[0]?.constructor === Object ? rest.shift() : null, rest);
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  return element;
}

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/** The address of a view: `to("claims", {kind: "fix"})`. */
export function to(view, parameters = {}) {
  return `#/${view}${query(parameters)}`;
}

export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === false);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function percent(share) {
  return `${(share * 100).toFixed(share < 0.01 ? 2 : share < 0.1 ? 1 : 0)}%`;
}

const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

function since(moment) {
  const seconds = (Date.parse(moment) - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / length), unit) : "just now";
}

export function ago(moment) {
  if (Number.isNaN(Date.parse(moment))) return h("time", moment);
  return h("time.ago", { datetime: moment, title: new Date(moment).toLocaleString() }, since(moment));
}

export function updateAges() {
  for (const one of document.querySelectorAll("time.ago"))
    if (one.textContent !== since(one.dateTime)) put(one, since(one.dateTime));
}

/** A bare date was stored as the start or the end of that day in UTC, and is shown as that day. */
export function date(moment) {
  if (Number.isNaN(Date.parse(moment))) return h("time", moment);
  const form = /T(00:00:00\.000|23:59:59\.999)Z$/.test(moment) ? { timeZone: "UTC" } : { timeStyle: "short" };
  return h(
    "time",
    { datetime: moment },
    new Date(moment).toLocaleString("en", { dateStyle: "medium", ...form }),
  );
}
