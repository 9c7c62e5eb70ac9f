// Plays the page's cue, and then what follows it, in one media element.

const REPORT_EVERY_MS = 10_000;
const byId = (id) => document.getElementById(id);
const media = document.querySelector("#player :is(video, audio)");
const skip = byId("skip");
let cue, hls, queue, hasPlayed, isLeaving;

// The server's name for each codec, and one that the browser knows.
const VIDEO_CODECS = {
  h264: "avc1.640028", hevc: "hvc1.1.6.L120.90", "hevc-10": "hvc1.2.4.L120.90",
  vp9: "vp09.00.40.08", "vp9-10": "vp09.02.40.10", "av1-10": "av01.0.08M.10",
};
const AUDIO_CODECS = { aac: "mp4a.40.2", ac3: "ac-3", eac3: "ec-3", flac: "flac", alac: "alac", opus: "opus" };
const takes = whatBrowserTakes();
// From this the server picks among a film's versions.
document.cookie = `ister_takes=${takes}; path=/; max-age=31536000; samesite=lax`;

function whatBrowserTakes() {
  const plays = (type) => (Hls.isSupported() ? Hls.getMediaSource().isTypeSupported(type) : media.canPlayType(type));
  const known = (kind, tags) => Object.keys(tags).filter((name) => plays(`${kind}/mp4; codecs="${tags[name]}"`));
  const stated = new URLSearchParams({
    videoCodecs: known("video", VIDEO_CODECS),
    audioCodecs: [...known("audio", AUDIO_CODECS), "mp3"],
    hdr: matchMedia("(dynamic-range: high)").matches ? "hdr10,hlg" : "",
  });
  const speakers = new AudioContext();
  if (speakers.destination.maxChannelCount >= 6) stated.set("maxChannels", 8);
  speakers.close();
  return stated;
}

function fail(message) {
  byId("player-error").textContent = message;
  byId("player-error").hidden = !message;
}

function start() {
  cue = JSON.parse(byId("cue").textContent);
  hasPlayed = isLeaving = false;
  hls?.destroy();
  hls = null;
  fail("");
  if (cue.direct) media.src = `${cue.direct}#t=${cue.start_ms / 1000}`;
  else stream();
  if (!window.MediaMetadata) return;
  navigator.mediaSession.metadata = new MediaMetadata({ title: document.querySelector("h1").innerText });
  navigator.mediaSession.setActionHandler("nexttrack", byId("next") ? advance : null);
}

function stream() {
  cue.direct = null;
  if (!Hls.isSupported()) return (media.src = `${cue.hls}?${takes}#t=${cue.start_ms / 1000}`);
  // A home network is fast, and the original costs the server least.
  hls = new Hls({ startPosition: cue.start_ms / 1000, testBandwidth: false, abrEwmaDefaultEstimate: 1e8 });
  const named = (tracks) => tracks.map((track) => track.name);
  hls.on(Hls.Events.MANIFEST_PARSED, () => {
    // The server lists first the best that it can keep up with.
    hls.startLevel = hls.autoLevelCapping = hls.firstLevel;
    const heights = cue.is_video ? hls.levels.map((level) => level.uri.includes("_video_copy") ? "Original" : `${level.height}p, ${(level.bitrate / 1e6).toFixed(1)} Mbit/s`) : [];
    offer("quality", heights, "Automatic", (index) => (hls.nextLevel = index));
  });
  hls.on(Hls.Events.SUBTITLE_TRACKS_UPDATED, () =>
    offer("subtitles", named(hls.subtitleTracks), "Off", (index) => (hls.subtitleTrack = index)));
  hls.on(Hls.Events.AUDIO_TRACKS_UPDATED, () =>
    offer("sound", named(hls.audioTracks), null, (index) => (hls.audioTrack = index)));
  hls.on(Hls.Events.SUBTITLE_TRACK_SWITCH, (_, { id }) => (byId("subtitles").value = id));
  hls.on(Hls.Events.AUDIO_TRACK_SWITCHED, (_, { id }) => (byId("sound").value = id));
  hls.on(Hls.Events.ERROR, (_, error) => error.fatal && explain(error));
  for (const choice of document.querySelectorAll(".choices label")) choice.hidden = true;
  hls.loadSource(`${cue.hls}?${takes}`);
  hls.attachMedia(media);
}

function offer(id, names, none, choose) {
  const select = byId(id);
  const options = names.map((name, index) => new Option(name, index));
  select.replaceChildren(...(none ? [new Option(none, -1)] : []), ...options);
  select.parentElement.hidden = select.length < 2;
  select.onchange = () => choose(Number(select.value));
}

async function explain(error) {
  fail("Playing stopped. Reload the page to try again.");
  if (!error.response?.code) return;
  const problem = await fetch(error.url ?? cue.hls).then((reply) => reply.json()).catch(() => ({}));
  if (problem.detail) fail(problem.detail);
}

async function report() {
  if (!cue.progress_url || !hasPlayed) return;
  const body = new URLSearchParams({
    csrfmiddlewaretoken: document.querySelector("[name=csrfmiddlewaretoken]").value,
    queue: queue ?? "",
    file: cue.file_id,
    position_ms: Math.round(media.currentTime * 1000),
    paused: media.paused,
  });
  try {
    queue = (await (await fetch(cue.progress_url, { method: "POST", body, keepalive: true })).json()).queue;
  } catch {
    // The next report says the same and more.
  }
}

async function go(url) {
  isLeaving = true;
  await report();
  hasPlayed = false;
  const text = await fetch(url).then((reply) => reply.text()).catch(() => "");
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.querySelector(`#player ${media.localName}`)) return location.assign(url);
  for (const id of ["now", "later"]) byId(id).replaceWith(page.getElementById(id));
  document.title = page.title;
  history.replaceState(null, "", url);
  start();
}

function advance() {
  if (isLeaving) return;
  if (byId("next")) go(byId("next").href);
  else media.pause();
}

media.addEventListener("timeupdate", () => {
  const now = media.currentTime * 1000;
  const mark = cue.marks.find((one) => one.start_ms <= now && now < one.end_ms - 500);
  if (skip) skip.hidden = !mark;
  if (skip && mark) {
    skip.lastChild.textContent = `Skip ${mark.type}`;
    skip.onclick = () => (media.currentTime = mark.end_ms / 1000);
  }
  if (hasPlayed && cue.end_ms && now >= cue.end_ms) advance();
});
media.addEventListener("playing", () => {
  hasPlayed = !isLeaving;
  report();
});
media.addEventListener("pause", () => isLeaving || report());
media.addEventListener("ended", advance);
media.addEventListener("error", () => {
  if (cue.direct && cue.hls) stream();
  else if (!hls) fail("This browser cannot play it, or its source does not answer.");
});
// The video's own full screen would leave Skip intro behind.
byId("full")?.addEventListener("click", () => {
  if (document.fullscreenElement) document.exitFullscreen();
  else if (document.fullscreenEnabled) media.parentElement.requestFullscreen();
  else media.webkitEnterFullscreen();
});
addEventListener("pagehide", report);
setInterval(() => media.paused || report(), REPORT_EVERY_MS);

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-plays]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    go(link.href);
  }
  const field = byId(event.target.closest("[data-takes-position]")?.dataset.takesPosition);
  if (field) {
    const tenths = Math.round(media.currentTime * 10);
    field.value = `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  }
});

start();
