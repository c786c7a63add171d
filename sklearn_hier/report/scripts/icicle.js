// Draws a branch as nested boxes: a column for each level, and a link for each class.

const FIRST_COLUMN_BOXES = 30;
const TRAIL_STEPS = 12;
const COLUMN_WIDTH = 210; // at least; in pixels, like all that follow
const USUAL_HEIGHT = 440;
const TALLEST_MEAN = 90;
const THINNEST_BOX = 3;
const ONE_LINE = 14;
const LEAST_IN_FIRST_COLUMN = 20;
const SEVERAL_LINES = 46;

// The branch's most frequent children, each tall enough to be read, and all that is under them.
function layOut(trail, height, columns) {
  const branch = trail.at(-1);
  const largest = [...branch.children].sort((a, b) => b.size - a.size).slice(0, FIRST_COLUMN_BOXES);
  const scale = Math.min(height, largest.length * TALLEST_MEAN) / sumOf(largest, "size");
  const boxes = [];
  let top = 0;
  for (const node of largest.sort((a, b) => a.place - b.place)) {
    const own = Math.max(node.size * scale, LEAST_IN_FIRST_COLUMN);
    const box = { node, trail: [...trail, node], column: 0, top, height: own };
    boxes.push(box, ...layOutBeside(box, columns));
    top += own;
  }
  const pooled = branch.children.filter(node => !largest.includes(node));
  const pool = { pooled, trail, column: 0, top, height: LEAST_IN_FIRST_COLUMN };
  return pooled.length ? [...boxes, pool] : boxes;
}

// The classes under a box, within its span. Those too thin to see share one box.
function layOutBeside({ node: parent, trail, column, top, height }, columns) {
  if (column + 1 === columns) return [];
  // With several labels to a document, or several parents to a class, children outweigh a parent.
  const scale = height / Math.max(sumOf(parent.children, "size"), parent.size);
  const boxes = [];
  const pooled = [];
  for (const node of parent.children) {
    const own = node.size * scale;
    const box = { node, trail: [...trail, node], column: column + 1, top, height: own };
    if (box.height < THINNEST_BOX) {
      pooled.push(node);
    } else {
      boxes.push(box, ...layOutBeside(box, columns));
      top += box.height;
    }
  }
  const pool = { pooled, trail, column: column + 1, top, height: sumOf(pooled, "size") * scale };
  return pooled.length ? [...boxes, pool] : boxes;
}

function classBox({ node, trail, height }, openNode) {
  const summary = `${caption(node)}: F1 ${scoreText(node.f1)}, support ${countText(node.support)}`;
  const href = addressOf(trail);
  const box = element("a", { href, title: summary, "aria-label": summary });
  box.style.background = colourOf(node.f1);
  if (node === openNode) box.setAttribute("aria-current", "true");
  if (height >= ONE_LINE) box.append(element("span", {}, caption(node)), scoreText(node.f1));
  return box;
}

// It leads to where its classes can be told apart: their parent, or else the tree.
function pooledBox({ pooled, trail, column, height }) {
  let text = counted(pooled.length, "rarer class", "rarer classes");
  if (!column) text += ": see the tree below";
  const label = element("span", {}, height >= ONE_LINE ? text : "");
  const f1 = 1 - sumOf(pooled, "errors") / (sumOf(pooled, "support") + sumOf(pooled, "predicted"));
  const attributes = { class: "pooled", title: text, style: `background-color: ${colourOf(f1)}` };
  if (!column) return element("div", attributes, label);
  return element("a", { ...attributes, href: addressOf(trail) }, label);
}

function drawIcicle(trail, openNode) {
  const icicle = byId("icicle");
  const room = Math.max(1, Math.floor(icicle.clientWidth / COLUMN_WIDTH));
  const boxes = layOut(trail, Math.min(USUAL_HEIGHT, icicle.clientWidth * 0.7), room);
  const columns = 1 + Math.max(...boxes.map(box => box.column));
  icicle.style.height = `${Math.max(...boxes.map(box => box.top + box.height))}px`;
  icicle.replaceChildren();
  for (const box of boxes) {
    const drawn = box.node ? classBox(box, openNode) : pooledBox(box);
    const span = box.node?.children.length ? 1 : columns - box.column; // A leaf reaches the edge.
    drawn.style.left = `${(100 * box.column) / columns}%`;
    drawn.style.width = `${(100 * span) / columns}%`;
    drawn.style.top = `${box.top}px`;
    drawn.style.height = `${box.height}px`;
    drawn.classList.toggle("tall", box.height >= SEVERAL_LINES);
    drawn.classList.toggle("branch", Boolean(box.node?.children.length) && box.height >= ONE_LINE);
    if (box.column) drawn.tabIndex = -1; // The keyboard goes down a level at a time.
    icicle.append(drawn);
  }
}

// The links from the root down to the branch, which zoom out again.
function drawTrail(trail) {
  const link = (node, place) => {
    const href = addressOf(trail.slice(0, place + 1));
    return element("a", { href, title: node.title }, node.label);
  };
  const steps = trail.map(link);
  const tooMany = steps.length - 1 - TRAIL_STEPS;
  if (tooMany > 0) steps.splice(1, tooMany, "…");
  byId("trail").replaceChildren(...joined(steps, " › "));
}
