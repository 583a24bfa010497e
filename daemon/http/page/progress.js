// What each side of a question is doing, and how long a verdict should still take.
import { el, keyedChildren, setText, showState, textChild } from "./dom.js";
import * as format from "./format.js";

function sideChild() {
  const [text, state] = [el("span"), el("span")];
  const show = ({ label, samples, status }) => {
    setText(text, `${label} ${format.count(samples)} spp `);
    showState(state, status?.activity ?? { text: "", kind: "" });
    state.hidden = !status;
  };
  return { node: el("span", text, state), show };
}

function timeLeft({ verdict, work, noise }, { ref, test }) {
  if (verdict !== "undecided") return null;
  const needed = work?.both_sides ? [ref, test] : [noise.test === "measured" ? test : ref];
  if (!needed.every((status) => status?.streams)) return "waiting for more pushes";
  return work?.seconds > 0 && `about ${format.duration(work.seconds)} to go`;
}

function factsOf(result, statuses) {
  return [
    result.paired && `${format.count(result.pairs)} pairs`,
    result.noise_ratio && `noise ${format.rounded(result.noise_ratio)} times the reference's`,
    timeLeft(result, statuses),
    result.method === "block" &&
      Object.values(statuses).some((status) => status?.streams) &&
      "the block method is for one look at finished renders: watching it raises false alarms",
  ].filter(Boolean);
}

export function progressLine() {
  const [sides, facts] = [el("span"), el("span")];
  const showSides = keyedChildren(sides, sideChild);
  const showFacts = keyedChildren(facts, textChild("span"));
  const show = (result, statuses) => {
    const side = (key, label) => ({ label, samples: result.samples[key], status: statuses[key] });
    showSides(result ? [...(result.furnace ? [] : [side("ref", "reference")]), side("test", "test")] : []);
    showFacts(result ? factsOf(result, statuses) : []);
  };
  return { node: el("p.progress", sides, facts), show };
}
