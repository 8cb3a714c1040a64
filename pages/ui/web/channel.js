// Messages to Python. One is in flight at a time; meanwhile, a newer action replaces the one that it outdates.

const PATIENCE = 3000; // milliseconds before a message is sent again; Python ignores a repeat

export class Channel {
  waiting = [];
  flying = null;

  constructor(describeScreen) {
    this.describeScreen = describeScreen; // false once the plot has left the page
  }

  get idle() {
    return !this.flying && !this.waiting.length;
  }

  send(action) {
    const last = this.waiting.at(-1);
    if (last?.kind === action.kind && last.stroke === action.stroke && action.kind !== "undo") this.waiting.pop();
    this.waiting.push(action);
    this.flush();
  }

  heard(id, post) {
    this.post = post;
    if (this.flying?.id === id) {
      this.flying = null;
      clearTimeout(this.timer);
    }
    this.flush();
  }

  flush() {
    if (this.flying || !this.waiting.length) return;
    this.flying = { id: Math.random(), actions: this.waiting.splice(0), ...this.describeScreen() };
    this.transmit(1);
  }

  transmit(attempt) {
    if (!this.describeScreen()) return;
    this.post({ ...this.flying, attempt });
    if (attempt < 20) this.timer = setTimeout(() => this.transmit(attempt + 1), PATIENCE);
  }
}
