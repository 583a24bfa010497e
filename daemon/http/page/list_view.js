// The jobs, latest first.
import { card, el, setText, showState } from "./dom.js";
import * as format from "./format.js";
import { listingIn } from "./jobs.js";
import { choose } from "./pickers.js";
import { go, linkTo, toJob, valueIn } from "./place.js";
import { recentQuestions } from "./recent.js";
import { custom, table } from "./table.js";

function showName(link, { job }) {
  link.href = linkTo(toJob(job));
  setText(link, job);
}

const sideButtons = () =>
  el("span.buttons", el("button", { name: "ref" }, "Reference"), el("button", { name: "test" }, "Test"));

function showSides(buttons, { job, place }) {
  for (const button of buttons.children) {
    button.ariaPressed = String(valueIn(place, button.name) === job);
    button.onclick = () => choose({ [button.name]: job });
  }
}

const COLUMNS = {
  Name: custom(() => el("a.name"), showName),
  State: custom(
    () => el("span"),
    (node, job) => showState(node, job.activity),
  ),
  Size: (job) => format.size(job) + (job.layers > 1 ? `,\n${job.layers} layers` : ""),
  "Samples per pixel": (job) => format.count(job.samples),
  Pushes: (job) => format.count(job.batches),
  Sources: (job) => format.count(job.sources),
  "spp / s": format.rate,
  Noise: format.noise,
  Slope: (job) => format.fixed(job.convergence),
  Mean: (job) => format.rgb(job.mean),
  "Use as": custom(sideButtons, showSides),
};

/** Streaming jobs keep their order, under any that has just begun: they would trade places at every push. */
function steadied(listed, before) {
  const rank = ({ job }) => before.findIndex((other) => other.job === job && other.streams);
  const streaming = listed.filter(({ streams }) => streams).sort((a, b) => rank(a) - rank(b));
  return [...streaming, ...listed.filter(({ streams }) => !streams)];
}

function noteOn({ listed, matched, total }) {
  if (listed.length === total) return "An ideal slope is −0.50: noise falls as 1/√n";
  const more = matched > listed.length ? "; filter to find the others" : "";
  return `Showing ${listed.length} of ${format.count(total)} jobs${more}`;
}

export function listView() {
  const label = "Filter by name";
  const filter = el("input", { type: "search", id: "filter", placeholder: label, ariaLabel: label });
  const order = el("select", { id: "order" }, el("option", "activity"), el("option", "name"));
  filter.addEventListener("input", () => go({ filter: filter.value || null }, { replace: true }));
  order.addEventListener("change", () => go({ order: order.value }, { replace: true }));
  const rows = table("div.jobs", COLUMNS, ({ job }) => job);
  const note = el("p.note");
  const list = card("Jobs", el("div.controls", el("label", "Sort by", order), filter), rows.node, note);
  const empty = el(
    "section.card.empty",
    el("h2", "No jobs yet"),
    el("p", "A job appears here with its first push. Push a folder of batches,"),
    el("code", "parityctl push my-job frames/"),
    el("p", "or stream from the example path tracer."),
    el("code", "parity-tracer --job my-job --batches 1000"),
  );
  const recent = recentQuestions();
  let shown = [];

  const show = (place, jobs) => {
    const listing = listingIn(place);
    if (filter.value !== (place.get("filter") ?? "")) filter.value = place.get("filter") ?? "";
    if (order.value !== listing.order) order.value = listing.order;
    empty.hidden = jobs?.total !== 0;
    list.hidden = !jobs?.total;
    recent.show();
    // Until there is a listing the old rows stay, so that Back finds its place among them.
    if (jobs?.listed) {
      shown = listing.order === "activity" ? steadied(jobs.listed, shown) : jobs.listed;
      setText(note, noteOn(jobs));
    }
    rows.show(shown.map((job) => ({ ...job, place })));
  };
  return { node: el("div.view", recent.node, empty, list), feeds: [], title: () => "", show };
}
