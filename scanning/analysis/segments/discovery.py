"""Discovers a theme that is not known yet: all of one episode's window against probes of others."""

from collections.abc import Iterator, Sequence
from functools import cache

from ister.catalog.kinds import SegmentType
from scanning.analysis.segments.confirmation import (
    LOGO,
    Pairs,
    Theme,
    confirm,
    could_be_theme,
    is_same_film,
    longest_run,
)
from scanning.analysis.segments.episodes import Episode, HopRange
from scanning.analysis.segments.fingerprints import hops
from scanning.analysis.segments.matching import (
    PROBE,
    Voice,
    follow,
    locate,
    pooled_errors,
    probes,
)
from scanning.analysis.segments.templates import TemplateMatch

MAX_CANDIDATES = 3
_GOING_ON_ERROR = 0.46


def _goes_on(voices: Sequence[Voice], hit: HopRange) -> bool:
    """Tell whether the sound is also shared 3.5 s before or after the hit, as a theme is."""
    beside = (hit.shifted(hops(side)) for side in (3.5, -3.5))
    return any(pooled_errors(voices, span).mean() < _GOING_ON_ERROR for span in beside)


def _searches(
    kind: SegmentType, anchor: Episode, partner: Episode, *, widened: bool
) -> Iterator[tuple[HopRange, list[HopRange]]]:
    """Yield each probe of the partner, with the anchor's windows not yet searched for it."""
    own, others = anchor.windows(kind), partner.windows(kind)
    yield from ((probe, own[1:] if widened else own[:1]) for probe in probes(others[0]))
    if widened:
        yield from ((probe, own) for window in others[1:] for probe in probes(window))


def _shared(
    kind: SegmentType, anchor: Episode, partner: Episode, *, widened: bool
) -> Iterator[Theme]:
    """Yield every plausible run that two episodes share in their usual windows, or beyond those."""
    sound_of = cache(lambda window: anchor.listen(window.widened(PROBE)))
    covered: list[HopRange] = []
    for probe, windows in _searches(kind, anchor, partner, widened=widened):
        if any(len(span.within(probe)) == PROBE for span in covered):
            continue
        themes = []
        for window in windows:
            for offset in locate(partner.listen(probe), sound_of(window)):
                hit = HopRange(offset - PROBE, offset).shifted(window.start)
                voices = (Voice(anchor), Voice(partner, probe.start - hit.start))
                if _goes_on(voices, hit):
                    themes.append(Theme(follow(voices, hit, longest_run(kind)), voices))
        if theme := max(themes, key=lambda theme: theme.run.evidence, default=None):
            span = theme.run.span
            covered.append(span.shifted(theme.voices[1].lag))
            if len(span) > longest_run(kind) and theme.run.is_clean and is_same_film(theme):
                return
            if all(could_be_theme(kind, v.episode, span.shifted(v.lag)) for v in theme.voices):
                yield theme


def _ranked(kind: SegmentType, themes: list[Theme]) -> list[Theme]:
    """Order the candidates. Of those under speech, which are many, keep only the strongest."""
    themes = sorted(themes, key=lambda theme: -theme.run.evidence)
    themes = [theme for n, theme in enumerate(themes) if n == 0 or theme.run.is_clean]
    if kind is SegmentType.OUTRO:
        themes.sort(key=lambda t: (len(t.run.span) < LOGO, -t.run.span.stop // LOGO))
    return themes


def discover(
    kind: SegmentType,
    anchor: Episode,
    partners: Sequence[Episode],
    witnesses: Sequence[Episode],
    pairs: Pairs,
) -> list[TemplateMatch]:
    """Return the anchor's theme in each episode that helped to find it, the anchor first."""

    def confirmed(*, widened: bool) -> Iterator[Theme]:
        # Fingerprint it even without a partner, which may come later or be elsewhere.
        for window in anchor.windows(kind)[: None if widened else 1]:
            anchor.listen(window)
        tried: list[HopRange] = []
        for partner in partners:
            candidates = _ranked(kind, list(_shared(kind, anchor, partner, widened=widened)))
            for candidate in candidates[:MAX_CANDIDATES]:
                if candidate.run.span not in tried:
                    tried.append(candidate.run.span)
                    if theme := confirm(kind, candidate, witnesses, pairs):
                        yield theme

    theme = next(confirmed(widened=False), None)
    if theme is None or not theme.run.is_clean:
        # Music under speech may be the score, with the theme itself still to come.
        later = confirmed(widened=True)
        theme = next((found for found in later if found.run.is_clean or theme is None), theme)
    return [TemplateMatch(voice, theme.run) for voice in theme.voices] if theme else []
