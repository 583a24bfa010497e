// The blocks' z, against what noise alone would give.
import { ACCENT, axis, chart, guide, INK, line } from "./chart.js";
import * as format from "./format.js";

const BIN = 0.25;
const LAST_BIN = 24;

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
        axis(format.percent, { size: 56 }),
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
        ? `Mean ${format.fixed(Math.round(100 * mean) / 100)}, spread ${format.fixed(spread)}; the end bars hold all beyond`
        : "No block has a z yet",
    );
  };
  return { node: base.node, show };
}
