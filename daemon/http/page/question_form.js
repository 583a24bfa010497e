// A control for each of the daemon's options. Each keystroke goes into the URL, so no control can say one thing
// while the verdict is on another.
import { el, keyedChildren, whenChanged } from "./dom.js";
import { percent } from "./format.js";
import { go, here, valueIn } from "./place.js";
import { applies, isOn, labelOf, methodIn, optionKeys } from "./question.js";

const IN_SIGHT = ["method", "expected", "tolerance", "paired", "z"];

function textControl({ name, value, default: usual }) {
  const input = el("input", { name, size: name === "region" ? 14 : 8, autocomplete: "off" });
  let editing = false; // Back undoes a whole edit, which Enter or leaving the field ends
  input.addEventListener("blur", () => (editing = false));
  input.addEventListener("keydown", ({ key }) => (editing &&= key !== "Enter"));
  input.addEventListener("input", () => {
    go({ [name]: input.value || null }, { replace: editing });
    editing = true;
  });
  const show = ({ place, result }) => {
    const text = valueIn(place, name) ?? "";
    if (input.value !== text) input.value = text;
    if (name !== "tolerance") input.placeholder = usual ?? (value.includes(",") ? value : "");
    else if (!text) input.placeholder = result?.tolerance ? percent(result.tolerance) : "";
  };
  return { node: el("label", labelOf(name), input), show };
}

function switchControl({ name }) {
  const input = el("input", { type: "checkbox", name });
  input.addEventListener("change", () => go({ [name]: input.checked ? "1" : null }));
  const show = ({ place }) => (input.checked = isOn(valueIn(place, name)));
  return { node: el("label", input, labelOf(name)), show };
}

function methodControl({ name, methods }) {
  const select = el("select", { name }, ...methods.map((method) => el("option", method)));
  select.addEventListener("change", () => go({ [name]: select.value }));
  const choose = whenChanged((method) => (select.value = method));
  const show = ({ place, options }) => choose(methodIn(place, options));
  return { node: el("label", labelOf(name), select), show };
}

function layersControl({ name }) {
  const makeBox = (layer) => {
    const input = el("input", { type: "checkbox", name, value: layer });
    input.addEventListener("change", () => {
      const others = here()
        .getAll(name)
        .filter((other) => other !== layer);
      go({ [name]: input.checked ? [...others, layer] : others });
    });
    return { node: el("label", input, layer), show: () => (input.checked = here().has(name, layer)) };
  };
  const boxes = el("div.controls");
  const showBoxes = keyedChildren(boxes, makeBox, (layer) => layer);
  const node = el("div.layer-choice", { role: "group" }, el("span", "Judge only"), boxes);
  const show = ({ place, layers }) => {
    showBoxes([...new Set([...layers, ...place.getAll(name).filter(Boolean)])]);
    node.hidden ||= !boxes.children.length;
  };
  return { node, show };
}

const CONTROLS = { switch: switchControl, method: methodControl, layers: layersControl };

export function questionForm() {
  const [first, rest] = [el("div.controls"), el("div.controls.more", { id: "more-options", hidden: true })];
  const more = el("button", { type: "button", id: "more", ariaExpanded: "false" }, "More options");
  const reset = el("button", { type: "button", id: "reset" }, "Reset");
  const node = el("form.card.question", { ariaLabel: "The question's options" }, first, rest);
  const open = (isOpen) => {
    rest.hidden = !isOpen;
    more.ariaExpanded = String(isOpen);
  };
  node.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => open(rest.hidden));
  reset.addEventListener("click", () => go(Object.fromEntries(optionKeys(here()).map((key) => [key, null]))));

  const controlsOf = whenChanged((options) => {
    const controls = options.map((option) => ({
      option,
      ...(CONTROLS[option.notation] ?? textControl)(option),
    }));
    for (const control of controls)
      (IN_SIGHT.includes(control.option.name) ? first : rest).append(control.node);
    first.append(el("span.buttons", more, reset));
    return controls;
  });

  /** `layers` are the names to offer. */
  const show = (place, options, layers, result) => {
    const given = optionKeys(place).filter((key) => valueIn(place, key));
    for (const { option, node: control, show: showControl } of controlsOf(options)) {
      const unused = !applies(option, place, options);
      control.hidden = unused && !given.includes(option.name);
      control.classList.toggle("unused", unused);
      control.title = unused ? "This question does not use it" : option.help;
      showControl({ place, options, layers, result });
    }
    // No part of the question is out of sight.
    more.disabled = given.some((key) => rest.querySelector(`[name="${CSS.escape(key)}"]`));
    if (more.disabled) open(true);
    reset.disabled = !given.length;
  };
  const reveal = (name) => {
    if (!IN_SIGHT.includes(name)) open(true);
    node.querySelector(`[name="${name}"]`)?.focus();
  };
  return { node, show, reveal };
}
