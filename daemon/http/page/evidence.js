// The pictures, maps, plots and tables of one layer's verdict.
import { boundsChart } from "./bounds_chart.js";
import { el, setText, whenChanged } from "./dom.js";
import { exposureControl } from "./exposure.js";
import { Feed } from "./feed.js";
import { findingCards } from "./findings.js";
import { histogramChart } from "./histogram_chart.js";
import { differencePanel, zPanel } from "./map_panels.js";
import { ofLayer } from "./question.js";
import { Viewport, zoomControl } from "./viewport.js";
import { wipePanel } from "./wipe_panel.js";

function marksOf(result) {
  const regions = result?.regions.map((region) => ({ ...region, kind: "region" })) ?? [];
  return result?.blocker ? [...regions, { ...result.blocker, kind: "blocker" }] : regions;
}

/** The main layer's first plane goes unnamed, as it does before the verdict has said which to show. */
function pictureRequest(name, plane, status) {
  return !plane || (plane.layer === status?.layer && plane.channel === 0) ? { name } : { name, ...plane };
}

export function evidence(render) {
  const pictures = { ref: new Feed("job"), test: new Feed("job") };
  const mapFeed = new Feed("difference", { patience: 8 });
  const viewport = new Viewport(render);
  const exposure = exposureControl(render);
  const showing = el("h2.showing");
  const wipe = wipePanel(viewport);
  const [difference, z] = [differencePanel(viewport, wipe.valuesAt), zPanel(viewport)];
  const [bounds, histogram, findings] = [boundsChart(), histogramChart(), findingCards(viewport)];
  const toolbar = el("div.toolbar", showing, exposure.node, zoomControl(viewport));
  const figures = [
    el("div.stack", bounds.node, histogram.node),
    el("div.flowing", ...findings.map(({ node }) => node)),
  ];
  viewport.onZoomTo = () => toolbar.scrollIntoView();

  const showFigures = whenChanged((reply, awaited) => {
    for (const node of figures) {
      node.classList.toggle("pending", !reply);
      node.hidden = !reply && (node.hidden || !awaited);
    }
    setText(
      showing,
      reply?.result.layer ? `${reply.result.layer}: ${reply.result.channel_names.join(", ")}` : "",
    );
    if (!reply) return;
    bounds.show(reply.past, reply.result);
    histogram.show(reply.floats.subarray(0, reply.floats.length / 2));
    findings.forEach((finding) => finding.show(reply));
  });

  // The pictures stay while the same jobs are asked another question.
  let held = {};
  const askPictures = (question, reply, statuses) => {
    const sides = `${question.get("ref")} ${question.get("test")}`;
    held = { sides, planes: reply?.planes ?? (held.sides === sides ? held.planes : null) };
    const ask = (side) =>
      question.has(side)
        ? pictures[side].ask(
            pictureRequest(question.get(side), held.planes?.[side], statuses[side]),
            viewport.details,
          )
        : pictures[side].stop();
    if (ask("test")) viewport.fit(pictures.test.reply);
    return { ref: ask("ref"), test: ask("test") };
  };

  const askMap = (question, result) => {
    if (!result) return mapFeed.stop();
    const map = mapFeed.ask(
      result.layers?.length > 1 ? ofLayer(question, result.layer) : question,
      viewport.details,
    );
    return map?.first_channel === (result.first_channel ?? 0) ? map : null;
  };

  /** `reply` is the verdict on `question`, or null. */
  const show = (question, { reply, refusal }, statuses) => {
    const result = reply?.result;
    const jobs = askPictures(question, reply, statuses);
    const map = askMap(question, result);
    const marks = marksOf(result);
    const colours = exposure.colours(jobs.ref?.shading ? jobs.ref : jobs.test);
    wipe.show(question, jobs, result, colours, marks);
    difference.show(map, result, marks, result && !map && !mapFeed.refusal);
    z.show(reply, marks);
    showFigures(reply, !refusal);
  };
  figures.forEach((node) => (node.hidden = true));
  return {
    nodes: [toolbar, el("div.row", wipe.node, difference.node, z.node, ...figures)],
    feeds: [pictures.ref, pictures.test, mapFeed],
    testJob: () => pictures.test.reply,
    show,
  };
}
