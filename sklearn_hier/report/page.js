// Users' text reaches the page only as text nodes.
"use strict";

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isNumeric = heading.style.textAlign === "right";
  const was = heading.getAttribute("aria-sort");
  const rising = was ? was === "descending" : !isNumeric;
  const text = row => row.cells[heading.cellIndex].textContent.trim();
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = isNumeric ? (a, b) => a - b : collator.compare;
  const isBlank = row => (isNumeric ? Number.isNaN(parseFloat(text(row))) : !text(row));
  const rows = [...body.rows].sort(
    (a, b) => isBlank(a) - isBlank(b) || (rising ? 1 : -1) * compare(text(a), text(b)) || 0,
  );
  body.append(...rows);
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", event => event.key === "Enter" && sortBy(heading));
}

function browse({ classes: rows, examples, confusions, documents }) {
  const SHOWN = 12;
  const fold = text => text.normalize("NFKD").replace(/[\p{M}.]/gu, "").toLowerCase();
  const classes = rows.map(([label, title, parent, support, predicted, errors], place) => {
    const hits = (support + predicted - errors) / 2;
    const f1 = (2 * hits) / (support + predicted);
    return { place, label, title, parent, support, predicted, hits, errors, f1 };
  });
  const [search, matches, chosen] = ["search", "matches", "chosen"].map(id => document.getElementById(id));
  const caption = x => (x.title ? `${x.label} ${x.title}` : x.label);
  const line = x => (x.parent < 0 ? [x] : [...line(classes[x.parent]), x]);
  const joined = (items, mark) => items.flatMap((item, i) => (i ? [mark, item] : [item]));

  function link(x, text = caption(x)) {
    const anchor = element("a", text);
    anchor.href = "#chosen";
    anchor.addEventListener("click", event => {
      event.preventDefault();
      choose(x);
    });
    return anchor;
  }

  function list(heading, items) {
    const entries = items.map(item => element("li", ...item));
    return items.length ? [element("h3", heading), element("ul", ...entries)] : [];
  }

  function choose(x) {
    const isUnder = place => line(classes[place]).includes(x);
    const pairs = side =>
      confusions
        .filter(pair => isUnder(pair[side]) && (pair[side] === x.place || !isUnder(pair[1 - side])))
        .slice(0, SHOWN / 2)
        .map(([truth, guess, count, kind]) => [
          link(classes[truth]), " → ", link(classes[guess]), element("small", `  ${count}, ${kind}`),
        ]);
    const labels = places => (places.length ? joined(places.map(i => link(classes[i])), "; ") : ["nothing"]);
    const samples = side =>
      examples[x.place][side].map(row => {
        const [id, truth, guess] = documents[row];
        if (!truth) return [`Document ${id}`];
        const sides = [element("div", "True: ", ...labels(truth)), element("div", "Predicted: ", ...labels(guess))];
        return [truth.length + guess.length > 6 ? element("details", element("summary", `Document ${id}`), ...sides) : element("div", `Document ${id}`, ...sides)];
      });
    const share = (part, whole) => (whole ? (part / whole).toFixed(3) : "–");
    const scores = {
      precision: share(x.hits, x.predicted), recall: share(x.hits, x.support), F1: x.f1.toFixed(3),
      support: x.support, predicted: x.predicted,
    };
    const cards = element("div", ...Object.entries(scores).map(([name, value]) => element("div", name, element("strong", value))));
    cards.className = "scores";
    const below = classes.filter(y => y.parent === x.place && y.errors).sort((a, b) => b.errors - a.errors);
    chosen.replaceChildren(
      element("h2", caption(x)),
      element("small", ...joined(line(x).slice(0, -1).map(y => link(y)), " › ")),
      cards,
      ...list("Confusions in which it, or a class under it, is missed", pairs(0)),
      ...list("Confusions in which it is wrongly predicted", pairs(1)),
      ...list("Documents in which it is missed", samples(0)),
      ...list("Documents in which it is wrongly predicted", samples(1)),
      ...list("Documents in which it is right", samples(2)),
      ...list("Children with most errors", below.slice(0, SHOWN / 2).map(y => [link(y), element("small", `  ${y.errors}`)])),
    );
    chosen.hidden = false;
    matches.replaceChildren();
    search.scrollIntoView();
  }

  function found() {
    const query = fold(search.value.trim());
    const words = query.split(/\s+/);
    const rank = x => 2 * (fold(x.label) === query) + (fold(x.title) === query);
    return classes
      .filter(x => query && words.every(word => (x.folded ??= fold(caption(x))).includes(word)))
      .sort((a, b) => rank(b) - rank(a) || b.support - a.support);
  }

  search.addEventListener("input", () => {
    const all = found();
    const entry = x => element("li", link(x), element("small", `F1 ${x.f1.toFixed(2)}, support ${x.support}`));
    const rest = all.length > SHOWN ? `and ${all.length - SHOWN} more` : search.value.trim() && !all.length ? "No class that occurs matches." : "";
    matches.replaceChildren(...all.slice(0, SHOWN).map(entry), ...(rest ? [element("li", rest)] : []));
  });
  search.addEventListener("keydown", event => event.key === "Enter" && found().slice(0, 1).forEach(choose));

  const byLabel = new Map(classes.map(x => [x.label, x]));
  const cells = [...document.querySelectorAll(".tree span > :first-child")];
  for (const heading of document.querySelectorAll("thead th")) {
    if (!["class", "parent", "true", "predicted"].includes(heading.textContent)) continue;
    for (const row of heading.closest("table").tBodies[0].rows) cells.push(row.cells[heading.cellIndex]);
  }
  for (const cell of cells) {
    const x = byLabel.get(cell.textContent);
    if (x) cell.replaceChildren(link(x, x.label));
  }
  document.getElementById("browser").hidden = false;
}

const catalogue = document.getElementById("catalogue");
if (catalogue) browse(JSON.parse(catalogue.textContent));
