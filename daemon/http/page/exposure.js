// How a job's values become colours. The daemon suggests a shading, as for `--map`, and the slider adds to it.
import { srgbByte } from "./colours.js";
import { el, setText, whenChanged } from "./dom.js";
import { rounded, signed } from "./format.js";

const MOST_STOPS = 24;
const STEADY_STOPS = 1; // a suggestion that moves no more than this is noise, and would make the picture flicker

/** A job's cell is three means and their standard error. */
export const PIXEL_FLOATS = 4;
export const pixelOf = ({ snapshot, cell }) =>
  snapshot.floats.subarray(PIXEL_FLOATS * cell).subarray(0, PIXEL_FLOATS);

/** A job whose pushes were all refused has no picture, and its zeros are not black. */
export const pictureOf = (job) => (job?.status.batches ? job : null);
export const whyNoPicture = (job) =>
  job && !pictureOf(job) ? `${job.status.job} has no finite push to show` : "";

function coloursAt(stops, range) {
  const gain = 2 ** stops;
  const byte = range ? (value) => 127.5 * (1 + (gain * value) / range) : (value) => srgbByte(gain * value);
  const colour = [0, 0, 0];
  return ({ floats }) =>
    (cell) => {
      for (let c = 0; c < 3; c++) colour[c] = byte(floats[PIXEL_FLOATS * cell + c]);
      return colour;
    };
}

function isNear(a, b) {
  const stops = ({ exposure, signed_range: range }) => exposure - Math.log2(range || 1);
  return !a.signed_range === !b.signed_range && Math.abs(stops(a) - stops(b)) <= STEADY_STOPS;
}

export function exposureControl(onChange) {
  const slider = el("input", {
    type: "range",
    id: "exposure",
    min: -MOST_STOPS,
    max: MOST_STOPS,
    step: 0.5,
    value: 0,
  });
  const label = el("output", { id: "stops" });
  slider.addEventListener("input", onChange);
  slider.addEventListener("dblclick", () => {
    slider.value = 0;
    onChange();
  });
  const coloursOf = whenChanged(coloursAt);
  let [shading, source] = [{ exposure: 0, signed_range: 0 }, null];

  /** The colours for a bitmap of this job. A zoomed part sets no shading of its own. */
  const colours = (job) => {
    const plane = job && `${job.status.job} ${job.first_channel} ${job.layer}`;
    if (job?.shading && (plane !== source || !(job.details.window || isNear(job.shading, shading))))
      [shading, source] = [job.shading, plane];
    const stops = shading.exposure + slider.valueAsNumber;
    const range = shading.signed_range;
    setText(label, range ? `grey ± ${rounded(range / 2 ** stops)}` : `${signed(stops)} EV`);
    return coloursOf(stops, range);
  };
  return { node: el("label.exposure", "Exposure", slider, label), colours };
}
