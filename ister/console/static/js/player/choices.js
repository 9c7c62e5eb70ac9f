// The video's menu of sounds, subtitles and qualities. A chosen language carries over.

import { recall, remember } from "./device.js";
import { post } from "./requests.js";
import { pickSubtitle, showSubtitle } from "./subtitles.js";

// Fills a select with [value, label] pairs. Where there is no choice, it hides.
export function offer(id, options, value, choose, least = 2) {
  const select = document.getElementById(id);
  select.replaceChildren(...options.map(([own, label]) => new Option(label, own)));
  Object.assign(select, { value, onchange: () => choose(select.value) });
  select.parentElement.hidden = options.length < least;
}

function offerQualities(hls) {
  const size = ({ width, height }) => `${width > (height * 16) / 9 + 8 ? Math.round((width * 9) / 16) : height}p`;
  const name = (level) => (level.uri.includes("_video_copy") ? `Original (${size(level)})` : `${size(level)}, ${(level.bitrate / 1e6).toFixed(1)} Mbit/s`);
  const levels = hls.levels.filter(({ height }) => height).map((level) => [hls.levels.indexOf(level), name(level)]).reverse();
  const shown = hls.levels[hls.currentLevel];
  const automatic = hls.autoLevelEnabled && shown?.height ? `Automatic: ${name(shown)}` : "Automatic";
  offer("quality", [[-1, automatic], ...levels], hls.manualLevel, (index) => (hls.nextLevel = Number(index)));
}

export function offerTracks(video, hls, cue, onMessage) {
  const { wishes, subtitles } = cue;
  const languageOf = (track) => (track?.lang === "und" ? null : track?.lang);
  let showing = new AbortController();
  // A new stream of the same cue, as after a network cut, keeps what was chosen in it.
  const chosen = (cue.chosen ??= {});

  function wish(kind, language, name) {
    remember(kind, name);
    if (language !== null) wishes[`${kind}_languages`] = language ? [language, ...wishes[`${kind}_languages`]] : [];
    if (language !== null && cue.wishes_url) post(cue.wishes_url, { [kind]: language }).catch(() => {});
  }

  function applySubtitle() {
    const subtitle = "subtitle" in chosen ? chosen.subtitle : pickSubtitle(cue, languageOf(hls.audioTracks[hls.audioTrack]), recall("subtitle"));
    offer("subtitles", [["", "Off"], ...subtitles.map(({ id, name }) => [id, name])], subtitle?.id ?? "", (id) => {
      const one = (chosen.subtitle = subtitles.find((each) => each.id === id));
      if (!one || one.is_forced) wish("subtitle", "", null);
      else wish("subtitle", one.language, one.name);
      applySubtitle();
    });
    showing.abort();
    const { signal } = (showing = new AbortController());
    showSubtitle(subtitle, { video, hls, cue, signal }).catch(({ message }) => signal.aborted || onMessage(`Subtitles: ${message}`));
  }

  function applySound() {
    const tracks = hls.audioTracks;
    const best = (fitting) => fitting.find(({ name }) => name === recall("audio")) ?? fitting.find((one) => one.default) ?? fitting[0];
    const [wished] = wishes.audio_languages.map((language) => best(tracks.filter(({ lang }) => lang === language))).filter(Boolean);
    const sound = tracks.find(({ name }) => name === chosen.sound) ?? wished ?? tracks.find((one) => one.default) ?? tracks[0];
    if (sound) hls.audioTrack = tracks.indexOf(sound);
    offer("sound", tracks.map(({ name }) => [name, name]), sound?.name, (name) => {
      chosen.sound = name;
      wish("audio", languageOf(tracks.find((one) => one.name === name)) ?? null, name);
      applySound();
      if (!("subtitle" in chosen)) applySubtitle();
    });
  }

  hls.on(Hls.Events.AUDIO_TRACKS_UPDATED, applySound);
  hls.once(Hls.Events.LEVEL_LOADED, applySubtitle);
  for (const name of ["MANIFEST_PARSED", "LEVEL_SWITCHED", "LEVELS_UPDATED"]) hls.on(Hls.Events[name], () => offerQualities(hls));
  hls.on(Hls.Events.DESTROYING, () => showing.abort());
}
