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
  const add = (kind, d, colour, style = "") => drawing.append(shape("path", { class: kind, d, style, ...(colour && { color: colour }) }));

  add(data.sliced ? "ball sliced" : "ball", ball(pane));
  if (data.bracket) {
    const [[left, mean], [right]] = data.bracket.map((across) => pane.toScreen([across, data.star[1]]));
    add("ball", `M${left - 3},-2H${right + 3}V${pane.height + 2}H${left - 3}Z`);
    add("mean", `M${left - 3},${mean}H${right + 3}`);
  }
  for (const [name, places] of Object.entries(data.curves ?? {})) {
    if (places.length) add(name, `M${places.map((place) => pane.toScreen(place)).join("L")}`);
  }

  const onColourMap = data.points.values?.length && !data.points.isLine; // where a coloured line would vanish
  const byClass = (rows) => Map.groupBy(rows, (row) => (onColourMap ? null : classes[row[2]].colour));
  const linesTo = (rows) => rows.map((row) => `M${star}L${pane.toScreen(row)}`).join("");
  if (data.allLines) {
    const everyRow = x.map((_, i) => [x[i], y[i], labels[i]]);
    for (const [colour, rows] of byClass(everyRow)) add("line faint", linesTo(rows), colour);
  }
  // A line's strength is its part of the vote, in a few steps.
  const step = (row) => Math.ceil(5 * row[3]) / 5;
  const crowded = data.lines?.filter((row) => row[3] > 0.5).length > 60 ? " crowded" : "";
  for (const [strength, lines] of Map.groupBy([...(data.lines ?? [])].reverse(), step)) {
    for (const [colour, rows] of byClass(lines)) {
      const style = strength < 1 ? `opacity:${0.05 + 0.9 * strength ** 1.5};stroke-width:${0.6 + 1.4 * strength}` : "";
      add(`line${crowded}`, linesTo(rows), colour, style);
      const rings = rows.map((row) => circle(pane.toScreen(row), pane.markerSize / 2 + 4));
      add(`ring${crowded}`, rings.join(""), colour, style);
    }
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
