"""Copies playlists. A copy follows its original until the user changes or deletes it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext

from ister.accounts.models import User
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Playlist
from ister.errors import IsterError
from ister.playback import playlists
from ister.playback.entries import MAX_ENTRIES
from ister.playback.media import VIDEO_KINDS
from ister.playback.profiles import changing
from ister.playback.saved_views import MAX_COMMENT_LENGTH, MAX_NAME_LENGTH, Definition
from metadata.imports.index import Index, Known
from metadata.imports.matching import find
from metadata.imports.records import TheirPlaylist, Work
from metadata.imports.report import Line, UserReport
from metadata.models import PlaylistReceipt


def copy_playlist(
    user: User,
    source: str,
    index: Index,
    theirs: TheirPlaylist,
    report: UserReport,
    *,
    dry_run: bool,
) -> None:
    name = theirs.name.replace("\0", "").strip()[:MAX_NAME_LENGTH].strip() or "Playlist"
    comment = (theirs.comment or "").replace("\0", "")[:MAX_COMMENT_LENGTH].strip()
    subject = f"Playlist {name}"
    try:
        if theirs.works is None:
            raise IsterError("the server does not give its entries")
        items = _entries(index, theirs.works, subject, report)
        content = [name, comment, [item.pk for item in items]]
        receipts = PlaylistReceipt.objects.filter(
            user=user, source=source, their_id=ascii(theirs.id)
        )
        if receipts.filter(content=content).exists():
            return
        with nullcontext() if dry_run else changing(user):
            receipt = receipts.select_related("playlist").first() or PlaylistReceipt(
                user=user, source=source, their_id=ascii(theirs.id)
            )
            is_new = _copy(user, receipt, Definition(name, comment=comment), items, dry_run)
            if not dry_run:
                receipt.content = content
                receipt.save()
    except IsterError as reason:
        report.left_out.append(Line(subject, str(reason).rstrip(".")))
        return
    if is_new:
        report.totals["playlist"] += 1
        report.brought.append(Line(subject, f"{len(items):,} entr{'ies' if items[1:] else 'y'}"))


def _entries(index: Index, works: Sequence[Work], subject: str, report: UserReport) -> list[Known]:
    """Return the items that a playlist can hold together, and report the others."""
    found: list[tuple[Work, Known]] = []
    for work in works:
        match = find(index, work)
        if not match.items:
            report.left_out.append(Line(f"{subject}: {work}", match.reason))
        elif match.items[0].kind != ItemKind.CHAPTER:
            found += [(work, item) for item in match.items]
        elif (book := index.parent(match.items[0])) and not (found and found[-1][1] == book):
            found.append((work, book))
    sorts = Counter(filter(None, (_sort_of(item) for _, item in found)))
    if not sorts:
        raise IsterError("none of its entries is here" if works else "it is empty")
    [(most, count)] = sorts.most_common(1)
    if count > MAX_ENTRIES:
        raise IsterError(f"a playlist takes at most {MAX_ENTRIES:,} entries")
    reason = "a playlist holds either music, video or books"
    report.left_out += [
        Line(f"{subject}: {w}", reason) for w, one in found if _sort_of(one) != most
    ]
    return [item for _, item in found if _sort_of(item) == most]


def _sort_of(item: Known) -> str | None:
    if item.kind in VIDEO_KINDS:
        return ItemKind.MOVIE
    return item.kind if item.kind in (ItemKind.TRACK, ItemKind.BOOK) else None


def _copy(
    user: User, receipt: PlaylistReceipt, wanted: Definition, items: list[Known], dry_run: bool
) -> bool:
    """Bring the receipt's playlist up to date, and say whether that changes anything."""
    item_ids, playlist = [item.pk for item in items], receipt.playlist
    if receipt.pk and playlist is None:
        raise IsterError("it was deleted here")
    if playlist and playlist.updated_at != receipt.written_at:
        raise IsterError("it was changed here, and stays so")
    if playlist is None:
        if twin := _twin(user, wanted.name, item_ids):
            receipt.playlist = twin  # Without `written_at`, since it is not ours to change.
            return False
        if Playlist.objects.filter(user=user).count() >= playlists.MAX_PLAYLISTS:
            raise IsterError(f"a user has at most {playlists.MAX_PLAYLISTS:,} playlists")
    if not dry_run:
        if playlist is None:
            definition = Definition(wanted.name, items[0].library_id)
            playlist = playlists.create_playlist(user, definition, smart=False)
        playlists.replace_entries(user, playlist.pk, item_ids)
        playlist = playlists.describe(user, playlist.pk, name=wanted.name, comment=wanted.comment)
        receipt.playlist, receipt.written_at = playlist, playlist.updated_at
    return True


def _twin(user: User, name: str, item_ids: list[int]) -> Playlist | None:
    """Return the same playlist if it is here already, as when both servers read one M3U file."""
    for playlist in playlists.playlists_of(user).filter(name=name):
        if [
            *playlist.entries.order_by("position", "pk").values_list("item", flat=True)
        ] == item_ids:
            return playlist
    return None
