// The maps: how large a difference is at each pixel, how sure it is in each block, and one job's noise.
import { bitmap } from "./bitmap.js";
import { noiseScale, signedScale } from "./colours.js";
import { card, el, keyedChildren, setText, textChild, whenChanged } from "./dom.js";
import { PIXEL_FLOATS } from "./exposure.js";
import * as format from "./format.js";
import { frame } from "./frame.js";

const Z_RANGE = 9;

/** describe gets the cell that is pointed at, and the pixel. */
function mapPanel(viewport, id, scale, colours, describe) {
  const map = bitmap(id);
  const [title, bar, ticks] = [el("span"), el("div.bar"), el("div.ticks")];
  bar.style.background = scale.css;
  const showTicks = keyedChildren(ticks, textChild("span"));
  const read = (x, y) => map.cellAt(x, y) && describe(map.cellAt(x, y), x, y);
  const { stage, readout, update } = frame(viewport, `The ${id} map`, read, map.node);
  const show = (snapshot, heading, labels, marks, message) => {
    setText(title, heading);
    showTicks(labels);
    map.show(snapshot, viewport.size, colours);
    update(marks, message);
  };
  return { node: card(title, el("div.colours", bar, ticks), stage, readout), show };
}

/** valuesAt gives both sides' own values, beside the map's, which leaves out what is only noise. */
export function differencePanel(viewport, valuesAt) {
  const textOf = ({ absolute }) => (absolute ? format.signed : format.signedPercent);
  const colours =
    ({ floats, range }) =>
    (cell) =>
      Number.isNaN(floats[cell])
        ? null
        : signedScale.colourOf(Math.sign(floats[cell]) * Math.sqrt(Math.abs(floats[cell]) / range));
  const describe = ({ snapshot, cell, ...at }, x, y) => {
    const [ref, test] = valuesAt(x, y);
    const unit = (c) => (snapshot.absolute ? 1 : Math.abs(ref[c]) || Math.abs(test[c]) || 1);
    const own = ref && test ? Array.from(test, (value, c) => (value - ref[c]) / unit(c)) : [NaN];
    const text = textOf(snapshot);
    return `${format.corner(at)}  beyond noise ${text(snapshot.floats[cell])}\nas measured  ${format.rgb(own, text)}`;
  };
  const { node, show } = mapPanel(viewport, "difference", signedScale, colours, describe);
  const showMap = (map, result, marks, awaited) => {
    const labels = map ? [-map.range, 0, map.range].map(textOf(map)) : [];
    const heading = `${(map ?? result)?.absolute ? "Absolute" : "Relative"} difference of each pixel`;
    show(map, heading, labels, marks, awaited ? "Working it out…" : "");
  };
  return { node, show: showMap };
}

export function zPanel(viewport) {
  const further = (a, b) => (Math.abs(b) > Math.abs(a) ? b : a);
  const colours =
    ({ floats }) =>
    (cell) => {
      const z = further(further(floats[3 * cell], floats[3 * cell + 1]), floats[3 * cell + 2]);
      return Number.isNaN(z) ? null : signedScale.colourOf(z / Z_RANGE);
    };
  const describe = ({ snapshot: { floats, result }, cell, ...at }) => {
    const channels = (plane) =>
      floats.subarray((plane * floats.length) / 2 + 3 * cell).subarray(0, format.channelNames(result).length);
    const z = `${format.corner(at)}  z ${format.rgb(channels(0), format.fixed)}`;
    return result.absolute ? z : `${z}\ndifference  ${format.rgb(channels(1), format.signedPercent)}`;
  };
  const { node, show } = mapPanel(viewport, "z", signedScale, colours, describe);
  const blocksOf = whenChanged((reply) => reply && { ...reply, window: { x: 0, y: 0 } });
  const labels = [-Z_RANGE, 0, Z_RANGE].map(format.signed);
  return { node, show: (reply, marks) => show(blocksOf(reply), "z of each 8×8 block", labels, marks) };
}

export function relativeNoise({ floats }, cell) {
  const i = PIXEL_FLOATS * cell;
  const brightness = (Math.abs(floats[i]) + Math.abs(floats[i + 1]) + Math.abs(floats[i + 2])) / 3;
  return floats[i + 3] === 0 ? 0 : floats[i + 3] / brightness;
}

export function noisePanel(viewport, describe) {
  const colours = (job) => (cell) => {
    const share = relativeNoise(job, cell);
    return Number.isNaN(share) ? null : noiseScale.colourOf(Math.log10(share));
  };
  const { node, show } = mapPanel(viewport, "noise", noiseScale, colours, describe);
  return { node, show: (job) => show(job, "Noise: standard error over brightness", noiseScale.ticks) };
}
