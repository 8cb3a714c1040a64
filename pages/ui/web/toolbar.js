// The row above the plot: the legend, the point's coordinates, Play, zoom, the editing tools and presenting.

import { className, element } from "./dom.js";
import { saveFigure } from "./figure.js";

const [MOST_CLASSES, MOST_BUTTONS] = [30, 10]; // in the legend, and in the palette
const BEAT = 450; // milliseconds for each K while playing
const LAST_PLAYED = 50;
const EDITING = {
  add: ["Add", "Click to add a point of the chosen class"],
  brush: ["Brush", "Drag to paint points of the chosen class"],
  move: ["Move", "Drag a training point"],
  relabel: ["Relabel", "Click or sweep over points to give them the chosen class"],
  erase: ["Erase", "Click or sweep over points to remove them"],
};
const PLACING = ["add", "brush", "move"];

const button = (text, title, onclick) => element("button", { type: "button", title, onclick }, text);
const group = (name, ...children) => element("div", { className: `group ${name}` }, ...children);

export class Toolbar {
  tool = "point";
  label = 0;
  editing = false;

  constructor(app) {
    this.app = app;
    const send = (action) => () => app.send(action);
    const named = (made, ariaLabel) => Object.assign(made, { ariaLabel });
    const zoom = (text, title, magnify) => named(button(text, title, () => app.panes[0].zoom(magnify)), title);
    const step = (text, title, by, side) => named(button(text, title, () => this.setK(this.ks[side] + by, side)), title);
    const pick = (tool, text, title) => button(text, title, () => this.use(tool === "pan" && this.tool === tool ? "point" : tool));

    this.legend = group("legend");
    this.hint = element("span", { className: "quiet" }, "Click or drag to move the star");
    this.inputs = [0, 1].map(() => element("input", { inputMode: "decimal", onchange: () => this.typed() }));
    this.coordinates = group("coordinates", element("span", { ariaHidden: true }, "★"), ...this.inputs);
    this.play = button("", "Raise K step by step from 1", () => (this.playing ? this.stop() : this.start()));
    this.edit = button("Edit data", "Add, move, relabel or erase training points", () => this.toggleEditing());
    this.present = button("", "Large type, with the answer hidden until you reveal it", () =>
      app.send({ kind: "present", on: !this.frame.presenting }),
    );
    this.reveal = button("", "", () => app.send({ kind: "hide", on: !this.frame.hidden }));
    this.reveal.className = "primary";
    this.shownKs = [element("b"), element("b")];
    this.steppers = ["K", "second K"].map((name, side) =>
      group("", step("−", `Smaller ${name}`, -1, side), this.shownKs[side], step("+", `Larger ${name}`, 1, side)),
    );
    this.working = button("Working", "Show the arithmetic", () => app.send({ kind: "working", on: !this.frame.working }));
    const withStar = element("input", { type: "checkbox", checked: true });
    const save = (format) => button(format.toUpperCase(), "", () => app.panes.forEach((pane) => saveFigure(pane, format, withStar.checked)));
    const choices = group("", save("svg"), save("png"), element("label", {}, withStar, "with the star"));
    this.saving = element("details", {}, element("summary", {}, "Save the plot"), choices);
    this.tools = {
      point: pick("point", "★ New point", "Move the new point"),
      ...Object.fromEntries(Object.entries(EDITING).map(([tool, words]) => [tool, pick(tool, ...words)])),
    };
    this.undo = button("Undo", "Take back the last edit", send({ kind: "undo" }));
    this.palette = group("palette");
    this.editor = group("editor", group("joined", ...Object.values(this.tools)), this.palette, this.undo);
    this.tools.pan = pick("pan", "Pan", "Drag to move the view (or hold Shift)");
    this.fit = button("Fit", "Show all the points", send({ kind: "window", window: null }));
    this.viewing = group("joined", zoom("−", "Zoom out", 0.7), zoom("+", "Zoom in", 1 / 0.7), this.tools.pan);
    const actions = [this.coordinates, ...this.steppers, this.reveal, this.working, this.play, this.edit, this.saving, this.present, this.viewing, this.fit];
    this.root = element("div", { className: "toolbar" }, this.legend, group("actions", ...actions), this.editor);
  }

  update(frame) {
    const { points, star, window, legend } = frame.panes[0];
    if (points !== this.points || legend !== this.keys) this.showLegend(points, (this.keys = legend));
    if (!frame.canLabel && this.tool === "relabel") this.tool = "point";
    if (frame.full && !points.x.length && this.points?.x.length !== 0) [this.editing, this.tool] = [true, "add"];
    if (!frame.canPlace && PLACING.includes(this.tool)) this.tool = "point";
    if (frame.presenting) [this.editing, this.tool] = [false, "point"];
    if (this.playing && frame.data !== this.frame.data) this.stop();
    if (!frame.more && points.x.length && this.frame?.more) [this.editing, this.tool] = [false, "point"];
    Object.assign(this, { frame, points, ks: frame.panes.map((pane) => pane.k) });
    this.inputs.forEach((input, axis) => {
      input.title = input.ariaLabel = `The new point's ${points.titles[axis]}`;
      input.hidden = !points.titles[axis] || (axis > 0 && Boolean(points.isLine));
      const decimals = 3 - Math.floor(Math.log10(window[2 * axis + 1] - window[2 * axis]));
      const short = String(star[axis]).length < 9 || decimals > 100 ? star[axis] : star[axis].toFixed(Math.max(0, decimals));
      if (input !== document.activeElement || this.app.gesture) input.value = input.defaultValue = short;
    });
    this.refresh();
  }

  refresh() {
    const { full, more, zoomed, fixed, presenting, hidden, canPlace, canLabel, canUndo } = this.frame;
    for (const [tool, control] of Object.entries(this.tools)) {
      control.ariaPressed = tool === this.tool;
      control.hidden = (!canPlace && PLACING.includes(tool)) || (!canLabel && tool === "relabel");
    }
    this.play.textContent = this.playing ? "■ Stop" : "▶ Play";
    this.present.textContent = presenting ? "Exit" : "Present";
    this.reveal.textContent = hidden ? "Reveal" : "Hide the answer";
    this.shownKs.forEach((shown, side) => (shown.textContent = `K = ${this.ks[side]}`));
    this.working.ariaPressed = this.frame.working;
    this.edit.ariaPressed = this.editing;
    this.undo.disabled = !canUndo;
    this.play.disabled = !this.ks[0];
    this.play.hidden = this.present.hidden = !full || !(more || presenting);
    this.edit.hidden = !full || presenting || !(more || this.editing);
    this.saving.hidden = !more || presenting;
    this.editor.hidden = !this.editing || this.edit.hidden;
    this.hint.hidden = fixed || presenting || this.editing || this.legend.textContent.length > 60;
    this.coordinates.hidden = !more || fixed || presenting || Boolean(this.points.snaps);
    this.viewing.hidden = presenting || !more;
    this.fit.hidden = !zoomed && this.viewing.hidden;
    this.working.hidden = !presenting;
    this.steppers.forEach((stepper, side) => (stepper.hidden = !presenting || side >= this.ks.length));
    this.reveal.hidden = !presenting && !hidden;
    [...this.palette.querySelectorAll("button")].forEach((chip, label) => (chip.ariaPressed = label === this.label));
  }

  showLegend({ classes }, keys) {
    const used = classes.filter((style) => style.used);
    const more = used.length > MOST_CLASSES ? [`and ${used.length - MOST_CLASSES} more`] : [];
    this.legend.replaceChildren(...used.slice(0, MOST_CLASSES).map(className), ...more, this.hint);
    this.hint.insertAdjacentHTML("beforebegin", keys ?? ""); // Python has escaped the users' text in it
    classes = classes.filter((style) => "name" in style); // a number has colours, but none to pick
    if (this.label >= classes.length) this.label = 0;
    const choose = (label) => {
      this.label = label;
      this.use(["add", "brush", "relabel"].includes(this.tool) ? this.tool : this.frame.canPlace ? "add" : "relabel");
    };
    if (classes.length <= MOST_BUTTONS) {
      return this.palette.replaceChildren(...classes.map((style, label) => button(className(style), "", () => choose(label))));
    }
    const options = classes.map(({ name }, label) => element("option", { selected: label === this.label }, name));
    const list = element("select", { ariaLabel: "Class", onchange: () => choose(list.selectedIndex) }, ...options);
    this.palette.replaceChildren(list);
  }

  use(tool) {
    this.tool = tool;
    this.refresh();
  }

  toggleEditing() {
    this.editing = !this.editing;
    this.use(!this.editing ? "point" : this.frame.canPlace ? "add" : this.frame.canLabel ? "relabel" : "erase");
  }

  typed() {
    const read = (text) => Number(text.trim().replace(",", ".").replace("−", "-") || NaN);
    const { star } = this.app.panes[0];
    const place = this.inputs.map(({ value, defaultValue }, axis) => (value === defaultValue ? star[axis] : read(value)));
    const wrong = place.findIndex((value) => !(Math.abs(value) < 1e302));
    this.inputs.forEach((input, axis) => input.setCustomValidity(axis === wrong ? "Type a number." : ""));
    if (wrong >= 0) return this.inputs[wrong].reportValidity();
    for (const input of this.inputs) input.defaultValue = input.value;
    this.app.panes[0].dropAt(place, true);
  }

  setK(k, side = 0) {
    this.ks[side] = Math.max(1, Math.min(this.frame.largestK, k));
    this.app.send({ kind: "set", k: this.ks[side], side });
  }

  start() {
    let k = 0;
    const advance = () => {
      if (!this.root.isConnected || k >= Math.min(LAST_PLAYED, this.frame.largestK)) this.stop();
      else if (this.app.channel.idle) this.setK(++k);
    };
    this.playing = setInterval(advance, BEAT);
    advance();
    this.refresh();
  }

  stop() {
    this.playing = clearInterval(this.playing);
    this.refresh();
  }
}
