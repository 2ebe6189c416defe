// One camera's live picture, with its lines and zones over it.

import { address, loadPicture, repeat } from "./fetching.js";

export const KINDS = ["lines", "zones", "ignore"];
const ARROW = 26;

function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

export class View extends EventTarget {
  places = { size: null, lines: {}, zones: {}, ignore: {} };
  draft = null; // the place that is being edited: { kind, was, points }
  #isInSight = false;

  constructor(element) {
    super();
    this.element = element;
    this.camera = element.dataset.camera;
    this.svg = element.querySelector("svg");
    this.placesAddress = address("/api/places", { camera: this.camera });
    new IntersectionObserver((entries) => (this.#isInSight = entries.at(-1).isIntersecting)).observe(element);
    new ResizeObserver(() => this.draw()).observe(element);
    repeat(1000 / element.dataset.rate, () => this.#refreshPicture());
    repeat(15000, () => this.#refreshPlaces());
  }

  // Pictures are fetched one by one: a browser opens only six streams to a server.
  async #refreshPicture() {
    const image = this.element.querySelector("img");
    const { state, frames } = this.element.querySelector(".veil").dataset;
    if (!this.#isInSight || frames !== "True" || (state !== "live" && !image.hidden)) return;
    const width = Math.round(this.element.clientWidth * Math.min(devicePixelRatio, 2));
    await loadPicture(image, address("/api/picture.jpg", { camera: this.camera, width }));
    if (!this.places.size) await this.#refreshPlaces();
  }

  async #refreshPlaces() {
    const [before, response] = [this.places, await fetch(this.placesAddress)];
    const places = await response.json();
    const isOutdated = this.places !== before; // something was saved meanwhile
    if (response.ok && !isOutdated && JSON.stringify(places) !== JSON.stringify(before)) this.show(places);
  }

  show(places) {
    this.places = places;
    if (places.size) this.element.style.setProperty("--shape", places.size.join(" / "));
    this.draw();
    this.dispatchEvent(new Event("change"));
  }

  // The picture is centred in the element, and may not fill it.
  #fit() {
    const [width, height] = this.places.size;
    const box = this.element.getBoundingClientRect();
    const scale = Math.min(box.width / width, box.height / height);
    return { box, scale, left: (box.width - scale * width) / 2, top: (box.height - scale * height) / 2 };
  }

  get scale() {
    return this.#fit().scale;
  }

  pointAt(event) {
    const { box, scale, left, top } = this.#fit();
    const point = [(event.clientX - box.left - left) / scale, (event.clientY - box.top - top) / scale];
    return point.map((value, axis) => Math.round(Math.min(Math.max(value, 0), this.places.size[axis])));
  }

  draw() {
    if (!this.places.size) return;
    const saved = KINDS.flatMap((kind) =>
      Object.entries(this.places[kind])
        .filter(([name]) => !(this.draft?.kind === kind && this.draft.was === name))
        .map(([name, points]) => this.#drawn(kind, name, points)),
    );
    this.svg.replaceChildren(...saved, ...(this.draft ? [this.#drawn(this.draft.kind, null, this.draft.points)] : []));
  }

  #drawn(kind, name, framePoints) {
    const { box, scale, left, top } = this.#fit();
    const points = framePoints.map(([x, y]) => [left + scale * x, top + scale * y]);
    const group = shape("g", { class: name === null ? `${kind} draft` : kind });
    const label = (text, x, y) => {
      const margin = Math.min(4 * text.length + 4, box.width / 2);
      const place = { x: Math.min(Math.max(x, margin), box.width - margin), y: Math.min(Math.max(y, 16), box.height - 6) };
      group.append(shape("text", place, text));
    };
    group.append(shape(kind === "lines" ? "polyline" : "polygon", { points: points.join(" ") }));
    const [x, y] = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    const [dx, dy] = [0, 1].map((axis) => points.at(-1)?.[axis] - points[0]?.[axis]);
    if (kind === "lines" && (dx || dy)) {
      const [inX, inY] = [dy / Math.hypot(dx, dy), -dx / Math.hypot(dx, dy)];
      const at = (inward, along) => [x + inward * inX - along * inY, y + inward * inY + along * inX];
      const arrow = [at(0, 0), at(ARROW, 0), at(ARROW - 7, 5), at(ARROW, 0), at(ARROW - 7, -5)];
      group.append(shape("polyline", { points: arrow.join(" ") }));
      label("in", at(ARROW + 12, 0)[0], at(ARROW + 12, 0)[1] + 4);
    }
    if (name === null) {
      group.append(...points.map(([cx, cy]) => shape("circle", { cx, cy, r: 7 })));
    } else if (kind === "lines") {
      const upper = points[0][1] <= points[1][1] ? points[0] : points[1];
      label(name, upper[0], upper[1] - 8);
    } else {
      label(name, x, y + 4);
    }
    return group;
  }
}
