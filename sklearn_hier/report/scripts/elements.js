// Builds elements. Users' text reaches the page only through here, as text nodes and attributes.

const byId = id => document.getElementById(id);

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function button(attributes, onClick, ...children) {
  const node = element("button", attributes, ...children);
  node.addEventListener("click", onClick);
  return node;
}

// An item of a list, with a figure at its right.
function countedItem(parts, figure) {
  const sides = [element("span", {}, ...parts), element("small", {}, figure)];
  return element("li", { class: "counted" }, ...sides);
}

const remarkItem = text => element("li", {}, element("small", {}, text));
const joined = (items, mark) => items.flatMap((item, place) => (place ? [mark, item] : [item]));
const sumOf = (items, field) => items.reduce((sum, item) => sum + item[field], 0);
const countText = count => count.toLocaleString("en");
const scoreText = score => score?.toFixed(3) ?? "undefined";
const counted = (count, one, many = `${one}s`) => `${countText(count)} ${count === 1 ? one : many}`;

// Between two of the five colours that page.css has for the F1s from 0 to 1.
function colourOf(f1) {
  const step = Math.min(Math.floor(4 * f1), 3);
  const share = 100 * (4 * f1 - step);
  return `color-mix(in oklab, var(--f${step}), var(--f${step + 1}) ${share}%)`;
}
