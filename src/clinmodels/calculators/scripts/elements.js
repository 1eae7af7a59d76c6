// The parts of a result. Text is only ever appended as text, and never parsed as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const card = (...children) => html("div", { class: "card" }, ...children);
const note = (...children) => html("p", { class: "note" }, ...children);
const warning = (text) => html("p", { class: "warning" }, text);

/** A rounded number that keeps its full precision in the page. */
const datum = (name, value, text) => html("data", { class: name, value }, text);

const figure = (label, ...children) =>
  html("div", {}, html("dt", {}, label), html("dd", {}, ...children));

/** Why there is no result yet, or null if these entries all have a value. */
function waiting(entries) {
  const names = (some) => some.map((entry) => entry.label).join(", ");
  const wrong = entries.filter((entry) => entry.error);
  if (wrong.length) return warning(`Not understood: ${names(wrong)}.`);
  const blank = entries.filter((entry) => entry.value === undefined);
  return blank.length ? html("p", {}, `Still needed: ${names(blank)}.`) : null;
}
