// Strings only ever become text nodes, so no name or message is read as markup.

/** el("a.quiet", {href}, "text"): a tag with classes, then optional properties, then children. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children);
  return node;
}

/** Leaves equal text alone, so that a selection survives an update. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function card(title, aside, ...children) {
  return el("section.card", el("div.heading", el("h2", title), aside), ...children);
}

export function table(headings, body) {
  return el("table", el("thead", el("tr", ...headings.map((text) => el("th", text)))), body);
}

/** A list of warnings that is rebuilt only when they change. */
export function warningList() {
  const node = el("ul.warnings");
  const show = (texts) => {
    if (node.textContent !== texts.join("")) node.replaceChildren(...texts.map((text) => el("li", text)));
  };
  return { node, show };
}

/** The same for a verdict's labelled lines. */
export function lineList() {
  const node = el("dl.lines");
  const show = (lines) => {
    const nodes = lines.flatMap(({ label, text }) => [el("dt", label), el("dd", text)]);
    if (node.textContent !== nodes.map((part) => part.textContent).join("")) node.replaceChildren(...nodes);
  };
  return { node, show };
}
