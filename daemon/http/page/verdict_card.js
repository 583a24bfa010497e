// A verdict in the daemon's own words, with its warnings.
import { sentences } from "./advice.js";
import { el, keyedChildren, setText } from "./dom.js";
import { here } from "./place.js";

function lineChild(context) {
  const [label, text] = [el("dt"), sentences("dd", context)()];
  const show = (line) => {
    setText(label, line.label);
    text.show(line.text);
  };
  return { node: el("div", label, text.node), show };
}

function linesOf({ lines, verdict, tolerance, efficiency_summary: efficiency }) {
  const toleranceIsIdle = verdict === "fail" && tolerance && here().get("tolerance");
  return [
    ...lines,
    efficiency && { label: "efficiency", text: efficiency },
    toleranceIsIdle && { label: "tolerance", text: "only limits a pass; any proven difference fails" },
  ].filter(Boolean);
}

/** `context` is that of advice.js. */
export function verdictCard(selector, context, ...extras) {
  const badge = el("strong.badge", { role: "status" });
  const summary = sentences("p.summary", context)();
  const [lines, warnings] = [el("dl.lines"), el("ul.warnings")];
  const showLines = keyedChildren(
    lines,
    () => lineChild(context),
    ({ label }) => label,
  );
  const showWarnings = keyedChildren(warnings, sentences("li", context));
  const node = el(selector, badge, el("div.answer", summary.node, lines, ...extras), warnings);

  const show = ({ reply, refusal }) => {
    const result = reply?.result;
    badge.className = `badge ${result?.verdict ?? ""}`;
    setText(badge, result?.verdict ?? (refusal ? "no verdict" : "asking"));
    // Until the reply the old words keep their room, unseen, so that nothing jumps under the pointer.
    node.classList.toggle("pending", !result && !refusal);
    if (!result && !refusal) return;
    summary.show(result?.summary ?? refusal.message);
    showLines(result ? linesOf(result) : []);
    showWarnings(result?.warnings ?? []);
  };
  return { node, show };
}
