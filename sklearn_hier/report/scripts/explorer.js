// Shows the class that the address names. Every way to a class is a plain link, so Back works.

function linkTables({ byLabel }) {
  for (const name of document.querySelectorAll("td.class > span")) {
    const node = byLabel.get(name.textContent);
    if (node) name.replaceChildren(element("a", { href: addressOf(node) }, node.label));
  }
}

// The label in the address, its class, and the parent under which that is shown.
function selectionOf({ byLabel }) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const label = fields.get("class");
  const node = byLabel.get(label);
  const parent = node?.parents.find(other => other.label === fields.get("under"));
  return { label, node, parent: parent ?? node?.parents[0] };
}

// Zooms to the open class; or, if it has no children, to its parent.
function drawMap(catalogue) {
  const { node, parent = catalogue.root } = selectionOf(catalogue);
  const isBranch = Boolean(node?.children.length);
  drawTrail(isBranch ? node : parent, isBranch ? parent : parent.parents[0]);
  drawIcicle(isBranch ? node : parent, node);
}

function focusPanel() {
  const heading = byId("panel-heading");
  heading.focus({ preventScroll: true });
  const { top } = heading.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("view").scrollIntoView();
  heading.scrollIntoView({ block: "nearest" });
}

// A link of the map has been drawn anew since it was followed, so it is found by its address.
function focusAgain(opener) {
  const links = [...byId("map").querySelectorAll("a")];
  const target = opener?.isConnected ? opener : links.find(link => link.href === opener?.href);
  (target ?? links[0]).focus();
}

function explore(catalogue) {
  const panel = byId("panel");
  const title = document.title;
  let width = innerWidth;
  let opener = null; // what was last used, outside the panel, to get to a class

  function show() {
    const { label, node } = selectionOf(catalogue);
    const wasOpen = !panel.hidden;
    panel.hidden = label === null;
    if (node) panel.replaceChildren(...panelOf(node, catalogue.isFlat));
    else panel.replaceChildren(panelHead(`This report lists no class “${label}”.`));
    document.title = node ? `${caption(node)} – ${title}` : title;
    drawMap(catalogue);
    if (!panel.hidden) focusPanel();
    else if (wasOpen && location.hash !== "#input") focusAgain(opener);
  }

  document.addEventListener("click", event => {
    const link = event.target.closest("a[href^='#class='], #trail a");
    if (!link) return;
    if (!panel.contains(link)) opener = link;
    if (byId("matches").contains(link)) {
      opener = byId("search");
      byId("matches").replaceChildren();
    }
    if (link.hash === location.hash && !panel.hidden) focusPanel(); // No hashchange will come.
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && !panel.hidden && target !== byId("search")) byId("close").click();
  });
  addEventListener("hashchange", show);
  addEventListener("resize", () => {
    if (innerWidth !== width) drawMap(catalogue); // A phone's height changes as it scrolls.
    width = innerWidth;
  });

  byId("plain-tree").remove();
  byId("explorer").hidden = false;
  setUpSearch(catalogue);
  setUpTree(catalogue);
  linkTables(catalogue);
  show();
}

if (byId("catalogue")) explore(readCatalogue(JSON.parse(byId("catalogue").textContent)));
