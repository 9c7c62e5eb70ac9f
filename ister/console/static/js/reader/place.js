// Keeps the place on the server, and notices when another tab or app has moved it.

const RETRY_MS = 5000;

export function post(url, fields) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  return fetch(url, { method: "POST", body: new URLSearchParams(fields), headers: { "X-CSRFToken": token }, keepalive: true });
}

// Fires "moved" when a save was refused for a newer place, and "change" when `isUnsaved` is set.
export class Place extends EventTarget {
  isUnsaved = false;
  #url;
  #signal;
  #known = new Set(); // What may be stored by this tab's doing: a reply can be lost or late.
  #wanted = null;
  #sending = 0;

  constructor(url, signal) {
    super();
    this.#url = url;
    this.#signal = signal;
    const flush = () => this.#send();
    signal.addEventListener("abort", flush);
    addEventListener("pagehide", flush, { signal });
    document.addEventListener("visibilitychange", () => document.hidden && flush(), { signal });
  }

  // Returns the stored place, which later saves may then replace.
  async load() {
    if (!this.#url) return { page: 0, fraction: 0 };
    const place = await (await fetch(this.#url)).json();
    this.#known = new Set([place.stored]);
    this.#wanted = null;
    return place;
  }

  async hasMoved() {
    if (!this.#url || this.#sending || this.#wanted) return false;
    const known = [...this.#known];
    const { stored } = await (await fetch(this.#url)).json();
    return Boolean(stored) && !known.includes(stored) && !this.#known.has(stored);
  }

  save({ location, fraction }) {
    if (!this.#url) return;
    this.#wanted = { location, progress: fraction };
    if (!this.#sending && !this.isUnsaved) this.#send();
  }

  async #send() {
    const sent = this.#wanted;
    if (!sent) return;
    const replaced = [...this.#known];
    this.#wanted = null;
    this.#known.add(sent.location);
    this.#sending++;
    const fields = [...Object.entries(sent), ...replaced.map((location) => ["replaces", location])];
    const reply = await post(this.#url, fields).then((answer) => answer.json()).catch(() => null);
    this.#sending--;
    this.isUnsaved = !reply;
    this.dispatchEvent(new Event("change"));
    if (!reply) {
      this.#wanted ??= sent;
      if (!this.#signal.aborted) setTimeout(() => this.#send(), RETRY_MS);
      return;
    }
    if (!reply.saved) this.dispatchEvent(new Event("moved"));
    else if (!this.#sending) this.#known = new Set([sent.location]);
    this.#send();
  }
}
