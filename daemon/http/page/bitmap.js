// A snapshot's cells on a canvas: `columns` by `rows` of them, each `step` pixels a side, over its `window`.
import { el, whenChanged } from "./dom.js";
import { cover } from "./frame.js";

function paint(canvas, snapshot, size, colours) {
  canvas.hidden = !snapshot;
  if (!snapshot) return;
  const { columns, rows, step, window } = snapshot;
  const colourOf = colours(snapshot);
  const image = new ImageData(columns, rows);
  const { data } = image;
  for (let cell = 0; cell < columns * rows; cell++) {
    const colour = colourOf(cell);
    if (!colour) continue;
    for (let c = 0; c < 3; c++) data[4 * cell + c] = colour[c];
    data[4 * cell + 3] = 255;
  }
  Object.assign(canvas, { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  // The last cells may reach past the picture's edge.
  cover(canvas, { ...window, width: columns * step, height: rows * step }, size);
}

function cellIn(snapshot, x, y) {
  if (!snapshot) return null;
  const { columns, rows, step, window } = snapshot;
  const [column, row] = [Math.floor((x - window.x) / step), Math.floor((y - window.y) / step)];
  if (column < 0 || column >= columns || row < 0 || row >= rows) return null;
  return { snapshot, cell: row * columns + column, x: window.x + column * step, y: window.y + row * step };
}

/** A zoomed part lies over the last whole picture, which shows through while the next part is on its way. */
export function bitmap(id) {
  const canvases = [el("canvas", { id }), el("canvas", { id: `${id}-part` })];
  const [paintWhole, paintPart] = canvases.map((canvas) =>
    whenChanged((...values) => paint(canvas, ...values)),
  );
  let [whole, part] = [null, null];

  /** colours(snapshot) gives a function from a cell to its [r, g, b], or to null for the hatching. */
  const show = (snapshot, size, colours) => {
    const shown = size ? snapshot : null;
    if (shown?.details?.window) part = shown;
    else [whole, part] = [shown, null];
    paintWhole(whole, size, colours);
    paintPart(part, size, colours);
  };
  return {
    node: el("div.plane", ...canvases),
    show,
    cellAt: (x, y) => cellIn(part, x, y) ?? cellIn(whole, x, y),
  };
}
