// Feeds a cue to a media element: the file if the browser plays it, and otherwise a stream.

import { whatBrowserTakes } from "./device.js";
import { persistently, withQuery } from "./requests.js";

const MAX_REOPENINGS = 2;

export class Source {
  hls = null;
  hasFailed = false;
  #life = new AbortController();
  #reopenings = 0;

  // `onMessage` gets what to tell the user, or "". `onStream` gets each new hls.js.
  constructor(media, cue, { onMessage, onStream, onFailure }) {
    Object.assign(this, { media, cue, onMessage, onStream, onFailure, isDirect: Boolean(cue.direct), wantsToPlay: false });
    const { signal } = this.#life;
    media.addEventListener("error", () => this.hls || this.#recover(this.#address, media.error.code !== MediaError.MEDIA_ERR_NETWORK), { signal });
    media.addEventListener("play", () => (this.hasFailed ? this.play() : (this.wantsToPlay = true)), { signal });
    media.addEventListener("pause", () => media.error || (this.wantsToPlay = false), { signal });
    media.addEventListener("timeupdate", () => {
      if (media.currentTime > this.openedAt + 5) this.#reopenings = 0;
    }, { signal });
    this.#open(cue.start_ms / 1000);
  }

  get position() {
    return this.media.readyState ? this.media.currentTime : this.openedAt;
  }

  play() {
    this.wantsToPlay = true;
    if (this.hasFailed) {
      this.#reopenings = 0;
      this.onMessage("");
      return this.#open(this.position);
    }
    // Without a gesture the browser may refuse, and the Play button is still there.
    this.media.play().catch(({ name }) => name === "NotAllowedError" && (this.wantsToPlay = false));
  }

  pause() {
    this.wantsToPlay = false;
    this.media.pause();
  }

  close() {
    this.#life.abort();
    this.hls?.destroy();
    this.media.removeAttribute("src");
    this.media.load();
  }

  get #address() {
    return this.isDirect ? this.cue.direct : withQuery(this.cue.hls, whatBrowserTakes());
  }

  async #open(seconds) {
    Object.assign(this, { openedAt: seconds, hasFailed: false });
    this.hls?.destroy();
    this.hls = null;
    if (!this.isDirect) await import("../../vendor/hls.min.js").catch(() => {});
    if (this.#life.signal.aborted) return;
    if (this.isDirect || !window.Hls?.isSupported()) this.media.src = this.#address + (seconds ? `#t=${seconds}` : "");
    else this.#stream(seconds);
    if (this.wantsToPlay) this.play();
  }

  #stream(startPosition) {
    // A home network is fast, and the original costs the server least.
    const hls = (this.hls = new Hls({ startPosition: startPosition || -1, testBandwidth: false, abrEwmaDefaultEstimate: 1e8, backBufferLength: 90 }));
    // The server lists first the best that it can keep up with.
    hls.on(Hls.Events.MANIFEST_PARSED, () => (hls.startLevel = hls.autoLevelCapping = hls.firstLevel));
    hls.on(Hls.Events.ERROR, (_, error) => {
      if (!error.fatal && error.response?.code !== 401) return;
      hls.stopLoad();
      this.#recover(error.frag?.url ?? error.url ?? this.#address, false);
    });
    this.onStream?.(hls);
    hls.loadSource(this.#address);
    hls.attachMedia(this.media);
    this.media.addEventListener("loadstart", () => this.wantsToPlay && this.play(), { once: true, signal: this.#life.signal });
  }

  // A media element does not say why it failed, so this asks the server.
  async #recover(url, mayBeFormat) {
    const { signal } = this.#life;
    let wasCut = false;
    const onWait = (message) => ((wasCut = true), this.onMessage(message));
    try {
      (await persistently(url, { signal, onWait, mayHaveMoved: true, isWanted: () => this.wantsToPlay, headers: { Range: "bytes=0-0" } })).body?.cancel();
      if (!wasCut && mayBeFormat && this.isDirect && this.cue.hls) this.isDirect = false;
      else if (!wasCut && ++this.#reopenings > MAX_REOPENINGS) throw new Error(`This browser cannot play ${this.cue.title}.`);
      if (!signal.aborted) this.#open(this.position);
    } catch (error) {
      if (signal.aborted) return;
      this.hasFailed = true;
      this.pause();
      this.onMessage(error.message);
      this.onFailure?.(error);
    }
  }
}
