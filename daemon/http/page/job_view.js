// One job: its layers, the picture and noise of one of them, and how its noise falls.
import { bitmap } from "./bitmap.js";
import { convergenceChart } from "./convergence_chart.js";
import { card, el, keyedChildren, setText, textChild, whenChanged } from "./dom.js";
import { exposureControl, pictureOf, pixelOf, whyNoPicture } from "./exposure.js";
import { Feed } from "./feed.js";
import * as format from "./format.js";
import { frame } from "./frame.js";
import { jobLayers, shownPlane } from "./layer_tables.js";
import { noisePanel, relativeNoise } from "./map_panels.js";
import { changed } from "./place.js";
import { Viewport, zoomControl } from "./viewport.js";

const FIGURES = {
  State: (status) => status.activity.text,
  Size: format.size,
  "Samples per pixel": (status) => format.count(status.samples),
  Pushes: (status) => format.count(status.batches),
  "spp / s": format.rate,
  Noise: format.noise,
  "Slope (ideal −0.50)": (status) => format.fixed(status.convergence),
  Mean: (status) => format.rgb(status.mean),
};

export function jobView(render) {
  const feed = new Feed("job");
  const viewport = new Viewport(render);
  const exposure = exposureControl(render);
  const values = Object.keys(FIGURES).map(() => el("dd"));
  const [warnings, showing, mainLayer] = [el("ul.warnings"), el("h2.showing"), el("p.note")];
  const showWarnings = keyedChildren(warnings, textChild("li"));
  const [layers, convergence, picture] = [jobLayers(), convergenceChart(), bitmap("picture")];
  let channels = 3;
  let listedJob = null;

  const describe = (at) =>
    `${format.corner(at)}  ${format.rgb(pixelOf(at).subarray(0, channels))}\n` +
    `noise ${format.percent(relativeNoise(at.snapshot, at.cell))}`;
  const read = (x, y) => picture.cellAt(x, y) && describe(picture.cellAt(x, y));
  const { stage, readout, update } = frame(viewport, "The picture", read, picture.node);
  const noise = noisePanel(viewport, describe);

  const showJob = whenChanged((job, name) => {
    // The table stays while another of its layers is on the way.
    if (job || name !== listedJob) layers.show(job);
    listedJob = name;
    const plane = job && shownPlane(job);
    channels = plane?.names.length ?? 3;
    setText(showing, job && !layers.node.hidden ? `${job.layer}: ${plane.names.join(", ")}` : "");
    convergence.show(job?.history ?? []);
  });

  const show = (place, jobs) => {
    const name = place.get("job");
    const asked = changed({}, { name, layer: place.get("show"), channel: place.get("channel") });
    if (feed.ask(asked, viewport.details)) viewport.fit(feed.reply);
    const job = feed.ask(asked, viewport.details);
    const status = jobs?.statusOf(name);
    Object.values(FIGURES).forEach((figure, i) => setText(values[i], status ? figure(status) : "–"));
    setText(mainLayer, status?.layers > 1 ? `These figures and the convergence are of ${status.layer}` : "");
    showWarnings(feed.refusal ? [feed.refusal.message] : (job?.warnings ?? []));
    showJob(job, name);
    picture.show(pictureOf(job), viewport.size, exposure.colours(job));
    update([], whyNoPicture(job));
    noise.show(pictureOf(job));
  };
  const figures = el(
    "dl.figures",
    ...Object.keys(FIGURES).map((label, i) => el("div", el("dt", label), values[i])),
  );
  const node = el(
    "div.view",
    el("section.card", figures, mainLayer),
    warnings,
    layers.node,
    el("div.toolbar", showing, exposure.node, zoomControl(viewport)),
    el("div.row", card("Picture", "", stage, readout), noise.node),
    convergence.node,
  );
  return { node, feeds: [feed], title: (place) => place.get("job"), show };
}
