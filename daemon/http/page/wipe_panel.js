// The reference and the test in one frame, on either side of a line that can be dragged.
import { bitmap } from "./bitmap.js";
import { card, el, setText, whenChanged } from "./dom.js";
import { pictureOf, pixelOf, whyNoPicture } from "./exposure.js";
import * as format from "./format.js";
import { frame } from "./frame.js";
import { linkTo, toJob } from "./place.js";

/** A furnace's expected value, in the shape of a job's snapshot. */
const constantPicture = whenChanged(
  (result) =>
    result && {
      window: { x: 0, y: 0 },
      columns: 1,
      rows: 1,
      step: Math.max(result.width, result.height),
      floats: Float32Array.of(...result.image.ref.map((value) => value ?? NaN), 0),
    },
);

function showName(link, job) {
  if (job) link.href = linkTo(toJob(job));
  else link.removeAttribute("href");
  setText(link, job ?? "the expected value");
}

export function wipePanel(viewport) {
  const sides = [bitmap("ref-picture"), bitmap("test-picture")];
  const names = [el("a.name"), el("a.name")];
  const slider = el("input", {
    type: "range",
    id: "wipe",
    min: 0,
    max: 100,
    step: 1,
    value: 50,
    ariaLabel: "Wipe",
  });
  const divider = el("div.divider");
  let channels = 3;

  /** Each side's values at a pixel, where it has any. */
  const valuesAt = (x, y) =>
    sides.map((side) => side.cellAt(x, y)).map((at) => at && pixelOf(at).slice(0, channels));
  const describe = (x, y) => {
    const [ref, test] = valuesAt(x, y).map((values) => (values ? format.rgb(values) : "–"));
    const at = format.corner(sides[1].cellAt(x, y) ?? { x, y });
    return `${at}  ref  ${ref}\n${" ".repeat(at.length)}  test ${test}`;
  };
  const layers = [sides[0].node, el("div.wiped", sides[1].node), divider];
  const { box, stage, readout, update } = frame(viewport, "The reference and the test", describe, ...layers);

  const moveDivider = () => box.style.setProperty("--wipe", `${slider.value}%`);
  slider.addEventListener("input", moveDivider);
  divider.addEventListener("pointerdown", (event) => {
    event.stopPropagation(); // or the frame would pan
    divider.setPointerCapture(event.pointerId);
  });
  divider.addEventListener("pointermove", (event) => {
    if (!divider.hasPointerCapture(event.pointerId)) return;
    const { left, width } = box.getBoundingClientRect();
    slider.value = (100 * (event.clientX - left)) / width;
    moveDivider();
  });

  const show = (question, { ref, test }, result, colours, marks) => {
    const expected = question.has("ref") ? null : constantPicture(result);
    channels = result ? format.channelNames(result).length : channels;
    sides[0].show(expected ?? pictureOf(ref), viewport.size, colours);
    sides[1].show(pictureOf(test), viewport.size, colours);
    showName(names[0], question.get("ref"));
    showName(names[1], question.get("test"));
    update(marks, whyNoPicture(test) || whyNoPicture(ref));
  };
  const node = card(
    "Reference | test",
    el("label", "Wipe", slider),
    stage,
    el("div.names", ...names),
    readout,
  );
  return { node, show, valuesAt };
}
