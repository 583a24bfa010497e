// A pair, or a furnace: a job against a constant.
import { follow, linkTo } from "./api.js";
import { boundsChart, histogramChart } from "./charts.js";
import { zScale } from "./colours.js";
import { card, el, lineList, setText, table, warningList } from "./dom.js";
import * as format from "./format.js";
import { cellAt, colourBar, exposureControl, frame, paint, paintJob, pixelOf } from "./pictures.js";

const HEAT_TITLE = "z of each 8×8 block";
const textRow = (...texts) => el("tr", ...texts.map((text) => el("td", text)));
const percentOf = (part, whole) => `${(100 * part) / whole}%`;

/** A change goes into the URL, and so makes a new view. */
function questionForm(question) {
  const names = ["sequential", ...(question.ref ? ["regression"] : []), "block"];
  const methods = names.map((name) => el("option", { selected: name === question.method }, name));
  const text = (name, placeholder) =>
    el("input", { name, placeholder, value: question[name] ?? "", size: 6 });
  const form = el("form.question", el("label", "Method", el("select", { name: "method" }, ...methods)));
  if (!question.ref) form.append(el("label", "Expected", text("expected", "1")));
  if (question.method !== "block") {
    form.append(el("label", "Tolerance", text("tolerance", question.ref ? "1%" : "0.1%")));
    const paired = el("input", {
      type: "checkbox",
      name: "paired",
      value: "1",
      checked: question.paired === "1",
    });
    if (question.ref) form.append(el("label", paired, "Paired"));
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", () => {
    const chosen = { ...question, paired: "", ...Object.fromEntries(new FormData(form)) };
    if (chosen.method === "block") chosen.paired = chosen.tolerance = "";
    location.hash = linkTo(Object.fromEntries(Object.entries(chosen).filter(([, value]) => value)));
  });
  return form;
}

function progressText({ furnace, samples, paired, pairs, verdict, work, method, layer }) {
  return [
    !furnace && `reference ${format.count(samples.ref)} spp`,
    `test ${format.count(samples.test)} spp`,
    layer && `the figures below are those of ${layer}`,
    paired && `${format.count(pairs)} pairs`,
    verdict === "undecided" && work.seconds > 0 && `about ${format.duration(work.seconds)} to go`,
    method === "block" &&
      "the block method is for one look at finished renders: watching it raises false alarms",
  ]
    .filter(Boolean)
    .join(" · ");
}

function outline(region, { width, height }) {
  const node = el("div.region");
  Object.assign(node.style, {
    left: percentOf(region.x, width),
    top: percentOf(region.y, height),
    width: percentOf(region.width, width),
    height: percentOf(region.height, height),
  });
  return node;
}

function wipePanel(question, describe, repaint) {
  const [ref, test] = [el("canvas", { id: "ref-picture" }), el("canvas", { id: "test-picture" })];
  const slider = el("input.wipe", {
    type: "range",
    min: 0,
    max: 100,
    step: 0.5,
    value: 50,
    ariaLabel: "Wipe",
  });
  const jobTag = (side, job) => el(`a.tag.${side}`, { href: linkTo({ job }) }, job);
  const refTag = question.ref
    ? jobTag("left", question.ref)
    : el("span.tag.left", `expected ${question.expected ?? 1}`);
  const { box, nodes, fit } = frame(
    describe,
    ref,
    el("div.wiped", test),
    slider,
    el("div.divider"),
    refTag,
    jobTag("right", question.test),
  );
  slider.addEventListener("input", () => box.style.setProperty("--wipe", `${slider.value}%`));
  const exposure = exposureControl(repaint);
  const title = question.ref ? "Reference | test" : "Expected | test";
  return { node: card(title, exposure.node, ...nodes), ref, test, exposure, fit };
}

function heatPanel() {
  const [canvas, regions] = [el("canvas", { id: "heat" }), el("div")];
  const title = el("span", HEAT_TITLE);
  let verdict = null;
  const channels = (plane, cell) =>
    verdict.floats
      .subarray((plane * verdict.floats.length) / 2 + 3 * cell)
      .subarray(0, format.channelNames(verdict.result).length);
  const describe = (x, y) => {
    const cell = cellAt(verdict, x, y);
    const corner = `(${x - (x % verdict.step)}, ${y - (y % verdict.step)})`;
    const z = `${corner}   z ${format.rgb(channels(0, cell), format.fixed)}`;
    return verdict.result.absolute ? z : `${z}   Δ ${format.rgb(channels(1, cell), format.signedPercent)}`;
  };
  const { nodes, fit } = frame(describe, canvas, regions);
  const show = (fresh) => {
    verdict = fresh;
    const { floats, result } = verdict;
    const further = (a, b) => (Math.abs(b) > Math.abs(a) ? b : a);
    const names = result.layer ? `: ${result.channel_names.join(", ")}` : "";
    setText(title, HEAT_TITLE + format.inLayer(result) + names);
    fit(result);
    paint(canvas, verdict, result, (cell) => {
      const z = further(further(floats[3 * cell], floats[3 * cell + 1]), floats[3 * cell + 2]);
      return Number.isNaN(z) ? null : zScale.colourOf(z);
    });
    regions.replaceChildren(...result.regions.map((region) => outline(region, result)));
  };
  const legend = el("div.sides", "darker", colourBar(zScale), "brighter");
  return { node: card(title, legend, ...nodes), show };
}

function detailTables() {
  const [regions, scales] = [el("tbody"), el("tbody")];
  const more = el("span.key");
  const cards = [
    card(
      "Bounds at each scale",
      "",
      table(["Cell", "Cells that differ", "Largest possible difference", "A pass allows"], scales),
    ),
    card("Regions that differ", more, table(["At", "Size", "Channel", "Difference", "Clearest cell"], regions)),
  ];
  const show = (result) => {
    const { absolute } = result;
    const names = format.channelNames(result);
    const scaleRow = ({ cell, differ, bound, tolerance, delta, excess }) =>
      textRow(
        `${cell} × ${cell}`,
        format.count(differ),
        absolute ? format.rounded(delta) : format.percent(bound),
        absolute ? `${format.rounded(1 / excess)} times that` : format.percent(tolerance),
      );
    const regionRow = (region) =>
      textRow(
        `(${region.x}, ${region.y})`,
        format.size(region),
        (names[region.channel] ?? names.at(-1)) + format.inLayer(result),
        absolute ? format.signed(region.delta) : format.signedPercent(region.overall),
        absolute ? "–" : format.signedPercent(region.difference),
      );
    scales.replaceChildren(...(result.scales ?? []).map(scaleRow));
    regions.replaceChildren(...result.regions.map(regionRow));
    setText(more, result.regions_omitted ? `and ${format.count(result.regions_omitted)} more` : "");
    cards[0].hidden = !scales.rows.length;
    cards[1].hidden = !regions.rows.length;
  };
  return { node: el("div.row", ...cards), show };
}

/** A furnace's expected value, in the shape of a job's snapshot. */
function constantPicture({ image, width, height }) {
  const status = { width, height, mean: image.ref };
  return {
    status,
    columns: 1,
    rows: 1,
    step: Math.max(width, height),
    floats: Float32Array.of(...image.ref, 0),
  };
}

export function verdictView(question) {
  let fetchVerdict = follow("verdict", question);
  const fetchTest = follow("job", { name: question.test });
  const fetchRef = question.ref && follow("job", { name: question.ref });
  const sides = { ref: null, test: null };

  const describe = (x, y) => {
    const value = (side) => format.rgb(side ? pixelOf(side, cellAt(side, x, y)).subarray(0, 3) : []);
    return `(${x}, ${y})   ${value(sides.ref)}  |  ${value(sides.test)}`;
  };
  let paintedGain = null;
  /** Paints the sides that are new, or both if the exposure has changed. */
  const repaint = (fresh = {}) => {
    const gain = wipe.exposure.gain();
    for (const [name, side] of Object.entries(sides))
      if (side && (fresh[name] || gain !== paintedGain)) paintJob(wipe[name], side, gain);
    paintedGain = gain;
  };
  const showSide = (name, side) => {
    if (!side) return;
    sides[name] = side;
    wipe.fit(side.status);
    if (name === "ref") wipe.exposure.suggest(side.status.mean);
    repaint({ [name]: true });
  };
  const wipe = wipePanel(question, describe, repaint);
  const [heat, details, warnings] = [heatPanel(), detailTables(), warningList()];
  const [bounds, histogram] = [boundsChart(), histogramChart()];
  const [badge, summary, progress] = [el("strong.badge", "…"), el("p.summary"), el("p.progress")];
  const lines = lineList();

  const showVerdict = (verdict) => {
    const { result, past, floats } = verdict;
    badge.className = `badge ${result.verdict}`;
    setText(badge, result.verdict);
    setText(summary, result.summary);
    const efficiency = result.efficiency_summary ? [{ label: "efficiency", text: result.efficiency_summary }] : [];
    lines.show([...result.lines, ...efficiency]);
    setText(progress, progressText(result));
    warnings.show(result.warnings);
    heat.show(verdict);
    bounds.show(past, result);
    histogram.show(floats.subarray(0, floats.length / 2));
    details.show(result);
    if (result.furnace) showSide("ref", constantPicture(result));
  };
  const update = async (list, signal) => {
    try {
      if (fetchRef) showSide("ref", await fetchRef(signal));
      showSide("test", await fetchTest(signal));
      const verdict = await fetchVerdict(signal);
      if (verdict) showVerdict(verdict);
    } catch (error) {
      // An old verdict must not stand for jobs that have since gone or changed.
      badge.className = "badge";
      setText(badge, "no verdict");
      [summary, lines.node, progress].forEach((node) => setText(node, ""));
      fetchVerdict = follow("verdict", question);
      throw error;
    }
  };
  const nodes = [
    el("section.card.verdict", badge, el("div", summary, lines.node, progress), questionForm(question)),
    warnings.node,
    el("div.row", wipe.node, heat.node),
    el("div.row", bounds.node, histogram.node),
    details.node,
  ];
  const title = question.ref ? `${question.ref} vs ${question.test}` : `${question.test} as a furnace`;
  return { title, nodes, charts: [bounds, histogram], update };
}
