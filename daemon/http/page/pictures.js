// Pictures and maps. A snapshot has `columns` by `rows` cells, each `step` pixels a side.
import { srgbByte } from "./colours.js";
import { el, setText } from "./dom.js";
import { signed } from "./format.js";

const PIXEL_FLOATS = 4;
const MOST_STOPS = 12;
const HINT = "Point at the picture for values";

export const cellAt = ({ columns, step }, x, y) => Math.floor(y / step) * columns + Math.floor(x / step);

/** Of a job's snapshot: red, green, blue and their standard error. */
export const pixelOf = ({ floats }, cell) => floats.subarray(PIXEL_FLOATS * cell, PIXEL_FLOATS * (cell + 1));

export function relativeNoise({ floats }, cell) {
  const i = PIXEL_FLOATS * cell;
  const brightness = (Math.abs(floats[i]) + Math.abs(floats[i + 1]) + Math.abs(floats[i + 2])) / 3;
  return floats[i + 3] === 0 ? 0 : floats[i + 3] / brightness;
}

/** colourOf gives a cell's [r, g, b], or null to let the hatching through. */
export function paint(canvas, snapshot, size, colourOf) {
  const { columns, rows, step } = snapshot;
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
  canvas.style.width = `${(100 * columns * step) / size.width}%`;
  canvas.style.height = `${(100 * rows * step) / size.height}%`;
  canvas.classList.toggle("magnified", canvas.clientWidth * devicePixelRatio > 1.5 * columns);
}

export function paintJob(canvas, job, gain) {
  const colour = [0, 0, 0];
  paint(canvas, job, job.status, (cell) => {
    for (let c = 0; c < 3; c++) colour[c] = srgbByte(gain * job.floats[PIXEL_FLOATS * cell + c]);
    return colour;
  });
}

/** A box of the picture's shape, with a line under it for describe(x, y) of the pixel that is pointed at. */
export function frame(describe, ...layers) {
  const box = el("div.frame", ...layers);
  const readout = el("p.readout", HINT);
  let size = null;
  let pointer = null;
  const pixel = (share, extent) => Math.max(0, Math.min(Math.floor(share * extent), extent - 1));
  const read = () =>
    setText(
      readout,
      pointer && size ? describe(pixel(pointer.x, size.width), pixel(pointer.y, size.height)) : HINT,
    );
  box.addEventListener("pointermove", (event) => {
    const { left, top, width, height } = box.getBoundingClientRect();
    pointer = { x: (event.clientX - left) / width, y: (event.clientY - top) / height };
    read();
  });
  box.addEventListener("pointerleave", () => {
    pointer = null;
    read();
  });
  const fit = (newSize) => {
    size = newSize;
    box.style.setProperty("--aspect", size.width / size.height);
    read();
  };
  return { box, nodes: [el("div.stage", box), readout], fit };
}

export function colourBar(scale) {
  const bar = el("div.bar");
  bar.style.background = scale.css;
  return el("div.colours", bar, el("div.ticks", ...scale.ticks.map((tick) => el("span", tick))));
}

/** Until it is moved, it follows suggest(): 0 EV, unless the picture would be nearly black or clip. */
export function exposureControl(onChange) {
  const slider = el("input", {
    type: "range",
    id: "exposure",
    min: -MOST_STOPS,
    max: MOST_STOPS,
    step: 0.5,
    value: 0,
  });
  const label = el("output", "0 EV");
  let chosen = false;
  const show = () => setText(label, `${signed(slider.valueAsNumber)} EV`);
  slider.addEventListener("input", () => {
    chosen = true;
    show();
    onChange();
  });
  const suggest = (mean) => {
    const brightest = Math.max(...mean);
    if (chosen || !(brightest > 0)) return;
    slider.value = brightest < 0.03 || brightest > 0.7 ? Math.round(Math.log2(0.25 / brightest)) : 0;
    show();
  };
  return {
    node: el("label.exposure", "Exposure", slider, label),
    suggest,
    gain: () => 2 ** slider.valueAsNumber,
  };
}
