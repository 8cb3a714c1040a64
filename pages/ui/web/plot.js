// The plot component. It handles the pointer and draws; every distance and vote comes from Python.

import { Channel } from "./channel.js";
import { element } from "./dom.js";
import { listen } from "./gestures.js";
import { Pane } from "./pane.js";
import { connection, isConnected, keepAddress } from "./tab.js";
import { Toolbar } from "./toolbar.js";

const apps = new WeakMap();
const parts = new Map(); // the latest points and map of each plot, which Python sends only once
const channels = new Map();
let libraries;

// These are in the page only while presenting. Under `body:has(.presenting)` they would restyle it at every change.
const BARE_PAGE = `header, .st-key-project, div:has(> .st-key-controls) { display: none !important; }
  .stMainBlockContainer { padding-top: 1rem !important; max-width: none !important; }`;

export async function show({ data, parentElement, setStateValue }) {
  const Plotly = await (libraries ??= load(data.plotly));
  if (!apps.has(parentElement)) apps.set(parentElement, new App(parentElement, Plotly, data.name));
  apps.get(parentElement).receive(data, (message) => setStateValue("message", message));
}

async function load(plotlyPath) {
  const added = (tag, properties) =>
    new Promise((onload, onerror) => document.head.append(element(tag, { ...properties, onload, onerror })));
  const theirs = window.Plotly; // Streamlit's own copy, which must stay in place
  const style = added("link", { rel: "stylesheet", href: new URL("plot.css", import.meta.url) });
  await added("script", { src: plotlyPath });
  const ours = window.Plotly;
  window.Plotly = theirs ?? ours;
  await style;
  return ours;
}

class App {
  panes = [];
  gesture = false; // whether a pointer is down

  constructor(parent, Plotly, name) {
    this.Plotly = Plotly;
    this.channel = channels.get(name) ?? channels.set(name, new Channel()).get(name);
    this.toolbar = new Toolbar(this);
    this.status = element("p", { className: "status", role: "status" });
    this.barePage = element("style", { textContent: BARE_PAGE, media: "not all" });
    this.root = element("div", { className: "knn" }, this.toolbar.root, this.status, this.barePage);
    parent.append(this.root);
    const follow = () => (this.root.isConnected ? this.showConnection() : connection.removeEventListener("change", follow));
    connection.addEventListener("change", follow);
    const press = (event) => (this.root.isConnected ? this.shortcut(event) : document.removeEventListener("keydown", press));
    document.addEventListener("keydown", press);
  }

  get screen() {
    return { aspect: this.panes[0]?.aspect, busy: this.gesture };
  }

  // An answer that may not be the star's own is not shown.
  showConnection() {
    const [lost, overdue] = [!isConnected(), this.channel.overdue];
    this.root.classList.toggle("lost", lost);
    this.root.classList.toggle("stale", lost || overdue);
    this.status.textContent = lost ? "Not connected. Your work is kept, and will be here when the connection is back." : overdue ? "Waiting for an answer from the server…" : "";
  }

  // These work wherever the focus is, unless it is in a field or a menu that has its own use for them.
  shortcut(event) {
    if (event.key === "Escape") this.toolbar.saving.open = false;
    if (!this.frame?.full || event.target.closest("input:not([type=range], [type=checkbox]), textarea, [role=dialog]")) return;
    if (event.key === "Escape" && this.frame.presenting) this.send({ kind: "present", on: false });
    if (event.key === "z" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.send({ kind: "undo" });
    }
  }

  send(action) {
    this.channel.send(action);
  }

  // Until Python has heard all that the pointer did, its star and its window are out of date.
  get settled() {
    return !this.gesture && this.channel.idle;
  }

  receive(frame, post) {
    const whole = frame.panes.map((pane, side) => restore(pane, `${frame.name} ${side}`)).every(Boolean);
    this.post = post;
    this.channel.heard(frame, this);
    this.showConnection();
    if (!whole) return this.send({ kind: "resend" });
    this.frame = frame;
    const looks = { full: frame.full, more: frame.more, presenting: frame.presenting, working: frame.working, comparing: frame.panes.length > 1 };
    for (const [name, on] of Object.entries(looks)) this.root.classList.toggle(name, on);
    this.barePage.media = frame.presenting ? "all" : "not all";
    this.root.style.setProperty("--shape", frame.shape);
    this.toolbar.update(frame);
    while (this.panes.length > frame.panes.length) this.panes.pop().remove();
    frame.panes.forEach((pane, side) => (this.panes[side] ?? this.addPane(side)).show(pane));
    this.keepAddress(frame.link);
  }

  addPane(side) {
    const pane = (this.panes[side] = new Pane(this, side));
    listen(pane, this);
    return pane;
  }

  // The address bar holds the scene, so that it outlasts even the server.
  keepAddress(link) {
    clearTimeout(this.addressTimer);
    if (link === null) return;
    this.addressTimer = setTimeout(() => {
      if (this.root.isConnected) keepAddress(link);
    }, 300);
  }
}

function restore(pane, place) {
  return ["points", "map"]
    .map((name) => {
      if (!pane[name]) return true;
      const key = `${place} ${name}`;
      if (parts.get(key)?.id !== pane[name].id && Object.keys(pane[name]).length > 1) parts.set(key, pane[name]);
      if (parts.get(key)?.id !== pane[name].id) return false;
      pane[name] = parts.get(key);
      return true;
    })
    .every(Boolean);
}
