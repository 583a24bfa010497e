// Strings only ever become text nodes, so no name or message is read as markup. What has not changed is left
// alone, so that the focus, a selection and a click that has begun all survive an update.

export const byId = (id) => document.getElementById(id);

/** el("a.quiet", {href}, "text"): a tag with classes, then optional properties, then children. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children);
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function showState(node, { text, kind }) {
  node.className = `state ${kind}`;
  setText(node, text);
}

export function card(title, aside, ...children) {
  return el("section.card", el("div.heading", el("h2", title), aside), ...children);
}

/** Wraps a function so that it runs only when an argument is another than last time. */
export function whenChanged(run) {
  let [last, result] = [null, undefined];
  return (...values) => {
    if (!last || values.some((value, i) => !Object.is(value, last[i])))
      [last, result] = [values, run(...values)];
    return result;
  };
}

/** Never moves the child that has the focus, which would lose it. */
function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  [...parent.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next || node.contains(document.activeElement)) next = node.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/** Returns a function that gives `parent` a child for each item. make(key) gives {node, show(item)}. */
export function keyedChildren(parent, make, keyOf = (item, index) => index) {
  let children = new Map();
  return (items) => {
    const keys = items.map(keyOf);
    children = new Map(keys.map((key) => [key, children.get(key) ?? make(key)]));
    items.forEach((item, i) => children.get(keys[i]).show(item));
    arrange(
      parent,
      [...children.values()].map(({ node }) => node),
    );
  };
}

/** A child that is only its text. */
export const textChild = (selector) => () => {
  const node = el(selector);
  return { node, show: (text) => setText(node, text) };
};
