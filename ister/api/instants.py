"""How the API reads and writes a moment."""

from datetime import UTC, datetime

from ister.errors import IsterError


def instant(moment: datetime | None) -> str | None:
    """Return ISO 8601 in UTC, to the millisecond."""
    if moment is None:
        return None
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_instant(text: str | None) -> datetime | None:
    """Read ISO 8601. A time without a zone is in UTC."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise IsterError("Write a date as 2024-12-31T20:15:00Z.") from None
