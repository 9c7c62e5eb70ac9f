"""Decides whether a sound that two episodes share is a theme, and settles its edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np

from ister.catalog.kinds import SegmentType
from scanning.analysis.segments import templates
from scanning.analysis.segments.episodes import Episode, HopRange
from scanning.analysis.segments.fingerprints import FULL_SCALE_LEVEL, HOP_MS, SILENT, hops
from scanning.analysis.segments.marks import MAX_MS, is_plausible
from scanning.analysis.segments.matching import (
    CLEAN_ERROR,
    SHARED_ERROR,
    SharedSound,
    Voice,
    align,
    best_stretch,
    compare,
    follow,
    is_in_step,
    locate,
    probes,
)
from scanning.analysis.segments.templates import Template

# How many episodes settle a theme's edges; more when it is only heard under speech.
FOUNDERS, FAINT_FOUNDERS = 4, 6
# Music that is followed by more of the episode than this is a tune of the story, not its credits:
# twice its own length within these bounds, or less if it is talked over throughout.
LAST_SCENE_BOUNDS, MAX_SCENE_AFTER_FAINT = (hops(90), hops(150)), hops(45)
# Shared hiss or room tone is silence too.
MIN_THEME_DBFS = -62
MIN_AUDIBLE = hops(8.5)
# Two episodes agree on an edge when theirs is this close to that of all.
_AGREEMENT = hops(1.5)
_MIN_FAINT_AGREEMENT = 0.8
# Two of three may also share a line or a logo next to the theme.
_STRAY_SOUND = hops(7)
# Shorter shared sounds after the credits are the studios' logos.
LOGO = hops(15)
_LOGO_GAP = hops(20)
_FRINGE_ERROR = 0.025
# As much as 20 s of music under speech; a piece of the score under dialogue gives far less.
_PAIR_EVIDENCE = hops(20) * 0.08


@dataclass(frozen=True, slots=True)
class Theme:
    """A shared sound, in the time of the first voice, and the episodes that have it."""

    run: SharedSound
    voices: tuple[Voice, ...]


@dataclass(frozen=True, slots=True)
class Pairs:
    """When two episodes are enough proof of a theme. Two may also share a recap or a tune."""

    season_size: int
    has_theme: bool

    def suffice(self, theme: Theme) -> bool:
        if theme.run.is_clean:
            return self.season_size <= 4 or (self.has_theme and len(theme.run.span) >= LOGO)
        return self.season_size == 2 and theme.run.evidence > _PAIR_EVIDENCE


def longest_run(kind: SegmentType) -> int:
    return hops(MAX_MS[kind] / 1000) * 11 // 10


def could_be_theme(kind: SegmentType, episode: Episode, span: HopRange) -> bool:
    if not is_plausible(kind, len(span) * HOP_MS) or not episode.expects(kind, span):
        return False
    levels = episode.listen(span).levels
    loud = np.percentile(levels, 75) > FULL_SCALE_LEVEL + MIN_THEME_DBFS
    return bool(loud and np.count_nonzero(levels > SILENT) >= MIN_AUDIBLE)


def is_same_film(theme: Theme) -> bool:
    """Tell whether two files are one episode, which shares everything and proves no theme."""
    one, other = (voice.episode.span for voice in theme.voices)
    return abs(len(one) - len(other)) < _AGREEMENT


def _edges_agree(kind: SegmentType, theme: Theme) -> bool:
    """Tell whether the sound starts and ends alike everywhere, as a theme does."""
    run, voices = theme.run, theme.voices
    slips = {}
    for pair in combinations(voices, 2):
        own = follow(pair, run.span, longest_run(kind)).span
        slips[pair] = np.abs([own.start - run.span.start, own.stop - run.span.stop])
    if not run.is_clean:
        return float(np.mean(np.array([*slips.values()]) <= _AGREEMENT)) >= _MIN_FAINT_AGREEMENT
    # Credits that close the episode are often cut to fit, and then one edge has to do.
    closing = kind is SegmentType.OUTRO and _last_scene(theme) <= _LOGO_GAP
    for three in combinations(voices, 3):
        own_slips = np.array([slips[pair] for pair in combinations(three, 2)])
        *_, second_worst, worst = np.sort(own_slips, axis=None)
        if second_worst <= _AGREEMENT and worst <= _STRAY_SOUND:
            return True
        if closing and own_slips.max(axis=0).min() <= _AGREEMENT:
            return True
    return False


def _last_scene(theme: Theme) -> float:
    return median(v.episode.span.stop - v.lag - theme.run.span.stop for v in theme.voices)


def _story_goes_on(theme: Theme) -> bool:
    allowed = np.clip(2 * len(theme.run.span), *LAST_SCENE_BOUNDS)
    return _last_scene(theme) > (allowed if theme.run.is_clean else MAX_SCENE_AFTER_FAINT)


def _recurs(kind: SegmentType, theme: Theme) -> bool:
    """Tell whether the same music also plays elsewhere in the first episode's window."""
    episode, span = theme.voices[0].episode, theme.run.span
    window = episode.windows(kind)[0]
    bar = CLEAN_ERROR if theme.run.is_clean else SHARED_ERROR
    for rest in (HopRange(window.start, span.start), HopRange(span.stop, window.stop)):
        for probe in probes(span) if rest else ():
            for offset in locate(episode.listen(probe), episode.listen(rest)):
                again = Voice(episode, rest.start + offset - probe.start)
                near = probe.widened(LOGO // 3).within(span)
                if np.median(compare(episode.listen(near), again.listen(near))) < bar:
                    return True
    return False


def _is_in_show_music(kind: SegmentType, theme: Theme) -> bool:
    mid_episode = kind is SegmentType.OUTRO and _last_scene(theme) > _LOGO_GAP
    return (mid_episode or not theme.run.is_clean) and _recurs(kind, theme)


def _without_fringes(run: SharedSound) -> SharedSound:
    """Trim the faint edges of what two episodes share, as those may agree by chance."""
    kept = best_stretch(run.errors + _FRINGE_ERROR)
    return SharedSound(kept.shifted(run.span.start), run.errors[kept.start : kept.stop])


def confirm(
    kind: SegmentType, pair: Theme, witnesses: Sequence[Episode], pairs: Pairs
) -> Theme | None:
    """Look for a pair's run in further episodes, and settle its edges among all that have it."""
    anchor = pair.voices[0].episode
    if not pair.run.is_clean:
        span = pair.run.span
        aligned = (pair.voices[0], align(pair.voices[1], anchor.listen(span), span))
        pair = Theme(follow(aligned, span, longest_run(kind)), aligned)
    span = pair.run.span
    if not could_be_theme(kind, anchor, span):
        return None
    if not is_in_step(*(voice.listen(span) for voice in pair.voices)):
        return None
    if _is_in_show_music(kind, pair):
        return None
    template = Template.cut(anchor, pair.run.span)
    voices = list(pair.voices)
    wanted = FOUNDERS if pair.run.is_clean else FAINT_FOUNDERS
    misses = 0
    for witness in witnesses:
        if len(voices) == wanted or any(v.episode.position == witness.position for v in voices):
            continue
        if match := templates.find(kind, [template], witness, thorough=True):
            voices.append(match.voice)
            continue
        misses += 1
        # Music under speech is more often the score than a theme, unless most episodes have it.
        if not pair.run.is_clean and 3 * misses > len(witnesses):
            return None
    run = follow(voices, pair.run.span, longest_run(kind))
    if len(voices) == 2 and run.is_clean:
        run = _without_fringes(run)
    theme = Theme(run, tuple(voices))
    if not could_be_theme(kind, anchor, run.span):
        return None
    if kind is SegmentType.OUTRO and _story_goes_on(theme):
        return None
    if len(voices) == 2:
        return theme if pairs.suffice(theme) else None
    return theme if _edges_agree(kind, theme) else None
