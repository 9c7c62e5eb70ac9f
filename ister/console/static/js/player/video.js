// Plays the page's video, and what follows it, in one element: so full screen stays.

import "../../vendor/media-chrome.min.js";
import { replaceAddress, visit } from "../shell.js";
import { offer, offerTracks } from "./choices.js";
import { announce, clock } from "./device.js";
import { Reports, videoSession as session } from "./reports.js";
import { persistently, withQuery } from "./requests.js";
import { Source } from "./source.js";

const SKIP_S = 10;
const PREVIEW_STEP_S = 10;
const NEAR_END_S = 1.5;
const byId = (id) => document.getElementById(id);

export function start(stage, signal) {
  const video = stage.querySelector("video");
  const [skip, menu, gear] = ["skip", "video-menu", "video-gear"].map(byId);
  const on = (target, name, listener, capture) => target.addEventListener(name, listener, { signal, capture });
  session.play = null; // A film that is opened again is another play.
  let cue, source, reports, going, skipped, hasAnnounced, menuOpener;

  const say = (message) => Object.assign(byId("player-error"), { textContent: message, hidden: !message });
  const seek = (seconds) => (video.currentTime = Math.min(Math.max(seconds, 0), video.duration || Infinity));
  const toggle = () => (video.paused ? source.play() : source.pause());

  function open() {
    cue = JSON.parse(byId("cue").textContent);
    skipped = going = null;
    if (cue.url) replaceAddress(cue.url); // Without `restart`, so that a reload goes on.
    say("");
    for (const id of ["subtitles", "sound", "quality"]) offer(id, []);
    byId("video-title").textContent = [cue.caption, cue.title].filter(Boolean).join(" · ");
    byId("previous").hidden = !cue.previous_url;
    byId("next").hidden = !cue.next_url;
    offer("version", cue.versions, cue.version, (file) => go(withQuery(cue.url, { file, at: Math.round(source.position * 1000) })));
    offer("chapter", cue.chapters.map(({ start_ms, title }, place) => [place, `${clock(start_ms / 1000)} ${title}`]), 0, (place) => seek(cue.chapters[place].start_ms / 1000));
    source = new Source(video, cue, { onMessage: say, onStream: (hls) => offerTracks(video, hls, cue, say) });
    reports = new Reports(session, video, cue, go);
    if (cue.starts) source.play();
  }

  // Opens another page's cue here. `seconds` is where this one counts as left.
  async function go(url, seconds) {
    if (!url || going) return;
    going = url;
    source.pause();
    await reports.close(seconds);
    try {
      const reply = await persistently(url, { signal, onWait: say });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (!page.getElementById("player")) return visit(url, { move: "replace" });
      for (const id of ["now", "later"]) byId(id).replaceWith(page.getElementById(id));
      document.title = page.title;
      source.close();
      open();
      htmx.trigger(byId("later"), "htmx:load");
    } catch (error) {
      if (signal.aborted) return;
      say(error.message);
      going = null;
      reports = new Reports(session, video, cue, go);
    }
  }

  function skipMark(mark) {
    const seconds = mark.end_ms / 1000;
    if (cue.next_url && seconds > video.duration - NEAR_END_S) go(cue.next_url, video.duration);
    else seek(seconds);
  }

  function showMenu(shows) {
    const hadFocus = menu.contains(document.activeElement);
    menu.hidden = !shows;
    gear.ariaExpanded = shows;
    if (shows) {
      menuOpener = document.activeElement;
      menu.querySelector("label:not([hidden]) select").focus();
    } else if (hadFocus) menuOpener.focus({ preventScroll: true });
  }

  on(video, "timeupdate", () => {
    const now = video.currentTime * 1000;
    const mark = video.readyState ? cue.marks.find((one) => one.start_ms <= now && now < one.end_ms - 500) : null;
    if (!mark && document.activeElement === skip) video.focus({ preventScroll: true });
    skip.hidden = !mark;
    if (document.activeElement !== byId("chapter")) byId("chapter").value = cue.chapters.findLastIndex(({ start_ms }) => start_ms <= now);
    if (!mark) return;
    skip.lastChild.textContent = `Skip ${mark.type}`;
    skip.onclick = () => skipMark(mark);
    if (mark.type === "intro" && cue.wishes.skips_intros && !skipped) skipMark((skipped = mark));
  });
  on(video, "ended", () => go(cue.next_url, video.duration));
  // After hls.js has set up, since that empties every text track.
  on(video, "loadedmetadata", () => markChapters(video, cue.chapters));
  on(video, "playing", () => announce(cue, {
    previoustrack: cue.previous_url && (() => go(cue.previous_url)), nexttrack: cue.next_url && (() => go(cue.next_url)),
    seekbackward: () => seek(video.currentTime - SKIP_S), seekforward: () => seek(video.currentTime + SKIP_S),
  }));
  on(video, "playing", () => (hasAnnounced = true));
  on(video, "ratechange", () => (byId("speed").value = video.playbackRate));
  on(video, "dblclick", () => stage.querySelector("media-fullscreen-button").click());
  on(byId("speed"), "change", ({ target }) => (video.defaultPlaybackRate = video.playbackRate = Number(target.value)));
  on(byId("previous"), "click", () => go(cue.previous_url));
  on(byId("next"), "click", () => go(cue.next_url));
  // A button that was clicked does not keep the focus, or Space would press it again.
  on(stage, "click", ({ detail, target }) => detail && !menu.contains(target) && video.focus({ preventScroll: true }), true);
  on(gear, "click", () => showMenu(menu.hidden));
  on(document, "click", (event) => {
    if (!event.target.closest("#video-menu, #video-gear")) showMenu(false);
    const link = event.target.closest("a[data-goes-on]");
    if (link && !event.ctrlKey && !event.metaKey) event.preventDefault(), go(link.href);
  });
  showPreviews(stage, () => cue, on);

  const louder = (step) => (video.volume = Math.min(Math.max(video.volume + step, 0), 1));
  const faster = (step) => {
    const option = byId("speed").options[byId("speed").selectedIndex + step];
    if (option) video.defaultPlaybackRate = video.playbackRate = Number(option.value);
  };
  const turnChapter = (step) => {
    const chapter = cue.chapters[cue.chapters.findLastIndex(({ start_ms }) => start_ms <= video.currentTime * 1000 + 1) + step];
    if (chapter) seek(chapter.start_ms / 1000);
  };
  const keys = {
    ...Array.from({ length: 10 }, (_, tenth) => () => video.readyState && seek((video.duration * tenth) / 10)),
    "<": () => faster(-1), ">": () => faster(1), "[": () => turnChapter(-1), "]": () => turnChapter(1),
    " ": toggle, k: toggle,
    ArrowLeft: () => seek(video.currentTime - SKIP_S), j: () => seek(video.currentTime - SKIP_S),
    ArrowRight: () => seek(video.currentTime + SKIP_S), l: () => seek(video.currentTime + SKIP_S),
    ArrowUp: () => louder(0.1), ArrowDown: () => louder(-0.1), m: () => (video.muted = !video.muted),
    f: () => stage.querySelector("media-fullscreen-button").click(),
    c: () => showMenu(menu.hidden), s: () => skip.hidden || skip.click(),
    n: () => go(cue.next_url), p: () => go(cue.previous_url),
    Escape: () => showMenu(false),
  };
  on(window, "keydown", (event) => {
    const { target } = event;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isOwnKey = (key === " " && target.matches("button, summary, select, [role=button]")) || (key.startsWith("Arrow") && target.matches("select, media-volume-range"));
    if (!keys[key] || isOwnKey || target.matches("input, textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key !== "Escape") event.preventDefault(), event.stopPropagation();
    keys[key]();
    // Shows the controls for a moment, as a mouse would.
    stage.dispatchEvent(new PointerEvent("pointermove", { pointerType: "mouse" }));
  }, true);

  signal.addEventListener("abort", () => {
    source.pause(); // So the last report does not say that it plays on.
    reports.close();
    source.close();
    if (hasAnnounced) announce(null);
  });
  open();
}

function markChapters(video, chapters) {
  for (const old of video.querySelectorAll("track[kind=chapters]")) URL.revokeObjectURL(old.src), old.remove();
  if (chapters.length < 2) return;
  const stamp = (ms) => new Date(ms).toISOString().slice(11, 23);
  const text = (title) => title.replace(/\s+/g, " ").replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const cues = chapters.map(({ start_ms, end_ms, title }) => `${stamp(start_ms)} --> ${stamp(end_ms)}\n${text(title)}`);
  const src = URL.createObjectURL(new Blob([["WEBVTT", ...cues].join("\n\n")], { type: "text/vtt" }));
  const track = video.appendChild(Object.assign(document.createElement("track"), { kind: "chapters", default: true, src }));
  track.track.mode = "hidden";
}

// The server decodes each preview when asked, so only one is on its way at a time.
function showPreviews(stage, currentCue, on) {
  const image = byId("preview");
  let wanted, isLoading;
  const load = () => {
    isLoading = Boolean(wanted) && image.getAttribute("src") !== wanted;
    if (isLoading) image.src = wanted;
  };
  on(image, "load", () => ((image.hidden = false), load()));
  on(image, "error", () => ((image.hidden = true), load()));
  on(stage, "mediapreviewrequest", ({ detail: seconds }) => {
    const { previews, offset_ms } = currentCue();
    if (seconds == null || !previews) return;
    wanted = `${previews}/${Math.floor((seconds + offset_ms / 1000) / PREVIEW_STEP_S) * PREVIEW_STEP_S}.jpg`;
    if (!isLoading) load();
  }, true);
}
