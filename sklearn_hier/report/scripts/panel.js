// What the page says of the open class: its scores, its errors, its children and its documents.
// `link` makes the link to a class, by way of the trail in view.

const CHILDREN_SHOWN = 6;
const LABELS_UNFOLDED = 6;

function scoreCards(node) {
  const card = (name, score, meaning) => {
    const figure = element("strong", score === null ? { class: "undefined" } : {}, scoreText(score));
    return element("div", {}, name, figure, element("small", {}, meaning));
  };
  const right = countText(node.right.count);
  return element(
    "div",
    { class: "scores" },
    card("Precision", node.precision, `${right} right of ${countText(node.predicted)} predicted`),
    card("Recall", node.recall, `${right} found of ${countText(node.support)} true`),
    card("F1", node.f1, "their harmonic mean"),
  );
}

// Says what the scores count, and tells them from the class's other F1s on the page.
function scoreNotes(node) {
  const notes = [];
  if (node.children.length) notes.push("A document counts if it has this class or one under it.");
  if (node.f1AsLabel !== null && node.f1AsLabel !== node.f1) {
    const f1 = scoreText(node.f1AsLabel);
    notes.push(`Counted as in the table “Each label by itself”, its F1 is ${f1}.`);
  }
  if (node.f1OfChoice !== null) {
    const f1 = scoreText(node.f1OfChoice);
    notes.push(`Where it is right, the choice among its children has an F1 of ${f1}.`);
  }
  return element("p", { class: "hint" }, notes.join(" "));
}

function parentLinks(node, link) {
  const parents = node.parents.filter(parent => parent.parents.length);
  if (!parents.length) return [];
  return [element("p", {}, "Under ", ...joined(parents.map(link), " and "))];
}

// The counts of these items add up to that of the outcome.
function confusionItems(node, outcome, isFlat, link) {
  const items = outcome.pairs.map(({ truth, prediction, kind, count }) => {
    const parts = truth === node ? ["Taken for "] : [link(truth), " is taken for "];
    parts.push(prediction === node ? "this class" : link(prediction));
    if (!isFlat) parts.push(element("small", {}, ` (${kind})`));
    return countedItem(parts, countText(count));
  });
  const remainders = {
    "Other confusions, not listed": outcome.paired - sumOf(outcome.pairs, "count"),
    "Not traced to one pair of labels": outcome.count - outcome.paired,
  };
  for (const [text, count] of Object.entries(remainders)) {
    if (count) items.push(countedItem([text], countText(count)));
  }
  return items;
}

function exampleItem({ id, truth, predictions, text }, link) {
  if (!truth) return element("li", {}, `Document ${id}`);
  const side = (name, labels) => {
    const links = labels.length ? joined(labels.map(link), "; ") : ["nothing"];
    return element("div", {}, element("small", {}, name), ...links);
  };
  const sides = [side("True: ", truth), side("Predicted: ", predictions)];
  if (text) sides.unshift(element("div", { class: "quoted" }, element("small", {}, "Text: "), text));
  const details = element("details", {}, element("summary", {}, `Document ${id}`), ...sides);
  details.open = truth.length + predictions.length <= LABELS_UNFOLDED;
  return element("li", {}, details);
}

function examplesOf({ count, examples }, link) {
  if (!examples.length) return [];
  const which = examples.length < count ? `the first ${examples.length} of ` : "";
  const summary = element("summary", {}, `Show ${which}${counted(count, "document")}`);
  const list = element("ul", {}, ...examples.map(example => exampleItem(example, link)));
  return [element("details", { class: "examples" }, summary, list)];
}

// `id` is the outcome's field in the node.
function outcomeSection(node, id, words, isFlat, link) {
  const heading = element("h4", {}, `${words} in ${counted(node[id].count, "document")}`);
  const items = id === "right" ? [] : confusionItems(node, node[id], isFlat, link);
  const list = element("ul", { class: "confusions" }, ...items);
  return element("section", { id }, heading, list, ...examplesOf(node[id], link));
}

function childrenSection(node, link) {
  if (!node.children.length) return [];
  const worst = [...node.children].sort((a, b) => b.errors - a.errors).slice(0, CHILDREN_SHOWN);
  const isCut = worst.length < node.children.length;
  const cut = isCut ? ` (first ${worst.length} of ${countText(node.children.length)})` : "";
  const item = child => countedItem([link(child)], counted(child.errors, "error"));
  const heading = element("h4", {}, `Its children, by errors${cut}`);
  const text = "Taking one child for another is an error of both, but not of this class.";
  const note = element("p", { class: "hint" }, text);
  const list = element("ul", {}, ...worst.map(item));
  return [element("section", { id: "children" }, heading, note, list)];
}

// Closing leaves the map zoomed to the `branch`.
function panelHead(text, branch) {
  const heading = element("h3", { id: "panel-heading", tabindex: -1 }, text);
  const close = element("a", { id: "close", href: addressOf(branch, "branch") }, "Close ✕");
  return element("div", { class: "counted" }, heading, close);
}

function panelOf(trail, isFlat) {
  const node = trail.at(-1);
  const link = other => linkTo(trailTo(other, trail));
  return [
    panelHead(caption(node), branchOf(trail)),
    ...parentLinks(node, link),
    scoreCards(node),
    scoreNotes(node),
    outcomeSection(node, "missed", "Missed", isFlat, link),
    outcomeSection(node, "spurious", "Wrongly predicted", isFlat, link),
    outcomeSection(node, "right", "Right", isFlat, link),
    ...childrenSection(node, link),
  ];
}
