"""Showing an entry once more, in another view."""

from dlna.upnp.objects import Entry


def mirror(entry: Entry, view_id: str, children: list[Entry] | None = None) -> Entry:
    """A container's mirror holds mirrors of `children`, which may be only some of its own."""
    return Entry(
        f"{view_id}.{entry.id}",
        entry.title,
        entry.upnp_class,
        entry.details,
        entry.resource,
        None if children is None else [mirror(child, view_id) for child in children],
        ref_id=entry.ref_id or entry.id,
    )
