"""Well-known titles that begin or end with a year.

Nothing in "Space 1999" tells it from "Doctor Who 2005", and far more names mean the second.
"""

from scanning.naming.text import squeezed

_TITLES = frozenset(
    map(
        squeezed,
        (
            *("Space: 1999", "Galactica 1980", "Sealab 2020", "Sealab 2021", "Beyond 2000"),
            *("Reply 1988", "Reply 1994", "Reply 1997", "Scam 1992", "Scam 2003"),
            *("Paris Police 1900", "Paris Police 1905", "Chief Detective 1958"),
            *("Wonder Woman 1984", "Death Race 2000", "Cherry 2000", "Dracula 2000"),
            *("Fantasia 2000", "Blues Brothers 2000", "Godzilla 2000", "Airport 1975"),
            *("Argentina, 1985", "Summer 1993", "Dracula A.D. 1972", "Japan Sinks: 2020"),
            *("2001: A Space Odyssey", "2010: Odyssey Two", "2010: The Year We Make Contact"),
            *("1987: When the Day Comes", "1492: Conquest of Paradise"),
        ),
    )
)


def is_year_title(text: str) -> bool:
    return squeezed(text) in _TITLES
