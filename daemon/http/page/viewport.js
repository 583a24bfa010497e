// The part of a picture that a view's frames all show, and the pixel that they all point at.
import { el, setText } from "./dom.js";

const WIDEST = 10; // a frame's aspect; a thinner picture is stretched until zoom makes its pixels square
const TALLEST = 1 / 5;
const LEAST_PIXELS = 8; // across a frame
const MARGIN = 1.5; // around a rectangle that is zoomed to

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

export class Viewport {
  size = null;
  /** In pixels, which may be fractions. */
  rect = null;
  cursor = null;
  zoom = 1;
  /** Whether the daemon thins this picture, so that a part of it is worth asking for. */
  thinned = false;
  onZoomTo = () => {};
  #listeners = [];
  #onSteer;

  /** onSteer is told when the user has moved it. */
  constructor(onSteer) {
    this.#onSteer = onSteer;
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  get aspect() {
    return clamp(this.size.width / this.size.height, TALLEST, WIDEST);
  }

  /** The pixels across a frame without zoom, were they square. */
  get #span() {
    return Math.max(this.size.width, this.size.height * this.aspect);
  }

  /** The details of a request for what is shown. */
  get details() {
    if (!this.thinned || this.zoom === 1) return {};
    const { x, y, width, height } = this.rect;
    const [left, top] = [Math.floor(x), Math.floor(y)];
    return { window: [left, top, Math.ceil(x + width) - left, Math.ceil(y + height) - top].join() };
  }

  /** The zoom stays for as long as the pictures are of one size. */
  fit({ status: { width, height }, step, details }) {
    if (width !== this.size?.width || height !== this.size?.height) {
      [this.size, this.cursor] = [{ width, height }, null];
      this.#move(1, () => [0, 0]);
    }
    if (!details.window) this.thinned = step > 1;
  }

  #move(zoom, cornerFor) {
    this.zoom = clamp(zoom, 1, Math.max(1, Math.max(this.#span, this.#span / this.aspect) / LEAST_PIXELS));
    const width = Math.min(this.size.width, this.#span / this.zoom);
    const height = Math.min(this.size.height, this.#span / this.zoom / this.aspect);
    const [x, y] = cornerFor(width, height);
    this.rect = {
      x: clamp(x, 0, this.size.width - width),
      y: clamp(y, 0, this.size.height - height),
      width,
      height,
    };
    this.#listeners.forEach((listener) => listener());
  }

  #steer(zoom, cornerFor) {
    if (!this.size) return;
    this.#move(zoom, cornerFor);
    this.#onSteer();
  }

  /** About the cursor if it is in sight, which stays where it is. */
  zoomBy(factor) {
    this.#steer(this.zoom * factor, (width, height) => {
      const { rect, cursor } = this;
      const kept = (start, extent, newExtent, pixel) => {
        const share = pixel >= start - 1 && pixel < start + extent ? (pixel + 0.5 - start) / extent : 0.5;
        return start + share * (extent - newExtent);
      };
      return [kept(rect.x, rect.width, width, cursor?.x), kept(rect.y, rect.height, height, cursor?.y)];
    });
  }

  zoomTo(rect) {
    const zoom = this.size && this.#span / (MARGIN * Math.max(rect.width, rect.height * this.aspect));
    this.#steer(zoom, (width, height) => [
      rect.x + (rect.width - width) / 2,
      rect.y + (rect.height - height) / 2,
    ]);
    this.onZoomTo();
  }

  panBy(across, down) {
    this.#steer(this.zoom, () => [this.rect.x + across, this.rect.y + down]);
  }

  pointAt(point) {
    const pixel = (value, extent) => clamp(Math.floor(value), 0, extent - 1);
    this.cursor = point && { x: pixel(point.x, this.size.width), y: pixel(point.y, this.size.height) };
    this.#listeners.forEach((listener) => listener());
  }

  /** Starts in the middle, and pans to keep the cursor in sight. */
  stepCursor(across, down) {
    const { x, y, width, height } = this.rect;
    const from = this.cursor ?? { x: x + width / 2, y: y + height / 2 };
    this.pointAt({ x: from.x + across, y: from.y + down });
    const beyond = (pixel, start, extent) =>
      Math.min(pixel - start, 0) + Math.max(pixel + 1 - start - extent, 0);
    this.panBy(beyond(this.cursor.x, x, width), beyond(this.cursor.y, y, height));
  }
}

export function zoomControl(viewport) {
  const button = (name, text, ariaLabel, factor) =>
    el("button", { name, ariaLabel, onclick: () => viewport.zoomBy(factor) }, text);
  const label = el("output", "1×");
  viewport.onChange(() => setText(label, `${Number(viewport.zoom.toFixed(1))}×`));
  const buttons = [
    button("out", "−", "Zoom out", 0.5),
    button("in", "+", "Zoom in", 2),
    button("fit", "Fit", "Fit", 0),
  ];
  return el("div.zoom", "Zoom", el("span.buttons", ...buttons), label);
}
