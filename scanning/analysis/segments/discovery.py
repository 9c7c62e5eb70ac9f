"""Discovers a theme that is not known yet: all of one episode's window against probes of others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from statistics import median

import numpy as np

from ister.catalog.kinds import SegmentType
from scanning.analysis.segments import templates
from scanning.analysis.segments.episodes import Episode, Span
from scanning.analysis.segments.fingerprints import FULL_SCALE_LEVEL, HOP_MS, SILENT, hops
from scanning.analysis.segments.marks import MAX_MS, is_plausible
from scanning.analysis.segments.matching import (
    CLEAN_ERROR,
    PROBE,
    SHARED_ERROR,
    Run,
    Voice,
    align,
    best_stretch,
    compare,
    follow,
    is_in_step,
    locate,
    pooled_errors,
    probes,
)
from scanning.analysis.segments.templates import Sighting, Template

# How many episodes settle a theme's edges; more when it is only heard under speech.
FOUNDERS, FAINT_FOUNDERS = 4, 6
MAX_CANDIDATES = 3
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
_LOGO = hops(15)
_LOGO_GAP = hops(20)
_FRINGE_ERROR = 0.025
_GOING_ON_ERROR = 0.46
# As much as 20 s of music under speech; a piece of the score under dialogue gives far less.
_PAIR_EVIDENCE = hops(20) * 0.08


@dataclass(frozen=True, slots=True)
class Theme:
    """A run in the time of the first voice, and the episodes that were found to share it."""

    run: Run
    voices: tuple[Voice, ...]


@dataclass(frozen=True, slots=True)
class Pairs:
    """When two episodes are proof enough: a recap or a piece of the score is shared by two, too."""

    season_size: int
    has_theme: bool

    def suffice(self, theme: Theme) -> bool:
        if theme.run.is_clean:
            return self.season_size <= 4 or (self.has_theme and len(theme.run.span) >= _LOGO)
        return self.season_size == 2 and theme.run.evidence > _PAIR_EVIDENCE


def _limit(kind: SegmentType) -> int:
    return hops(MAX_MS[kind] / 1000) * 11 // 10


def _could_be_theme(kind: SegmentType, episode: Episode, span: Span) -> bool:
    if not is_plausible(kind, len(span) * HOP_MS) or not episode.expects(kind, span):
        return False
    levels = episode.listen(span).levels
    loud = np.percentile(levels, 75) > FULL_SCALE_LEVEL + MIN_THEME_DBFS
    return bool(loud and np.count_nonzero(levels > SILENT) >= MIN_AUDIBLE)


def _goes_on(voices: Sequence[Voice], hit: Span) -> bool:
    """A theme around the hit also covers a moment 3.5 s before or after it."""
    beside = (hit.shifted(hops(side)) for side in (3.5, -3.5))
    return any(pooled_errors(voices, span).mean() < _GOING_ON_ERROR for span in beside)


def _searches(
    kind: SegmentType, anchor: Episode, partner: Episode, *, widened: bool
) -> Iterator[tuple[Span, list[Span]]]:
    """Each probe of the partner, and the anchor's windows in which it was not sought before."""
    own, others = anchor.windows(kind), partner.windows(kind)
    yield from ((probe, own[1:] if widened else own[:1]) for probe in probes(others[0]))
    if widened:
        yield from ((probe, own) for window in others[1:] for probe in probes(window))


def _shared(
    kind: SegmentType, anchor: Episode, partner: Episode, *, widened: bool
) -> Iterator[Theme]:
    """Every plausible run that two episodes share in their usual windows, or beyond those."""
    sound_of = cache(lambda window: anchor.listen(window.widened(PROBE)))
    covered: list[Span] = []
    for probe, windows in _searches(kind, anchor, partner, widened=widened):
        if any(len(span.within(probe)) == PROBE for span in covered):
            continue
        themes = []
        for window in windows:
            for offset in locate(partner.listen(probe), sound_of(window)):
                hit = Span(offset - PROBE, offset).shifted(window.start)
                voices = (Voice(anchor), Voice(partner, probe.start - hit.start))
                if _goes_on(voices, hit):
                    themes.append(Theme(follow(voices, hit, _limit(kind)), voices))
        if theme := max(themes, key=lambda theme: theme.run.evidence, default=None):
            span = theme.run.span
            covered.append(span.shifted(theme.voices[1].lag))
            if len(span) > _limit(kind) and theme.run.is_clean and _same_film(theme):
                return
            if all(_could_be_theme(kind, v.episode, span.shifted(v.lag)) for v in theme.voices):
                yield theme


def _same_film(theme: Theme) -> bool:
    """One episode under two names shares everything, and so says nothing about themes."""
    one, other = (voice.episode.span for voice in theme.voices)
    return abs(len(one) - len(other)) < _AGREEMENT


def _ranked(kind: SegmentType, themes: list[Theme]) -> list[Theme]:
    """Of the runs under speech, which a scored show has many of, only the strongest is kept."""
    themes = sorted(themes, key=lambda theme: -theme.run.evidence)
    themes = [theme for n, theme in enumerate(themes) if n == 0 or theme.run.is_clean]
    if kind is SegmentType.OUTRO:
        themes.sort(key=lambda t: (len(t.run.span) < _LOGO, -t.run.span.stop // _LOGO))
    return themes


def _edges_agree(kind: SegmentType, theme: Theme) -> bool:
    """A theme starts and ends alike everywhere; pieces of the same score merely overlap."""
    run, voices = theme.run, theme.voices
    slips = {}
    for pair in combinations(voices, 2):
        own = follow(pair, run.span, _limit(kind)).span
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
    """Whether the same music also plays elsewhere in the first episode's window."""
    episode, span = theme.voices[0].episode, theme.run.span
    window = episode.windows(kind)[0]
    bar = CLEAN_ERROR if theme.run.is_clean else SHARED_ERROR
    for rest in (Span(window.start, span.start), Span(span.stop, window.stop)):
        for probe in probes(span) if rest else ():
            for offset in locate(episode.listen(probe), episode.listen(rest)):
                again = Voice(episode, rest.start + offset - probe.start)
                near = probe.widened(_LOGO // 3).within(span)
                if np.median(compare(episode.listen(near), again.listen(near))) < bar:
                    return True
    return False


def _is_in_show_music(kind: SegmentType, theme: Theme) -> bool:
    mid_episode = kind is SegmentType.OUTRO and _last_scene(theme) > _LOGO_GAP
    return (mid_episode or not theme.run.is_clean) and _recurs(kind, theme)


def _without_fringes(run: Run) -> Run:
    """Two scores can agree faintly by chance, and no third episode is there to outvote them."""
    kept = best_stretch(run.errors + _FRINGE_ERROR)
    return Run(kept.shifted(run.span.start), run.errors[kept.start : kept.stop])


def _confirm(
    kind: SegmentType, pair: Theme, witnesses: Sequence[Episode], pairs: Pairs
) -> Theme | None:
    """Look for a pair's run in further episodes, and settle its edges among all that have it."""
    anchor = pair.voices[0].episode
    if not pair.run.is_clean:
        span = pair.run.span
        aligned = (pair.voices[0], align(pair.voices[1], anchor.listen(span), span))
        pair = Theme(follow(aligned, span, _limit(kind)), aligned)
    span = pair.run.span
    if not _could_be_theme(kind, anchor, span):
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
        if sighting := templates.find(kind, [template], witness, thorough=True):
            voices.append(sighting.voice)
            continue
        misses += 1
        # Music under speech is more often the score than a theme, unless most episodes have it.
        if not pair.run.is_clean and 3 * misses > len(witnesses):
            return None
    run = follow(voices, pair.run.span, _limit(kind))
    if len(voices) == 2 and run.is_clean:
        run = _without_fringes(run)
    theme = Theme(run, tuple(voices))
    if not _could_be_theme(kind, anchor, run.span):
        return None
    if kind is SegmentType.OUTRO and _story_goes_on(theme):
        return None
    if len(voices) == 2:
        return theme if pairs.suffice(theme) else None
    return theme if _edges_agree(kind, theme) else None


def discover(
    kind: SegmentType,
    anchor: Episode,
    partners: Sequence[Episode],
    witnesses: Sequence[Episode],
    pairs: Pairs,
) -> list[Sighting]:
    """The anchor's theme in each episode that helped to find it, the anchor first; or nothing."""
    for widened in (False, True):
        # Heard even without a partner: one may come later, or be on another node.
        for window in anchor.windows(kind)[: None if widened else 1]:
            anchor.listen(window)
        tried: list[Span] = []
        for partner in partners:
            candidates = _ranked(kind, list(_shared(kind, anchor, partner, widened=widened)))
            for candidate in candidates[:MAX_CANDIDATES]:
                if candidate.run.span in tried:
                    continue
                tried.append(candidate.run.span)
                if theme := _confirm(kind, candidate, witnesses, pairs):
                    return [Sighting(voice, theme.run) for voice in theme.voices]
    return []
