// Sorts a table by the column whose heading is pressed.

// Makes a heading a button. `sort` is given 1 for a rising order, and -1 for a falling one.
function sortOnPress(heading, risesAtFirst, sort) {
  function press() {
    const before = heading.getAttribute("aria-sort");
    const rises = before ? before === "descending" : risesAtFirst;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
    sort(rises ? 1 : -1);
  }
  heading.append(button({}, press, ...heading.childNodes));
}

// Cells that are blank, or that have no number in a column of numbers, come last either way.
function sortRows(body, column, isNumeric, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = isNumeric ? (a, b) => a - b : collator.compare;
  const filled = [];
  const blank = [];
  for (const row of body.rows) {
    const text = row.cells[column].dataset.order ?? row.cells[column].textContent;
    const value = isNumeric ? parseFloat(text.replaceAll(",", "")) : text;
    if (value === "" || Number.isNaN(value)) blank.push(row);
    else filled.push({ row, value });
  }
  filled.sort((a, b) => direction * compare(a.value, b.value));
  body.append(...filled.map(({ row }) => row), ...blank);
}

for (const heading of document.querySelectorAll(".sortable th")) {
  const body = heading.closest("table").tBodies[0];
  const isNumeric = heading.classList.contains("number");
  const sort = direction => sortRows(body, heading.cellIndex, isNumeric, direction);
  sortOnPress(heading, !isNumeric, sort);
}

// A long table starts folded, and a link to it unfolds it.
for (const link of document.querySelectorAll("#contents a")) {
  link.addEventListener("click", () => (document.querySelector(link.hash).open = true));
}
