// A table whose rows are updated in place. In a narrow card each row becomes a block of labelled values.
import { el, keyedChildren, setText } from "./dom.js";

/** A column whose cells hold what make() gives, which show(node, item) updates. */
export const custom = (make, show) => ({ make, show });

const asColumn = (column) =>
  typeof column === "function"
    ? custom(
        () => el("span"),
        (node, item) => setText(node, column(item)),
      )
    : column;

/** `columns` maps each heading to a custom column, or to a function that gives an item's text. */
export function table(selector, columns, keyOf) {
  const headings = Object.keys(columns);
  const kinds = Object.values(columns).map(asColumn);
  const head = el("tr", ...headings.map((text) => el("th", text)));
  const body = el("tbody");
  let omitted = [];
  const hideOmitted = (row) => headings.forEach((text, i) => (row.cells[i].hidden = omitted.includes(text)));
  const makeRow = () => {
    const contents = kinds.map(({ make }) => make());
    const row = el("tr", ...contents.map((content) => el("td", content)));
    headings.forEach((text, i) => (row.cells[i].dataset.label = text));
    const show = (item) => {
      kinds.forEach((kind, i) => kind.show(contents[i], item));
      hideOmitted(row);
    };
    return { node: row, show };
  };
  const showRows = keyedChildren(body, makeRow, keyOf);
  const node = el(selector, el("table", el("thead", head), body));
  const fit = () => {
    node.classList.remove("stacked");
    node.classList.toggle("stacked", node.scrollWidth > node.clientWidth);
  };
  addEventListener("resize", fit);
  const show = (items, without = []) => {
    omitted = without;
    hideOmitted(head);
    showRows(items);
    // Figures that change would otherwise have it flip to and fro.
    if (node.scrollWidth > node.clientWidth) fit();
  };
  return { node, show };
}
