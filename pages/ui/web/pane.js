// One plot with its panel. From the bottom up: the map, Plotly's axes and points, then the star and its lines.

import { element, shape } from "./dom.js";
import { overlay } from "./overlay.js";
import { Pad } from "./pad.js";

const MARGIN = { l: 54, r: 2, t: 2, b: 40 };
const FAR = 1e5; // pixels; a browser draws nothing sensible beyond

export class Pane {
  constructor(app, side) {
    Object.assign(this, { app, side });
    const inset = `inset:${MARGIN.t}px ${MARGIN.r}px ${MARGIN.b}px ${MARGIN.l}px`;
    this.under = element("div", { className: "under", style: inset });
    this.chart = element("div", { className: "chart" });
    this.tip = element("div", { className: "tip", hidden: true });
    this.area = element("div", { className: "area", style: inset, tabIndex: 0, role: "application" });
    this.area.ariaLabel = "The plot. Arrow keys move the new point; plus and minus zoom.";
    this.plot = element("div", { className: "plot" }, this.under, this.chart, this.area, this.tip);
    this.plot.dataset.testid = side ? "knn-plot-rival" : "knn-plot";
    this.caption = element("p", { className: "caption quiet" });
    this.words = element("div", { className: "words", onclick: (event) => this.pickFromStrip(event) });
    this.pad = new Pad(app);
    this.panel = element("div", { className: "panel" }, this.pad.root, this.words);
    this.root = element("div", { className: "pane" }, this.plot, this.caption, this.panel);
    app.root.append(this.root);
    this.resizing = new ResizeObserver(() => this.data && this.area.clientWidth && this.paint());
    this.resizing.observe(this.area);
  }

  remove() {
    this.resizing.disconnect();
    this.app.Plotly.purge(this.chart);
    this.root.remove();
  }

  async show(data) {
    this.newest = data;
    const images = await Promise.all([data.map, data.region].map((part) => part && decoded(part)));
    if (this.newest !== data) return;
    if (this.app.settled || !this.data) [this.star, this.window] = [data.star, data.window];
    if (!this.app.gesture || !this.data) this.units = data.points.units;
    if (data.panel !== this.data?.panel) this.fillPanel(data.panel);
    const under = [[images[0], data.map], [images[1], data.region], ...["boundary", "bayes"].map((name) => [outline(data.map, name), data.map])];
    const layers = under.filter(([layer]) => layer);
    if (layers.length !== this.layers?.length || layers.some(([layer], i) => layer !== this.layers[i][0])) this.under.replaceChildren(...layers.map(([layer]) => layer));
    [this.data, this.layers, this.region] = [data, layers, images[1]];
    this.pad.follow(this.app.frame.drawn);
    this.pad.root.hidden = !this.app.frame.canDraw || this.side > 0;
    this.caption.textContent = data.caption;
    this.paint();
    Object.assign(this.plot.dataset, { k: data.k, query: data.star.join(), neighbors: data.neighbours?.join() ?? "" });
  }

  fillPanel(html) {
    const scrolled = this.panel.querySelector(".neighbours")?.scrollTop;
    this.words.innerHTML = html; // Python has escaped the users' text in it
    if (scrolled) this.panel.querySelector(".neighbours")?.scrollTo(0, scrolled);
  }

  // The view is the smallest that holds the window and draws a unit of distance equally long on both axes.
  fit() {
    [this.width, this.height] = [this.area.clientWidth || 1, this.area.clientHeight || 1];
    this.aspect = this.width / this.height;
    if (this.data.points.isLine) return (this.view = this.window); // its height is a label, not a distance
    const [[left, right, bottom, top], [across, up]] = [this.window, this.units];
    const half = Math.max((right - left) / across / this.aspect, (top - bottom) / up) / 2;
    const [x, y] = [left / 2 + right / 2, bottom / 2 + top / 2];
    this.view = [x - half * this.aspect * across, x + half * this.aspect * across, y - half * up, y + half * up];
  }

  toScreen([x, y]) {
    const [left, right, bottom, top] = this.view;
    const pixels = [((x - left) / (right - left)) * this.width, ((top - y) / (top - bottom)) * this.height];
    return pixels.map((pixel) => Math.max(-FAR, Math.min(FAR, pixel)));
  }

  toData([x, y]) {
    const [left, right, bottom, top] = this.view;
    return [left + (x / this.width) * (right - left), top - (y / this.height) * (top - bottom)];
  }

  // The place at a pixel, kept inside the view, with no more digits than a pixel is worth.
  placeAt([x, y]) {
    const inside = [Math.max(2, Math.min(this.width - 2, x)), Math.max(2, Math.min(this.height - 2, y))];
    const steps = [(this.view[1] - this.view[0]) / this.width, (this.view[3] - this.view[2]) / this.height];
    return this.toData(inside).map((value, axis) => {
      const decimals = Math.max(0, Math.ceil(-Math.log10(2 * steps[axis])));
      return decimals > 100 ? value : Number(value.toFixed(decimals));
    });
  }

  // The drawn points under the pointer, as positions in `data.points`, the closest to it first.
  pointsAt([x, y], reach) {
    const { x: xs, y: ys } = this.data.points;
    const gaps = xs.map((_, i) => this.toScreen([xs[i], ys[i]])).map(([u, v]) => Math.hypot(u - x, v - y));
    return [...gaps.keys()].filter((i) => gaps[i] <= reach).sort((a, b) => gaps[a] - gaps[b]);
  }

  paint() {
    this.fit();
    for (const [layer, part] of this.layers) this.position(layer, part.window);
    this.paintPoints();
    this.paintOverlay();
    // Python shades the window for the shape that it last heard of.
    if (this.side === 0 && Math.abs(Math.log(this.aspect / this.app.frame.aspect)) > 0.01 && this.app.settled) {
      if (this.toldAspect !== this.aspect) this.app.send({ kind: "resize" });
      this.toldAspect = this.aspect;
    }
  }

  paintOverlay() {
    this.area.replaceChildren(overlay(this));
  }

  position(image, [left, right, bottom, top]) {
    const [[x0, y0], [x1, y1]] = [this.toScreen([left, top]), this.toScreen([right, bottom])];
    image.style.cssText = `left:${x0}px;top:${y0}px;width:${x1 - x0}px;height:${y1 - y0}px`;
  }

  paintPoints() {
    const { points } = this.data;
    const large = this.app.frame.presenting;
    const state = [points.id, this.view, this.width, this.height, large].join();
    if (state === this.painted) return;
    this.painted = state;
    const size = Math.max(4, Math.min(14, 1.15 * Math.sqrt(this.width) / points.x.length ** 0.26)) * (large ? 1.2 : 1);
    const styles = points.labels.map((label) => points.classes[label]);
    const marker = { size, color: styles.map((style) => style.colour), symbol: styles.map((style) => style.shape) };
    const trace = { type: "scatter", mode: "markers", x: points.x, y: points.y, marker: { ...marker, line: { width: 0 } } };
    const axis = (i) => ({
      type: "linear",
      range: this.view.slice(2 * i, 2 * i + 2),
      title: { text: points.axisTitles[i], standoff: 6 },
      showticklabels: Boolean(points.titles[i]),
      gridcolor: "rgba(128,128,128,0.13)",
      ticklabelstandoff: 4,
      zeroline: false,
    });
    const layout = {
      width: this.width + MARGIN.l + MARGIN.r,
      height: this.height + MARGIN.t + MARGIN.b,
      margin: { ...MARGIN, autoexpand: false },
      xaxis: axis(0),
      yaxis: axis(1),
      font: { family: "inherit", size: large ? 15 : 12 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
    };
    this.markerSize = size;
    this.app.Plotly.react(this.chart, [trace], layout, { staticPlot: true, typesetMath: false });
  }

  dropAt(place, typed = false) {
    this.star = this.data.points.isLine ? [place[0], this.star[1]] : place;
    this.paintOverlay();
    this.app.send({ kind: "drop", side: this.side, place, typed });
  }

  // Move the view so that what was at pixel `from` is at `to`, magnified.
  shift(from, to, magnify = 1) {
    const corner = ([x, y]) => this.toData([from[0] + (x - to[0]) / magnify, from[1] + (y - to[1]) / magnify]);
    const [[left, top], [right, bottom]] = [corner([0, 0]), corner([this.width, this.height])];
    const sound = (low, high) => high - low > 1e-11 * Math.abs(high) && Math.max(-low, high) < 1e302;
    if (!sound(left, right) || !sound(bottom, top)) return;
    this.window = [left, right, bottom, top];
    this.fit();
    cancelAnimationFrame(this.painting);
    this.painting = requestAnimationFrame(() => this.paint());
    this.app.send({ kind: "window", window: this.window });
  }

  zoom(magnify) {
    const middle = [this.width / 2, this.height / 2];
    this.shift(middle, middle, magnify);
  }

  pickFromStrip({ target, clientX }) {
    const band = target.closest("[data-metric]");
    if (!band) return;
    const [box, last] = [band.getBoundingClientRect(), Number(band.parentNode.dataset.last)];
    const k = Math.max(1, Math.min(last, Math.ceil(((clientX - box.left) / box.width) * last)));
    this.app.send({ kind: "set", k, metric: band.dataset.metric });
  }
}

function outline(map, name) {
  if (!map?.[name]) return null;
  if (!map[name].element) {
    map[name].element = shape("svg", { viewBox: map[name].viewBox, preserveAspectRatio: "none", class: name });
    map[name].element.append(shape("path", { d: map[name].d }));
  }
  return map[name].element;
}

function decoded(part) {
  const image = (part.element ??= element("img", { src: part.image, alt: "" }));
  return image.complete ? image : image.decode().then(() => image);
}
