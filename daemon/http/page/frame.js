// A box that shows a viewport's part of a picture. Pointer and keys zoom it, pan it and read its values.
import { el, keyedChildren, setText } from "./dom.js";

const HINT = "Point, or use the arrow keys, for values. Double-click or Ctrl+wheel zooms.";
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5, 0: 0 };
const LONG_STEP = 8;
const WHEEL_PIXELS = 200; // to double the zoom

/** Lays a node over a rectangle of what its parent shows. */
export function cover(node, rect, { x = 0, y = 0, width, height }) {
  Object.assign(node.style, {
    left: `${(100 * (rect.x - x)) / width}%`,
    top: `${(100 * (rect.y - y)) / height}%`,
    width: `${(100 * rect.width) / width}%`,
    height: `${(100 * rect.height) / height}%`,
  });
}

function followPointer(box, viewport) {
  let last = null; // of a drag
  const pointAt = ({ clientX, clientY }) => {
    const [{ left, top, width, height }, { rect }] = [box.getBoundingClientRect(), viewport];
    if (!rect) return;
    if (last && viewport.zoom > 1)
      viewport.panBy(
        ((last[0] - clientX) * rect.width) / width,
        ((last[1] - clientY) * rect.height) / height,
      );
    last &&= [clientX, clientY];
    viewport.pointAt({
      x: viewport.rect.x + ((clientX - left) * rect.width) / width,
      y: viewport.rect.y + ((clientY - top) * rect.height) / height,
    });
  };
  box.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    box.setPointerCapture(event.pointerId);
    last = [event.clientX, event.clientY];
    pointAt(event);
  });
  box.addEventListener("lostpointercapture", () => (last = null));
  box.addEventListener("pointermove", pointAt);
  box.addEventListener("pointerleave", () => box.matches(":focus") || viewport.pointAt(null));
  box.addEventListener("dblclick", (event) => viewport.zoomBy(event.shiftKey ? 0.5 : 2));
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    viewport.zoomBy(2 ** (-event.deltaY / WHEEL_PIXELS));
  };
  box.addEventListener("wheel", onWheel, { passive: false });
}

function followKeys(box, viewport) {
  box.addEventListener("keydown", (event) => {
    if (!viewport.rect || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in STEPS)
      viewport.stepCursor(...STEPS[event.key].map((step) => step * (event.shiftKey ? LONG_STEP : 1)));
    else if (event.key in ZOOMS) viewport.zoomBy(ZOOMS[event.key]);
    else return;
    event.preventDefault();
  });
  box.addEventListener("blur", () => viewport.pointAt(null));
}

/** Each `.plane` among the layers stands for the whole picture. describe(x, y) gives a pixel's values. */
export function frame(viewport, label, describe, ...layers) {
  const [outlines, cursor, message] = [el("div"), el("div.cursor", { hidden: true }), el("p.message")];
  const properties = { tabIndex: 0, role: "application", ariaLabel: `${label}. ${HINT}` };
  const box = el("div.frame", properties, ...layers, el("div.plane", outlines, cursor), message);
  const readout = el("p.readout", HINT);
  const makeOutline = () => {
    const node = el("div");
    const show = (rect) => {
      node.className = `outline ${rect.kind}`;
      cover(node, rect, viewport.size);
    };
    return { node, show };
  };
  const showOutlines = keyedChildren(outlines, makeOutline);

  const read = () => {
    const { x, y } = viewport.cursor ?? {};
    readout.ariaLive = box.matches(":focus-visible") ? "polite" : "off";
    setText(readout, (viewport.cursor && describe(x, y)) || HINT);
  };
  const lay = () => {
    const { size, rect, zoom } = viewport;
    if (!size) return;
    box.style.setProperty("--aspect", viewport.aspect);
    box.querySelectorAll(".plane").forEach((plane) => cover(plane, { x: 0, y: 0, ...size }, rect));
    box.classList.toggle("zoomed", zoom > 1);
    box.classList.toggle("magnified", box.clientWidth * devicePixelRatio > 1.5 * rect.width);
    cursor.hidden = !viewport.cursor;
    if (viewport.cursor) cover(cursor, { ...viewport.cursor, width: 1, height: 1 }, size);
    read();
  };
  viewport.onChange(lay);
  new ResizeObserver(lay).observe(box);
  followPointer(box, viewport);
  followKeys(box, viewport);

  /** After the layers have changed. Each mark is a rectangle with a `kind`; `text` says why there is no picture. */
  const update = (marks = [], text = "") => {
    showOutlines(viewport.size ? marks : []);
    setText(message, text);
    read();
  };
  return { box, stage: el("div.stage", box), readout, update };
}
