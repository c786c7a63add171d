// The classes of the catalogue, as linked objects, and their addresses. A class is called a node.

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

// The address names the parent only for a class that is reached by another than its first.
function addressOf(node, parent = node.parents[0]) {
  if (!node.parents.length) return "#explorer";
  const fields = new URLSearchParams({ class: node.label });
  if (parent !== node.parents[0]) fields.set("under", parent.label);
  return `#${fields}`;
}

function linkTo(node, parent) {
  if (!node) return "an unknown label, or a class that is not listed";
  return element("a", { href: addressOf(node, parent) }, caption(node));
}
