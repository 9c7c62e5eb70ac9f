"""Makes seeded seasons with known intros and outros from real music and espeak-ng dialogue.

Needs Debian's espeak-ng, wesnoth-1.16-music and hyperrogue-music.
"""

import json
import subprocess
import zlib
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import cast

import av
import numpy as np
from numpy.typing import NDArray

Sound = NDArray[np.float32]
Truth = dict[str, dict[str, tuple[int, int]]]

RATE = 22050
MUSIC_FOLDERS = ("/usr/share/games/wesnoth/1.16/data/core/music", "/usr/share/hyperrogue/music")
WORDS = (
    "harbour night train letter captain window never always found broke believe money doctor "
    "river station why because tomorrow you we they said nothing everything key door garden "
    "police brother secret listen wait remember promise dinner storm island the a is was of"
)
SPOKEN_LINES = 240
# Extension, encoder, sample rate, layout, bits a second.
FORMATS = {
    "aac": ("mkv", "aac", 48000, "stereo", 128_000),
    "aac-44": ("mp4", "aac", 44100, "mono", 48_000),
    "ac3": ("mkv", "ac3", 48000, "stereo", 192_000),
    "eac3-5.1": ("mkv", "eac3", 48000, "5.1(side)", 384_000),
    "mp2": ("ts", "mp2", 48000, "stereo", 128_000),
    "mp3": ("avi", "libmp3lame", 44100, "mono", 64_000),
    "opus": ("mkv", "libopus", 48000, "mono", 40_000),
}


@dataclass(frozen=True, slots=True)
class Case:
    """Times are seconds; a pair is a range to draw from."""

    episodes: int = 4
    runtime: int = 300
    intro: tuple[int, int] | None = (15, 60)
    cold_open: tuple[int, int] = (5, 70)
    outro: tuple[int, int] | None = (20, 50)
    last_scene: tuple[int, int] = (0, 0)
    theme_db: float = -20
    fade: float = 0.3
    voice_over: tuple[float, float] | None = None  # The share of each theme that is talked over.
    changes_at: int | None = None
    without: tuple[int, ...] = ()
    jingle: bool = False
    quiz_tune: bool = False
    scored: bool = False  # Other music plays right up to each theme.
    hum: bool = False
    languages: bool = False
    formats: tuple[str, ...] = ("ac3",)


CASES = {
    "short-at-zero": Case(intro=(11, 11), cold_open=(0, 0), runtime=200),
    "short": Case(intro=(11, 13), outro=(12, 20), runtime=240),
    "long": Case(episodes=3, intro=(150, 150), outro=(80, 100), runtime=480),
    "minute-11": Case(episodes=3, cold_open=(655, 690), runtime=2100, formats=("mp2",)),
    "ambient": Case(theme_db=-44, fade=2.5),
    "voice-over": Case(episodes=5, theme_db=-26, voice_over=(0.2, 0.7)),
    "voice-throughout": Case(episodes=5, theme_db=-26, voice_over=(0, 1)),
    "theme-change": Case(episodes=7, changes_at=4),
    "one-without": Case(episodes=5, without=(0,), jingle=True),
    "mixed-codecs": Case(episodes=6, formats=tuple(FORMATS)[1:]),
    "languages": Case(languages=True),
    "last-scene": Case(last_scene=(15, 70), runtime=360),
    "two-episodes": Case(episodes=2),
    "jingle-and-silence": Case(episodes=5, intro=None, outro=None, jingle=True),
    "scored": Case(scored=True, last_scene=(10, 30)),
    "scored-pair": Case(episodes=2, scored=True, last_scene=(10, 30)),
    "hum": Case(hum=True, last_scene=(10, 30)),
    "hum-alone": Case(episodes=3, intro=None, outro=None, hum=True),
    "quiz": Case(outro=None, quiz_tune=True, runtime=480),
}
# Full seasons, for measuring cost.
FULL = {"episodes": 12, "runtime": 1260, "cold_open": (0, 300), "last_scene": (0, 20)}
COST_CASES = {
    "full-aac": Case(**FULL, formats=("aac",)),  # type: ignore[arg-type]
    "full-eac3": Case(**FULL, formats=("eac3-5.1",)),  # type: ignore[arg-type]
    "full-none": Case(12, 1260, intro=None, outro=None, jingle=True),
}


def _at_level(sound: Sound, decibels: float) -> Sound:
    return sound * np.float32(10 ** (decibels / 20) / max(float(sound.std()), 1e-6))


@cache
def _spoken_lines() -> list[Sound]:
    random = np.random.default_rng(0)
    lines = []
    for _ in range(SPOKEN_LINES):
        voice = f"en+{random.choice(['m1', 'm3', 'm7', 'f2', 'f4'])}"
        text = " ".join(random.choice(WORDS.split(), random.integers(3, 14)))
        wave = subprocess.check_output(["espeak-ng", "--stdout", "-v", voice, text])
        lines.append(_at_level(np.frombuffer(wave[44:], "<i2").astype(np.float32), -20))
    return lines


def _dialogue(random: np.random.Generator, samples: int) -> Sound:
    """Lines at varying speed; one in ten is verbatim, as catchphrases are."""
    sound = np.zeros(samples, np.float32)
    position = 0
    while position < samples:
        line = _spoken_lines()[random.integers(SPOKEN_LINES)]
        speed = 1 if random.random() < 0.1 else random.uniform(0.8, 1.25)
        line = line[np.arange(0, len(line) - 1, speed).astype(int)][: samples - position]
        sound[position : position + len(line)] = line
        position += len(line) + int(random.uniform(0, 0.8) * RATE)
    return sound


def _music(path: Path, random: np.random.Generator, seconds: float) -> Sound | None:
    with av.open(str(path), metadata_errors="replace") as container:
        spare = (container.duration or 0) / av.time_base - seconds - 15
        if spare < 3:
            return None
        container.seek(int(random.uniform(3, spare) * av.time_base))
        resampler = av.AudioResampler("flt", "mono", RATE, frame_size=RATE)
        parts: list[Sound] = []
        for frame in container.decode(audio=0):
            parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
            if len(parts) > seconds:
                break
    return np.concatenate(parts)[: int(seconds * RATE)]


class _Composer:
    """Cuts each piece from a track that the season has not used yet."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._tracks = sorted(p for folder in MUSIC_FOLDERS for p in Path(folder).glob("*.ogg"))
        # FFmpeg refuses the headers of some hr-* tracks.
        self._tracks = [p for p in self._tracks if not p.name.startswith(("silence", "hr-"))]
        random.shuffle(self._tracks)

    def piece(self, length: tuple[int, int], decibels: float, fade: float = 0.3) -> Sound:
        seconds = self._random.uniform(*length)
        while (sound := _music(self._tracks.pop(), self._random, seconds)) is None:
            pass
        ramp = np.minimum(np.arange(len(sound), dtype=np.float32) / (fade * RATE), 1)
        return _at_level(sound, decibels) * ramp * ramp[::-1]


def _encode(path: Path, format: str, tracks: dict[str, tuple[Sound, Sound]]) -> None:
    """Each track is its music and its speech; in 5.1, speech has the centre to itself."""
    _, codec, rate, layout, bit_rate = FORMATS[format]
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", rate=1)
        video.width, video.height, video.gop_size = 32, 32, 10
        picture = av.VideoFrame.from_ndarray(np.full((48, 32), 128, np.uint8), format="yuv420p")
        streams = []
        for language, (music, speech) in tracks.items():
            stream = cast(av.AudioStream, container.add_stream(codec, rate=rate, layout=layout))
            stream.bit_rate, stream.metadata["language"] = bit_rate, language
            stream.options = {"aac_coder": "fast"} if codec == "aac" else {}
            streams.append((stream, music, speech))
        for second in range(-(-len(music) // RATE)):
            picture.pts = second
            container.mux(video.encode(picture))
            for stream, music, speech in streams:
                m, s = (sound[second * RATE : (second + 1) * RATE] for sound in (music, speech))
                channels = {"mono": [m + s], "stereo": [m + s, 0.8 * m + s]}.get(
                    layout, [m, 0.8 * m, s, 0.1 * m, 0.3 * m, 0.2 * m]
                )
                frame = av.AudioFrame.from_ndarray(np.stack(channels), "fltp", layout)
                frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
                frame.pts = second * RATE
                container.mux(stream.encode(frame))
        container.mux(video.encode(None))
        for stream, _, _ in streams:
            container.mux(stream.encode(None))


def _write_season(folder: Path, case: Case, random: np.random.Generator) -> Truth:
    composer = _Composer(random)
    variants = [
        {
            kind: composer.piece(length, case.theme_db, case.fade)
            for kind, length in (("intro", case.intro), ("outro", case.outro))
            if length
        }
        for _ in range(2 if case.changes_at else 1)
    ]
    jingle, tune = composer.piece((4, 8), -18), composer.piece((20, 30), -20)
    score = composer.piece((120, 120), -34)
    truth: Truth = {}
    for number in range(case.episodes):
        samples = int((case.runtime + random.uniform(0, 30)) * RATE)
        music = np.zeros(samples, np.float32)
        talking = np.ones(samples, bool)
        # Every episode has some stretch of the same score under its dialogue.
        for _ in range(case.runtime // 150):
            cue = score[random.integers(90 * RATE) :][: random.integers(10 * RATE, 30 * RATE)]
            music[(at := random.integers(samples - len(cue))) : at + len(cue)] = cue
        placed: list[tuple[str, int, Sound]] = []
        if case.jingle:
            hush = np.zeros(12 * RATE, np.float32)
            placed.append(("", 100 * RATE, np.concatenate([hush, jingle, hush])))
            if not case.outro:
                placed.append(("", 0, np.concatenate([jingle, hush])))
                placed.append(("", samples - 2 * len(hush), np.tile(hush, 2)))
        if case.quiz_tune:
            for lead in (random.uniform(190, 230), random.uniform(70, 150)):
                placed.append(("", samples - int(lead * RATE), tune))
        themes = variants[number >= (case.changes_at or case.episodes)]
        for kind, theme in () if number in case.without else themes.items():
            start = int(random.uniform(*case.cold_open) * RATE)
            if kind == "outro":
                start = samples - len(theme) - int(random.uniform(*case.last_scene) * RATE)
            placed.append((kind, start, theme))
        for _, start, sound in placed if case.scored else ():
            around = slice(max(start - 20 * RATE, 0), start + len(sound) + 20 * RATE)
            seconds = len(music[around]) // RATE + 1
            music[around] = composer.piece((seconds, seconds), -22)[: len(music[around])]
        marks = {}
        for kind, start, sound in placed:
            stop = start + len(sound)
            music[start:stop], talking[start:stop] = sound, False
            if kind:
                marks[kind] = (start * 1000 // RATE, stop * 1000 // RATE)
                first, last = (start + int(len(sound) * x) for x in case.voice_over or (0, 0))
                talking[first:last] = True
        gain = np.float32(10 ** (random.uniform(-10, 2) / 20))
        music += random.standard_normal(samples, np.float32) * np.float32(10 ** (-70 / 20))
        if case.hum:
            phases = np.arange(RATE) * (2 * np.pi * 50 / RATE) + random.uniform(0, 6)
            hum = sum(np.sin(n * phases) / n for n in range(1, 12))
            music += np.resize(_at_level(np.asarray(hum, np.float32), -50), samples)
        languages = ["eng", "deu"][:: -1 if number % 2 else 1] if case.languages else ["eng"]
        tracks = {
            language: (music * gain, _dialogue(random, samples) * talking * gain)
            for language in languages
        }
        format = case.formats[number % len(case.formats)]
        name = f"s01e{number + 1:02}.{FORMATS[format][0]}"
        _encode(folder / name, format, tracks)
        truth[name] = marks
    return truth


def make_season(library: Path, name: str, seed: int) -> tuple[Path, Truth]:
    """Return the season's folder, and each file's marks in milliseconds."""
    folder = library / f"{name} {seed} (2020)" / "Season 01"
    truth_path = folder / "truth.json"
    if not truth_path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng([seed, zlib.crc32(name.encode())])
        truth = _write_season(folder, (CASES | COST_CASES)[name], random)
        truth_path.write_text(json.dumps(truth))
    return folder, json.loads(truth_path.read_text())
