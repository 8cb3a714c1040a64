// The mouse, touch and the keyboard on a plot. A tool is called where a gesture starts, and returns what follows it.

import { className } from "./dom.js";

const REACH = 14; // pixels around the pointer that a tool acts on
const SLOP = 6; // a finger waits this far, in case a second one comes to pinch
const GRIP = 36; // how near the star a finger must be to take hold of it
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

const TOOLS = {
  point: (pane) => (pixel) => pane.dropAt(pane.placeAt(pixel)),
  pan(pane, last) {
    return (pixel) => {
      pane.shift(last, pixel);
      last = pixel;
    };
  },
  add: (pane, start, edit) => (pixel) => edit("add", [], pane.placeAt(pixel)),
  brush(pane, start, edit) {
    const places = [];
    let last;
    return (pixel) => {
      if (last && apart(last, pixel) < REACH) return;
      last = pixel;
      places.push(...pane.placeAt(pixel.map((along) => along + (Math.random() - Math.random()) * 1.6 * REACH)));
      edit("add", [], [...places]);
    };
  },
  move(pane, start, edit) {
    const serial = pane.data.points.serials[pane.pointsAt(start, REACH)[0]];
    return (pixel) => serial !== undefined && pixel !== start && edit("move", [serial], pane.placeAt(pixel));
  },
  relabel: (pane, start, edit) => sweeping(pane, (serials) => edit("relabel", serials, [])),
  erase: (pane, start, edit) => sweeping(pane, (serials) => edit("erase", serials, [])),
};

// A click takes the one point under the pointer, and a stroke takes all that it passes over.
function sweeping(pane, change) {
  const serials = new Set();
  let start;
  return (pixel) => {
    start ??= pixel;
    const [before, touched] = [serials.size, pane.pointsAt(pixel, REACH)];
    for (const i of apart(start, pixel) < SLOP ? touched.slice(0, 1) : touched) serials.add(pane.data.points.serials[i]);
    if (serials.size > before) change([...serials]);
  };
}

export function listen(pane, app) {
  const { area } = pane;
  const pointers = new Map();
  let start, follow;

  const pixelOf = ({ clientX, clientY }) => {
    const box = area.getBoundingClientRect();
    return [clientX - box.left, clientY - box.top];
  };

  function begin({ shiftKey, button }) {
    const stroke = Math.random();
    const edit = (kind, rows, places) => app.send({ kind: "edit", stroke, edit: [kind, app.toolbar.label, rows, places] });
    follow = TOOLS[shiftKey || button === 1 || app.frame.fixed ? "pan" : app.toolbar.tool](pane, start, edit);
    follow(start);
  }

  // One finger scrolls the page, unless it comes down on the star or a tool is in hand.
  const holds = (pixel) => app.toolbar.tool !== "point" || (!app.frame.fixed && apart(pixel, pane.toScreen(pane.star)) < GRIP);
  const keepFromScrolling = (event) => {
    if (pane.data && event.cancelable && (event.touches.length > 1 || (event.type === "touchstart" && holds(pixelOf(event.touches[0]))))) event.preventDefault();
  };
  for (const kind of ["touchstart", "touchmove"]) area.addEventListener(kind, keepFromScrolling, { passive: false });

  area.onpointerdown = (event) => {
    if (event.button === 2 || !pane.data) return;
    area.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, (start = pixelOf(event)));
    app.gesture = pane.tip.hidden = true;
    if (pointers.size > 1) follow = () => {};
    else if (event.pointerType !== "touch") begin(event);
  };

  area.onpointermove = (event) => {
    if (!pane.data) return;
    const [pixel, before] = [pixelOf(event), pointers.get(event.pointerId)];
    showCursor(pane, app.toolbar.tool, pixel);
    if (!before) return showTip(pane, pixel);
    pointers.set(event.pointerId, pixel);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const middle = (a) => [(a[0] + other[0]) / 2, (a[1] + other[1]) / 2];
      return pane.shift(middle(before), middle(pixel), (apart(pixel, other) || 1) / (apart(before, other) || 1));
    }
    if (!follow && apart(start, pixel) > SLOP) {
      if (holds(start)) begin(event);
      else follow = () => {}; // the finger is scrolling the page
    }
    follow?.(pixel);
  };

  area.onpointerup = area.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId) || pointers.size) return;
    app.gesture = false;
    if (!follow && event.type === "pointerup") begin(event);
    follow = null;
    app.send({ kind: "release" });
  };

  area.onpointerleave = () => {
    pane.tip.hidden = true;
    if (pane.data) showCursor(pane, null);
  };

  area.onwheel = (event) => {
    if (!pane.data || !(app.frame.full || event.ctrlKey)) return; // among text, the wheel scrolls the page
    event.preventDefault();
    pane.shift(pixelOf(event), pixelOf(event), Math.exp(-Math.max(-120, Math.min(120, event.deltaY)) / 400));
  };

  area.onkeydown = (event) => {
    const [arrow, command] = [ARROWS[event.key], event.ctrlKey || event.metaKey];
    if (arrow && !app.frame.fixed) {
      const step = event.shiftKey ? 30 : 6;
      const moved = pane.placeAt(pane.toScreen(pane.star).map((along, axis) => along + step * arrow[axis]));
      pane.dropAt(moved.map((value, axis) => (arrow[axis] ? value : pane.star[axis])));
    } else if (!command && ["+", "=", "-"].includes(event.key)) pane.zoom(event.key === "-" ? 0.8 : 1.25);
    else return;
    event.preventDefault();
  };
}

function showCursor(pane, tool, pixel) {
  const wanted = ["brush", "move", "relabel", "erase"].includes(tool);
  pane.area.dataset.tool = tool;
  if (!wanted && !pane.cursor) return;
  [pane.cursor, pane.cursorSize] = [wanted ? pixel : null, REACH];
  pane.paintOverlay();
}

function showTip(pane, pixel) {
  const { names, labels, classes, values } = pane.data.points;
  const [point] = pane.pointsAt(pixel, 7);
  pane.tip.hidden = point === undefined;
  if (pane.tip.hidden) return;
  pane.tip.replaceChildren(`Row ${names[point]} `, className({ name: values?.[point], ...classes[labels[point]] }));
  pane.tip.style.cssText = `left:${pixel[0] + pane.area.offsetLeft}px;top:${pixel[1] - 34}px`;
}
