// The figures behind a verdict: its causes, the places that differ or block a pass, and each scale's bound.
import { card, el, setText } from "./dom.js";
import * as format from "./format.js";
import { custom, table } from "./table.js";

const channelOf = (result, channel) =>
  format.channelNames(result)[channel] ?? format.channelNames(result).at(-1);

function tableCard(title, columns) {
  const rows = table("div.findings", columns);
  const aside = el("span.note");
  const node = card(title, aside, rows.node);
  const show = (items, without, note = "") => {
    node.hidden = !items.length;
    rows.show(items, without);
    setText(aside, note);
  };
  return { node, show };
}

function causeCard() {
  const showShare = (node, { explains }) => {
    node.firstChild.value = explains;
    setText(node.lastChild, ` ${Math.round(100 * explains)}%`);
  };
  const { node, show } = tableCard("Causes", {
    "Likeliest first": custom(
      () => el("span.prose"),
      (text, { words }) => setText(text, words),
    ),
    Explains: custom(() => el("span", el("meter"), el("span")), showShare),
  });
  return {
    node,
    show: ({ result, words }) =>
      show((result.causes ?? []).map((cause, i) => ({ ...cause, words: words.causes[i] }))),
  };
}

function placeColumns(viewport) {
  const showPlace = (button, rect) => {
    button.onclick = () => viewport.zoomTo(rect);
    setText(button, format.corner(rect));
  };
  return {
    At: custom(() => el("button", { title: "Zoom to it" }), showPlace),
    Size: format.size,
    Channel: ({ result, channel }) => channelOf(result, channel),
  };
}

function regionCard(viewport) {
  const { node, show } = tableCard("Regions that differ", {
    ...placeColumns(viewport),
    Difference: ({ result, delta, overall }) =>
      result.absolute ? format.signed(delta) : format.signedPercent(overall),
    "Clearest cell": ({ difference }) => format.signedPercent(difference),
  });
  const showRegions = ({ result }) =>
    show(
      result.regions.map((region) => ({ ...region, result })),
      result.absolute ? ["Clearest cell"] : [],
      result.regions_omitted ? `and ${format.count(result.regions_omitted)} more` : "",
    );
  return { node, show: showRegions };
}

function blockerCard(viewport) {
  const { node, show } = tableCard("What blocks a pass", {
    ...placeColumns(viewport),
    "May be off by": ({ result, bound, tolerance }) =>
      result.absolute ? `${format.rounded(bound / tolerance)} times what is allowed` : format.percent(bound),
    Allowed: ({ tolerance }) => format.percent(tolerance),
  });
  const showBlocker = ({ result }) =>
    show(
      result.blocker ? [{ ...result.blocker, result }] : [],
      result.absolute ? ["Allowed"] : [],
      "outlined in yellow",
    );
  return { node, show: showBlocker };
}

function cellName({ result: { width, height, pixels }, cell, whole }) {
  if (whole) return pixels < width * height ? "the judged part" : "the whole picture";
  return format.size({ width: Math.min(cell, width), height: Math.min(cell, height) });
}

function scaleCard() {
  const [bound, allowed] = ["Largest possible difference", "A pass allows"];
  const { node, show } = tableCard("Each scale", {
    Cell: cellName,
    "Cells that differ": ({ differ }) => format.count(differ),
    [bound]: (scale) => (scale.result.absolute ? format.rounded(scale.delta) : format.percent(scale.bound)),
    [allowed]: ({ result, excess, tolerance }) =>
      result.absolute ? `${format.rounded(1 / excess)} times as much` : format.percent(tolerance),
  });
  const showScales = ({ result }) => {
    const scales = (result.scales ?? []).map((scale, i, all) => ({
      ...scale,
      result,
      whole: i === all.length - 1,
    }));
    // Those are the bounds for a pass. A cell's is a share of the brighter side, and would belie a fail's figures.
    show(scales.reverse(), result.verdict === "fail" ? [bound, allowed] : []);
  };
  return { node, show: showScales };
}

export const findingCards = (viewport) => [
  causeCard(),
  blockerCard(viewport),
  regionCard(viewport),
  scaleCard(),
];
