// Messages to Python. One is in flight at a time; meanwhile, a newer action replaces the one that it outdates.

const PATIENCE = 1500; // milliseconds before a message is overdue and is sent again; Python ignores a repeat

// A channel outlives its plot, so that what was drawn as the connection dropped arrives once it is back.
export class Channel {
  waiting = [];
  flying = null;
  overdue = false;

  get idle() {
    return !this.flying && !this.waiting.length;
  }

  send(action) {
    const last = this.waiting.at(-1);
    if (last?.kind === action.kind && last.stroke === action.stroke && last.side === action.side && action.kind !== "undo") this.waiting.pop();
    this.waiting.push(action);
    this.flush();
  }

  heard({ heard, data }, plot) {
    if (data !== this.data) this.waiting = []; // these were meant for other data
    if (this.flying?.id === heard || data !== this.data) [this.flying, this.overdue] = [null, false];
    const moved = plot !== this.plot;
    Object.assign(this, { plot, data });
    if (this.flying && moved) this.transmit();
    this.flush();
  }

  flush() {
    if (this.flying || !this.waiting.length) return;
    this.flying = { id: Math.random(), actions: this.waiting.splice(0), ...this.plot.screen };
    this.transmit();
  }

  transmit() {
    clearTimeout(this.timer);
    if (!this.plot.root.isConnected) return;
    this.plot.post({ ...this.flying, sent: Date.now() });
    this.timer = setTimeout(() => {
      if (!this.flying) return;
      this.overdue = true;
      this.plot.showConnection();
      this.transmit();
    }, PATIENCE);
  }
}
