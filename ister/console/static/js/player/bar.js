// The player bar, and its panel with the queue and the lyrics.

import { visit } from "../shell.js";
import { clock } from "./device.js";
import * as listening from "./listening.js";
import { getJson } from "./requests.js";

const { queue, state, choices, SKIP_S } = listening;
const REPEATS = { off: "Repeat: off", all: "Repeat: all", one: "Repeat: one" };
const NOTE_MS = 2500;
const bar = document.getElementById("bar");
const part = (name) => bar.querySelector(`[data-part="${name}"]`);
const [panel, seekBar, list, lyrics] = ["panel", "seek", "queue", "lyrics"].map(part);
let listed = [], lyricsOf, isSeeking, noteTimer, isSortable;

function note(text) {
  const shown = Object.assign(document.getElementById("note"), { textContent: text });
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => (shown.textContent = ""), NOTE_MS);
}

function drawPicture(image, entry, width) {
  image.hidden = !entry.picture;
  const address = `${entry.picture}?width=${width}`;
  if (entry.picture && image.getAttribute("src") !== address) image.src = address;
}

function draw() {
  const entry = state.playing?.entry;
  bar.hidden = !entry;
  if (!entry) return showPanel(false);
  const isPlaying = listening.isPlaying();
  Object.assign(bar.dataset, { kind: entry.is_song ? "song" : "spoken", state: isPlaying ? "playing" : "paused", repeat: queue.repeat });
  Object.assign(part("title"), { textContent: entry.title, href: entry.page });
  part("caption").textContent = [entry.caption, entry.whole].filter(Boolean).join(" · ");
  Object.assign(part("message"), { textContent: state.message, hidden: !state.message });
  drawPicture(part("thumb"), entry, 160);
  part("toggle").ariaLabel = isPlaying ? "Pause" : "Play";
  part("expand").ariaLabel = part("expand").title = entry.is_song ? "Queue and lyrics" : "Queue, speed and sleep timer";
  part("shuffle").ariaPressed = queue.isShuffled;
  part("repeat").ariaLabel = REPEATS[queue.repeat];
  part("next").disabled = !queue.neighbour(1);
  for (const name of ["volume", "speed", "gain"]) part(name).value = choices[name];
  part("sleep").value = state.sleep ?? "";
  for (const link of document.querySelectorAll("main .rows a[data-play].grow")) link.ariaCurrent = link.pathname === entry.url ? "true" : null;
  if (!panel.hidden) drawPanel(entry);
  drawTime();
}

function drawTime() {
  if (!state.playing) return;
  const { media, entry, source } = state.playing;
  const length = source && Number.isFinite(media.duration) ? media.duration : entry.length_ms / 1000;
  Object.assign(seekBar, { max: length, disabled: !length });
  if (!isSeeking) seekBar.value = listening.position();
  const now = isSeeking ? seekBar.valueAsNumber : listening.position();
  seekBar.ariaValueText = `${clock(now)} of ${clock(length)}`;
  part("elapsed").textContent = clock(now);
  part("length").textContent = length ? clock(length) : "";
  if (panel.hidden) return;
  const sung = [...lyrics.querySelectorAll("button")].findLast((line) => line.value <= now * 1000);
  const before = lyrics.querySelector("[aria-current]");
  if (sung === (before ?? undefined)) return;
  before?.removeAttribute("aria-current");
  if (sung) (sung.ariaCurrent = true), centre(sung, lyrics);
}

const centre = (child, box) => box.scrollTo({ top: child.offsetTop - (box.clientHeight - child.offsetHeight) / 2 });

function drawPanel(entry) {
  drawPicture(part("cover"), entry, 640);
  if (listed.length !== queue.entries.length || listed.some((one, place) => one !== queue.entries[place])) {
    listed = [...queue.entries];
    list.replaceChildren(...listed.map(rowOf));
  }
  listed.forEach((one, place) => (list.children[place].ariaCurrent = one === entry ? "true" : null));
  const { cue } = state.playing;
  if (lyricsOf !== cue) drawLyrics((lyricsOf = cue));
}

function rowOf(entry) {
  const row = part("row").content.firstElementChild.cloneNode(true);
  const [grip, name, remove] = row.querySelectorAll("button");
  name.firstChild.textContent = entry.title;
  name.lastChild.textContent = entry.caption;
  row.querySelector(".figure").textContent = entry.length_ms ? clock(entry.length_ms / 1000) : "";
  grip.ariaLabel = `Move ${entry.title} with the up and down arrows`;
  remove.ariaLabel = `Remove ${entry.title}`;
  const focus = (place, selector) => (list.children[place] ?? list.lastChild)?.querySelector(selector).focus();
  name.onclick = () => listening.jumpTo(entry);
  remove.onclick = () => {
    const place = listed.indexOf(entry);
    listening.remove(entry);
    focus(place, "button:last-child");
  };
  grip.onkeydown = (event) => {
    const from = listed.indexOf(entry);
    const to = from + { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!listed[to]) return;
    event.preventDefault();
    move(from, to);
    focus(to, "button");
  };
  return row;
}

function move(from, to) {
  queue.move(from, to);
  listening.changed();
}

async function drawLyrics(cue) {
  lyrics.hidden = true;
  const { lines } = cue?.lyrics_url ? await getJson(cue.lyrics_url).catch(() => ({ lines: [] })) : { lines: [] };
  if (cue !== lyricsOf) return;
  lyrics.replaceChildren(...lines.map(({ text, start_ms }) => {
    const line = Object.assign(document.createElement(start_ms === null ? "p" : "button"), { textContent: text || (start_ms === null ? "\u00a0" : "♪") });
    return start_ms === null ? line : Object.assign(line, { value: start_ms, tabIndex: -1, onclick: () => listening.seek(start_ms / 1000) });
  }));
  lyrics.hidden = !lines.length;
  drawTime();
}

async function showPanel(shows) {
  if (panel.hidden !== shows) return;
  panel.hidden = !shows;
  part("expand").ariaExpanded = shows;
  document.getElementById("main").inert = shows;
  if (!shows) return;
  draw();
  centre(list.children[queue.index], list);
  if (isSortable) return;
  isSortable = true;
  await import("../../vendor/sortable.min.js");
  new Sortable(list, { handle: ".grip", animation: 120, onEnd: ({ oldIndex, newIndex }) => move(oldIndex, newIndex) });
}

const CLICKS = {
  toggle: () => listening.toggle(),
  previous: listening.previous,
  next: listening.next,
  back: () => listening.seek(listening.position() - SKIP_S.back),
  forward: () => listening.seek(listening.position() + SKIP_S.forward),
  shuffle: () => (queue.shuffle(!queue.isShuffled), listening.changed()),
  repeat: () => ((queue.repeat = { off: "all", all: "one", one: "off" }[queue.repeat]), listening.changed()),
  expand: () => bar.offsetHeight && showPanel(panel.hidden), // Its key works while it is hidden too.
  stop: () => (listening.stop(), document.getElementById("main").focus()),
};
for (const [name, action] of Object.entries(CLICKS)) part(name).onclick = action;
seekBar.oninput = () => ((isSeeking = true), drawTime());
seekBar.onchange = () => (listening.seek(seekBar.valueAsNumber), (isSeeking = false));
seekBar.onkeydown = (event) => {
  const step = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
  if (step) event.preventDefault(), listening.seek(listening.position() + step);
};
part("volume").oninput = ({ target }) => listening.choose("volume", target.valueAsNumber);
part("speed").onchange = ({ target }) => listening.choose("speed", Number(target.value));
part("gain").onchange = ({ target }) => listening.choose("gain", target.value);
part("sleep").onchange = ({ target }) => listening.sleepIn(target.value || null);
listening.events.addEventListener("change", draw);
listening.events.addEventListener("time", drawTime);

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-play]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const how = link.dataset.play || "now";
  try {
    if (!(await listening.play(link.href, how))) visit(link.href);
    else if (how === "next" || how === "last") note(how === "next" ? "It plays next." : "Added to the queue.");
  } catch (error) {
    note(error.message);
  }
});
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape" && !panel.hidden) showPanel(false), part("expand").focus();
  // The reader and the video keep Space.
  if (key !== " " || bar.hidden || !target.matches("body, main, a, [type=range]") || document.querySelector("main :is(.book, .stage)")) return;
  event.preventDefault();
  listening.toggle();
});
document.addEventListener("htmx:load", ({ target }) => target.id === "main" && (showPanel(false), draw()));
// Only one thing sounds at a time, and the next user of this browser finds no queue.
document.addEventListener("play", ({ target }) => bar.contains(target) || (listening.isPlaying() && listening.toggle(false)), true);
document.addEventListener("submit", ({ target }) => target.matches(".who") && listening.stop());
draw();

// The address that plays sound starts the bar, and then gives way to the item's page.
export async function start(element, signal) {
  await listening.play(location.href).catch((error) => note(error.message));
  if (!signal.aborted) visit(element.dataset.then, { move: "replace" });
}
