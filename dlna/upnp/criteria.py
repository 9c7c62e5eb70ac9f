"""The texts with which a player searches, sorts and filters."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from dlna.upnp.soap import Fault, UpnpError

MAX_SEARCH_NESTING = 32
MAX_SEARCH_CONDITIONS = 256

_TOKEN = re.compile(
    r"""\s*+( "(?:[^"\\]++|\\.)*+" | [()] | [!<>]?= | [<>] | [^\s()"!<>=]++ )""",
    re.VERBOSE | re.DOTALL,
)
_PROPERTY = re.compile(r"[\w:@.-]+")
_OPERATORS = {
    "=",
    "!=",
    "<",
    "<=",
    ">",
    ">=",
    "contains",
    "doesnotcontain",
    "derivedfrom",
    "startswith",
}


@dataclass(frozen=True, slots=True)
class Comparison:
    property: str
    operator: str  # In lower case.
    value: str


@dataclass(frozen=True, slots=True)
class Exists:
    property: str
    expected: bool


@dataclass(frozen=True, slots=True)
class AllOf:
    terms: tuple["Criteria", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    terms: tuple["Criteria", ...]


Criteria = Comparison | Exists | AllOf | AnyOf


@dataclass(frozen=True, slots=True)
class SortKey:
    property: str
    descending: bool


def parse_search(text: str) -> Criteria:
    if text.strip() in ("", "*"):
        return AllOf(())
    parser = _SearchParser(text.strip())
    criteria = parser.alternatives(depth=0)
    if parser.token:
        raise _bad_search(f"expected and, or or the end before {parser.token}")
    return criteria


def parse_sort(text: str, sortable: Collection[str]) -> tuple[SortKey, ...]:
    """Return the keys that we can sort by. A fault for the others would leave Sonos no listing."""
    keys: dict[str, SortKey] = {}
    for term in filter(None, map(str.strip, text.split(","))):
        name = term[1:] if term[0] in "+-" else term
        if name in sortable:
            keys.setdefault(name, SortKey(name, descending=term[0] == "-"))
    return tuple(keys.values())


def parse_filter(text: str, known: frozenset[str]) -> frozenset[str]:
    """Return the optional properties to send. An attribute implies its element."""
    names = {name.strip() for name in text.split(",")}
    if "*" in names or names == {""}:
        return known
    names |= {name.removeprefix("container").removeprefix("item") for name in names}
    names |= {name.partition("@")[0] for name in names} | {f"@{name}" for name in names}
    return known & names


def _bad_search(cause: str) -> UpnpError:
    return UpnpError(Fault.INVALID_SEARCH_CRITERIA, f"Invalid search: {cause}")


class _SearchParser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._conditions = 0
        self.token = ""
        self._take()

    def alternatives(self, depth: int) -> Criteria:
        return self._joined(
            "or", AnyOf, lambda: self._joined("and", AllOf, lambda: self._term(depth))
        )

    def _joined(
        self, word: str, group: type[AllOf | AnyOf], parse_term: Callable[[], Criteria]
    ) -> Criteria:
        terms = [parse_term()]
        while self.token.lower() == word:
            self._take()
            terms.append(parse_term())
        return terms[0] if len(terms) == 1 else group(tuple(terms))

    def _term(self, depth: int) -> Criteria:
        if self.token != "(":
            return self._condition()
        if depth == MAX_SEARCH_NESTING:
            raise _bad_search(f"more than {MAX_SEARCH_NESTING} nested parentheses")
        self._take()
        criteria = self.alternatives(depth + 1)
        if self._take() != ")":
            raise _bad_search("a parenthesis is not closed")
        return criteria

    def _condition(self) -> Criteria:
        self._conditions += 1
        if self._conditions > MAX_SEARCH_CONDITIONS:
            raise _bad_search(f"more than {MAX_SEARCH_CONDITIONS} conditions")
        name, operator, value = self._take(), self._take().lower(), self._take()
        if not _PROPERTY.fullmatch(name):
            raise _bad_search("expected a property")
        if operator == "exists":
            truth = value.strip('"').lower()
            if truth not in ("true", "false"):
                raise _bad_search("exists takes true or false")
            return Exists(name, truth == "true")
        if operator not in _OPERATORS:
            raise _bad_search(f"expected an operator after {name}")
        if not value.startswith('"'):
            raise _bad_search(f"expected a value in double quotes after {operator}")
        return Comparison(name, operator, re.sub(r'\\(["\\])', r"\1", value[1:-1]))

    def _take(self) -> str:
        """Return the current token and read the next, which is empty at the end."""
        taken, self.token = self.token, ""
        if self._position < len(self._text):
            match = _TOKEN.match(self._text, self._position)
            if match is None:
                raise _bad_search(f"an open quote or stray sign at character {self._position + 1}")
            self.token, self._position = match[1], match.end()
        return taken
