// Shows the view that the URL names, and keeps it up to date while the tab can be seen.
import { linkTo, listJobs, place, Refusal } from "./api.js";
import { el, setText } from "./dom.js";
import { size } from "./format.js";
import { jobView } from "./job_view.js";
import { listView } from "./list_view.js";
import { verdictView } from "./verdict_view.js";

const POLL_MS = 500;
const FURNACE = "";

const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
let leaveView = () => {};

function chooseView(here) {
  if (here.get("job")) return jobView(here.get("job"));
  if (!here.get("test")) return listView();
  const question = Object.fromEntries([...here].filter(([key, value]) => value && key !== "token"));
  return verdictView({ ...question, layer: here.getAll("layer") });
}

/** Keeps what is chosen, and leaves alone a list that has not changed, since it may be open. */
function offer(select, values, preferred) {
  if (Array.from(select.options, (option) => option.value).join() === values.join()) return;
  const chosen = select.dataset.chosen ?? preferred;
  select.replaceChildren(
    ...values.map((value) =>
      el("option", { value, selected: value === chosen }, value || "a constant (furnace)"),
    ),
  );
}

function showPicker(list, here) {
  const [ref, test] = [here.get("ref"), here.get("test") ?? here.get("job")];
  const names = [...new Set([...list.jobs.map(({ job }) => job), ref, test].filter(Boolean))];
  const sizes = new Map(list.jobs.map((job) => [job.job, size(job)]));
  const testName = test ?? names.at(-1);
  const otherName =
    names.find((name) => name !== testName && sizes.get(name) === sizes.get(testName)) ?? FURNACE;
  offer(byId("test"), names, testName);
  offer(byId("ref"), [...names, FURNACE], ref ?? (here.get("test") ? FURNACE : otherName));
  byId("picker").hidden = names.length === 0;
}

function showConnection(kind, text, problem = "") {
  byId("connection").className = `state ${kind}`;
  setText(byId("connection"), text);
  setText(byId("problem"), problem);
  byId("problem").hidden = !problem;
  main.classList.toggle("stale", Boolean(problem));
}

function showTrouble(error) {
  if (!(error instanceof Refusal)) {
    console.warn(error);
    showConnection(
      "fail",
      "no daemon",
      "parityd does not answer. Once it is back, 'parityctl dashboard' prints its new URL.",
    );
  } else if (error.code === "token") {
    showConnection(
      "fail",
      "locked",
      "This page needs the daemon's token, which changes when it restarts. Open the URL that 'parityctl dashboard' prints.",
    );
  } else {
    showConnection("undecided", "waiting", error.message);
  }
}

async function keepCurrent(view, here, signal) {
  while (!signal.aborted) {
    try {
      if (!document.hidden) {
        const list = await listJobs(view.match?.() ?? "", signal);
        setText(byId("version"), `parityd ${list.version}`);
        showPicker(list, here);
        await view.update(list, signal);
        showConnection("pass", "live");
      }
    } catch (error) {
      if (!signal.aborted) showTrouble(error);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function enterView() {
  leaveView();
  const here = place();
  const view = chooseView(here);
  const controller = new AbortController();
  leaveView = () => {
    controller.abort();
    view.charts.forEach((chart) => chart.destroy());
  };
  for (const select of [byId("ref"), byId("test")]) {
    select.replaceChildren();
    delete select.dataset.chosen;
  }
  document.title = view.title ? `${view.title} · parity` : "parity";
  byId("home").href = linkTo();
  setText(byId("place"), view.title);
  main.replaceChildren(...view.nodes);
  keepCurrent(view, here, controller.signal);
}

byId("picker").addEventListener("change", ({ target }) => {
  target.dataset.chosen = target.value;
});
byId("picker").addEventListener("submit", (event) => {
  event.preventDefault();
  const [ref, test] = [byId("ref").value, byId("test").value];
  location.hash = linkTo(ref === FURNACE ? { test } : { ref, test });
});
addEventListener("hashchange", enterView);
enterView();
