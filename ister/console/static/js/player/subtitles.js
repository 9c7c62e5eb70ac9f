// Shows one subtitle: text through the stream, ASS with libass, and bitmaps on a canvas.

import { getJson, persistently } from "./requests.js";

const vendored = (name) => new URL(`../../vendor/jassub/${name}`, import.meta.url).href;
const NOT_IN_DEFAULT_FONT = /[^\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\P{L}]/u;

// Returns the subtitle that suits the sound's language: a wished one, or else a forced one.
export function pickSubtitle({ subtitles, wishes }, spoken, lastName) {
  const best = (fitting) => fitting.find(({ name }) => name === lastName) ?? fitting.find(({ is_sdh }) => !is_sdh) ?? fitting[0];
  const whole = subtitles.filter(({ is_forced }) => !is_forced);
  const [wished] = wishes.subtitle_languages.map((wish) => best(whole.filter(({ language }) => language === wish))).filter(Boolean);
  if (wished && !(wishes.hides_matching_subtitles && wished.language === spoken)) return wished;
  const forced = subtitles.filter(({ is_forced }) => is_forced);
  return whole.find(({ language, name }) => !language && name === lastName)
    ?? forced.find(({ language }) => language === spoken)
    ?? forced.find(({ language }) => !language || !spoken);
}

export async function showSubtitle(subtitle, { video, hls, cue, signal }) {
  const showText = (id) => (hls.subtitleTrack = hls.subtitleTracks.findIndex(({ url }) => url.includes(`stream_sub_${id}_`)));
  // Plain text stands in until the styled subtitle has loaded.
  showText(subtitle?.id);
  if (subtitle?.bitmaps) await drawBitmaps(video, subtitle.bitmaps, signal);
  if (subtitle?.ass && (await drawAss(video, subtitle.ass, cue, signal))) showText(null);
}

function needsOtherFont(script) {
  const spoken = [...script.matchAll(/^Dialogue:(?:[^,\n]*,){9}(.*)/gm)].map(([, text]) => text.replace(/\{[^{}]*\}/g, ""));
  return spoken.filter((text) => NOT_IN_DEFAULT_FONT.test(text)).length > spoken.length / 5;
}

async function drawAss(video, url, cue, signal) {
  const [{ default: JASSUB }, subContent, fonts] = await Promise.all([
    import(vendored("jassub.es.js")),
    persistently(url, { signal }).then((reply) => reply.text()),
    getJson(`${cue.fonts}.json`, { signal }),
  ]);
  signal.throwIfAborted();
  // libass cannot use the device's fonts. Plain text is better than styled empty boxes.
  if (!fonts.length && needsOtherFont(subContent)) return false;
  const renderer = new JASSUB({
    video, subContent, timeOffset: cue.offset_ms / 1000, useLocalFonts: false,
    fonts: fonts.map(({ index }) => new URL(`${cue.fonts}/${index}`, location).href),
    workerUrl: vendored("jassub-worker.js"), wasmUrl: vendored("jassub-worker.wasm"),
    availableFonts: { "liberation sans": vendored("default.woff2") },
  });
  video.nextElementSibling.toggleAttribute("noautohide");
  signal.addEventListener("abort", () => renderer.destroy());
  await new Promise((ready) => renderer.addEventListener("ready", ready));
  // It draws with each new frame, and a paused video has none.
  if (video.paused && video.readyState) video.currentTime += 0.001;
  return !signal.aborted;
}

async function drawBitmaps(video, url, signal) {
  const { width, height, sheets, cues } = await getJson(url, { signal });
  const canvas = Object.assign(document.createElement("canvas"), { width, height, className: "bitmaps" });
  canvas.toggleAttribute("noautohide");
  video.after(canvas);
  const loaded = new Map();
  let drawn, frame;
  const sheet = (number) => {
    if (!loaded.has(number)) loaded.set(number, Object.assign(new Image(), { src: new URL(sheets[number], new URL(url, location)) }));
    return loaded.get(number);
  };
  const draw = () => {
    frame = requestAnimationFrame(draw);
    const now = video.currentTime * 1000;
    const coming = cues.find(({ e }) => e > now + 10_000);
    if (coming) sheet(coming.sheet);
    const showing = cues.filter((one) => one.s <= now && now < one.e && sheet(one.sheet).naturalWidth);
    const key = showing.map(({ s, x, y }) => [s, x, y]).join();
    if (key === drawn) return;
    drawn = key;
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, width, height);
    for (const { x, y, w, h, sx, sy, sheet: number } of showing) context.drawImage(sheet(number), sx, sy, w, h, x, y, w, h);
  };
  draw();
  signal.addEventListener("abort", () => (cancelAnimationFrame(frame), canvas.remove()));
}
