// A pair, or a furnace: a job against a constant.
import { el } from "./dom.js";
import { evidence } from "./evidence.js";
import { Feed } from "./feed.js";
import { verdictLayers } from "./layer_tables.js";
import { changed } from "./place.js";
import { progressLine } from "./progress.js";
import { ofLayer, questionIn, titleOf } from "./question.js";
import { questionForm } from "./question_form.js";
import { remember } from "./recent.js";
import { verdictCard } from "./verdict_card.js";

const inPageWords = (question) => changed(question, { "for-page": "1" });

export function verdictView(render) {
  const [verdictFeed, layerFeed] = [new Feed("verdict"), new Feed("verdict")];
  const [form, progress, layers, shown] = [questionForm(), progressLine(), verdictLayers(), evidence(render)];
  const context = { options: null, reveal: form.reveal };
  const verdict = verdictCard("section.card.verdict", context, progress.node);
  const alone = verdictCard("div.verdict.alone", context);
  verdict.node.id = "verdict";
  alone.node.prepend(el("p.note", "The layer that is shown, judged alone"));
  layers.node.append(alone.node);

  // The names stay while another of the job's pictures is on the way.
  let known = {};
  const layerNames = (test) => {
    const all = shown.testJob()?.layers;
    if (all || known.test !== test)
      known = { test, names: all?.length > 1 ? all.map(({ name }) => name) : [] };
    return known.names;
  };

  const show = (place, jobs, options) => {
    if (!options) return verdict.show({});
    context.options = options;
    const question = questionIn(place, options);
    const statuses = { ref: jobs?.statusOf(question.get("ref")), test: jobs?.statusOf(question.get("test")) };
    const result = verdictFeed.ask(inPageWords(question))?.result;
    if (result) remember(`${question}`);

    // A verdict's figures are of one layer. Those of another take a question of their own.
    const layer = place.get("show") || result?.layer;
    const isOther = Boolean(result) && layer !== result.layer;
    if (isOther) layerFeed.ask(inPageWords(ofLayer(question, layer)));
    else layerFeed.stop();
    shown.show(isOther ? ofLayer(question, layer) : question, isOther ? layerFeed : verdictFeed, statuses);

    const names = layerNames(question.get("test"));
    form.show(place, options, names, result);
    verdict.show(verdictFeed);
    if (result || verdictFeed.refusal) progress.show(result, statuses);
    layers.show(names, verdictFeed.reply, layer);
    layers.node.hidden = verdictFeed.refusal ? true : layers.node.hidden && !isOther;
    alone.node.hidden = !isOther;
    alone.show(layerFeed);
  };
  const node = el("div.view", form.node, verdict.node, layers.node, ...shown.nodes);
  return { node, feeds: [verdictFeed, layerFeed, ...shown.feeds], title: titleOf, show };
}
