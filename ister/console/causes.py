"""What the Problems page says about each cause. A file's own reason gives the particulars."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cause:
    heading: str
    remedy: str
    is_harmless: bool = False


_SHORTEN = Cause("Names that are too long", "Shorten the name of the file or of a folder above it.")
_PLATFORM = Cause("Games without a known platform", "Move each into a folder such as SNES or PS2.")
_CAUSES = {
    "damaged": Cause("Damaged or encrypted", "Copy each again from its source, or replace it."),
    "crash": Cause("Crashed the decoder", "Remux or replace each. Other files are not affected."),
    "unreadable": Cause(
        "Cannot be opened", "Let the account that runs Ister read them, and check their disk."
    ),
    "missing-tool": Cause("Need a program that is not installed", "Install it, then try again."),
    "reader-fault": Cause(
        "Ister could not read them", "The files may be fine. See Health on Home, or upgrade Ister."
    ),
    "empty": Cause("Empty files", "The copy did not finish. Copy each again, or delete it."),
    "special": Cause("Not regular files", "Remove these pipes, sockets or devices."),
    "broken": Cause("Broken links", "Repair or remove each, or mount the disk that it leads to."),
    "playlist": Cause("Playlists that cannot be loaded", "Check each one’s content or address."),
    "game-incomplete": Cause("Incomplete games", "Copy the rest of each game’s folder."),
    "missing": Cause(
        "No longer on disk",
        "Put them back and their history returns. If you deleted them, they leave this list "
        "after 30 days.",
    ),
    "ignore-file": Cause(
        "Hidden by an ignore file",
        "To show one, change or delete the ignore file that its reason names.",
        is_harmless=True,
    ),
    "removed": Cause(
        "Folders that were removed", "Add one again to bring it back.", is_harmless=True
    ),
    "no-episode-number": Cause("No episode number", "Rename each like “Show S01E02.mkv”."),
    "no-show": Cause("Episodes outside a show’s folder", "Move each to “Show/Season 01/”."),
    "library-type": Cause("In the wrong kind of library", "Move each to a library of its kind."),
    "extension": Cause(
        "File types that Ister does not read", "Each file says what would help, if anything."
    ),
    "link": Cause(
        "Links that are not followed",
        "Switch on “Follow links” for the folder, on its library’s Manage page.",
    ),
    "loose-page": Cause("Loose comic pages", "Pack each volume’s pages into one CBZ file."),
    "no-platform": _PLATFORM,
    "unknown-platform": _PLATFORM,
    "game-layout": Cause("Games in an unknown layout", "Arrange each as its reason says."),
    "game-subfolder": Cause("Too deep inside a game", "Move each up into its game’s folder."),
    "too-deep": Cause("Too many folders deep", "Move each higher up."),
    "too-long": _SHORTEN,
    "path-too-long": _SHORTEN,
    "unattached": Cause(
        "Subtitles, sound tracks, artwork and NFO files that fit nothing",
        "Give each the name of the file that it belongs to.",
    ),
    "playlist-entries": Cause(
        "Playlists with unusable entries", "Correct or remove those entries."
    ),
    "repaired": Cause(
        "Read after a repair", "They work. Save one again to be rid of the note.", True
    ),
    "hidden": Cause("Hidden files and folders", "Remove the leading dot to have one read.", True),
    "system": Cause("System files", "They are not media.", True),
    "sample": Cause("Samples", "Previews are left out. Rename one that is a whole video.", True),
    "bios": Cause("BIOS files", "They are not games.", True),
    "disc-menu": Cause("Disc menus and tables", "The films themselves are read.", True),
    "disc-extra": Cause("Logos and bonuses on discs", "The longer titles are used.", True),
    "companion": Cause("Files of other programs", "Leave them where they are.", True),
    "unfinished": Cause("Unfinished downloads", "Each is read once it has its final name.", True),
    "unused-artwork": Cause("Other pictures", "Name one poster or background to use it.", True),
}


def cause_named(code: str) -> Cause:
    return _CAUSES.get(code) or Cause(code.replace("-", " ").capitalize(), "Each file says why.")
