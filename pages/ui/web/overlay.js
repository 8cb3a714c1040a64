// What moves with the new point: the ball, the dashed lines with their lengths, the rings and the star. Also any curves.

import { groupBy, shape } from "./dom.js";

const UNKNOWN = "#8a8f98";
const ROOM = [42, 17]; // pixels that a distance takes
const STAR = Array.from({ length: 10 }, (_, i) => {
  const [radius, angle] = [i % 2 ? 0.45 : 1, (i * Math.PI) / 5];
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
});

export function overlay(pane) {
  const { data } = pane;
  const { classes, x, y, labels, scale } = data.points;
  const star = pane.toScreen(pane.star);
  const drawing = shape("svg", { width: pane.width, height: pane.height });
  const path = (kind, d, colour, style = "") => drawing.append(shape("path", { class: kind, d, style, ...(colour && { color: colour }) }));
  const add = (kind, ...rest) => path(`of-star ${kind}`, ...rest);

  add("ball", ball(pane));
  for (const [name, places] of Object.entries(data.curves ?? {})) {
    if (places.length) path(name, `M${places.map((place) => pane.toScreen(place)).join("L")}`);
  }
  if (data.bracket) {
    const [[left, mean], [right]] = data.bracket.map((across) => pane.toScreen([across, data.star[1]]));
    add("ball", `M${left - 3},-2H${right + 3}V${pane.height + 2}H${left - 3}Z`);
    add("mean", `M${left - 20},${mean}H${right + 20}`);
  }

  const byClass = (rows) => groupBy(rows, (row) => (scale ? null : classes[row[2]].colour)); // colour is lost on a colour map
  const linesTo = (rows) => rows.map((row) => `M${star}L${pane.toScreen(row)}`).join("");
  if (data.allLines) {
    const everyRow = x.map((_, i) => [x[i], y[i], labels[i]]);
    for (const [colour, rows] of byClass(everyRow)) add("line faint", linesTo(rows), colour);
  }
  // A line's strength is its part of the vote, in a few steps.
  const step = (row) => Math.ceil(5 * row[3]) / 5;
  const crowded = data.lines?.filter((row) => row[3] > 0.5).length > 60 ? " crowded" : "";
  for (const [strength, lines] of groupBy([...(data.lines ?? [])].reverse(), step)) {
    for (const [colour, rows] of byClass(lines)) {
      const style = strength < 1 ? `opacity:${0.05 + 0.9 * strength ** 1.5};stroke-width:${0.6 + 1.4 * strength}` : "";
      add(`line${crowded}`, linesTo(rows), colour, style);
      const rings = rows.map((row) => circle(pane.toScreen(row), pane.markerSize / 2 + 4));
      add(`ring${crowded}`, rings.join(""), colour, style);
    }
  }
  if (String(pane.star) === String(data.star)) drawing.append(...lengths(pane, star));

  if (pane.cursor) add("cursor", circle(pane.cursor, pane.cursorSize));
  const size = pane.app.frame.presenting ? 22 : 15;
  const corners = STAR.map(([u, v]) => [star[0] + size * u, star[1] + size * v]);
  add("star", `M${corners.join("L")}Z`, classes[data.prediction]?.colour ?? UNKNOWN);
  return drawing;
}

// Each line's length, where it covers no other length, no neighbour and not the star.
function lengths(pane, star) {
  const ends = (pane.data.lengths ?? []).map((_, i) => pane.toScreen(pane.data.lines[i]));
  const large = pane.app.frame.presenting ? 1.4 : 1;
  const [wide, high] = ROOM.map((pixels) => pixels * large);
  const [marks, written] = [[star, ...ends], []];
  const isClear = ([x, y], others, share) => others.every(([u, v]) => Math.abs(u - x) > share * wide || Math.abs(v - y) > high);
  return ends.flatMap((end, i) => {
    const places = [0.58, 0.72, 0.44].map((along) => star.map((from, axis) => from + along * (end[axis] - from)));
    const place = places.find((each) => isClear(each, marks, 0.65) && isClear(each, written, 1));
    if (!place) return [];
    written.push(place);
    const text = shape("text", { class: "of-star length", x: place[0], y: place[1], "font-size": 13 * large });
    return [Object.assign(text, { textContent: pane.data.lengths[i] })];
  });
}

function circle([x, y], radius) {
  return `M${x - radius},${y}a${radius},${radius} 0 1 0 ${2 * radius},0a${radius},${radius} 0 1 0 ${-2 * radius},0`;
}

function ball(pane) {
  const { star, radius, cross, points } = pane.data;
  const [x, y] = pane.toScreen(star);
  if (cross) return cross > 1 ? `M0,0H${pane.width}V${pane.height}H0Z` : `M0,${y}H${pane.width}M${x},0V${pane.height}`;
  if (!radius || !points.outline) return "";
  return `M${points.outline.map(([u, v]) => pane.toScreen([star[0] + radius * u, star[1] + radius * v])).join("L")}Z`;
}
