// Finds classes by code or title. One that is not listed leads to the nearest one that is.

const MATCHES_SHOWN = 12;

// Text without accents, capitals and the dots of codes.
const folded = text => text.normalize("NFKD").replace(/[\p{M}.]/gu, "").toLowerCase();

// Those that have every word of the query, in their order, but with exact matches first.
function matching(candidates, query) {
  const words = query.split(/\s+/);
  const found = candidates.filter(candidate => {
    candidate.searched ??= folded(caption(candidate));
    return words.every(word => candidate.searched.includes(word));
  });
  return [
    ...found.filter(({ label }) => folded(label) === query),
    ...found.filter(({ label, title }) => folded(label) !== query && folded(title) === query),
    ...found.filter(({ label, title }) => folded(label) !== query && folded(title) !== query),
  ];
}

// An ICD code lies under each shorter code that starts it, and in each range such as T36-T50.
function holdsCode(node, code) {
  const [first, last = first] = folded(node.label).split("-");
  const start = code.slice(0, first.length);
  const isCode = /^[a-z]?\d\w+$/.test(first) && start.length === first.length;
  return isCode && last.length === first.length && first <= start && start <= last;
}

// Each result has the `node` to open, and the `sought` text if that is not the node itself.
function searchResults(catalogue, text) {
  const query = folded(text);
  const bySupport = [...catalogue.nodes].sort((a, b) => b.support - a.support);
  const found = matching([...bySupport, ...catalogue.others], query);
  const results = found.map(match => {
    return "nearest" in match ? { node: match.nearest, sought: caption(match) } : { node: match };
  });
  const codePattern = catalogue.isIcd ? /^[a-z]?\d\w+$/ : /^[a-z]\d\d\w{0,4}$/;
  if (codePattern.test(query) && !found.some(({ label }) => folded(label) === query)) {
    const holders = catalogue.nodes.filter(node => holdsCode(node, query));
    const lowest = holders.findLast(node => !node.children.some(child => holders.includes(child)));
    if (lowest && !found.includes(lowest)) results.push({ node: lowest, sought: text });
  }
  return results;
}

function resultItem({ node, sought }) {
  if (!node) return remarkItem(`${sought} is not in this report, nor is any class above it.`);
  const parts = [linkTo(node)];
  if (sought) parts.unshift(`${sought} is not in this report. The nearest class that is: `);
  return countedItem(parts, `F1 ${scoreText(node.f1)}`);
}

function setUpSearch(catalogue) {
  const [field, list] = [byId("search"), byId("matches")];

  field.addEventListener("input", () => {
    const text = field.value.trim();
    list.replaceChildren();
    if (!folded(text)) return;
    const results = searchResults(catalogue, text);
    list.append(...results.slice(0, MATCHES_SHOWN).map(resultItem));
    if (!results.length) list.append(remarkItem("No class matches."));
    if (results.length > MATCHES_SHOWN) {
      list.append(remarkItem(`The first ${MATCHES_SHOWN} of ${countText(results.length)} matches.`));
    }
  });

  field.addEventListener("keydown", event => {
    if (event.key === "Enter") list.querySelector("a")?.click();
  });
}
