// The two sides of the question. A side that the URL lacks is only suggested, until Judge writes it there.
import { byId, el, keyedChildren, setText, whenChanged } from "./dom.js";
import { shortNames, size } from "./format.js";
import { listingIn } from "./jobs.js";
import { go, here, toVerdict, valueIn, viewOf } from "./place.js";

const FURNACE = "";
const LETTER_PIXELS = 8.5;
const ARROW_PIXELS = 40;
const LIKE_A_REFERENCE = /(^|[^a-z])(ref|base|good|gold|before|old|truth)/i;

const selects = { ref: byId("ref"), test: byId("test") };
const seen = new Map(); // the filter may since have hidden a job that suits

function likelierTestFirst(a, b) {
  const settled = (job) => Number(job.sealed || LIKE_A_REFERENCE.test(job.job));
  return settled(a) - settled(b) || b.last_push - a.last_push;
}

/** Made again only when an argument changes, so that two streaming jobs do not swap sides at each push. */
const suggest = whenChanged((names, match, chosenRef, chosenTest) => {
  const ranked = names
    .filter((name) => seen.has(name))
    .map((name) => seen.get(name))
    .sort(likelierTestFirst);
  const matches = (name) => name !== chosenRef && name.toLowerCase().includes(match.toLowerCase());
  const test = chosenTest ?? [...ranked.map(({ job }) => job), ...names].find(matches) ?? null;
  const shape = (job) => job?.batches && `${size(job)} ${job.channels}`;
  const fits = (other) => other.job !== test && other.batches && shape(other) === shape(seen.get(test));
  return { ref: chosenRef ?? ranked.findLast(fits)?.job ?? FURNACE, test };
});

function sidesIn(place, jobs) {
  const [ref, test, job] = [valueIn(place, "ref"), valueIn(place, "test"), place.get("job")];
  if (viewOf(place) === "verdict" || !jobs) return { ref: ref ?? FURNACE, test };
  for (const status of [...(jobs.listed ?? []), jobs.statusOf(job)]) if (status) seen.set(status.job, status);
  return suggest(jobs.names, listingIn(place).match, ref, test || (job === ref ? null : job), seen.size);
}

function picker(select, last) {
  const makeOption = (value) => {
    const node = el("option", { value });
    return { node, show: ([, label]) => setText(node, label) };
  };
  const showOptions = keyedChildren(select, makeOption, ([value]) => value);
  const show = whenChanged((names, chosen, width) => {
    const choices = [
      ...shortNames(names ?? [], Math.max(9, Math.floor((width - ARROW_PIXELS) / LETTER_PIXELS))),
    ];
    if (chosen && !names?.includes(chosen))
      choices.unshift([chosen, names ? `${chosen} (no such job)` : chosen]);
    showOptions([...choices, ...last]);
    select.value = select.title = chosen ?? "";
  });
  return (names, chosen) => show(names, chosen, select.clientWidth);
}

const showRef = picker(selects.ref, [[FURNACE, "a constant (furnace)"]]);
const showTest = picker(selects.test, []);

export function showPickers(place, jobs) {
  const { ref, test } = sidesIn(place, jobs);
  byId("picker").hidden = !test && !jobs?.total;
  showRef(jobs?.names, ref);
  showTest(jobs?.names, test);
  byId("judge").disabled = !test;
  byId("swap").disabled = !test || !ref;
}

/** On a verdict, this asks at once. Elsewhere it waits for Judge. */
export function choose(sides) {
  const besides = { list: { list: "1" }, job: {}, verdict: { show: null, channel: null } };
  go({ ...sides, ...besides[viewOf(here())] });
}

for (const [side, select] of Object.entries(selects))
  select.addEventListener("change", () => choose({ [side]: select.value }));
byId("swap").addEventListener("click", () => choose({ ref: selects.test.value, test: selects.ref.value }));
byId("picker").addEventListener("submit", (event) => {
  event.preventDefault();
  if (viewOf(here()) !== "verdict") go(toVerdict(selects.ref.value, selects.test.value));
});
