// What the plots share: their look, and a card whose values the pointer or the arrow keys read.
import { card, el, setText } from "./dom.js";
import * as format from "./format.js";

export const [INK, FAINT, GRID, ACCENT] = ["#e8e9ed", "#9a9fab", "#2a2c34", "#f0a848"];
const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

export const line = (stroke, more = {}) => ({ stroke, width: 2, points: { show: false }, ...more });
export const guide = (stroke) => line(stroke, { width: 1.25, dash: [5, 5] });

export function axis(label, more) {
  const lines = { stroke: GRID, width: 1 };
  const values = (plot, ticks) => ticks.map((tick) => (tick === null ? "" : label(tick)));
  return { stroke: FAINT, font: "12px system-ui, sans-serif", grid: lines, ticks: lines, values, ...more };
}

/** Ticks at 1, 2 and 5 times each power of ten, or at the powers alone if there would be too many. */
export function logAxis(label, more) {
  const splits = (plot, index, least, most) => {
    const ticks = [];
    for (let power = Math.floor(Math.log10(least)); power <= Math.log10(most); power++)
      ticks.push(...(most / least > 500 ? [1] : [1, 2, 5]).map((digit) => digit * 10 ** power));
    return ticks.filter((tick) => tick >= least && tick <= most);
  };
  return axis(label, { splits, filter: (plot, ticks) => ticks, ...more });
}

export const samplesScale = {
  time: false,
  distr: 3,
  range: (plot, least, most) => [least ?? 1, Math.max(most ?? 1, 2 * (least ?? 5))],
};
export const samplesAxis = logAxis(format.brief, { size: 30 });

function key(entries) {
  const items = entries.map(([text, colour, style = "solid"]) => {
    const sample = el("i");
    sample.style.borderTop = `2px ${style} ${colour}`;
    return el("span", sample, text);
  });
  return el("div.key", ...items);
}

/** describe gets one value of each series, at the pointer. */
export function chart(title, entries, options, describe) {
  const holder = el("div.chart", {
    tabIndex: 0,
    role: "application",
    ariaLabel: `${title}; arrow keys read it`,
  });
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
      height: 170,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      hooks: { setCursor: [read] },
      ...options,
    },
    options.series.map(() => []),
    holder,
  );
  const fit = () =>
    holder.clientWidth && plot.setSize({ width: holder.clientWidth, height: holder.clientHeight });
  new ResizeObserver(fit).observe(holder);
  holder.addEventListener("keydown", (event) => {
    const [xs] = plot.data;
    if (!(event.key in STEPS) || event.altKey || !xs.length) return;
    event.preventDefault();
    const index = Math.max(0, Math.min((plot.cursor.idx ?? xs.length) + STEPS[event.key], xs.length - 1));
    plot.setCursor({ left: Math.max(0, plot.valToPos(xs[index], "x")), top: 0 });
  });
  holder.addEventListener("blur", () => plot.setCursor({ left: -1, top: -1 }));
  return {
    node: card(title, key(entries), holder, readout),
    draw(rows, newCaption) {
      caption = newCaption;
      plot.setData(options.series.map((_, series) => rows.map((row) => row[series])));
      read(plot);
    },
  };
}
