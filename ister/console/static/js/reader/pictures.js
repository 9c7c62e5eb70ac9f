// Shows a comic or a PDF, whose pages the server gives as pictures.

const MAX_ZOOM = 5;
const AHEAD = 2; // Fetching more would hold up the page that is wanted after a jump.
const LOW_PX = 450; // In a lower window, such as a phone held sideways, a whole page is too small to read.
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Pictures {
  static defaults = { fit: "auto", double: false };
  scale = 1;
  #page = 0;
  #images = new Map();
  #wide = new Set();
  #sheets = Object.assign(document.createElement("div"), { className: "sheets" });

  constructor(leaves, data, settings, reader) {
    Object.assign(this, { leaves, settings, reader, url: data.pages, count: Number(data.count) });
    leaves.append(this.#sheets);
  }

  get isRightToLeft() {
    return this.settings.rtl;
  }

  get fit() {
    if (this.settings.fit !== "auto") return this.settings.fit;
    return innerHeight < LOW_PX ? "width" : "screen";
  }

  // The place as the Ister player writes it: the first page shown, and the share up to the last.
  get place() {
    const shown = this.#spreadOf(this.#page);
    const fraction = (shown.at(-1) + 1) / this.count;
    return { location: `ister-comic:v1;page=${shown[0]};pct=${fraction.toFixed(6)}`, fraction, position: shown[0] + 1, entry: shown[0] };
  }

  contents() {
    return Array.from({ length: this.count }, (_, page) => ({ id: page, label: page + 1, picture: `${this.url}/${page}?width=240`, open: () => this.open({ page }) }));
  }

  open({ page }) {
    this.#page = clamp(page, 0, this.count - 1);
    this.#show();
  }

  seek(position) {
    this.open({ page: Math.round(position) - 1 });
  }

  // Returns whether there was a page to turn to.
  turn(step) {
    const page = this.#spreadOf(this.#page).at(step > 0 ? -1 : 0) + step;
    if (page < 0 || page >= this.count) return false;
    this.open({ page });
    return true;
  }

  restyle() {
    this.scale = 1;
    this.#show();
  }

  // Zooms by a factor, keeping what is at the point, or else in the middle, where it is.
  zoom(factor, point) {
    const frame = this.leaves.getBoundingClientRect();
    const { x, y } = point ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
    const before = this.#sheets.getBoundingClientRect();
    this.scale = clamp(this.scale * factor, 1, MAX_ZOOM);
    this.resize();
    const after = this.#sheets.getBoundingClientRect();
    this.leaves.scrollBy(after.x + ((x - before.x) / before.width) * after.width - x, after.y + ((y - before.y) / before.height) * after.height - y);
  }

  resize() {
    const images = [...this.#sheets.children];
    const ratios = images.map((image) => image.naturalWidth / image.naturalHeight);
    const byWidth = this.leaves.clientWidth / ratios.reduce((sum, ratio) => sum + ratio, 0);
    const byHeight = this.leaves.clientHeight;
    const fitted = { width: byWidth, height: byHeight }[this.fit] ?? Math.min(byWidth, byHeight);
    for (const image of images) image.style.height = `${Math.floor(fitted * this.scale)}px`;
  }

  // The cover stands alone, and so does a picture that is two pages already.
  #spreadOf(page) {
    if (!this.settings.double || page === 0) return [page];
    for (let first = 1; ; ) {
      const isAlone = first + 1 === this.count || this.#wide.has(first) || this.#wide.has(first + 1);
      const spread = isAlone ? [first] : [first, first + 1];
      if (spread.includes(page)) return spread;
      first += spread.length;
    }
  }

  #load(page) {
    if (!this.#images.has(page)) {
      const loading = new Promise((resolve, reject) => {
        const image = Object.assign(new Image(), { alt: `Page ${page + 1}`, src: `${this.url}/${page}`, onerror: reject });
        image.onload = () => {
          if (image.naturalWidth > image.naturalHeight) this.#wide.add(page);
          resolve(image);
        };
      });
      loading.catch(() => this.#images.delete(page));
      this.#images.set(page, loading);
    }
    return this.#images.get(page);
  }

  async #show() {
    const wanted = this.#spreadOf(this.#page);
    const isWanted = () => `${wanted}` === `${this.#spreadOf(this.#page)}`;
    const page = this.#page;
    this.leaves.ariaBusy = true;
    const images = await Promise.all(wanted.map((each) => this.#load(each))).catch(() => null);
    if (page !== this.#page) return;
    if (!isWanted()) return this.#show(); // One of the two turned out to be wide.
    this.leaves.ariaBusy = false;
    this.#sheets.dir = this.isRightToLeft ? "rtl" : "ltr";
    this.#sheets.replaceChildren(...(images ?? []));
    this.resize();
    this.leaves.scrollTo(this.isRightToLeft ? this.leaves.scrollWidth : 0, 0);
    this.reader.shown(Boolean(images));
    const last = Math.min(wanted.at(-1) + AHEAD, this.count - 1);
    for (const kept of this.#images.keys()) if (kept < wanted[0] - AHEAD || kept > last) this.#images.delete(kept);
    if (images) for (let next = wanted.at(-1) + 1; next <= last; next++) this.#load(next);
  }
}
