"""Which of a provider's results is the item, if that is beyond doubt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ister.catalog.search.words import words_of
from metadata.findings import Candidate, Subject

# Among namesakes, one is meant if it has this many votes, and this many times those of any other.
MIN_RENOWN = 100
RENOWN_LEAD = 20
_ARTICLE = re.compile(r"^(?:the|an?) (?=.)|, (?:the|an?)$", re.IGNORECASE)
_QUALIFIER = re.compile(
    r"\s*[(\[](?:US|UK|AU|[^()\[\]]*\b(?i:edition|remaster(?:ed)?|deluxe|unabridged)\b[^()\[\]]*)[)\]]$"
)
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}


@dataclass(frozen=True, slots=True)
class Verdict:
    candidate: Candidate | None
    reason: str = ""


def without_qualifier(name: str) -> str:
    """Drop what tells releases apart and is no part of a title: "(US)", "[Deluxe Edition]"."""
    return _QUALIFIER.sub("", name) or name


def likeness_key(name: str) -> str:
    """Ignore case, accents, punctuation, spaces and a leading article."""
    return "".join(_NUMERALS.get(word, word) for word in words_of(_ARTICLE.sub("", name)))


def namesakes(subject: Subject, candidates: Sequence[Candidate]) -> list[Candidate]:
    names = {likeness_key(n) for name in subject.names for n in (name, without_qualifier(name))}
    return [c for c in candidates if not names.isdisjoint(map(likeness_key, c.titles))]


def choose(
    subject: Subject,
    candidates: Sequence[Candidate],
    *,
    reissued: bool = False,
    has_duplicates: bool = False,
) -> Verdict:
    """`reissued`: the files' year may be a later edition's. `has_duplicates`: the provider
    lists one work several times."""
    fitting = list({c.external_id: c for c in namesakes(subject, candidates)}.values())
    if not fitting:
        nearest = f" The nearest is {_listed(candidates[:1])}." if candidates else ""
        return Verdict(None, f'Nothing is called "{subject.names[0]}".{nearest}')
    if subject.creator:
        creator = likeness_key(subject.creator)
        own = [c for c in fitting if c.creators is None or creator in map(likeness_key, c.creators)]
        if not own:
            return Verdict(None, f"None with this title is by {subject.creator}.")
        fitting = own
    if year := subject.year:
        exact = [c for c in fitting if c.year == year]
        near = [c for c in fitting if c.year is None or abs(c.year - year) <= 1]
        earlier = [c for c in fitting if reissued and (c.year or 0) < year]
        # A famous film's premiere may be a year off, and an obscure namesake's just right.
        leader = _leader(near) if exact and not reissued else None
        timely = [leader] if leader else exact or near or earlier
        if not timely:
            return Verdict(None, f"None is from {year}. There is {_listed(fitting)}.")
        fitting = timely
    is_one_work = has_duplicates and (subject.creator or len({c.creators for c in fitting}) == 1)
    if len(fitting) == 1 or is_one_work:
        return Verdict(max(fitting, key=lambda candidate: candidate.renown))
    if leader := _leader(fitting):
        return Verdict(leader)
    return Verdict(None, f"Several fit: {_listed(fitting)}. Pick one, or add a year or an id.")


def episode_called(title: str, listed: Sequence[tuple[str | None, int | None]]) -> int | None:
    """Return the number of the only episode with this title."""
    wanted = likeness_key(title)
    numbers = {number for name, number in listed if name and likeness_key(name) == wanted}
    return numbers.pop() if len(numbers) == 1 else None


def better_reading(with_year: Verdict, without: Verdict) -> Verdict:
    """Choose between "Godzilla" of 2000 and "Godzilla 2000": the better known wins."""
    found = [verdict for verdict in (with_year, without) if verdict.candidate]
    return max(found, key=lambda v: v.candidate.renown if v.candidate else 0, default=with_year)


def _leader(candidates: Sequence[Candidate]) -> Candidate | None:
    first, *others = sorted(candidates, key=lambda candidate: -candidate.renown)
    runner_up = others[0].renown if others else 0
    return first if first.renown >= max(MIN_RENOWN, RENOWN_LEAD * runner_up) else None


def _listed(candidates: Sequence[Candidate]) -> str:
    return ", ".join(f'"{c.titles[0]}" ({c.year or "no year"})' for c in candidates[:3])
