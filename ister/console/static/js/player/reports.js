// Tells the server how far a cue has played, and asks whether another player got further.

import { handOver } from "./device.js";
import { post, withQuery } from "./requests.js";

const REPORT_EVERY_MS = 10_000;
const SAME_PLACE_S = 2;
// The last report of a cue is what makes it watched, so it outlasts a cut of ten minutes.
const LATE_TRY_EVERY_MS = 3000;
const MAX_LATE_TRIES = 200;

// The reports of one player go one at a time, into one queue on the server.
export const newSession = () => ({ queue: "", play: null, sending: Promise.resolve() });
// All of a tab's videos share one, also after a reload, since each queue shows as playing.
export const videoSession = newSession();
videoSession.queue = handOver("video.queue", () => videoSession.queue) ?? "";

export class Reports {
  #life = new AbortController();
  #movedAt = performance.now();
  // The latest that the server can have dated the last report. It would drop one that seems older.
  #datedBy = 0;
  #isChecking = false;
  #hasPlayed = false;
  #unsent = false;
  #lateTries = 0;
  #checks = 0;

  // `onNewer` gets the address to play, if the user went on elsewhere in another file.
  constructor(session, media, cue, onNewer) {
    Object.assign(this, { session, media, cue, onNewer, seconds: cue.start_ms / 1000 });
    if (!cue.progress_url) return;
    // A song that plays again is another play. A film's parts and versions are one.
    const isSamePlay = cue.is_video && session.play?.itemId === cue.item_id;
    this.play = session.play = isSamePlay ? session.play : { itemId: cue.item_id, entry: "" };
    const { signal } = this.#life;
    const on = (target, name, listener) => target.addEventListener(name, listener, { signal });
    on(media, "play", () => this.#check());
    on(media, "playing", () => (this.#hasPlayed = true));
    on(media, "timeupdate", () => this.#note());
    on(media, "seeked", () => this.send());
    on(media, "pause", () => {
      this.#unsent ||= this.hasMoved; // Others see that it is paused.
      this.send();
    });
    on(window, "online", () => this.send());
    on(window, "pagehide", () => this.send({ isUrgent: true }));
    on(document, "visibilitychange", () => this.send({ isUrgent: true }));
    on(window, "focus", () => media.paused && this.#check());
    const timer = setInterval(() => this.send(), REPORT_EVERY_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  // Sends the last report, by default of where the element is.
  close(seconds) {
    if (this.#life.signal.aborted) return this.session.sending;
    this.#note();
    this.#life.abort();
    if (seconds) [this.seconds, this.#unsent, this.#movedAt] = [seconds, true, performance.now()];
    this.send();
    return this.session.sending;
  }

  send({ isUrgent = false } = {}) {
    this.#note();
    if (!this.#unsent || !this.cue.progress_url) return;
    this.#unsent = false;
    const { session, play, cue, seconds } = this;
    const [movedAt, paused] = [this.#movedAt, this.media.paused && !this.media.ended];
    const deliver = async () => {
      const age = Math.floor(performance.now() - Math.max(movedAt, this.#datedBy));
      const reply = await post(cue.progress_url, {
        queue: session.queue, entry: play.entry, file: cue.file_id, paused,
        position_ms: Math.round(seconds * 1000) + cue.offset_ms, age_ms: age,
      });
      this.#datedBy = performance.now() - age;
      ({ queue: session.queue, entry: play.entry } = await reply.json());
    };
    const retryLater = () => {
      this.#unsent = true;
      if (this.#life.signal.aborted && this.#lateTries++ < MAX_LATE_TRIES) setTimeout(() => this.send(), LATE_TRY_EVERY_MS);
    };
    if (isUrgent) deliver().catch(retryLater);
    else session.sending = session.sending.then(deliver).catch(retryLater);
  }

  #note() {
    const { currentTime, readyState } = this.media;
    if (this.#life.signal.aborted || this.#isChecking || !readyState || currentTime === this.seconds) return;
    // While a file opens, the element settles near its start by itself.
    if (!this.#hasPlayed && (!currentTime || Math.abs(currentTime - this.seconds) < SAME_PLACE_S)) return;
    const isFirst = !this.hasMoved;
    [this.seconds, this.#unsent, this.#movedAt, this.hasMoved] = [currentTime, true, performance.now(), true];
    if (isFirst) this.send();
  }

  // A tab that stood still goes on from where the user has got to since.
  async #check() {
    if (!this.cue.resumes) return;
    const check = ++this.#checks;
    this.#isChecking = true;
    this.send();
    await this.session.sending;
    const newer = await fetch(withQuery(this.cue.progress_url, { since: this.cue.since, queue: this.session.queue })).then((reply) => reply.json()).catch(() => ({}));
    if (this.#life.signal.aborted || check !== this.#checks) return;
    if (newer.url && (newer.item !== this.cue.item_id || newer.file !== this.cue.file_id)) {
      if (this.media.paused) this.#isChecking = false; // Looking at a tab starts nothing.
      else this.onNewer(newer.url);
      return;
    }
    this.cue.since = newer.since ?? this.cue.since;
    const seconds = (newer.position_ms - this.cue.offset_ms) / 1000;
    if (Math.abs(seconds - this.seconds) > SAME_PLACE_S) {
      const seek = () => (this.media.currentTime = this.seconds = seconds);
      if (this.media.readyState) seek();
      else this.media.addEventListener("loadedmetadata", seek, { once: true, signal: this.#life.signal });
    }
    this.#isChecking = false;
  }
}
