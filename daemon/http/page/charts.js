// The three plots. Each gives its card, show() for new data, and destroy().
import { CHANNELS } from "./colours.js";
import { card, el, setText } from "./dom.js";
import * as format from "./format.js";

const HEIGHT = 200;
const [INK, FAINT, GRID, ACCENT] = ["#e8e9ed", "#9a9fab", "#2a2c34", "#f0a848"];
const BIN = 0.25;
const LAST_BIN = 24;

const line = (stroke, more = {}) => ({ stroke, width: 2, points: { show: false }, ...more });
const guide = (stroke) => line(stroke, { width: 1.25, dash: [5, 5] });

function axis(label, more) {
  const lines = { stroke: GRID, width: 1 };
  const values = (plot, ticks) => ticks.map((tick) => (tick === null ? "" : label(tick)));
  return { stroke: FAINT, font: "12px system-ui, sans-serif", grid: lines, ticks: lines, values, ...more };
}

/** Ticks at 1, 2 and 5 times each power of ten, or at the powers alone if there would be too many. */
function logAxis(label, more) {
  const splits = (plot, index, least, most) => {
    const ticks = [];
    for (let power = Math.floor(Math.log10(least)); power <= Math.log10(most); power++)
      ticks.push(...(most / least > 500 ? [1] : [1, 2, 5]).map((digit) => digit * 10 ** power));
    return ticks.filter((tick) => tick >= least && tick <= most);
  };
  return axis(label, { splits, filter: (plot, ticks) => ticks, ...more });
}

const samplesScale = {
  time: false,
  distr: 3,
  range: (plot, least, most) => [least ?? 1, Math.max(most ?? 1, 2 * (least ?? 5))],
};
const samplesAxis = logAxis(format.brief, { size: 30 });

function key(entries) {
  const items = entries.map(([text, colour, style = "solid"]) => {
    const sample = el("i");
    sample.style.borderTop = `2px ${style} ${colour}`;
    return el("span", sample, text);
  });
  return el("div.key", ...items);
}

/** describe gets one value of each series, at the pointer. */
function chart(title, entries, options, describe) {
  const holder = el("div.chart");
  const readout = el("p.readout");
  let caption = "";
  const read = ({ cursor, data }) =>
    setText(
      readout,
      data[0][cursor.idx] === undefined ? caption : describe(data.map((series) => series[cursor.idx])),
    );
  const plot = new uPlot(
    {
      width: 300,
      height: HEIGHT,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      hooks: { setCursor: [read] },
      ...options,
    },
    options.series.map(() => []),
    holder,
  );
  const observer = new ResizeObserver(() => plot.setSize({ width: holder.clientWidth, height: HEIGHT }));
  observer.observe(holder);
  return {
    node: card(title, key(entries), holder, readout),
    draw(rows, newCaption) {
      caption = newCaption;
      plot.setData(options.series.map((_, series) => rows.map((row) => row[series])));
      read(plot);
    },
    destroy() {
      observer.disconnect();
      plot.destroy();
    },
  };
}

export function convergenceChart() {
  const base = chart(
    "Convergence",
    [
      ["measured noise", ACCENT],
      ["ideal, 1/√n", INK, "dashed"],
    ],
    {
      scales: {
        x: samplesScale,
        y: { distr: 3, range: (plot, least, most) => [(least ?? 0.01) / 1.5, (most ?? 1) * 1.5] },
      },
      axes: [samplesAxis, logAxis(format.percent, { size: 62 })],
      series: [{}, line(ACCENT, { width: 2.5, points: { show: true, size: 5, fill: ACCENT } }), guide(INK)],
    },
    ([samples, noise, ideal]) =>
      `${format.count(samples)} spp   noise ${format.percent(noise)}   ideal ${format.percent(ideal)}`,
  );
  const show = (history) => {
    const points = history.filter(({ noise }) => noise > 0);
    const ideal = (samples) => points[0].noise * Math.sqrt(points[0].samples / samples);
    base.draw(
      points.map(({ samples, noise }) => [samples, noise, ideal(samples)]),
      points.length ? "Relative noise against samples per pixel, log-log" : "No noise has been measured yet",
    );
  };
  return { ...base, show };
}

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
  return { ...base, show };
}

export function histogramChart() {
  const base = chart(
    "Distribution of z",
    [
      ["blocks", ACCENT],
      ["noise alone", INK, "dashed"],
    ],
    {
      scales: {
        x: { time: false, range: [-(LAST_BIN + 1) * BIN, (LAST_BIN + 1) * BIN] },
        y: { range: (plot, least, most) => [0, 1.08 * (most || 1)] },
      },
      axes: [
        axis(format.signed, { size: 30, incrs: [1, 2, 3], space: 36 }),
        axis(format.percent, { size: 50 }),
      ],
      series: [
        {},
        line(ACCENT, { width: 0, fill: `${ACCENT}c0`, paths: uPlot.paths.bars({ size: [0.85] }) }),
        guide(INK),
      ],
    },
    ([z, share, normal]) =>
      `z ${format.signed(z)}   ${format.percent(share)} of values   ${format.percent(normal)} from noise alone`,
  );
  const show = (zs) => {
    // A z of exactly 0 comes from a block without noise, such as a black background.
    const values = zs.filter((z) => Math.abs(z) > 0);
    const counts = new Array(2 * LAST_BIN + 1).fill(0);
    for (const z of values) counts[LAST_BIN + Math.max(-LAST_BIN, Math.min(Math.round(z / BIN), LAST_BIN))]++;
    const rows = counts.map((number, bin) => {
      const z = (bin - LAST_BIN) * BIN;
      return [z, number / (values.length || 1), (BIN * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI)];
    });
    const mean = values.reduce((sum, z) => sum + z, 0) / values.length;
    const spread = Math.sqrt(values.reduce((sum, z) => sum + (z - mean) ** 2, 0) / values.length);
    base.draw(
      rows,
      values.length
        ? `Mean ${format.fixed(mean)}, spread ${format.fixed(spread)}; the end bars hold all beyond`
        : "No block has a z yet",
    );
  };
  return { ...base, show };
}
