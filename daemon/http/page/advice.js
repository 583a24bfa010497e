// The daemon's sentences name options as flags. Here each becomes a button: it sets the option if the sentence
// gives a value, and otherwise leads to its control.
import { el, whenChanged } from "./dom.js";
import { go } from "./place.js";
import { labelOf, methodOption } from "./question.js";

// Those after these words are flags of the command that pushed the job.
const FLAG = /(?<!push it with |read without )--([a-z][a-z-]*)/g;
const NUMBER = /^ (\d[\d.]*(e[-+]?\d+)?%?)(?<!\.)/;

function valueAfter(rest, option, options) {
  if (option === methodOption(options)) return option.methods.find((name) => rest.startsWith(` ${name}`));
  return option.value ? NUMBER.exec(rest)?.[1] : undefined;
}

function* pieces(text, options, reveal) {
  let done = 0;
  for (const { 0: flag, 1: name, index } of text.matchAll(FLAG)) {
    const option = options.find((known) => known.name === name);
    if (!option) continue;
    const value = valueAfter(text.slice(index + flag.length), option, options);
    const onclick = () => (value ? go({ [name]: value }) : reveal(name));
    yield text.slice(done, index);
    yield el("button.advice", { onclick }, labelOf(name) + (value ? ` ${value}` : ""));
    done = index + flag.length + (value ? 1 + value.length : 0);
  }
  yield text.slice(done);
}

/** Returns what makes a child for keyedChildren, whose show() takes a sentence. `context` has the `options`,
 * and reveal(name). */
export const sentences = (selector, context) => () => {
  const node = el(selector);
  const show = (text) => node.replaceChildren(...pieces(text, context.options ?? [], context.reveal));
  return { node, show: whenChanged(show) };
};
