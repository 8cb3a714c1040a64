// A pad to draw a picture on. It sends the strokes; Python turns them into features.

import { element, shape } from "./dom.js";

const MOST_NUMBERS = 2000;

export class Pad {
  strokes = [];

  constructor(app) {
    this.app = app;
    this.ink = shape("path");
    this.paper = shape("svg", { viewBox: "0 0 100 100", role: "img", "aria-label": "Draw here" });
    this.paper.append(this.ink);
    const clear = element("button", { type: "button", onclick: () => this.changed([]) }, "Clear");
    const words = element("p", { className: "quiet" }, "Draw here, and watch the neighbours change.");
    this.root = element("div", { className: "pad" }, this.paper, element("div", {}, words, clear));
    this.paper.onpointerdown = (event) => {
      this.paper.setPointerCapture(event.pointerId);
      this.changed([...this.strokes, this.placeOf(event)]);
    };
    this.paper.onpointermove = (event) => {
      if (!this.paper.hasPointerCapture(event.pointerId) || this.strokes.flat().length > MOST_NUMBERS) return;
      this.changed([...this.strokes.slice(0, -1), [...this.strokes[this.strokes.length - 1], ...this.placeOf(event)]]);
    };
  }

  // Ink that is no longer the new point must not join the next drawing.
  follow(drawn) {
    if (this.drawn && !drawn) this.changed([]);
    this.drawn = drawn;
  }

  placeOf({ clientX, clientY }) {
    const box = this.paper.getBoundingClientRect();
    const shares = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    return shares.map((share) => Math.round(100 * Math.max(0, Math.min(1, share))));
  }

  changed(strokes) {
    this.strokes = strokes;
    this.ink.setAttribute("d", strokes.map((stroke) => `M${stroke}h0`).join(""));
    if (strokes.length) this.app.send({ kind: "draw", strokes });
  }
}
