// What this browser can play, what it remembers, and its lock screen.

// The server's name for each codec, and one that the browser knows.
const VIDEO_CODECS = {
  h264: "avc1.640028", hevc: "hvc1.1.6.L120.90", "hevc-10": "hvc1.2.4.L120.90",
  vp9: "vp09.00.40.08", "vp9-10": "vp09.02.40.10", "av1-10": "av01.0.08M.10",
};
const AUDIO_CODECS = { aac: "mp4a.40.2", ac3: "ac-3", eac3: "ec-3", flac: "flac", alac: "alac", opus: "opus" };
const ACTIONS = ["play", "pause", "previoustrack", "nexttrack", "seekbackward", "seekforward", "seekto"];
let takes;

export function whatBrowserTakes() {
  if (takes) return takes;
  const streams = window.ManagedMediaSource ?? window.MediaSource;
  const plays = (type) => (streams ? streams.isTypeSupported(type) : new Audio().canPlayType(type));
  const known = (kind, tags) => Object.keys(tags).filter((name) => plays(`${kind}/mp4; codecs="${tags[name]}"`)).join();
  takes = {
    videoCodecs: known("video", VIDEO_CODECS),
    audioCodecs: `${known("audio", AUDIO_CODECS)},mp3`,
    hdr: matchMedia("(dynamic-range: high)").matches ? "hdr10,hlg" : "",
  };
  const speakers = new AudioContext();
  if (speakers.destination.maxChannelCount >= 6) takes.maxChannels = 8;
  speakers.close();
  // From this the server picks among a film's versions.
  document.cookie = `ister_takes=${new URLSearchParams(takes)}; path=/; max-age=31536000; samesite=lax`;
  return takes;
}

const keyOf = (name) => `ister.${document.body.dataset.user}.${name}`;

// Storage may be switched off or full, and playing does not depend on it.
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(keyOf(name), JSON.stringify(value));
  } catch {}
}

// Passes a value to this tab's next document, and returns that of the one before.
// It is stored only in between, so a copy of the tab does not get it.
export function handOver(name, current) {
  const attempt = (use) => {
    try {
      return use(sessionStorage, keyOf(name));
    } catch {}
  };
  const received = attempt((storage, key) => storage.getItem(key));
  const forget = () => attempt((storage, key) => storage.removeItem(key));
  forget();
  addEventListener("pageshow", forget);
  addEventListener("pagehide", () => attempt((storage, key) => storage.setItem(key, current())));
  return received;
}

// Shows a cue on the lock screen; null clears it. `actions` are by Media Session's names.
export function announce(cue, actions = {}) {
  if (!navigator.mediaSession) return;
  const artwork = cue?.picture ? [{ src: `${cue.picture}?width=640` }] : [];
  navigator.mediaSession.metadata = cue && new MediaMetadata({ title: cue.title, artist: cue.caption, album: cue.whole, artwork });
  for (const name of ACTIONS) navigator.mediaSession.setActionHandler(name, actions[name] ?? null);
}

export function clock(seconds) {
  const whole = Number.isFinite(seconds) ? Math.floor(seconds) : 0;
  const padded = (number) => String(number % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${padded(minutes)}`}:${padded(whole)}`;
}
