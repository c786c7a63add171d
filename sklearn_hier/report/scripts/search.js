// Finds classes by code or title. One that is not listed leads to the nearest one that is.

const MATCHES_SHOWN = 12;

// Text without accents, capitals and the dots of codes.
const folded = text => text.normalize("NFKD").replace(/[\p{M}.]/gu, "").toLowerCase();

// What can be found: the `node` to open, and the `sought` class if that is another one.
function candidatesOf({ nodes, others }) {
  const texts = ({ label, title }) => ({ code: folded(label), title: folded(title) });
  const bySupport = [...nodes].sort((a, b) => b.support - a.support);
  return [
    ...bySupport.map(node => ({ ...texts(node), node })),
    ...others.map(other => ({ ...texts(other), node: other.nearest, sought: caption(other) })),
  ];
}

// Those that have every word of the query, in their order, but with exact matches first.
function matching(candidates, query) {
  const words = query.split(/\s+/);
  const hasWord = ({ code, title }, word) => code.includes(word) || title.includes(word);
  const exactness = ({ code, title }) => 2 * (code === query) + (title === query);
  return candidates
    .filter(candidate => words.every(word => hasWord(candidate, word)))
    .sort((a, b) => exactness(b) - exactness(a));
}

// An ICD code lies under each shorter code that starts it, and in each range such as T36-T50.
function holdsCode(node, code) {
  const [first, last = first] = folded(node.label).split("-");
  const start = code.slice(0, first.length);
  const isCode = /^[a-z]?\d\w+$/.test(first) && start.length === first.length;
  return isCode && last.length === first.length && first <= start && start <= last;
}

// The lowest class that holds a code, even one that the hierarchy lacks. A code of digits alone
// is taken for ICD-9's only in a hierarchy that is known to be ICD.
function holderOf({ nodes, isIcd }, code) {
  const pattern = isIcd ? /^[a-z]?\d\w+$/ : /^[a-z]\d\d\w{0,4}$/;
  const holders = pattern.test(code) ? nodes.filter(node => holdsCode(node, code)) : [];
  return holders.findLast(node => !node.children.some(child => holders.includes(child)));
}

function searchResults(catalogue, text) {
  const query = folded(text);
  catalogue.candidates ??= candidatesOf(catalogue);
  const results = matching(catalogue.candidates, query);
  const holder = results[0]?.code !== query && holderOf(catalogue, query);
  if (holder && !results.some(({ node }) => node === holder)) {
    results.push({ node: holder, sought: text });
  }
  return results;
}

function resultItem({ node, sought }) {
  if (!node) return remarkItem(`${sought} is not listed here, nor is any class above it.`);
  const parts = [linkTo(trailTo(node))];
  if (sought) parts.unshift(`${sought} is not listed here, but lies under `);
  return countedItem(parts, `F1 ${scoreText(node.f1)}`);
}

function setUpSearch(catalogue) {
  const [field, list] = [byId("search"), byId("matches")];

  function showMatches() {
    const text = field.value.trim();
    list.replaceChildren();
    if (!folded(text)) return;
    const results = searchResults(catalogue, text);
    list.append(...results.slice(0, MATCHES_SHOWN).map(resultItem));
    if (!results.length) list.append(remarkItem("No class matches."));
    if (results.length > MATCHES_SHOWN) {
      const total = countText(results.length);
      list.append(remarkItem(`These are the first ${MATCHES_SHOWN} of ${total} matches.`));
    }
  }

  field.addEventListener("input", showMatches);
  field.addEventListener("keydown", event => {
    if (event.key !== "Enter") return;
    showMatches();
    list.querySelector("a")?.click();
  });

  // The matches make way for the class that is chosen, and are there again after Back.
  list.addEventListener("click", ({ target }) => {
    if (!target.closest("a")) return;
    history.replaceState({ search: field.value }, "");
    list.replaceChildren();
  });
  function restore() {
    if (!history.state?.search) return list.replaceChildren();
    field.value = history.state.search;
    showMatches();
  }
  addEventListener("hashchange", restore);
  restore();
}
