// Makes elements of the tree that the server read from Markdown.

import { h, to } from "./dom.js";

const SPECIAL = {
  claim: ({ id }) =>
    h("a.citation", { href: to("claim", { id }), "aria-label": `Claim ${id}` }, id.slice(0, 4)),
  page: ({ name, heading: part }, children) =>
    h("a", { href: to("knowledge", { name, heading: part }) }, children),
  outside: ({ href }, children) =>
    h("a.outside", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, children),
  broken: ({ why }, children) =>
    h("span.broken", { title: why }, children, h("span.hidden", " (broken link)")),
  image: (_, children) => h("span.chip.plain", "Image not loaded", children.length > 0 && [": ", children]),
  table: (_, children) => h("div.scrolls", { tabindex: 0 }, h("table", children)),
  pre: (_, children) => h("pre.source", { tabindex: 0 }, children),
  notes: (_, children) => h("ul.notes", children),
  li: (_, children) => h(String(children[0]).startsWith("⚠") ? "li.doubted" : "li", children),
  ol: ({ start }, children) => h("ol", { start }, children),
};

/** The server has chosen each `type` from a fixed list. The view's own title is its only h1. */
export function rendered(part) {
  if (typeof part === "string") return part;
  const children = part.children.map(rendered);
  const level = /^h([1-5])$/.exec(part.type);
  return SPECIAL[part.type]?.(part, children) ?? h(level ? `h${Number(level[1]) + 1}` : part.type, children);
}
