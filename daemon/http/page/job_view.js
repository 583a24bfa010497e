// One job: its picture, its noise, and how that falls.
import { follow } from "./api.js";
import { convergenceChart } from "./charts.js";
import { noiseScale } from "./colours.js";
import { card, el, setText, warningList } from "./dom.js";
import * as format from "./format.js";
import {
  cellAt,
  colourBar,
  exposureControl,
  frame,
  paint,
  paintJob,
  pixelOf,
  relativeNoise,
} from "./pictures.js";

const FIGURES = {
  State: (status) => format.activity(status).text,
  Size: format.size,
  "Samples per pixel": (status) => format.count(status.samples),
  Pushes: (status) => format.count(status.batches),
  "spp / s": format.rate,
  Noise: format.noise,
  "Slope (ideal −0.50)": (status) => format.fixed(status.convergence),
  "Mean RGB": (status) => format.rgb(status.mean),
};

function warningsOf({ status, stopped_converging: stopped }) {
  return [
    status.nonfinite &&
      `Pushes refused for NaN or Inf: ${format.count(status.nonfinite)}. Any verdict on this job is a fail.`,
    status.torn &&
      `Pushes that changed while they were being read: ${format.count(status.torn)}. This job cannot be trusted.`,
    status.running_averages &&
      "The pushes look like running averages, which understate the noise several times over. Push each pass's own samples.",
    status.repeated && `Pushes equal to an earlier one: ${format.count(status.repeated)}. Give each batch a fresh seed.`,
    stopped && "Noise is falling at under half the ideal rate. Look for fireflies, or a scene that changed.",
  ].filter(Boolean);
}

export function jobView(name) {
  const fetchJob = follow("job", { name });
  let job = null;

  const describe = (x, y) => {
    const cell = cellAt(job, x, y);
    const rgb = format.rgb(pixelOf(job, cell).subarray(0, 3));
    return `(${x - (x % job.step)}, ${y - (y % job.step)})   RGB ${rgb}   noise ${format.percent(relativeNoise(job, cell))}`;
  };
  const [picture, noise] = [el("canvas", { id: "picture" }), el("canvas", { id: "noise" })];
  const frames = [frame(describe, picture), frame(describe, noise)];
  const paintPicture = () => job && paintJob(picture, job, exposure.gain());
  const exposure = exposureControl(paintPicture);
  const values = Object.keys(FIGURES).map(() => el("dd", "–"));
  const warnings = warningList();
  const convergence = convergenceChart();

  const show = () => {
    frames.forEach(({ fit }) => fit(job.status));
    exposure.suggest(job.status.mean);
    paintPicture();
    paint(noise, job, job.status, (cell) => {
      const share = relativeNoise(job, cell);
      return Number.isNaN(share) ? null : noiseScale.colourOf(Math.log10(share));
    });
    warnings.show(warningsOf(job));
    convergence.show(job.history);
  };
  const update = async (list, signal) => {
    const fresh = await fetchJob(signal);
    job = fresh ?? job;
    if (fresh) show();
    Object.values(FIGURES).forEach((figure, i) => setText(values[i], figure(job.status)));
  };
  const nodes = [
    el("dl.card.figures", ...Object.keys(FIGURES).map((label, i) => el("div", el("dt", label), values[i]))),
    warnings.node,
    el(
      "div.row",
      card("Picture", exposure.node, ...frames[0].nodes),
      card("Noise: standard error over brightness", colourBar(noiseScale), ...frames[1].nodes),
    ),
    convergence.node,
  ];
  return { title: name, nodes, charts: [convergence], update };
}
