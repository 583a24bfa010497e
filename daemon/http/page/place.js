// The URL's fragment is the one record of what is asked and shown. Controls write to it, and are drawn from it.

const listeners = [];
const refusedTokens = new Set();

export const here = () => new URLSearchParams(location.hash.slice(1));
export const token = () => here().get("token") ?? "";

/** The last of a repeated key counts, as it does for the daemon. */
export const valueIn = (place, key) => place.getAll(key).at(-1) ?? null;

/** A copy with some keys replaced: null removes one, and an array repeats it. */
export function changed(place, changes) {
  const copy = new URLSearchParams(place);
  for (const [key, values] of Object.entries(changes)) {
    const [first, ...more] = [values ?? []].flat();
    if (first === undefined) copy.delete(key);
    else copy.set(key, first);
    more.forEach((value) => copy.append(key, value));
  }
  return copy;
}

export function viewOf(place) {
  if (place.get("job")) return "job";
  return place.get("test") && !place.has("list") ? "verdict" : "list";
}

// Each view keeps the rest of the question, so that Judge leads back to it.
const ELSEWHERE = { job: null, list: null, show: null, channel: null };
/** Away from a verdict, no reference would mean none chosen yet, and not a furnace. */
const pinned = () => (viewOf(here()) === "verdict" ? { ref: valueIn(here(), "ref") ?? "" } : {});
export const toList = () => ({ ...ELSEWHERE, ...pinned(), list: here().get("test") ? "1" : null });
export const toJob = (job) => ({
  ...ELSEWHERE,
  ...pinned(),
  job,
  ...(viewOf(here()) === "list" && { test: null }),
});
export const toVerdict = (ref, test) => ({ ...ELSEWHERE, filter: null, order: null, ref: ref || null, test });

export const linkTo = (changes) => `#${changed(here(), changes)}`;

let previous = here();

function announce() {
  previous = here();
  listeners.forEach((listener) => listener());
}

// A browser would restore the scroll before the view that it belongs to is back.
history.scrollRestoration = "manual";
const noteScroll = () => history.replaceState({ top: scrollY }, "");

function visit(place, replace) {
  if (`${place}` === `${here()}`) return;
  const leaves = viewOf(place) !== viewOf(here());
  if (!replace) noteScroll();
  history[replace ? "replaceState" : "pushState"](null, "", `#${place}`);
  announce();
  if (leaves) scrollTo(0, 0);
}

/** With `replace`, Back skips the place that is left. */
export const go = (changes, { replace = false } = {}) => visit(changed(here(), changes), replace);

export const noteRefusedToken = () => refusedTokens.add(token());
export const onMove = (listener) => listeners.push(listener);

/** A restarted daemon's bare URL keeps the question, and Back keeps the new token. */
function outliveRestart() {
  const [place, before] = [here(), previous.get("token")];
  if (!token() || token() === before) return place;
  if (refusedTokens.has(token())) return changed(place, { token: before });
  return [...place.keys()].length === 1 ? changed(previous, { token: token() }) : place;
}

addEventListener("popstate", () => {
  const place = outliveRestart();
  if (`${place}` !== `${here()}`) history.replaceState(history.state, "", `#${place}`);
  announce();
  if (history.state) scrollTo(history.state);
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(new URLSearchParams(link.hash.slice(1)), false);
});
