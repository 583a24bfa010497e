// What the report gains where scripts may run: a filter, buttons that copy, and a viewer for the pictures.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const numbers = (text) => text.split(" ").map(Number);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The list

const cases = all("section > details");
const links = new Map(all("nav a").map((link) => [link.hash.slice(1), link]));
const kinds = all(".counts a");
const search = el("input", { type: "search", placeholder: "Filter by name or finding", oninput: filter });
const tally = el("output");
const bodyOf = (item) => item.lastElementChild;

function filter() {
  const chosen = kinds.filter((kind) => kind.ariaPressed === "true").map((kind) => kind.className);
  const words = search.value.toLowerCase().split(/\s+/);
  for (const item of cases) {
    const text = item.firstElementChild.textContent.toLowerCase();
    item.hidden =
      (chosen.length > 0 && !chosen.includes(item.className)) || !words.every((word) => text.includes(word));
    links.get(bodyOf(item).id)?.toggleAttribute("hidden", item.hidden);
  }
  const shown = cases.filter((item) => !item.hidden).length;
  tally.value = shown < cases.length ? `${shown} of ${cases.length} shown` : "";
}

function reveal(id) {
  const item = cases.find((candidate) => bodyOf(candidate).id === id);
  if (!item) return;
  if (item.hidden) {
    search.value = "";
    for (const kind of kinds) kind.ariaPressed = "false";
    filter();
  }
  for (const [target, link] of links) link.ariaCurrent = target === id ? "true" : null;
  item.open = true;
  item.scrollIntoView();
  item.firstElementChild.focus({ preventScroll: true });
}

function openOrCloseAll({ target: button }) {
  const opening = button.textContent === "Open all";
  // Passes open only when they are all that is shown.
  const shown = cases.filter((item) => !item.hidden);
  const noteworthy = shown.filter((item) => links.has(bodyOf(item).id));
  for (const item of opening && noteworthy.length > 0 ? noteworthy : shown) item.open = opening;
  button.textContent = opening ? "Close all" : "Open all";
}

function setUpList() {
  for (const kind of kinds) {
    Object.assign(kind, { role: "button", ariaPressed: "false" });
    kind.onclick = (event) => {
      event.preventDefault();
      kind.ariaPressed = String(kind.ariaPressed !== "true");
      filter();
    };
  }
  search.ariaLabel = search.placeholder;
  if (cases.length > 1)
    document.querySelector(".counts").append(search, el("button", { onclick: openOrCloseAll }, "Open all"), tally);
  // A click on the link that is already in the address changes no hash.
  for (const link of all("a[href^='#case-']")) link.onclick = () => setTimeout(reveal, 0, link.hash.slice(1));
  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  reveal(location.hash.slice(1));
}

// navigator.clipboard is missing on plain HTTP, which many CI servers use.
function addCopyButton(command) {
  const button = el("button", { onblur: () => (button.textContent = "Copy") }, "Copy");
  button.onclick = () => {
    getSelection().selectAllChildren(command);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  };
  command.after(button);
}

// The viewer. Its places are in the picture's own pixels, and its zoom is CSS pixels for each of those.

const PAN_PIXELS = 64;
const MOST_ZOOM = 128;
const focusOf = (panels) => numbers(panels.dataset.focus).map((at) => at + 0.5);
const sizeOf = (figure) => numbers(figure.dataset.size);
const extentOf = (panels) =>
  [0, 1].map((axis) => Math.max(...all("figure", panels).map((figure) => sizeOf(figure)[axis])));

class Viewer {
  constructor(panels, index, [x, y]) {
    this.figures = all("figure", panels);
    this.focus = focusOf(panels);
    [this.width, this.height] = extentOf(panels);
    Object.assign(this, { index, x, y, wiping: false });
    this.build(panels.closest("details").querySelector("b").textContent, panels.nextElementSibling.textContent);
    this.zoom = clamp(2 ** Math.ceil(Math.log2(2 * this.fittingZoom())), 4, MOST_ZOOM);
    this.draw();
  }

  build(name, view) {
    const button = (label, action, ariaLabel = null) =>
      el("button", { ariaLabel, onclick: () => this.change(action) }, label);
    this.buttons = this.figures.map((_, index) => button(this.title(index), () => this.show(index)));
    this.wipeButton = button("Wipe", () => this.toggleWipe());
    this.wipeButton.hidden = this.figures.length < 2;
    this.wipe = el("input", { type: "range", ariaLabel: "wipe", value: 50, oninput: () => this.draw() });
    this.canvas = el("canvas", { tabIndex: 0, ariaLabel: name });
    this.readout = el("output");
    const tools = [
      button("−", () => this.zoomBy(1 / 2), "zoom out"),
      button("+", () => this.zoomBy(2), "zoom in"),
      button("Fit", () => this.fit()),
      el("button", { onclick: () => dialog.close() }, "Close"),
    ];
    const keys =
      "Space flips, W wipes, [ and ] move the wipe, digits choose a panel, arrows pan, + and − zoom, " +
      "0 fits, D goes to the largest difference, Esc closes.";
    const dialog = el(
      "dialog",
      { ariaLabel: name, onclose: () => dialog.remove(), onkeydown: (event) => this.onKey(event) },
      el("div", {}, el("b", {}, name), ...this.buttons, this.wipeButton, this.readout, ...tools),
      this.canvas,
      this.wipe,
      el("div", { className: "dim" }, view, el("span", { className: "keys" }, keys)),
    );
    document.body.append(dialog);
    dialog.showModal();
    this.canvas.focus();
    this.followPointer();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  followPointer() {
    const { canvas } = this;
    let last = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      last = event;
    };
    canvas.onlostpointercapture = () => (last = null);
    canvas.onpointermove = (event) => {
      if (last?.pointerId !== event.pointerId) return;
      this.change(() => this.pan(last.clientX - event.clientX, last.clientY - event.clientY));
      last = event;
    };
    // The place under the pointer stays there.
    canvas.onwheel = (event) => {
      const [right, down] = [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
      event.preventDefault();
      this.change(() => {
        this.pan(right, down);
        this.zoomBy(2 ** (-event.deltaY / 240));
        this.pan(-right, -down);
      });
    };
  }

  onKey(event) {
    const flip = () => this.show(this.index === 0 ? 1 : 0);
    const actions = {
      ...Object.fromEntries(this.figures.map((_, index) => [index + 1, () => this.show(index)])),
      " ": flip,
      f: flip,
      w: () => this.toggleWipe(),
      "[": () => this.wipe.stepDown(5),
      "]": () => this.wipe.stepUp(5),
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(1 / 2),
      0: () => this.fit(),
      d: () => ([this.x, this.y] = this.focus),
      arrowleft: () => this.pan(-PAN_PIXELS, 0),
      arrowright: () => this.pan(PAN_PIXELS, 0),
      arrowup: () => this.pan(0, -PAN_PIXELS),
      arrowdown: () => this.pan(0, PAN_PIXELS),
    };
    const key = event.key.toLowerCase();
    const isTheBrowsers = event.ctrlKey || event.metaKey || (event.target === this.wipe && key.startsWith("arrow"));
    if (!actions[key] || isTheBrowsers || (key === " " && event.target.tagName === "BUTTON")) return;
    event.preventDefault();
    this.change(actions[key]);
  }

  change(action) {
    action();
    this.x = clamp(this.x, 0, this.width);
    this.y = clamp(this.y, 0, this.height);
    this.draw();
  }

  title(index) {
    return this.figures[index].querySelector("figcaption").textContent;
  }

  show(index) {
    this.index = Math.min(index, this.figures.length - 1);
    this.wiping = false;
  }

  toggleWipe() {
    this.wiping = !this.wiping && this.figures.length > 1;
  }

  pan(right, down) {
    this.x += right / this.zoom;
    this.y += down / this.zoom;
  }

  fittingZoom() {
    return Math.min(this.canvas.clientWidth / this.width, this.canvas.clientHeight / this.height);
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, Math.min(this.fittingZoom(), 1), MOST_ZOOM);
  }

  fit() {
    Object.assign(this, { x: this.width / 2, y: this.height / 2, zoom: this.fittingZoom() });
  }

  // From `start` to the canvas's right edge, in its own pixels.
  drawPanel(context, index, start) {
    const { width, height } = this.canvas;
    const scale = this.zoom * devicePixelRatio;
    const [left, top] = [Math.round(width / 2 - this.x * scale), Math.round(height / 2 - this.y * scale)];
    context.save();
    context.beginPath();
    context.rect(start, 0, width, height);
    context.clip();
    context.clearRect(0, 0, width, height);
    for (const image of all("[data-box]", this.figures[index])) {
      const [x, y, across, down] = numbers(image.dataset.box).map((length) => length * scale);
      context.imageSmoothingEnabled = across < image.naturalWidth;
      context.drawImage(image, left + x, top + y, across, down);
      // A patch's finer grain must not be taken for part of the picture.
      context.strokeStyle = "#fff6";
      if (image.className === "patch") context.strokeRect(left + x, top + y, across, down);
    }
    context.restore();
  }

  draw() {
    const { canvas, wiping } = this;
    this.wipe.hidden = !wiping;
    this.wipeButton.ariaPressed = String(wiping);
    this.buttons.forEach((button, index) => (button.ariaPressed = String(!wiping && index === this.index)));
    const shown = wiping ? `${this.title(0)} | ${this.title(1)}` : this.title(this.index);
    const place = `(${Math.floor(this.x)}, ${Math.floor(this.y)})`;
    this.readout.value = `${shown} at ${place}, ${Math.round(100 * this.zoom)}%`;

    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    this.drawPanel(context, wiping ? 0 : this.index, 0);
    if (!wiping) return;
    const edge = Math.round((canvas.width * this.wipe.value) / 100);
    this.drawPanel(context, 1, edge);
    context.fillStyle = "#fff";
    context.fillRect(edge - 1, 0, 2, canvas.height);
  }
}

// The picture sits in the top left of its element, with its own proportions.
function placeClicked(event) {
  const image = event.target;
  const [, , across, down] = numbers(image.dataset.box);
  const box = image.getBoundingClientRect();
  const scale = Math.min(box.width / image.naturalWidth, box.height / image.naturalHeight);
  return [
    across * Math.min((event.clientX - box.left) / scale / image.naturalWidth, 1),
    down * Math.min((event.clientY - box.top) / scale / image.naturalHeight, 1),
  ];
}

function setUpPanels(panels) {
  const focus = focusOf(panels);
  all("figure", panels).forEach((figure, index) => {
    const image = figure.querySelector(".whole");
    Object.assign(image, { role: "button", title: "Enlarge" });
    // Pictures of two sizes get one scale.
    image.style.width = `${(100 * sizeOf(figure)[0]) / extentOf(panels)[0]}%`;
    image.onclick = (event) => new Viewer(panels, index, placeClicked(event));
    image.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      new Viewer(panels, index, focus);
    };
    figure.querySelector(".footer")?.addEventListener("click", () => new Viewer(panels, index, focus));
  });
}

all(".paste").forEach(addCopyButton);
all(".panels").forEach(setUpPanels);
setUpList();
