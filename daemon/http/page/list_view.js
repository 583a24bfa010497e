// Every job. Rows are updated in place, so that one can be clicked while it streams.
import { linkTo } from "./api.js";
import { card, el, setText, table } from "./dom.js";
import * as format from "./format.js";

const COLUMNS = {
  Size: format.size,
  "Samples per pixel": (job) => format.count(job.samples),
  Pushes: (job) => format.count(job.batches),
  Sources: (job) => format.count(job.sources),
  "spp / s": format.rate,
  Noise: format.noise,
  Slope: (job) => format.fixed(job.convergence),
  "Mean RGB": (job) => format.rgb(job.mean),
};

function jobRow(name) {
  const state = el("span");
  const cells = Object.keys(COLUMNS).map(() => el("td"));
  const node = el(
    "tr",
    el("td.name", el("a", { href: linkTo({ job: name }) }, name)),
    el("td", state),
    ...cells,
  );
  const show = (job) => {
    const { text, kind } = format.activity(job);
    state.className = `state ${kind}`;
    setText(state, text);
    Object.values(COLUMNS).forEach((column, i) => setText(cells[i], column(job)));
  };
  return { node, show };
}

export function listView() {
  const filter = el("input", {
    type: "search",
    id: "filter",
    placeholder: "Filter by name",
    ariaLabel: "Filter by name",
  });
  const body = el("tbody");
  const note = el("p.readout");
  const jobs = card(
    "Jobs",
    filter,
    el("div.scrolls.jobs", table(["Name", "State", ...Object.keys(COLUMNS)], body)),
    note,
  );
  const empty = el(
    "section.card.empty",
    el("h1", "No jobs yet"),
    el("p", "A job appears here with its first push. Push a folder of batches,"),
    el("code", "parityctl push my-job frames/"),
    el("p", "or stream from the example path tracer."),
    el("code", "parity-tracer --job my-job --batches 1000"),
  );
  jobs.hidden = empty.hidden = true;
  let rows = new Map();

  const update = (list) => {
    empty.hidden = list.total > 0;
    jobs.hidden = list.total === 0;
    rows = new Map(list.jobs.map(({ job }) => [job, rows.get(job) ?? jobRow(job)]));
    list.jobs.forEach((job) => rows.get(job.job).show(job));
    const nodes = Array.from(rows.values(), (row) => row.node);
    if (nodes.length !== body.rows.length || nodes.some((node, i) => node !== body.rows[i]))
      body.replaceChildren(...nodes);
    const more = list.matched > nodes.length ? "; filter to find the others" : "";
    setText(
      note,
      nodes.length < list.total
        ? `Showing ${nodes.length} of ${format.count(list.total)} jobs${more}`
        : "An ideal slope is −0.50: noise falls as 1/√n",
    );
  };
  return { title: "", nodes: [empty, jobs], charts: [], match: () => filter.value.trim(), update };
}
