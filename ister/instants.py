"""Moments as ISO 8601 text."""

from datetime import UTC, datetime

from ister.errors import IsterError


def in_utc(moment: datetime) -> datetime:
    """Convert a moment to UTC. One without a zone is taken to be in UTC already."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def instant(moment: datetime | None, timespec: str = "milliseconds") -> str | None:
    """Return ISO 8601 in UTC, with a Z."""
    if moment is None:
        return None
    return moment.astimezone(UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


def parse_instant(text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        return in_utc(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        raise IsterError("Write a date as 2024-12-31T20:15:00Z.") from None
