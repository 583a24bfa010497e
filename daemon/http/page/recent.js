// The last few questions, which the browser keeps so that they outlive the daemon's token.
import { el, keyedChildren, setText, whenChanged } from "./dom.js";
import { token } from "./place.js";
import { labelOf, optionKeys, titleOf } from "./question.js";

const KEY = "recent questions";
const MOST = 4;

/** A browser may be set to keep nothing. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const stored = () => withStorage((storage) => storage.getItem(KEY))?.split("\n") ?? [];

export const remember = whenChanged((question) => {
  const title = (text) => titleOf(new URLSearchParams(text));
  const others = stored().filter((other) => title(other) !== title(question));
  withStorage((storage) => storage.setItem(KEY, [question, ...others].slice(0, MOST).join("\n")));
});

function recentLink() {
  const node = el("a");
  const show = (text) => {
    const question = new URLSearchParams(text);
    const options = optionKeys(question).map(
      (key) => `${labelOf(key).toLowerCase()} ${question.getAll(key)}`,
    );
    node.href = `#${new URLSearchParams([["token", token()], ...question])}`;
    setText(node, [titleOf(question), ...options].join(", "));
  };
  return { node, show };
}

export function recentQuestions() {
  const links = el("div.links");
  const node = el("nav.recent", el("span", "Recent questions"), links);
  const showLinks = keyedChildren(links, recentLink, (text) => text);
  const show = () => {
    showLinks(stored());
    node.hidden = !links.children.length;
  };
  return { node, show };
}
