// The classes of the catalogue, as linked objects, and their addresses. A class is called a node.
// A class can have several parents, so a link is to a trail: the nodes from the root down to it.

// inspection/_catalogue.py describes the data, and report/_html.py writes it.
function readCatalogue(data) {
  const root = { label: "All classes", title: "", parents: [], children: [] };
  const nodes = data.classes.map(([label, title], place) => {
    return { label, title, place, children: [] };
  });
  const nodesAt = places => places.map(place => nodes[place]); // undefined for one not listed

  function readExample(row) {
    const [id, truth, predictions, text] = data.documents[row];
    if (!truth) return { id };
    return { id, truth: nodesAt(truth), predictions: nodesAt(predictions), text };
  }

  function readPair([truth, prediction, kind, count]) {
    return { truth: nodes[truth], prediction: nodes[prediction], kind, count };
  }

  function readOutcome([count, rows, paired, pairs]) {
    return { count, examples: rows.map(readExample), paired, pairs: pairs.map(readPair) };
  }

  for (const node of nodes) {
    const [, , parents, scores, outcomes] = data.classes[node.place];
    [node.precision, node.recall, node.f1, node.f1AsLabel, node.f1OfChoice] = scores;
    [node.missed, node.spurious, node.right] = outcomes.map(readOutcome);
    node.support = node.right.count + node.missed.count;
    node.predicted = node.right.count + node.spurious.count;
    node.errors = node.missed.count + node.spurious.count;
    node.size = Math.max(node.support, node.predicted);
    node.parents = parents.map(place => nodes[place] ?? root);
    for (const parent of node.parents) parent.children.push(node);
  }

  const others = data.others ?? [];
  return {
    root,
    nodes,
    byLabel: new Map(nodes.map(node => [node.label, node])),
    others: others.map(([label, title, place]) => ({ label, title, nearest: nodes[place] })),
    isIcd: data.is_icd,
    isFlat: nodes.every(node => !node.children.length),
  };
}

const caption = node => `${node.label} ${node.title}`.trimEnd();

// The way down to a class. It keeps to the trail that is `inView` where it can.
function trailTo(node, inView = []) {
  if (!node) return [];
  const below = [];
  while (node && !inView.includes(node)) {
    below.unshift(node);
    node = inView.findLast(other => node.parents.includes(other)) ?? node.parents[0];
  }
  return [...inView.slice(0, inView.indexOf(node) + 1), ...below];
}

// The map shows a class's children; or, if it has none, those of its parent.
const branchOf = trail => (trail.at(-1).children.length ? trail : trail.slice(0, -1));

// `key` is "class" to open the last node, and "branch" only to zoom to it. Its ancestors are named
// upwards, as far as the highest that is not a first parent.
function addressOf(trail, key = "class") {
  if (trail.length === 1) return "#explorer";
  const fields = new URLSearchParams({ [key]: trail.at(-1).label });
  const turn = trail.findIndex((node, place) => place && node.parents[0] !== trail[place - 1]);
  const named = turn < 0 ? [] : trail.slice(turn - 1, -1).reverse();
  for (const node of named) fields.append("under", node.label);
  return `#${fields}`;
}

// What an address names: the label of the class to open, if any, and the trail in view.
function readAddress({ root, byLabel }, address) {
  const fields = new URLSearchParams(address.slice(1));
  const label = fields.get("class");
  const below = [byLabel.get(label ?? fields.get("branch")) ?? root];
  for (const name of fields.getAll("under")) {
    const parent = below[0].parents.find(other => other.label === name);
    if (parent) below.unshift(parent);
  }
  return { label, trail: [...trailTo(below[0]), ...below.slice(1)] };
}

function linkTo(trail) {
  if (!trail.length) return "an unknown label, or a class that is not listed";
  return element("a", { href: addressOf(trail) }, caption(trail.at(-1)));
}
