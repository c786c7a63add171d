// Shows the class that the address names. Every way to a class is a plain link, so Back works.

// The classes that tables and findings name become links, if they are listed.
function linkClasses({ byLabel }) {
  for (const name of document.querySelectorAll("td.class > span, [data-class]")) {
    const node = byLabel.get(name.dataset.class ?? name.textContent);
    if (!node) continue;
    name.replaceChildren(element("a", { href: addressOf(trailTo(node)) }, name.textContent));
  }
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
  let { label, trail } = readAddress(catalogue, "");

  function drawMap() {
    drawTrail(branchOf(trail));
    drawIcicle(branchOf(trail), label === null ? null : trail.at(-1));
  }

  function show() {
    // A link to another part of the page leaves the explorer as it is.
    const isElsewhere = /^#(part-|input)/.test(location.hash);
    if (!isElsewhere) ({ label, trail } = readAddress(catalogue, location.hash));
    const node = catalogue.byLabel.get(label);
    const wasOpen = !panel.hidden;
    panel.hidden = label === null;
    if (node) panel.replaceChildren(...panelOf(trail, catalogue.isFlat));
    else panel.replaceChildren(panelHead(`This report lists no class “${label}”.`, trail));
    document.title = node ? `${caption(node)} – ${title}` : title;
    drawMap();
    if (isElsewhere) return;
    if (!panel.hidden) focusPanel();
    else if (wasOpen) focusAgain(opener);
  }

  document.addEventListener("click", event => {
    const link = event.target.closest("a[href^='#class='], #trail a");
    if (!link) return;
    // A match has left the list by now, so its way is asked and not its place.
    if (event.composedPath().includes(byId("matches"))) opener = byId("search");
    else if (!panel.contains(link)) opener = link;
    if (link.hash === location.hash && !panel.hidden) focusPanel(); // No hashchange will come.
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && !panel.hidden && target !== byId("search")) byId("close").click();
  });
  addEventListener("hashchange", show);
  addEventListener("resize", () => {
    if (innerWidth !== width) drawMap(); // A phone's height changes as it scrolls.
    width = innerWidth;
  });

  byId("plain-tree").remove();
  byId("explorer").hidden = false;
  setUpSearch(catalogue);
  setUpTree(catalogue);
  linkClasses(catalogue);
  show();
}

if (byId("catalogue")) explore(readCatalogue(JSON.parse(byId("catalogue").textContent)));
