// A job's noise against its samples, beside the ideal.
import { ACCENT, chart, guide, INK, line, logAxis, samplesAxis, samplesScale } from "./chart.js";
import * as format from "./format.js";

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
  return { node: base.node, show };
}
