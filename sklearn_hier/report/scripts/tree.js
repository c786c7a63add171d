// The table of all classes, which unfolds and sorts. A class is under each of its parents.

const ROWS_AT_ONCE = 50;

// A first press on a heading puts the worst or the largest first. A phone omits the optional ones.
const TREE_COLUMNS = [
  { heading: "Precision", field: "precision", isScore: true, style: "number optional" },
  { heading: "Recall", field: "recall", isScore: true, style: "number optional" },
  { heading: "F1", field: "f1", isScore: true, style: "number" },
  { heading: "Support", field: "support", isScore: false, style: "number" },
  { heading: "Errors", field: "errors", isScore: false, style: "number" },
];

function figureCells(node) {
  return TREE_COLUMNS.map(({ field, isScore, style }) => {
    const cell = element("td", { class: style }, (isScore ? scoreText : countText)(node[field]));
    if (field === "f1") cell.style.background = colourOf(node.f1);
    return cell;
  });
}

function setUpTree({ root }) {
  const body = element("tbody", {});
  const rowsShown = new Map([["", ROWS_AT_ONCE]]); // for each unfolded path, such as "/3/17"
  let order = (a, b) => a.place - b.place;

  // Draws the rows anew, and hands the focus to the first control in the row at this place.
  function redraw(focusedRow) {
    body.replaceChildren();
    addRows([root], "");
    body.rows[focusedRow]?.querySelector("button, a").focus();
  }

  function addRows(trail, path) {
    const depth = trail.length - 1;
    const children = [...trail.at(-1).children].sort(order);
    for (const node of children.slice(0, rowsShown.get(path))) {
      const ownPath = `${path}/${node.place}`;
      const link = linkTo([...trail, node]);
      const name = element("div", { class: "name" }, foldOf(node, ownPath), link);
      addRow(depth, name, figureCells(node));
      if (rowsShown.has(ownPath)) addRows([...trail, node], ownPath);
    }
    const left = children.length - rowsShown.get(path);
    if (left > 0) {
      const text = `Show more: ${countText(left)} of ${countText(children.length)} are hidden`;
      addRow(depth, rowButton({ class: "more" }, path, rowsShown.get(path) * 2, text), []);
    }
  }

  function addRow(depth, first, cells) {
    body.append(element("tr", {}, element("td", { style: `--indent:${depth}` }, first), ...cells));
  }

  function foldOf(node, path) {
    if (!node.children.length) return element("span", { class: "fold" });
    const isOpen = rowsShown.has(path);
    const label = `The classes under ${node.label}`;
    const attributes = { class: "fold", "aria-expanded": isOpen, "aria-label": label };
    return rowButton(attributes, path, isOpen ? 0 : ROWS_AT_ONCE, "");
  }

  // A button that sets how many rows are shown under a path.
  function rowButton(attributes, path, count, text) {
    const row = body.rows.length;
    function press() {
      if (count) rowsShown.set(path, count);
      else rowsShown.delete(path);
      redraw(row);
    }
    return button(attributes, press, text);
  }

  function sortingHeading(text, style, field, risesAtFirst) {
    const heading = element("th", { class: style }, text);
    sortOnPress(heading, risesAtFirst, direction => {
      const undefinedLast = (a, b) => (a[field] === null) - (b[field] === null);
      const byField = (a, b) => direction * (a[field] - b[field]);
      order = (a, b) => undefinedLast(a, b) || byField(a, b) || b.errors - a.errors;
      redraw();
    });
    return heading;
  }

  const headings = [
    sortingHeading("Class", "class", "place", true),
    ...TREE_COLUMNS.map(x => sortingHeading(x.heading, x.style, x.field, x.isScore)),
  ];
  byId("tree").append(element("thead", {}, element("tr", {}, ...headings)), body);
  redraw();
}
