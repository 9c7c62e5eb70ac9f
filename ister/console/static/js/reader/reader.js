// The reader's controls, for text and for pictures alike.

import { watchTouches } from "./gestures.js";
import { Pictures } from "./pictures.js";
import { Place, post } from "./place.js";

const ZOOM_STEP = 1.25;
const EDGE = 0.3; // The share of the width on each side in which a tap turns the page.
const KEYS = {
  ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down", " ": "down", PageUp: "back", PageDown: "forward",
  Home: "first", End: "last", "+": "larger", "=": "larger", "-": "smaller", 0: "unzoom",
  c: "contents", f: "fullScreen", m: "bars", d: "double", w: "width",
};

const part = (name) => document.getElementById(`book-${name}`);

// Settings belong to the device: a phone and a desk want different ones.
function storedSettings(key, defaults) {
  try {
    return { ...defaults, ...JSON.parse(localStorage.getItem(key)) };
  } catch {
    return { ...defaults };
  }
}

export async function start(book, signal) {
  const [leaves, slider, position, form, contents] = ["leaves", "slider", "position", "settings", "contents"].map(part);
  const notices = Object.fromEntries(["failed", "unsaved", "moved"].map((name) => [name, part(name)]));
  const [chapterName, end] = [part("chapter"), part("end")];
  const isText = Boolean(book.dataset.epub);
  const View = isText ? (await import("./text.js")).Text : Pictures;
  if (signal.aborted) return;
  const settingsKey = isText ? "reader.text" : "reader.pictures";
  const settings = storedSettings(settingsKey, View.defaults);
  if (book.dataset.direction) settings.rtl = book.dataset.direction === "rtl";
  const place = new Place(book.dataset.place, signal);
  const view = new View(leaves, book.dataset, settings, { shown, moved, listenTo });
  let isOpen = false;
  let opening;

  function showSettings() {
    book.dataset.theme = settings.theme ?? "";
    for (const field of form.querySelectorAll("select, input")) field[field.type === "checkbox" ? "checked" : "value"] = settings[field.name];
    form.elements.scale.value = `${Math.round(view.scale * 100)}%`;
    book.querySelector("footer").dir = view.isRightToLeft ? "rtl" : "ltr";
  }

  function keepSettings() {
    showSettings();
    localStorage.setItem(settingsKey, JSON.stringify(settings));
  }

  function choose(name, value) {
    settings[name] = value;
    view.restyle();
    keepSettings();
    if (name === "rtl" && book.dataset.directionUrl) post(book.dataset.directionUrl, { direction: value ? "rtl" : "ltr" });
  }

  function shown(isWhole) {
    notices.failed.hidden = isWhole;
    showSettings();
    if (!view.place) return;
    slider.value = view.place.position;
    if (isText) position.value = `${Math.floor(view.place.fraction * 100)}%`;
    else if (document.activeElement !== position) position.value = view.place.position;
    if (isText) chapterName.textContent = view.place.chapter ?? "";
  }

  // Only a move is saved: opening a book, or turning the phone, changes no place.
  function moved() {
    if (!view.place) return;
    shown(notices.failed.hidden);
    place.save(view.place);
  }

  async function goToStored() {
    const stored = await place.load().catch(() => null);
    notices.moved.hidden = true;
    if (stored) await view.open(stored);
    else notices.failed.hidden = false;
    isOpen = Boolean(stored && view.place);
  }

  // A key that is pressed meanwhile waits for this.
  const open = () => (opening = goToStored());

  async function turn(step) {
    await opening;
    if (!isOpen) return;
    const turned = await view.turn(step);
    if (turned || (turned === false && step > 0)) moved();
    if (turned === false && step > 0 && !end.open) end.showModal();
  }

  async function seek(to) {
    await opening;
    if (!isOpen) return;
    await view.seek(to);
    moved();
  }

  // Moves over a page that is larger than the window, and turns it at its edge.
  function scroll(step) {
    const before = leaves.scrollTop;
    leaves.scrollBy(0, step * leaves.clientHeight * 0.7);
    if (Math.abs(leaves.scrollTop - before) < 2) turn(step);
  }

  function zoom(factor, point) {
    view.zoom(factor, point);
    keepSettings();
  }

  function listOf(entries) {
    const list = document.createElement("ol");
    for (const entry of entries) {
      const button = Object.assign(document.createElement("button"), { textContent: entry.label, ariaCurrent: entry.id === view.place?.entry });
      if (entry.picture) button.prepend(Object.assign(new Image(), { loading: "lazy", alt: "", src: entry.picture }));
      button.onclick = async () => {
        contents.close();
        leaves.focus();
        await entry.open();
        moved();
      };
      list.appendChild(document.createElement("li")).append(button, entry.children?.length ? listOf(entry.children) : "");
    }
    return list;
  }

  const actions = {
    back: () => turn(-1),
    forward: () => turn(1),
    left: () => turn(view.isRightToLeft ? 1 : -1),
    right: () => turn(view.isRightToLeft ? -1 : 1),
    up: () => scroll(-1),
    down: () => scroll(1),
    first: () => seek(Number(slider.min)),
    last: () => seek(Number(slider.max)),
    larger: () => zoom(ZOOM_STEP),
    smaller: () => zoom(1 / ZOOM_STEP),
    unzoom: () => zoom(0),
    double: () => (isText ? choose("columns", !settings.columns) : choose("double", !settings.double)),
    width: () => isText || choose("fit", view.fit === "width" ? "screen" : "width"),
    bars: () => book.classList.toggle("bare"),
    // An iPhone has no full screen for pages, but can do without the bars.
    fullScreen: () => (!document.fullscreenEnabled ? actions.bars() : document.fullscreenElement ? document.exitFullscreen() : book.requestFullscreen()),
    contents() {
      contents.lastElementChild.replaceWith(listOf(view.contents()));
      contents.showModal();
      contents.querySelector("[aria-current=true]")?.focus();
    },
    retry: () => (isOpen ? view.restyle() : open()),
    follow: () => (leaves.focus(), open()),
    async stay() {
      leaves.focus();
      await place.load();
      notices.moved.hidden = true;
      moved();
    },
  };

  function onKey(event) {
    const { key, target } = event;
    const action = key === " " && event.shiftKey ? "up" : KEYS[key];
    const isTaken = target.closest("dialog, [popover], input:not(#book-slider)") || (key === " " && target.closest("button, summary"));
    const isElsewhere = target.ownerDocument === document && !book.contains(target) && !target.contains(book);
    if (!action || isTaken || isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (target.ownerDocument !== document) leaves.focus(); // The frame goes with its chapter.
    actions[action]();
  }

  function onTap(x, y) {
    if (view.followAt?.(x, y)) return;
    const { left, width } = leaves.getBoundingClientRect();
    const across = (x - left) / width;
    actions[across < EDGE ? "left" : across > 1 - EDGE ? "right" : "bars"]();
  }

  // Events in a chapter's frame do not reach this page by themselves.
  function listenTo(chapter, frame) {
    chapter.addEventListener("keydown", onKey);
    chapter.addEventListener("click", ({ clientX, clientY }) => {
      if (!chapter.getSelection().isCollapsed) return;
      const { x, y } = frame.getBoundingClientRect();
      leaves.focus();
      onTap(x + clientX, y + clientY);
    });
  }

  async function catchUp() {
    if (isOpen && !document.hidden && notices.moved.hidden && (await place.hasMoved().catch(() => false))) open();
  }

  const on = (target, name, listener, options) => target.addEventListener(name, listener, { signal, ...options });
  on(window, "keydown", onKey, { capture: true });
  on(book, "click", ({ target }) => actions[target.closest("[data-does]")?.dataset.does]?.());
  on(leaves, "click", ({ clientX, clientY }) => onTap(clientX, clientY));
  on(leaves, "wheel", (event) => {
    if (!event.ctrlKey || isText) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), { x: event.clientX, y: event.clientY });
  });
  on(form, "change", ({ target }) => choose(target.name, target.type === "checkbox" ? target.checked : target.value));
  on(form, "submit", (event) => event.preventDefault());
  on(slider, "input", () => (position.value = isText ? `${Math.floor(slider.value * 100)}%` : slider.value));
  on(slider, "change", () => seek(slider.valueAsNumber));
  on(position, "focus", () => position.select());
  on(position, "keydown", ({ key }) => key === "Enter" && leaves.focus());
  on(position, "change", () => (position.value ? seek(position.valueAsNumber) : shown(notices.failed.hidden)));
  on(book, "fullscreenchange", () => {
    book.classList.toggle("bare", Boolean(document.fullscreenElement));
    leaves.focus();
  });
  on(document, "visibilitychange", catchUp);
  on(place, "change", () => (notices.unsaved.hidden = !place.isUnsaved));
  on(place, "moved", () => (notices.moved.hidden = false));
  watchTouches(leaves, { swipe: (side) => actions[side](), pinch: isText ? () => {} : zoom });
  const resizes = new ResizeObserver(() => view.resize());
  resizes.observe(leaves);
  signal.addEventListener("abort", () => {
    resizes.disconnect();
    view.close?.();
  });
  showSettings();
  leaves.focus();
  open();
}
