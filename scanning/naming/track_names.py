"""The disc and track numbers in a song's file name, and the text on either side of them."""

import re

from scanning.naming.text import optional_int, unscored

# The text before the numbers, the disc, the track number, the title.
TrackName = tuple[str, int | None, int | None, str]

_MAX_TRACKS_PER_DISC = 40
_USUAL_TRACKS_PER_DISC = 20

_NUMBERED = re.compile(
    r"""(?:(?i:cd|dis[ck])[ ]?(?=\d\d?\D+\d))?
        (?:(\d\d?)(?:[-._]|[ ]-[ ](?=0\d[ ]-)|(?<=\D\d)[ ]-[ ])(?=\d\d\d?(?:[ ._-]|$)))?
        [(\[]?(\d{1,3})(?:([ ]*[-–._)\]](?:[ _-]|\.(?=[ -]))*|\s+)(.*))?""",
    re.VERBOSE,
)
# In "Adele - 21 - 01 - Title", the first number is the album.
_NUMBER_INSIDE = re.compile(
    r"(?: - |_-_)(?![1-9]\d - \d\d - )((?:\d\d?-)?\d\d(?:(?: - |_-_|\. | ).+)?)$"
)
_TRACK_WORD = re.compile(r"(?:audio ?)?(?:track|piste|titel|pista)[ _]*(\d{1,3})(?: - (.+))?", re.I)
_DISC_AND_TRACK = re.compile(r"(?:.*\d[._-]?)?d(\d\d?)t(\d\d)(?:[ ._-]+(.*))?", re.IGNORECASE)
_VINYL_SIDE = re.compile(r"([A-H])(\d)(?: - |\. | )(.+)")
_GLUED = re.compile(r"(\d\d)([A-Z][a-z].*)")


def split_track_name(
    stem: str, artist: str | None, album: str | None, folder_disc: int | None
) -> TrackName:
    """Split a song's name at its numbers. The other arguments are what its folders say."""
    if artist and stem.startswith(artist) and stem[0].isdecimal():
        stem = stem.removeprefix(f"{artist} - ") or stem
    before, match = "", _NUMBERED.fullmatch(stem)
    # "50 Cent - Title" and a loose "99 Problems" start with a number that is no track's.
    is_unmarked = match and match[3] == " " and stem[0] != "0" and not match[1]
    if is_unmarked and (album is None or stem.startswith(f"{album} - ")):
        match = None
    if match is None:
        before, match = _numbered_inside(stem, album)
    if match is None:
        return _otherwise_numbered(stem, album)
    disc_digits, digits, gap, title = match.groups("")
    disc, number = optional_int(disc_digits), int(digits)
    if disc is not None and gap in (" ", "_") and disc != folder_disc:
        # "01-21 Guns": taggers that write a disc as "01" also leave tags, which come first.
        limit = _USUAL_TRACKS_PER_DISC if len(disc_digits) > 1 else _MAX_TRACKS_PER_DISC
        if number > limit:
            return before, None, disc, unscored(f"{digits}{gap}{title}")
    if disc is None and number > 100 and folder_disc in (None, number // 100):
        disc, number = _unpacked(number)
    return before, disc, number, unscored(title)


def _numbered_inside(stem: str, album: str | None) -> tuple[str, re.Match[str] | None]:
    inside = _NUMBER_INSIDE.search(stem)
    match = _NUMBERED.fullmatch(inside[1]) if inside else None
    if inside is None or match is None:
        return "", None
    before = unscored(stem[: inside.start()])
    if match[1] or inside[1][0] == "0":
        return before, match
    # "Nena - 99 Luftballons" and a loose "Taylor Swift - 22" hold no track number.
    follows_album = " - " in before and int(match[2]) <= _MAX_TRACKS_PER_DISC
    is_title = match[3] == " " or not (match[3] or album)
    return before, None if is_title and not follows_album else match


def _otherwise_numbered(stem: str, album: str | None) -> TrackName:
    if word := _TRACK_WORD.fullmatch(stem):
        return "", None, int(word[1]), word[2] or stem
    if taped := _DISC_AND_TRACK.fullmatch(stem):
        return "", int(taped[1]), int(taped[2]), unscored(taped[3] or stem)
    if album and (side := _VINYL_SIDE.fullmatch(stem)):
        return "", ord(side[1]) - ord("A") + 1, int(side[2]), side[3]
    if album and " - " not in stem and (glued := _GLUED.fullmatch(stem)):
        return "", None, int(glued[1]), glued[2]
    return "", None, None, unscored(stem)


def _unpacked(number: int) -> tuple[int | None, int]:
    """Read 203 as the second disc's third track."""
    return divmod(number, 100) if 0 < number % 100 <= _MAX_TRACKS_PER_DISC else (None, number)
