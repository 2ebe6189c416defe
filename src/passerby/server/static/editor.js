// Drawing, moving, naming and removing lines and zones, with a mouse or a finger.

import { KINDS } from "./view.js";

const GRIP = 18; // how near to a point, in pixels of the screen, takes hold of it
const NOUNS = { lines: "Line", zones: "Zone", ignore: "Ignored area" };
const HINTS = {
  lines: "Drag across the picture, or tap both ends. People count when their feet cross it; the arrow shows the way in.",
  zones: "Tap each corner of the zone, around where people's feet will be. Drag a corner to move it.",
  ignore: "Tap each corner of an area in which nobody should be found, such as a poster. Drag a corner to move it.",
};
const byId = (id) => document.getElementById(id);

export class Editor {
  #held = null; // the number of the point that is being dragged

  constructor(view, onSaved) {
    this.view = view;
    this.onSaved = onSaved;
    for (const button of document.querySelectorAll("#tools [data-kind]")) {
      button.onclick = () => this.#open({ kind: button.dataset.kind, was: null, points: [] });
    }
    view.addEventListener("change", () => this.#list());
    view.svg.onpointerdown = (event) => this.#press(event);
    view.svg.onpointermove = (event) => this.#drag(event);
    view.svg.onpointerup = view.svg.onpointercancel = () => (this.#held = null);
    byId("cancel").onclick = () => this.#open(null);
    byId("flip").onclick = () => {
      view.draft.points.reverse();
      this.#update();
    };
    byId("remove").onclick = () => {
      const { kind, was } = view.draft;
      if (confirm(`Remove “${was}”? What it has counted so far is kept.`)) this.#send({ kind, name: was });
    };
    byId("place-form").onsubmit = (event) => {
      event.preventDefault();
      this.#send({ ...view.draft, name: byId("place-name").value.trim() });
    };
    document.addEventListener("keydown", (event) => event.key === "Escape" && this.#open(null));
    this.#list();
  }

  #list() {
    const { places } = this.view;
    const items = KINDS.flatMap((kind) =>
      Object.entries(places[kind]).map(([name, points]) => {
        const [item, label, mark, button] = ["li", "span", "i", "button"].map((tag) => document.createElement(tag));
        mark.className = `mark ${kind}`;
        label.append(mark, name);
        Object.assign(button, { textContent: "Edit", ariaLabel: `Edit ${name}` });
        button.onclick = () => this.#open({ kind, was: name, points: structuredClone(points) });
        item.append(label, button);
        return item;
      }),
    );
    const advice = Object.assign(document.createElement("li"), { className: "quiet" });
    advice.textContent = places.size
      ? "A line counts who goes in and out. A zone counts who stays, and for how long."
      : "You can draw once the camera has sent a picture.";
    byId("place-list").replaceChildren(...(items.length && places.size ? items : [advice]));
    for (const button of document.querySelectorAll("#tools [data-kind]")) button.disabled = !places.size;
  }

  #open(draft) {
    this.view.draft = draft;
    this.#held = null;
    this.view.element.classList.toggle("editing", Boolean(draft));
    byId("tools").hidden = Boolean(draft);
    byId("place-form").hidden = !draft;
    byId("place-error").hidden = true;
    if (draft) {
      byId("hint").textContent = HINTS[draft.kind];
      byId("place-name").value = draft.was ?? this.#freeName(draft.kind);
      byId("flip").hidden = draft.kind !== "lines";
      byId("remove").hidden = draft.was === null;
      this.view.element.scrollIntoView({ block: "nearest" });
    }
    this.#update();
  }

  #freeName(kind) {
    for (let number = 1; ; number++) {
      const name = `${NOUNS[kind]} ${number}`;
      if (!Object.hasOwn(this.view.places[kind], name)) return name;
    }
  }

  #press(event) {
    const { draft } = this.view;
    if (!draft || event.button) return;
    const [point, { points }] = [this.view.pointAt(event), draft];
    const distances = points.map(([x, y]) => Math.hypot(x - point[0], y - point[1]) * this.view.scale);
    const nearest = distances.indexOf(Math.min(...distances));
    if (distances[nearest] <= GRIP) {
      this.#held = nearest;
    } else if (draft.kind !== "lines") {
      this.#held = draft.was === null ? points.length : cheapestGap(points, point);
      points.splice(this.#held, 0, point);
    } else {
      // A first press gives both ends, so that dragging and a second tap each move the second.
      if (!points.length) points.push(point, point);
      this.#held = isWhole(draft) ? nearest : 1;
      points[this.#held] = point;
    }
    if (draft.kind === "lines" && !isWhole(draft)) this.#held = 1;
    this.view.svg.setPointerCapture(event.pointerId);
    this.#update();
  }

  #drag(event) {
    if (this.#held === null) return;
    this.view.draft.points[this.#held] = this.view.pointAt(event);
    this.#update();
  }

  #update() {
    byId("save").disabled = !this.view.draft || !isWhole(this.view.draft);
    this.view.draw();
  }

  async #send(edit) {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(edit) };
    byId("save").disabled = true;
    const answer = await fetch(this.view.placesAddress, request)
      .then((response) => response.json())
      .catch(() => ({ error: "passerby does not answer" }));
    if (answer.error) {
      Object.assign(byId("place-error"), { textContent: `Not saved: ${answer.error}`, hidden: false });
      this.#update();
    } else {
      this.#open(null);
      this.view.show(answer);
      this.onSaved();
    }
  }
}

const SHORTEST_LINE = 8; // pixels of the frame; less is a tap that slipped

function isWhole({ kind, points }) {
  return kind === "lines" ? points.length === 2 && distance(...points) >= SHORTEST_LINE : points.length >= 3;
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// Where a new corner lengthens the outline least.
function cheapestGap(points, point) {
  const detours = points.map((next, index) => {
    const previous = points.at(index - 1);
    return distance(previous, point) + distance(point, next) - distance(previous, next);
  });
  return detours.indexOf(Math.min(...detours));
}
