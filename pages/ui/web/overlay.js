// What moves with the new point: the ball, the dashed lines, the rings on the neighbours and the star.

import { shape } from "./dom.js";

const UNKNOWN = "#8a8f98";
const STAR = Array.from({ length: 10 }, (_, i) => {
  const [radius, angle] = [i % 2 ? 0.45 : 1, (i * Math.PI) / 5];
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
});

export function overlay(pane) {
  const { data } = pane;
  const { classes, x, y, labels } = data.points;
  const star = pane.toScreen(pane.star);
  const drawing = shape("svg", { width: pane.width, height: pane.height });
  const add = (kind, d, colour) => drawing.append(shape("path", { class: kind, d, ...(colour && { color: colour }) }));

  add(data.sliced ? "ball sliced" : "ball", ball(pane));
  const byClass = (rows) => Map.groupBy(rows, (row) => classes[row[2]].colour);
  const linesTo = (rows) => rows.map((row) => `M${star}L${pane.toScreen(row)}`).join("");
  if (data.allLines) {
    const everyRow = x.map((_, i) => [x[i], y[i], labels[i]]);
    for (const [colour, rows] of byClass(everyRow)) add("line faint", linesTo(rows), colour);
  }
  const crowded = data.lines?.length > 60 ? " crowded" : "";
  for (const [colour, rows] of byClass(data.lines ?? [])) {
    add(`line${crowded}`, linesTo(rows), colour);
    add(`ring${crowded}`, rows.map((row) => circle(pane.toScreen(row), pane.markerSize / 2 + 4)).join(""), colour);
  }
  if (pane.cursor) add("cursor", circle(pane.cursor, pane.cursorSize));
  const size = pane.app.frame.presenting ? 22 : 15;
  const corners = STAR.map(([u, v]) => [star[0] + size * u, star[1] + size * v]);
  add("star", `M${corners.join("L")}Z`, classes[data.prediction]?.colour ?? UNKNOWN);
  return drawing;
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
