"""Nouns with their counts, for pages and commands."""

_PLURALS = {"series": "series", "person": "people", "library": "libraries"}


def plural(noun: str) -> str:
    return _PLURALS.get(noun, f"{noun}s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"
