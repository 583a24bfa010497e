// The question in a URL, by the daemon's table of options.
import { changed, valueIn } from "./place.js";

const PAGE_KEYS = ["token", "job", "list", "filter", "order", "show", "channel"];

/** "abs-tolerance" as "Abs tolerance". */
export const labelOf = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("-", " ");

export const isOn = (value) => /^(true|yes|on|1)$/i.test(value?.trim() ?? "");

export const methodOption = (options) => options.find(({ notation }) => notation === "method");

export function methodIn(place, options) {
  const option = methodOption(options);
  return valueIn(place, option.name)?.trim().toLowerCase() || option.default;
}

export function applies(option, place, options) {
  const subject = valueIn(place, "ref") ? "pair" : "furnace";
  const suitsMethod = option.notation === "method" || option.methods.includes(methodIn(place, options));
  return suitsMethod && (option.only_for ?? subject) === subject;
}

/** What the daemon is asked. An option of another method stays in the URL, for when that method is back.
 * An unknown key is passed on, for the daemon to refuse. */
export function questionIn(place, options) {
  const unused = options.filter((option) => !applies(option, place, options)).map(({ name }) => name);
  const given = [...place].map(([key, value]) => [key, key === "layer" ? value : value.trim()]);
  return new URLSearchParams(
    given.filter(([key, value]) => value && !PAGE_KEYS.includes(key) && !unused.includes(key)),
  );
}

/** The same question of one layer alone. */
export const ofLayer = (question, layer) => changed(question, { layer, "all-layers": null });

export const optionKeys = (place) =>
  [...new Set(place.keys())].filter((key) => ![...PAGE_KEYS, "ref", "test"].includes(key));

export function titleOf(place) {
  const [ref, test] = [valueIn(place, "ref"), valueIn(place, "test")];
  return ref ? `${ref} vs ${test}` : `${test} as a furnace`;
}
