// The whole picture's difference as its bounds narrow.
import { axis, chart, FAINT, guide, INK, line, samplesAxis, samplesScale } from "./chart.js";
import { CHANNELS } from "./colours.js";
import * as format from "./format.js";

export function boundsChart() {
  let range = [-1, 1];
  const base = chart(
    "Whole-picture difference",
    [...CHANNELS.map((colour, c) => ["RGB"[c], colour]), ["tolerance", FAINT, "dashed"]],
    {
      scales: { x: samplesScale, y: { range: () => range } },
      axes: [samplesAxis, axis(format.signedPercent, { size: 62 })],
      series: [
        {},
        ...CHANNELS.flatMap((colour) => [
          line(colour),
          line(`${colour}55`, { width: 1 }),
          line(`${colour}55`, { width: 1 }),
        ]),
        guide(FAINT),
        guide(FAINT),
        line(INK, { width: 1 }),
      ],
      bands: CHANNELS.map((colour, c) => ({ series: [3 * c + 2, 3 * c + 3], fill: `${colour}1c` })),
    },
    ([samples, ...values]) => {
      const channel = (c) =>
        `${format.signedPercent(values[3 * c])} ± ${format.percent(values[3 * c + 1] === null ? null : (values[3 * c + 1] - values[3 * c + 2]) / 2)}`;
      return `${format.count(samples)} spp   ${format.rgb([0, 1, 2], channel)}`;
    },
  );
  const show = (past, result) => {
    // The past is relative, and is kept only for the main layer's first three channels.
    base.node.hidden = result.absolute || (Boolean(result.layer) && !past.length);
    const names = format.channelNames(result);
    [...base.node.querySelectorAll(".key span")].slice(0, CHANNELS.length).forEach((item, c) => {
      item.hidden = c >= names.length;
      item.lastChild.data = names[c] ?? "";
    });
    const tolerance = result.tolerance ?? null;
    const guides = [tolerance, tolerance && -tolerance, 0];
    const band = (middle, bound) =>
      bound === null ? [middle, null, null] : [middle, middle + bound, middle - bound];
    const rows = past.map(({ samples, difference, bound }) => [
      samples,
      ...difference.flatMap((middle, c) => band(middle, bound[c])),
      ...guides,
    ]);
    const { relative, lower, upper } = result.difference;
    const own = result.method !== "block" && !result.paired && !result.typical;
    if (own && rows.length && upper[0] !== null)
      rows.at(-1).splice(1, 9, ...relative.flatMap((middle, c) => [middle, upper[c], lower[c]]));
    // The first bounds are vast, so the present sets the range.
    const now = rows.at(-1)?.slice(1).filter(Number.isFinite) ?? [0];
    const [least, most] = [Math.min(...now), Math.max(...now)];
    const bound = Math.max(...(past.at(-1)?.bound ?? [0]));
    const margin = Math.max(0.15 * (most - least), 2.5 * bound) || 1e-3;
    range = [least - margin, most + margin];
    const bounded = rows.filter(([, , top]) => top !== null);
    base.draw(
      bounded.length > 1 ? bounded : rows,
      `${own ? "With its bounds" : "With unpaired sequential bounds"}, against the test's samples per pixel`,
    );
  };
  return { node: base.node, show };
}
