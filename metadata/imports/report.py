"""What an import brought, or would bring, and what it left out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ister.command import shown
from ister.plurals import counted

NOUNS = ("play", "position", "favourite", "rating", "playlist")


class Line(NamedTuple):
    subject: str
    text: str


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun in NOUNS if (count := counts.get(noun)))


@dataclass(slots=True)
class UserReport:
    their_name: str
    our_name: str
    totals: Counter[str] = field(default_factory=Counter)
    brought: list[Line] = field(default_factory=list)
    left_out: list[Line] = field(default_factory=list)

    @property
    def heading(self) -> str:
        is_same = self.their_name == self.our_name
        return self.our_name if is_same else f"{self.their_name} as {self.our_name}"

    @property
    def summary(self) -> str:
        left_out = f"; {len(self.left_out):,} left out" if self.left_out else ""
        return (tally(self.totals) or "nothing new") + left_out


@dataclass(slots=True)
class Report:
    dry_run: bool
    users: list[UserReport] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)  # Their users who have no account here.

    def lines(self, *, in_full: bool) -> Iterator[str]:
        """Yield it as text, the summary last. Only `in_full` names each item that comes."""
        comes, came = ("comes", "Would import") if self.dry_run else ("came", "Imported")
        for user in self.users:
            for subject, text in user.brought if in_full else ():
                yield shown(f"{user.our_name}: {comes}: {subject}: {text}")
            for subject, text in user.left_out:
                yield shown(f"{user.our_name}: left out: {subject}: {text}")
        for name in self.strangers:
            yield shown(f"Skipped {name}: no user here has that name. Add one, or map the name.")
        for user in self.users:
            yield shown(f"{came} for {user.heading}: {user.summary}.")
        if self.dry_run:
            yield "This was a dry run: nothing was changed."
