// A folder as nested tiles. Area is files and claims; colour is claims a file; the foot of a tile is what can't be relied on.

import { counted, h, number, put, to } from "../dom.js";

const GAP = 3;
const TITLE = 24;

export function treemap(root) {
  const board = h("div.treemap");
  const tiles = root.parts.length ? root.parts : [root];
  const densest = Math.max(1, ...leaves(root).map(density));
  let drawn = 0;
  const draw = ({ clientWidth: width, clientHeight: height }) => {
    if (!width || width === drawn) return;
    drawn = width;
    put(
      board,
      squarify(tiles, { x: 0, y: 0, width, height }).map(([tile, box]) =>
        group(tile, box, root.path, densest),
      ),
    );
  };
  // At once if the one that it replaces tells the size, so that the focus can return to a tile.
  draw(document.querySelector(".treemap") ?? board);
  queueMicrotask(() => draw(board));
  new ResizeObserver(() => draw(board)).observe(board);
  return board;
}

const leaves = (tile) => (tile.parts.length ? tile.parts.flatMap(leaves) : [tile]);
const density = (tile) => tile.claims / Math.max(1, tile.files);
const stale = (tile) => tile.check + tile.contradicted;
// Less than in proportion, or a folder of translations would crowd out the code. Claims earn room for a name.
const area = (tile) => Math.max(1, tile.files + 3 * tile.claims + 4 * stale(tile)) ** 0.8;

function group(tile, box, parent, densest) {
  if (
    !tile.parts.length ||
    box.width * box.height < Math.max(18_000, 900 * tile.parts.length) ||
    Math.min(box.width, box.height) < 90
  )
    return leaf(tile, box, parent, densest);
  const inner = { x: 4, y: TITLE, width: box.width - 8, height: box.height - TITLE - 4 };
  return h(
    "div.folder",
    { style: placed(box) },
    h(
      "a.folder-name",
      { href: address(tile), "aria-label": told(tile), title: told(tile) },
      name(tile, parent),
    ),
    squarify(tile.parts, inner).map(([part, place]) => group(part, place, tile.path, densest)),
  );
}

function leaf(tile, box, parent, densest) {
  const depth = tile.claims ? 14 + (46 * Math.log1p(density(tile))) / Math.log1p(densest) : 0;
  const foot = (tone, count) =>
    count > 0 && h(`i.${tone}`, { style: { height: `${(100 * count) / tile.claims}%` } });
  const roomy = box.width > (tile.claims ? 46 : 64) && box.height > 26;
  const href = address(tile);
  return h(
    `${href ? "a" : "div"}.tile.${tile.kind === "missing" ? "missing" : tile.claims ? "" : "bare"}`,
    {
      href,
      title: told(tile),
      "aria-label": told(tile),
      role: !href && "img",
      tabindex: href && !roomy && -1,
      style: { ...placed(box), "--depth": `${Math.min(60, depth)}%` },
    },
    h(
      "span.feet",
      foot("unsure", tile.unsure + tile.unjudged),
      foot("to-check", tile.check),
      foot("contradicted", tile.contradicted),
    ),
    roomy && (stale(tile) ? h("b.whole", breakable(name(tile, parent))) : h("b", name(tile, parent))),
    roomy &&
      box.height > 46 &&
      tile.claims > 0 &&
      h(
        "small",
        box.width > 70 ? counted(tile.claims, "claim") : number(tile.claims),
        stale(tile) > 0 && box.width > 120 && `, ${number(stale(tile))} stale`,
      ),
  );
}

const breakable = (text) => text.split(/(?<=[/_-])|(?=\.)/).map((part) => [part, h("wbr")]);

function address(tile) {
  if (tile.kind === "folder") return to("overview", { path: tile.path });
  return tile.claims || tile.kind === "file" ? to("claims", { path: tile.path }) : null;
}

function name(tile, parent) {
  if (tile.kind === "rest") return counted(tile.files, "more file");
  return (
    (tile.path === parent ? tile.path : tile.path.slice(parent.length + Boolean(parent))) +
    (tile.kind === "folder" ? "/" : "")
  );
}

function told(tile) {
  const what = {
    rest: `The rest of ${tile.path || "the root"}`,
    missing: `${tile.path} (not in this worktree)`,
  };
  return (
    `${what[tile.kind] ?? tile.path}: ` +
    [
      tile.kind !== "file" && tile.files && counted(tile.files, "file"),
      counted(tile.claims, "claim"),
      stale(tile) && `${number(stale(tile))} stale`,
      tile.unsure + tile.unjudged && `${number(tile.unsure + tile.unjudged)} not checked`,
    ]
      .filter(Boolean)
      .join(", ")
  );
}

function placed({ x, y, width, height }) {
  const px = (value) => `${Math.max(0, value)}px`;
  return { left: px(x), top: px(y), width: px(width - GAP), height: px(height - GAP) };
}

/** Fills the box with rows along its shorter side, each as long as that keeps its tiles nearly square. */
function squarify(tiles, { x, y, width, height }) {
  const scale = (width * height) / tiles.reduce((sum, tile) => sum + area(tile), 0);
  const waiting = tiles.map((tile) => ({ tile, size: area(tile) * scale })).sort((a, b) => b.size - a.size);
  const total = (row) => row.reduce((sum, one) => sum + one.size, 0);
  const boxes = [];
  while (waiting.length) {
    // Names run across, so a tile is best somewhat wider than tall.
    const upright = width > height * 1.4;
    const side = upright ? height : width;
    const worst = (row) =>
      Math.max(
        ...row.map(({ size }) => {
          const ratio = (total(row) / side) ** 2 / size;
          const wide = (upright ? ratio : 1 / ratio) / 1.4;
          return Math.max(wide, 1 / wide);
        }),
      );
    const row = [waiting.shift()];
    while (waiting.length && worst([...row, waiting[0]]) <= worst(row)) row.push(waiting.shift());
    const thickness = total(row) / side;
    let along = 0;
    for (const { tile, size } of row) {
      const length = size / thickness;
      boxes.push([
        tile,
        upright
          ? { x, y: y + along, width: thickness, height: length }
          : { x: x + along, y, width: length, height: thickness },
      ]);
      along += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}
