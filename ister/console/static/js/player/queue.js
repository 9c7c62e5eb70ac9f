// The order in which the bar plays. Each entry's `turn` is its place before any shuffle.

export class Queue {
  entries = [];
  index = 0;
  isShuffled = false;
  repeat = "off";

  get current() {
    return this.entries[this.index];
  }

  // What plays when the current entry ends.
  get following() {
    return this.repeat === "one" && this.current?.is_song ? this.current : this.neighbour(1);
  }

  neighbour(step) {
    const { length } = this.entries;
    const wraps = this.repeat !== "off" && this.current?.is_song;
    return this.entries[wraps ? (this.index + step + length) % length : this.index + step];
  }

  select(entry) {
    this.index = Math.max(this.entries.indexOf(entry), 0);
  }

  replace(entries, index) {
    Object.assign(this, { entries, index, isShuffled: false });
    this.#number();
  }

  add(entries, isNext) {
    const last = Math.max(...this.entries.map(({ turn }) => turn));
    entries.forEach((entry, place) => (entry.turn = isNext ? this.current.turn : last + 1 + place));
    this.entries.splice(isNext ? this.index + 1 : this.entries.length, 0, ...entries);
    this.#number();
  }

  move(from, to) {
    this.#rearrange(() => this.entries.splice(to, 0, ...this.entries.splice(from, 1)));
  }

  remove(entry) {
    this.#rearrange(() => this.entries.splice(this.entries.indexOf(entry), 1));
  }

  shuffle(isShuffled) {
    this.isShuffled = isShuffled;
    const ranks = new Map(this.entries.map((entry) => [entry, isShuffled ? Math.random() : entry.turn]));
    if (isShuffled) ranks.set(this.current, -1);
    this.#rearrange(() => this.entries.sort((a, b) => ranks.get(a) - ranks.get(b)));
  }

  #rearrange(change) {
    const { current } = this;
    change();
    this.select(current);
    this.#number();
  }

  #number() {
    if (!this.isShuffled) this.entries.forEach((entry, place) => (entry.turn = place));
  }
}
