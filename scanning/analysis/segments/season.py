"""Decides which episodes of a season to compare, and in what order.

The same input always asks for the same sound in the same order. So a search that is cut short
loses nothing: run again with the fingerprints so far, it is soon back where it stopped.
"""

from collections.abc import Sequence

from ister.catalog.kinds import SegmentType
from scanning.analysis.segments import templates
from scanning.analysis.segments.confirmation import Pairs
from scanning.analysis.segments.discovery import discover
from scanning.analysis.segments.episodes import Episode, HopRange
from scanning.analysis.segments.matching import GRID, probes
from scanning.analysis.segments.templates import Template

MAX_TEMPLATES = 4
PARTNERS = 2
WITNESSES = 5
# A season is taken to have no further theme after this many episodes showed none.
MAX_FRUITLESS_ANCHORS = 3


def from_the_ends(episodes: Sequence[Episode]) -> list[Episode]:
    """Order as first, last, second and so on, to meet both sides of a change of theme early."""
    count = len(episodes)
    return [episodes[n] for n in sorted(range(count), key=lambda n: min(n, count - n - 0.5))]


class _Search:
    def __init__(self, kind: SegmentType, episodes: Sequence[Episode]) -> None:
        self.kind = kind
        self.season_size = len({episode.position for episode in episodes})
        self.open = [e for e in episodes if kind not in e.settled and e.windows(kind)]
        self.found: dict[Episode, HopRange] = {}
        self.known = {e: span for e in episodes if (span := e.settled.get(kind))}
        self.discovered: list[Template] = []

    def run(self) -> dict[Episode, HopRange]:
        self._match_all(thorough=False)
        fruitless: list[Episode] = []
        while anchor := self._next_anchor(fruitless):
            if self._match(anchor, thorough=True):
                continue
            if self._discover(anchor, fruitless):
                self._match_all(thorough=False)
            else:
                fruitless.append(anchor)
        self._match_all(thorough=True)
        return self.found

    def _templates(self, episode: Episode) -> list[Template]:
        """Return this search's discoveries, and one of each length among the earlier marks."""

        def cost(source: Episode) -> tuple[bool, int]:
            span = self.known[source]
            unheard = source.recording.fingerprint.gaps(span.start, span.stop)
            return bool(unheard), abs(source.position - episode.position)

        chosen: list[Episode] = []
        for source in sorted(self.known, key=cost):
            length = len(self.known[source])
            alike = [other for other in chosen if abs(len(self.known[other]) - length) < GRID // 8]
            if len(chosen) < MAX_TEMPLATES and not (alike and self._repeats(source, alike)):
                chosen.append(source)
        return self.discovered + [Template.cut(source, self.known[source]) for source in chosen]

    def _repeats(self, source: Episode, others: Sequence[Episode]) -> bool:
        """Tell whether a mark is the same theme as one of the others, by its fingerprint."""
        span = self.known[source]
        heard = source.recording.fingerprint.excerpt(span.start, span.stop)
        return any(Template.cut(other, self.known[other]).admits(heard) for other in others)

    def _match(self, episode: Episode, *, thorough: bool) -> bool:
        match = templates.find(self.kind, self._templates(episode), episode, thorough=thorough)
        if match:
            self._mark(episode, match.span)
        return match is not None

    def _match_all(self, *, thorough: bool) -> None:
        for episode in from_the_ends(self.open):
            self._match(episode, thorough=thorough)

    def _mark(self, episode: Episode, span: HopRange) -> None:
        self.open.remove(episode)
        fingerprint = episode.recording.fingerprint
        # In a file out of reach, a run may end only because the stored sound does.
        edges = (HopRange(edge, edge).widened(1) for edge in (span.start, span.stop))
        if episode.recording.read or not any(fingerprint.gaps(e.start, e.stop) for e in edges):
            self.found[episode] = span.within(HopRange(0, len(fingerprint.levels)))

    def _next_anchor(self, fruitless: Sequence[Episode]) -> Episode | None:
        """Return the episode farthest from those that led nowhere: first, last, middle."""
        if sum(e.recording.fingerprint.is_audible for e in fruitless) >= MAX_FRUITLESS_ANCHORS:
            return None
        return max(
            (e for e in self.open if e.fresh and e not in fruitless),
            key=lambda e: min((abs(e.position - f.position) for f in fruitless), default=0),
            default=None,
        )

    def _was_probed(self, episode: Episode) -> bool:
        gaps = episode.recording.fingerprint.gaps
        return not any(gaps(p.start, p.stop) for p in probes(episode.windows(self.kind)[0]))

    def _discover(self, anchor: Episode, fruitless: Sequence[Episode]) -> bool:
        others = [episode for episode in self.open if episode.position != anchor.position]
        others.sort(key=lambda episode: abs(episode.position - anchor.position))
        # Earlier episodes are decoded again only if no other will do; so are new ones on the
        # last try, when the season most likely has no theme.
        last_try = len(fruitless) >= MAX_FRUITLESS_ANCHORS - 1
        costly = {e for e in others if (last_try or not e.fresh) and not self._was_probed(e)}
        partners = sorted(others, key=costly.__contains__)[:PARTNERS]
        # Those that were heard whole cost no decoding, and join a theme that skips neighbours.
        partners += [e for e in fruitless if e in others and e not in partners][:1]
        if last_try:
            others.sort(key=lambda episode: (episode in fruitless, episode in costly))
        pairs = Pairs(self.season_size, has_theme=bool(self.known or self.found))
        matches = discover(self.kind, anchor, partners, others[:WITNESSES], pairs)
        if not matches:
            return False
        template = Template.cut(anchor, matches[0].span)
        self.discovered.append(template)
        self._mark(anchor, template.span)
        for match in matches[1:]:
            if span := templates.extent(self.kind, template, match.voice):
                self._mark(match.voice.episode, span)
        return True


def detect(kind: SegmentType, episodes: Sequence[Episode]) -> dict[Episode, HopRange]:
    """Find the theme in those of a season's episodes, given in order, where it is not settled."""
    return _Search(kind, episodes).run()
