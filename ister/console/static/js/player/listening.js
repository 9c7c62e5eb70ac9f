// Plays the queue. A second audio element holds the next entry ready, so that it starts without a gap.

import { announce, recall, remember } from "./device.js";
import { Queue } from "./queue.js";
import { newSession, Reports } from "./reports.js";
import { getJson, Outage, SIGNED_OUT, withQuery } from "./requests.js";
import { Source } from "./source.js";

const READY_BEFORE_S = 30;
const HANDOVER_WITHIN_S = 1;
const MAX_LEAD_S = 0.4;
const RESTARTS_AFTER_S = 3;
export const SKIP_S = { back: 15, forward: 30 };

export const queue = Object.assign(new Queue(), recall("queue"));
export const choices = { volume: 1, speed: 1, gain: "auto", ...recall("listening") };
// `playing` and `ready` are decks: an entry, with its cue and the element that it is in.
export const state = { playing: null, message: "", sleep: null };
// Fires "change", and "time" while the position moves.
export const events = new EventTarget();

const elements = [...document.querySelectorAll("#bar audio")];
const session = newSession();
let ready, opening, handover, sleepTimer;
// What the last handovers took from `play` to the first sound. It differs by device and speaker.
let delaysS = recall("delays") ?? [0.07];

export const position = () => state.playing?.source?.position ?? 0;
export const isPlaying = () => Boolean(state.playing?.source ? state.playing.source.wantsToPlay : state.playing?.starts);

export function changed() {
  remember("queue", queue);
  if (ready && ready.entry !== queue.following) dropReady();
  if (state.playing?.source) tune(state.playing);
  events.dispatchEvent(new Event("change"));
}

function say(message) {
  state.message = message;
  events.dispatchEvent(new Event("change"));
}

function loudness({ entry, cue }) {
  if (!cue.gain || choices.gain === "off") return 1;
  const { track_gain, track_peak, album_gain, album_peak } = cue.gain;
  const place = queue.entries.indexOf(entry);
  const isInAlbum = !queue.isShuffled && [place - 1, place + 1].some((near) => queue.entries[near]?.whole === entry.whole);
  const wantsAlbum = choices.gain === "album" || (choices.gain === "auto" && isInAlbum);
  const [decibels, peak] = (wantsAlbum && album_gain != null) || track_gain == null ? [album_gain, album_peak] : [track_gain, track_peak];
  return Math.min(10 ** ((decibels ?? 0) / 20), 1 / (peak || 1e-3));
}

function tune(deck) {
  // Not a gain node, which a phone silences when its screen locks.
  deck.media.volume = Math.min(choices.volume * loudness(deck), 1);
  deck.media.defaultPlaybackRate = deck.media.playbackRate = deck.entry.is_song ? 1 : choices.speed;
}

export function choose(name, value) {
  choices[name] = value;
  remember("listening", choices);
  changed();
}

// One bad file does not end an evening's music. A book never skips a chapter.
function passOver(deck, error) {
  const next = queue.entries[queue.index + 1];
  const isOwnFault = !(error instanceof Outage) && error.message !== SIGNED_OUT;
  if (deck === state.playing && deck.entry.is_song && isOwnFault && next) open(next, { message: error.message });
}

function load(deck, cue) {
  const onMessage = (message) => deck === state.playing && say(message);
  const onFailure = (error) => passOver(deck, error);
  Object.assign(deck, { cue, source: new Source(deck.media, cue, { onMessage, onFailure }) });
  tune(deck);
}

const cueOf = (entry, isFromStart, options) => getJson(withQuery(entry.url, { as: "cue", ...(isFromStart && { restart: "" }) }), options);
const otherElement = () => elements.find((element) => element !== state.playing?.media);

function dropReady() {
  clearTimeout(handover);
  ready?.source?.close();
  ready = null;
}

async function prepare(entry) {
  const deck = (ready = { entry, media: otherElement() });
  const cue = await cueOf(entry, entry.is_chapter).catch(() => null);
  if (cue && deck === ready) load(deck, cue);
}

// Makes `entry` the current one. Without `starts` it waits for Play.
async function open(entry, { starts = true, isFromStart = false, seconds, message = "", hasEnded = false } = {}) {
  const left = state.playing;
  const isReady = ready?.entry === entry && ready.source && (hasEnded || entry.is_song);
  const deck = isReady ? ready : { entry, media: otherElement() };
  if (isReady && starts) deck.source.play();
  if (isReady && starts && hasEnded && !deck.cue.start_ms) deck.startedAt = performance.now();
  if (!isReady) dropReady();
  ready = null;
  clearTimeout(handover);
  opening?.abort();
  const { signal } = (opening = new AbortController());
  const reported = left?.reports?.close(hasEnded ? left.media.duration : undefined);
  // The last moment of the entry before still sounds.
  if (hasEnded && isReady) deck.leftover = left.source;
  else left?.source?.close();
  left?.leftover?.close();
  Object.assign(state, { playing: Object.assign(deck, { starts }), message });
  queue.select(entry);
  changed();
  try {
    if (!isReady) {
      if (!entry.is_song) await reported;
      const cue = await cueOf(entry, isFromStart, { signal, onWait: say });
      load(deck, seconds && entry.is_song ? { ...cue, start_ms: seconds * 1000 } : cue);
      if (deck.starts) deck.source.play();
    }
    deck.reports = new Reports(session, deck.media, deck.cue, play);
  } catch (error) {
    if (signal.aborted) return;
    state.message = error.message;
    if (deck.starts) passOver(deck, error);
    deck.starts = false;
  }
  changed();
}

function finish() {
  const next = queue.following;
  const sleeps = state.sleep === "end";
  if (sleeps) sleepIn(null);
  if (next) open(next, { starts: !sleeps, isFromStart: next.is_chapter, hasEnded: true });
  else open(queue.current, { starts: false, isFromStart: true, hasEnded: true });
}

function measureDelay() {
  const deck = state.playing;
  if (!deck.startedAt || deck.media.currentTime < 0.4) return;
  const delayS = (performance.now() - deck.startedAt) / 1000 - deck.media.currentTime / deck.media.playbackRate;
  deck.startedAt = null;
  // Anything else was a pause or a seek.
  if (delayS >= 0 && delayS < MAX_LEAD_S) remember("delays", (delaysS = [...delaysS.slice(-4), delayS]));
}

function watchEnd() {
  clearTimeout(handover);
  const deck = state.playing;
  const leftS = (deck.media.duration - deck.media.currentTime) / deck.media.playbackRate;
  if (deck.media.paused || !queue.following || !(leftS < READY_BEFORE_S)) return;
  if (!ready && (!deck.leftover || deck.media.currentTime > 0.5)) {
    deck.leftover?.close();
    deck.leftover = null;
    prepare(queue.following);
  }
  const leadS = [...delaysS].sort((a, b) => a - b)[delaysS.length >> 1];
  if (leftS < HANDOVER_WITHIN_S && ready?.source && ready.media.readyState > 2) handover = setTimeout(finish, (leftS - leadS) * 1000);
}

export function toggle(plays = !isPlaying()) {
  const deck = state.playing;
  if (!deck) return;
  if (plays) wake();
  if (deck.source) plays ? deck.source.play() : deck.source.pause();
  else if (plays) open(deck.entry);
  else deck.starts = false;
  changed();
}

export function seek(seconds) {
  const media = state.playing?.media;
  if (media?.readyState) media.currentTime = Math.min(Math.max(seconds, 0), media.duration);
}

export const jumpTo = (entry) => entry && open(entry);

export function next() {
  const entry = queue.neighbour(1);
  if (entry) open(entry, { isFromStart: entry.is_chapter });
}

export function previous() {
  const entry = queue.neighbour(-1);
  if (!entry || position() > RESTARTS_AFTER_S) seek(0);
  else open(entry, { isFromStart: entry.is_chapter });
}

export function remove(entry) {
  const successor = queue.entries[queue.index + 1] ?? queue.entries[queue.index - 1];
  if (entry === queue.current && !successor) return stop();
  if (entry === queue.current) open(successor, { starts: isPlaying() });
  queue.remove(entry);
  changed();
}

export function stop() {
  opening?.abort();
  dropReady();
  state.playing?.reports?.close();
  for (const source of [state.playing?.source, state.playing?.leftover]) source?.close();
  Object.assign(state, { playing: null, message: "" });
  queue.replace([], 0);
  announce(null);
  sleepIn(null);
}

// Pauses after some minutes, or at the "end" of the entry; null cancels that.
export function sleepIn(minutes) {
  clearTimeout(sleepTimer);
  state.sleep = minutes;
  if (Number(minutes)) sleepTimer = setTimeout(() => (toggle(false), sleepIn(null)), minutes * 60_000);
  changed();
}

// Safari lets an element play by itself only after it was touched during a gesture.
function wake() {
  for (const element of elements) if (!element.currentSrc && !element.src) element.load();
}

// Plays what a `play` address names "now", "next", "last" or as a "shuffle". Returns false for video.
export async function play(url, how = "now") {
  wake();
  const lineup = await getJson(withQuery(url, { as: how === "shuffle" ? how : "queue" }), { onWait: say });
  if (lineup.is_video) return false;
  const { entries, index } = lineup;
  const own = lineup.is_single ? [entries[index]] : entries.slice(index);
  if (["next", "last"].includes(how) && queue.current) {
    queue.add(own, how === "next");
    changed();
    return true;
  }
  queue.replace(...(["next", "last"].includes(how) ? [own, 0] : [entries, index]));
  if (how === "shuffle") queue.shuffle(true);
  await open(queue.current, { isFromStart: new URL(url, location).searchParams.has("restart") });
  return true;
}

function showOnLockScreen() {
  const { entry } = state.playing;
  const skips = { seekbackward: () => seek(position() - SKIP_S.back), seekforward: () => seek(position() + SKIP_S.forward) };
  announce(entry, {
    play: () => toggle(true), pause: () => toggle(false), previoustrack: previous, nexttrack: next,
    seekto: ({ seekTime }) => seek(seekTime), ...(!entry.is_song && skips),
  });
}

for (const media of elements) {
  const on = (names, listener) => names.split(" ").forEach((name) => media.addEventListener(name, () => media === state.playing?.media && listener()));
  on("timeupdate durationchange", () => events.dispatchEvent(new Event("time")));
  on("timeupdate seeking pause ratechange", watchEnd);
  on("timeupdate", measureDelay);
  on("play pause", () => setTimeout(changed));
  on("playing", showOnLockScreen);
  on("ended", finish);
}
addEventListener("pagehide", () => isPlaying() || position() ? remember("place", { url: queue.current.url, seconds: position() }) : null);

if (queue.current) {
  const place = recall("place");
  open(queue.current, { starts: false, seconds: place?.url === queue.current.url ? place.seconds : 0 });
}
