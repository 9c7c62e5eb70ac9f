"""What makes two files one work and two names one person, and how names sort. All of it is pure.

An admin's pin decides first. Then ids do: equal ones are one work, and different ones of one scheme
are two. Then equal keys are one work, unless both sides state a trait and disagree on it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import takewhile
from typing import Any, NamedTuple

from ister.storage.names import legible, parent_of

MAX_KEY_LENGTH = 400  # PostgreSQL indexes at most 2,700 bytes of a value.
MAX_SORT_KEY_LENGTH = 200
_GENRE_SEPARATORS = re.compile("[,;/]")
_DIGITS = re.compile(r"([0-9]+)")
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")
_DROPPED = re.compile("['’`]")
_SEPARATORS = re.compile(r"[\s!-*,-/:-@\[-`{-~‐-―‘-‟…·：]+")
# These name something wider than an item, which may hold several editions. So they only split.
_SPLITTING_SCHEMES = {"musicbrainz_release_group", "open_library_work", "wikidata"}
# Each format of a book has its own. So they only join.
_JOINING_SCHEMES = {"isbn", "asin"}
Pairs = frozenset[tuple[str, str]]


class Claim(NamedTuple):
    """What some files say about which work they belong to."""

    keys: frozenset[str]
    ids: Pairs = frozenset()  # Each is a scheme and a text that no other work in the library has.
    traits: Pairs = frozenset()
    paths: frozenset[str] = frozenset()  # These settle which of two namesakes a silent file joins.
    pin: int = 0  # The item that an admin put the files in.
    former: frozenset[int] = frozenset()  # The items that the files were in.

    @property
    def aliases(self) -> frozenset[str]:
        """The texts that the work can be found by."""
        return self.keys.union(alias for _, alias in self.ids)

    @property
    def is_uniform(self) -> bool:
        """Whether all the files that it was joined from are sure to be one work."""
        names = {name for name, _ in self.ids}, {name for name, _ in self.traits}
        return len(self.keys) == 1 and [*map(len, names)] == [len(self.ids), len(self.traits)]


def claim_of(
    key: str, scope: str, ids: Iterable[tuple[str, str]], traits: Iterable[tuple[str, str]]
) -> Claim:
    """Return a claim whose ids count among the items of `scope`: a kind, and maybe a parent."""
    deciding, stated = set(), set(traits)
    for scheme, value in ids:
        if scheme in _SPLITTING_SCHEMES:
            stated.add((scheme, value))
        else:
            alias = item_key(f"{scope}#{scheme}", value)
            deciding.add((alias if scheme in _JOINING_SCHEMES else scheme, alias))
    return Claim(frozenset((key,)), frozenset(deciding), frozenset(stated))


def claim_as_json(claim: Claim | None, key: str) -> Any:
    """Return a claim as `Item.claim` holds it."""
    if claim is None or (claim.keys == {key} and not (claim.ids or claim.traits or claim.pin)):
        return None
    pairs = ([list(pair) for pair in sorted(own)] for own in (claim.ids, claim.traits))
    return [sorted(claim.keys), *pairs, bool(claim.pin)]


def stored_claim(pk: int, key: str, stored: Any) -> Claim:
    keys, ids, traits, pinned = stored or ([key], (), (), False)
    pairs = (frozenset((name, value) for name, value in own) for own in (ids, traits))
    return Claim(frozenset(keys), next(pairs), next(pairs), pin=pk if pinned else 0)


def stated(values: Mapping[str, object]) -> tuple[tuple[str, str], ...]:
    """Return the ids or traits that have a value, ready to compare."""
    return tuple(sorted((k, normalize(str(v))) for k, v in values.items() if v not in (None, "")))


def joined(claims: Sequence[Claim]) -> Claim:
    if len(claims) == 1:
        return claims[0]
    keys, ids, traits, paths, pins, former = zip(*claims, strict=True)
    union = frozenset().union
    return Claim(
        union(*keys), union(*ids), union(*traits), union(*paths), max(pins), union(*former)
    )


def share_id(one: Claim, other: Claim) -> bool:
    """Say whether their ids make two claims one work."""
    return not one.ids.isdisjoint(other.ids) and not _disagree(one.ids, other.ids)


def share_key(one: Claim, other: Claim) -> bool:
    """Say whether two claims have one key, and nothing that tells them apart."""
    return not (
        one.keys.isdisjoint(other.keys)
        or _disagree(one.ids, other.ids)
        or _disagree(one.traits, other.traits)
    )


def group_claims(claims: Sequence[Claim]) -> list[list[int]]:
    """Return the positions of the claims of each work. Their order changes nothing."""
    order = sorted(range(len(claims)), key=lambda n: _most_telling_first(claims[n]))
    works = [(claims[n], [n]) for n in order]
    works = _join(works, lambda claim: [claim.pin] if claim.pin else [], lambda *_: True)
    works = _join(works, lambda claim: claim.ids, share_id)
    works = _join(works, lambda claim: claim.keys, share_key)
    return [members for _, members in works]


def related_claims(claims: Sequence[Claim]) -> list[list[int]]:
    """Return the positions of the claims that can bear on each other, through a key or an id."""
    works = [(Claim(claim.aliases), [n]) for n, claim in enumerate(claims)]
    return [members for _, members in _join(works, lambda claim: claim.keys, lambda *_: True)]


def _join(
    works: list[tuple[Claim, list[int]]],
    marks: Callable[[Claim], Iterable[object]],
    fit: Callable[[Claim, Claim], bool],
) -> list[tuple[Claim, list[int]]]:
    """Join each work with the earlier ones that share a mark and fit it, the nearest first."""
    done: dict[int, tuple[Claim, list[int]]] = {}
    marked: dict[object, set[int]] = defaultdict(set)
    for position, (claim, members) in enumerate(works):
        near = sorted({n for mark in marks(claim) for n in marked[mark] if n in done})
        if near[1:]:
            near.sort(key=lambda n: _nearness(claim, done[n][0]), reverse=True)
        for n in near:
            other = done[n][0]
            if (not claim.pin or other.pin in (0, claim.pin)) and fit(claim, other):
                claim, members = joined([claim, other]), done.pop(n)[1] + members
                position = min(position, n)
        done[position] = claim, members
        for mark in marks(claim):
            marked[mark].add(position)
    return [done[position] for position in sorted(done)]


def _most_telling_first(claim: Claim) -> tuple[object, ...]:
    counts = (not claim.pin, -len(claim.ids), -len(claim.traits))
    return *counts, sorted(claim.ids), sorted(claim.traits), sorted(claim.keys), sorted(claim.paths)


def _nearness(claim: Claim, other: Claim) -> tuple[bool, bool, int]:
    path = min(claim.paths, default="")
    return (
        other.pin in claim.former,
        parent_of(path) in map(parent_of, other.paths),
        max((_common_length(path, theirs) for theirs in other.paths), default=0),
    )


def _common_length(one: str, other: str) -> int:
    return len([*takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))])


def _disagree(ours: Pairs, theirs: Pairs) -> bool:
    """Say whether both state something, and have no value for it in common."""
    both = {name for name, _ in ours} & {name for name, _ in theirs}
    agreed = {name for name, _ in ours & theirs} - {"date"}
    if "date" in both and any(
        a[: len(b)] == b[: len(a)] for a in _dates(ours) for b in _dates(theirs)
    ):
        agreed.add("date")  # "2019" is no other date than "2019-03-01".
    return bool(both - agreed)


def _dates(traits: Pairs) -> list[str]:
    """Return the dates among traits, without those that another gives more precisely."""
    dates = {value for name, value in traits if name == "date"}
    return [one for one in dates if not any(other.startswith(one) for other in dates - {one})]


@lru_cache(maxsize=8192)
def normalize(name: str) -> str:
    """Ignore letter case and spacing, and nothing else: "ABBA" is "Abba"."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def fold(text: str) -> str:
    """Ignore accents too: for searching, filtering and sorting."""
    if not text.isascii():
        text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text)
    return text.casefold()


@lru_cache(maxsize=8192)
def title_key(title: str) -> str:
    """Ignore punctuation too, which file names drop or replace: "Mr. Robot" is "Mr Robot"."""
    words = _SEPARATORS.sub(" ", _DROPPED.sub("", fold(title).replace("&", " and "))).strip()
    return words or normalize(title)


def stem_key(path: str) -> str:
    """Return a file's name without folder and extension, for comparing."""
    return normalize(legible(path).rpartition("/")[2].rpartition(".")[0])


def item_key(*parts: object) -> str:
    """Join what identifies an item. A child's key holds its parent's id."""
    key = "|".join(["" if part is None else str(part) for part in parts])
    if len(key) <= MAX_KEY_LENGTH:
        return key
    return f"{key[:100]}#{blake2b(key.encode(), digest_size=16).hexdigest()}"


def person_key(name: str) -> str:
    return item_key("person", normalize(name))


@lru_cache(maxsize=1024)
def genre_rows(genres: tuple[str, ...]) -> list[tuple[str, str, int]]:
    """Return the name, key and position of each genre, also of several that were typed as one."""
    by_key: dict[str, str] = {}
    for part in _GENRE_SEPARATORS.split(";".join(genres)):
        if name := part.strip()[:MAX_SORT_KEY_LENGTH]:
            by_key.setdefault(fold(name), name)
    return [(name, key, position) for position, (key, name) in enumerate(by_key.items())]


def year_of(date: str | None) -> int | None:
    """Return the year of an ISO date, however precise."""
    return int(date[:4]) if date and date[:4].isdecimal() else None


def sort_key(text: str) -> str:
    """Return text whose byte order is the natural one: "Track 2" before "track 10"."""
    parts = _DIGITS.split(fold(text[:MAX_SORT_KEY_LENGTH]))
    parts[1::2] = map(_sortable_number, parts[1::2])
    return "".join(parts)


@lru_cache(maxsize=1024)
def _sortable_number(number: str) -> str:
    digits = number.lstrip("0")
    return f"{len(digits):02}{digits}"
