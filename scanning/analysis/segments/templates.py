"""Finds a known theme in an episode, listening to as little of the episode as will do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ister.catalog.kinds import SegmentType
from scanning.analysis.segments.episodes import Episode, HopRange
from scanning.analysis.segments.fingerprints import HOP_MS, SILENT, Fingerprint, hops
from scanning.analysis.segments.marks import is_plausible
from scanning.analysis.segments.matching import (
    CHANCE,
    GRID,
    PROBE,
    SHARED_ERROR,
    Errors,
    SharedSound,
    Voice,
    align,
    best_stretch,
    compare,
    is_in_step,
    locate,
    probes,
)

_EDGE = hops(3)
# Speech may drown this much of a theme's edge, and the theme is still taken to be whole.
_DROWNED = hops(2)
_FAINT_ERROR = 0.48
# Less than this much of a theme, under other sound, is the score quoting it.
_MIN_COVERAGE = 0.8


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    source: Episode
    span: HopRange
    sound: Fingerprint

    @classmethod
    def cut(cls, source: Episode, span: HopRange) -> "Template":
        return cls(source, span, source.listen(span))

    def admits(self, sound: Fingerprint) -> bool:
        """Tell whether the fingerprinted parts of `sound`, if any, begin like this theme."""
        audible = sound.levels > SILENT
        if not audible.any():
            return True
        shifts = range(-_DROWNED // 2, _DROWNED // 2, 2)
        candidates = (self.sound.excerpt(shift, shift + len(audible)) for shift in shifts)
        return any(compare(sound, own)[audible].mean() < SHARED_ERROR for own in candidates)


@dataclass(frozen=True, slots=True)
class TemplateMatch:
    """The part of a template that an episode plays, in the template's time."""

    voice: Voice
    run: SharedSound

    @property
    def span(self) -> HopRange:
        return self.run.span.shifted(self.voice.lag)


def _search_order(
    kind: SegmentType, episode: Episode, template: Template
) -> tuple[list[HopRange], ...]:
    """Return probes just close enough together to hit the whole template, and then all of them."""
    own, source = episode.span, template.source.span
    lag = own.start - source.start if kind is SegmentType.INTRO else own.stop - source.stop
    expected = round(((template.span.start + template.span.stop - PROBE) // 2 + lag) / GRID)
    stride = max((len(template.span) - PROBE) // GRID, 1)
    every = [probe for window in episode.windows(kind) for probe in probes(window)]
    coarse = [probe for probe in every if (probe.start // GRID - expected) % stride == 0]
    # Beyond the likeliest place, reading forward is cheaper than seeking to and fro.
    coarse.sort(key=lambda probe: probe.start != expected * GRID)
    return coarse, every


def _errors(template: Template, voice: Voice, part: HopRange) -> Errors:
    expected = template.sound.excerpt(part.start, part.stop)
    return compare(expected, voice.listen(part.shifted(template.span.start)))


def _is_drowned(errors: Errors) -> bool:
    return len(errors) <= _DROWNED or float(errors.mean()) < _FAINT_ERROR


def _measure(template: Template, voice: Voice, hit: int) -> TemplateMatch | None:
    """Return how much of the template the voice plays, given that it does so at offset `hit`."""
    length = len(template.span)
    around = HopRange(hit, hit + PROBE).widened(_EDGE).within(HopRange(0, length))
    if (errors := _errors(template, voice, around)).mean() > SHARED_ERROR:
        return None
    # With both edges clearly in place, the middle needs no decoding.
    edges = [_errors(template, voice, HopRange(at, at + _EDGE)) for at in (0, length - _EDGE)]
    run = SharedSound(template.span, np.full(length, np.median(np.concatenate([errors, *edges]))))
    if run.is_clean and all(len(best_stretch(edge)) > _EDGE - hops(0.5) for edge in edges):
        return TemplateMatch(voice, run)
    voice = align(voice, template.sound, template.span)
    run = _measure_all(template, voice)
    if len(run.span) < _EDGE:
        return None
    own = run.span.shifted(-template.span.start)
    if is_in_step(template.sound.excerpt(own.start, own.stop), voice.listen(run.span)):
        return TemplateMatch(voice, run)
    return None


def _measure_all(template: Template, voice: Voice) -> SharedSound:
    length = len(template.span)
    errors = _errors(template, voice, HopRange(0, length))
    shared = best_stretch(errors)
    start = 0 if _is_drowned(errors[: shared.start]) else shared.start
    stop = length if _is_drowned(errors[shared.stop :]) else shared.stop
    return SharedSound(HopRange(start, stop).shifted(template.span.start), errors[start:stop])


def extent(kind: SegmentType, template: Template, voice: Voice) -> HopRange | None:
    """Return where an episode plays the template, when the lag is already known."""
    span = _measure_all(template, voice).span.shifted(voice.lag)
    return span if is_plausible(kind, len(span) * HOP_MS) else None


def _match_at(
    kind: SegmentType, template: Template, episode: Episode, probe: HopRange
) -> TemplateMatch | None:
    """Return the best run of the template that contains this probe of the episode."""
    matches = []
    for offset in locate(episode.listen(probe), template.sound):
        voice = Voice(episode, probe.start - offset - template.span.start)
        match = _measure(template, voice, offset)
        if match is None or not is_plausible(kind, len(match.span) * HOP_MS):
            continue
        run = match.run
        if episode.expects(kind, match.span) and run.evidence > len(run.span) * (
            CHANCE - SHARED_ERROR
        ):
            matches.append(match)
            if run.span == template.span and run.is_clean:
                break
    return max(matches, key=lambda match: match.run.evidence, default=None)


def _matches(
    kind: SegmentType, templates: Sequence[Template], episode: Episode, thorough: bool
) -> Iterator[tuple[Template, TemplateMatch]]:
    orders = [_search_order(kind, episode, template) for template in templates]
    coarse = [probe for order in orders for probe in order[0]]
    fine = [probe for order in orders for probe in order[1] if thorough]
    for probe in dict.fromkeys(coarse + fine):
        for template in templates:
            if match := _match_at(kind, template, episode, probe):
                yield template, match


def find(
    kind: SegmentType, templates: Sequence[Template], episode: Episode, *, thorough: bool
) -> TemplateMatch | None:
    """Stop at the first whole theme. Failing that, take a shortened one that is beyond doubt."""
    partial = []
    for template, match in _matches(kind, templates, episode, thorough):
        run, whole = match.run, template.span
        if run.span == whole:
            return match
        shares_an_edge = run.span.start == whole.start or run.span.stop == whole.stop
        if len(run.span) >= _MIN_COVERAGE * len(whole) or (run.is_clean and shares_an_edge):
            partial.append(match)
    return max(partial, key=lambda s: s.run.evidence, default=None) if thorough else None
