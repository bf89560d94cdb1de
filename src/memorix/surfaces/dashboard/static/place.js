// Keeps the reader's place: when a part of the page is drawn again, on the way back, and over a reload.

const MOST_PLACES = 50;
const stored = JSON.parse(sessionStorage.getItem("kept") ?? "{}");

/** An object that lasts as long as this tab does. */
export function kept(name) {
  return (stored[name] ??= {});
}

addEventListener("pagehide", () => {
  leave(location.hash);
  sessionStorage.setItem("kept", JSON.stringify(stored));
});

/** Changes the address without a new entry in the history. */
export function readdress(href) {
  history.replaceState(history.state, "", href);
}

/** What an element is known by after it has been drawn again. */
function keyOf(element) {
  const name = element.matches("summary") ? element.firstChild.textContent : element.ariaLabel;
  return element.dataset.key ?? element.getAttribute("href") ?? name;
}

const keyed = (root) => [...root.querySelectorAll("[data-key], a[href], summary, [aria-label]")];
const find = (root, key) => key && keyed(root).find((one) => keyOf(one) === key);

export function refocus(root, key) {
  const same = find(root, key);
  if (!same) root.tabIndex = -1;
  (same || root).focus({ preventScroll: true });
}

/** What is unfolded, and how far each box is scrolled. */
function arrangement(root) {
  const scrolled = keyed(root).filter((one) => one.scrollTop || one.scrollLeft);
  return {
    open: [...root.querySelectorAll("summary")].map((one) => [keyOf(one), one.parentElement.open]),
    scrolled: scrolled.map((one) => [keyOf(one), one.scrollLeft, one.scrollTop]),
  };
}

function arrange(root, { open, scrolled }) {
  const was = new Map(open);
  for (const one of root.querySelectorAll("summary"))
    one.parentElement.open = was.get(keyOf(one)) ?? one.parentElement.open;
  for (const [key, left, top] of scrolled) find(root, key)?.scrollTo(left, top);
}

/** Runs `draw`, after which `root` is as the reader had it. With `steady`, what was in sight stays put. */
export function keepingPlace(root, steady, draw) {
  const [before, y] = [arrangement(root), scrollY];
  const focused = root.contains(document.activeElement) && document.activeElement;
  const top = (one) => one.getBoundingClientRect().top;
  const isPassed = steady && top(root) < 0;
  const inSight = isPassed
    ? [...root.querySelectorAll("li a[href], [data-key]")].filter((one) => top(one) > 0)
    : [];
  const marks = inSight.slice(0, 5).map((one) => [keyOf(one), top(one)]);
  const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  const ends = steady && !getSelection().isCollapsed && root.contains(anchorNode) && [anchorNode, focusNode];
  draw();
  arrange(root, before);
  if (focused) focused.isConnected ? focused.focus({ preventScroll: true }) : refocus(root, keyOf(focused));
  const [key, was] = marks.find(([one]) => find(root, one)) ?? [];
  if (key) scrollBy(0, top(find(root, key)) - was);
  else if (steady) scrollTo(0, y);
  const [from, to] = ends ? ends.map((node) => sameText(root, node)) : [];
  if (from && to) getSelection().setBaseAndExtent(from, anchorOffset, to, focusOffset);
}

function sameText(root, node) {
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && texts.currentNode.data !== node.data);
  return node.data && texts.currentNode.data === node.data && texts.currentNode;
}

export function leave(address) {
  const places = kept("places");
  delete places[address];
  places[address] = { y: scrollY, ...arrangement(document.querySelector("main")) };
  for (const old of Object.keys(places).slice(0, -MOST_PLACES)) delete places[old];
  kept("addresses")[/^#\/(\w*)/.exec(address)?.[1]] = address;
}

export function comeBack(address) {
  const place = kept("places")[address];
  if (!place) return;
  arrange(document.querySelector("main"), place);
  scrollTo(0, place.y);
}

/** The attributes of a link to a view as it was left. */
export function backTo(view) {
  return { href: kept("addresses")[view] ?? `#/${view}`, "data-returns": true };
}
