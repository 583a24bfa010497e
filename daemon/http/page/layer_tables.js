// The layers of a verdict, and of one job. A layer's name shows it.
import { card, el, setText, showState, whenChanged } from "./dom.js";
import * as format from "./format.js";
import { linkTo } from "./place.js";
import { custom, table } from "./table.js";

const PLANE_CHANNELS = 3;

function showLink(link, { name, channel, current }) {
  link.href = linkTo({ show: name, channel: channel || null });
  link.ariaCurrent = current ? "true" : null;
  setText(link, name);
}

const nameColumn = custom(() => el("a.name"), showLink);

function layerCard(rows) {
  const note = el("span.note");
  const node = card("Layers", note, rows.node);
  const scrollToRow = whenChanged((row) => {
    const box = rows.node;
    if (
      row &&
      (row.offsetTop < box.scrollTop || row.offsetTop + row.offsetHeight > box.scrollTop + box.clientHeight)
    )
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
  });
  const show = (layers, summary) => {
    node.hidden = layers.length < 2;
    rows.show(layers);
    setText(note, `${summary}. Choose one to see it.`);
    scrollToRow(node.querySelector("tr:has([aria-current])"));
  };
  return { node, show };
}

const verdictOf = (layer) => layer.verdict ?? "not judged";

function roleOf({ verdict, required }) {
  if (!verdict) return "–";
  return required ? "must pass" : "must not fail";
}

export function verdictLayers() {
  const columns = {
    Layer: nameColumn,
    Verdict: custom(
      () => el("span"),
      (node, layer) => showState(node, { text: verdictOf(layer), kind: layer.verdict ?? "idle" }),
    ),
    "Overall difference": ({ words }) => words ?? "–",
    Channel: (layer) => layer.channel_name ?? "–",
    "Clearest region": ({ where }) =>
      where?.width ? `${format.size(where)} at ${format.corner(where)}` : "–",
    Role: roleOf,
  };
  const rows = table("div.layers", columns, ({ name }) => name);
  const { node, show } = layerCard(rows);
  /** Those that fail come first. The rest keep the job's order, which does not change with each push. */
  const showVerdict = (names, reply, shown) => {
    node.classList.toggle("pending", !reply);
    if (!reply) return;
    const judged = new Map(
      reply.result.layers?.map((layer, i) => [layer.name, { ...layer, words: reply.words.layers[i] }]),
    );
    const fails = (layer) => Number(layer.verdict === "fail");
    const layers = [...new Set([...names, ...judged.keys()])]
      .map((name) => ({ ...judged.get(name), name, current: name === shown }))
      .sort((a, b) => fails(b) - fails(a));
    const counts = Array.from(Map.groupBy(layers, verdictOf), ([verdict, all]) => `${all.length} ${verdict}`);
    show(layers, counts.join(", "));
  };
  node.hidden = true;
  return { node, show: showVerdict };
}

/** A row for each three channels, which is what one picture can show. */
function planesOf(layer, job) {
  const names = layer.channel_names.map((name, c) => name || String(c));
  return Array.from({ length: Math.ceil(names.length / PLANE_CHANNELS) }, (_, plane) => {
    const channel = PLANE_CHANNELS * plane;
    const part = (values) => values.slice(channel, channel + PLANE_CHANNELS);
    const current = layer.name === job.layer && channel === job.first_channel;
    return { ...layer, channel, names: part(names), mean: part(layer.mean), current };
  });
}

export const shownPlane = (job) =>
  job.layers.flatMap((layer) => planesOf(layer, job)).find(({ current }) => current);

export function jobLayers() {
  const columns = {
    Layer: nameColumn,
    Channels: ({ names }) => names.join(", "),
    Mean: ({ mean }) => format.rgb(mean),
    "Layer's noise": ({ noise }) => format.percent(noise),
  };
  const rows = table("div.layers", columns, ({ name, channel }) => `${channel} ${name}`);
  const { node, show } = layerCard(rows);
  return {
    node,
    show: (job) =>
      show(job?.layers.flatMap((layer) => planesOf(layer, job)) ?? [], `${job?.layers.length} in all`),
  };
}
