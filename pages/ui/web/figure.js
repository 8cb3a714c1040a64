// A plot as a file of its own: an SVG with every style written in, or a PNG of that.

import { element, shape } from "./dom.js";

const STYLES = ["fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin", "opacity", "vector-effect"];
const TEXT_STYLES = ["font-size", "text-anchor", "dominant-baseline", "paint-order"];
const [LINE, PAD, SHARPNESS] = [22, 10, 3];

export async function saveFigure(pane, format, withStar) {
  const svg = figureOf(pane, withStar);
  let file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  if (format === "png") {
    const image = element("img", { src: URL.createObjectURL(file) });
    await image.decode();
    const canvas = element("canvas", { width: SHARPNESS * image.width, height: SHARPNESS * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    file = await new Promise((done) => canvas.toBlob(done));
  }
  const link = element("a", { href: URL.createObjectURL(file), download: `knn-k${pane.data.k}${pane.side ? "-second" : ""}.${format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function figureOf(pane, withStar) {
  const [whole, area] = [pane.plot, pane.area].map((part) => part.getBoundingClientRect());
  const style = getComputedStyle(pane.plot);
  const legend = legendOf(pane, area.left - whole.left, area.width, style.color);
  const [width, height] = [Math.ceil(whole.width) + 2 * PAD, Math.ceil(whole.height) + legend.height + 2 * PAD];
  const placed = (part, around, copy) => {
    const box = part.getBoundingClientRect();
    for (const [name, value] of Object.entries({ x: box.left - around.left, y: box.top - around.top, width: box.width, height: box.height })) copy.setAttribute(name, value);
    return copy;
  };
  const window = (parts) => {
    const frame = placed(pane.area, whole, shape("svg"));
    frame.append(...parts.map((part) => placed(part, area, part.src ? picture(part) : styled(part))));
    return frame;
  };
  const over = window([pane.area.firstChild]);
  if (!withStar) for (const part of over.querySelectorAll(".of-star")) part.remove();
  const border = placed(pane.area, whole, shape("rect", { fill: "none", stroke: style.color, "stroke-opacity": 0.3 }));
  const plot = shape("g", { transform: `translate(${PAD} ${PAD + legend.height})` });
  const charts = [...pane.chart.querySelectorAll(".main-svg")].map((part) => placed(part, whole, styled(part)));
  plot.append(window([...pane.under.children].filter((part) => withStar || part !== pane.region)), ...charts, over, border);
  const svg = shape("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "Helvetica, Arial, sans-serif" });
  svg.append(shape("rect", { width, height, fill: style.getPropertyValue("--st-background-color") }), legend.drawn, plot);
  return svg;
}

function picture({ src }) {
  const image = shape("image", { preserveAspectRatio: "none" });
  image.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", src); // older editors know no plain href
  return image;
}

function styled(original) {
  const copy = original.cloneNode(true);
  const [from, to] = [original, copy].map((root) => [...root.querySelectorAll("path, text, rect")]);
  from.forEach((part, i) => {
    const style = getComputedStyle(part);
    to[i].removeAttribute("style");
    for (const name of [...STYLES, ...(part.tagName === "text" ? TEXT_STYLES : [])]) to[i].setAttribute(name, style.getPropertyValue(name));
  });
  copy.removeAttribute("style");
  return copy;
}

function legendOf(pane, left, width, ink) {
  const drawn = shape("g", { transform: `translate(${PAD + left} ${PAD + 14})`, "font-size": 14, fill: ink });
  let [x, y] = [0, 0];
  const add = (words, room, ...marks) => {
    const length = room + 8 * words.length + 16;
    if (x && x + length > width) [x, y] = [0, y + LINE];
    const entry = shape("g", { transform: `translate(${x} ${y})` });
    entry.append(...marks, Object.assign(shape("text", { x: room }), { textContent: words }));
    drawn.append(entry);
    x += length;
  };
  const { classes, scale } = pane.data.points;
  add(pane.data.settings, 0);
  for (const { name, colour, glyph } of classes.filter((each) => each.used)) add(name, 16, Object.assign(shape("text", { fill: colour }), { textContent: glyph }));
  if (scale) {
    add(`${scale.title}: ${scale.low}`, 0);
    add(scale.high, 70, ...classes.slice(0, 64).map(({ colour }, i) => shape("rect", { x: i, y: -10, width: 1.5, height: 10, fill: colour })));
  }
  for (const key of pane.app.toolbar.legend.querySelectorAll(".key")) {
    const { borderTopColor, borderTopStyle } = getComputedStyle(key, "::before");
    const dashes = { dotted: "1 3", dashed: "6 4" }[borderTopStyle] ?? "none";
    add(key.textContent, 26, shape("path", { d: "M0-5h20", stroke: borderTopColor, "stroke-width": 2, "stroke-dasharray": dashes }));
  }
  return { drawn, height: y + LINE };
}
