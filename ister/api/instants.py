"""How the API writes a moment."""

from datetime import UTC, datetime


def instant(moment: datetime | None) -> str | None:
    """Return ISO 8601 in UTC, to the millisecond."""
    if moment is None:
        return None
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
