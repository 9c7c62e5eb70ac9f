"""An import from start to end. All is read before anything is written."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ister.accounts.models import User
from ister.accounts.users import user_named
from ister.accounts.visibility import scope_of
from ister.command import shown
from ister.db.schema import refresh_all_statistics
from ister.errors import IsterError, NotFoundError
from metadata.imports import jellyfin, states, subsonic
from metadata.imports.index import Index
from metadata.imports.matching import find
from metadata.imports.playlists import copy_playlist
from metadata.imports.records import Account, Holdings, Progress
from metadata.imports.remote import checked_address
from metadata.imports.report import Line, Report, UserReport

SERVERS = {"jellyfin": jellyfin.accounts, "subsonic": subsonic.accounts}
MAX_PLAYS = 10_000_000  # Of one user. Each becomes a row.


@dataclass(frozen=True, slots=True)
class Import:
    server: str  # One of SERVERS.
    address: str
    name: str = ""  # Who signs in there.
    # Our user for a name of theirs, where the names differ.
    mapped: Mapping[str, User] = field(default_factory=dict)
    dry_run: bool = False


def mapped_users(pairs: Iterable[str]) -> dict[str, User]:
    """Turn lines such as "their name=our name" into `Import.mapped`."""
    mapped = {}
    for pair in filter(str.strip, pairs):
        theirs, _, ours = pair.partition("=")
        if not (theirs.strip() and ours.strip()):
            raise IsterError(f"Write {pair!r} as THEIRS=OURS: the name there, and the name here.")
        mapped[User.fold(theirs)] = user_named(ours.strip())
    return mapped


def run_import(asked: Import, secret: str, progress: Progress = lambda _: None) -> Report:
    report, address = Report(asked.dry_run), checked_address(asked.address)
    try:
        with SERVERS[asked.server](address, asked.name, secret, progress) as accounts:
            pairs = _paired(accounts, asked.mapped, report)
            read = [(account.name, user, account.read()) for account, user in pairs]
        if any(sum(state.plays for _, state in one.states) > MAX_PLAYS for *_, one in read):
            raise IsterError(f"A user has more plays than the limit of {MAX_PLAYS:,}.")
    except IsterError as error:
        raise IsterError(f"{error} Nothing was changed.") from None
    scope = index = None
    for name, user, holdings in read:
        progress(f"Matching for {user.name}")
        if index is None or scope != scope_of(user):
            index = Index(scope := scope_of(user))
        report.users.append(_bring(asked, name, user, holdings, index, progress))
    refresh_all_statistics()
    return report


def _paired(
    accounts: list[Account], mapped: Mapping[str, User], report: Report
) -> list[tuple[Account, User]]:
    """Give each account its user. None is made, since a new user would see the open libraries."""
    names = shown(", ".join(account.name for account in accounts))
    if unknown := set(mapped) - {User.fold(account.name) for account in accounts}:
        raise IsterError(f"This sign-in shows no user {min(unknown)!r} there, only {names}.")
    pairs = []
    for account in accounts:
        try:
            pairs.append((account, mapped.get(User.fold(account.name)) or user_named(account.name)))
        except NotFoundError:
            report.strangers.append(account.name)
    if not pairs:
        raise IsterError(f"No user here has a name from there ({names}). Add one, or map a name.")
    return pairs


def _bring(
    asked: Import, name: str, user: User, holdings: Holdings, index: Index, progress: Progress
) -> UserReport:
    # Not the address: one server has several, and a second import must know it again.
    source = f"{asked.server}:{User.fold(name)!a}"
    report = UserReport(name, user.name)
    copies = defaultdict(list)
    for work, state in holdings.states:
        match = find(index, work)
        if not match.items:
            report.left_out.append(Line(str(work), match.reason))
            continue
        for each in states.spread(index, work, state, match):
            if not each.state.is_empty:
                copies[each.item.pk].append(each)
    wanted = [states.combined(copies[pk]) for pk in sorted(copies)]
    for done in states.merge(user, source, wanted, report, dry_run=asked.dry_run):
        progress(f"Merging for {user.name}: {done:,} of {len(wanted):,} items")
    for playlist in holdings.playlists:
        copy_playlist(user, source, index, playlist, report, dry_run=asked.dry_run)
    return report
