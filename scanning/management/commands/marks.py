"""`ister marks`."""

import re
from argparse import ArgumentParser
from typing import Any

from ister.catalog.kinds import ItemKind, SegmentType
from ister.catalog.models import Item, ItemFile
from ister.catalog.queries.items import parse_id
from ister.command import IsterCommand, shown
from ister.errors import IsterError, NotFoundError
from scanning.analysis.segments import editing

_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,6}(?:[.,]\d+)?)")
_NEXT = "A running server searches now; or run `ister analyze segments`."


def _milliseconds(text: str) -> int:
    if not (match := _TIME.fullmatch(text)):
        raise IsterError(f"{text!r} is no time. Write seconds or minutes, as in 92.5 or 1:32.5.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return round((hours * 3600 + minutes * 60 + seconds) * 1000)


def _link(file_id: str, episode: int | None) -> ItemFile:
    links = ItemFile.objects.filter(file=parse_id(file_id), item__kind=ItemKind.EPISODE)
    if episode is not None:
        links = links.filter(item__number=episode)
    if not links:
        raise NotFoundError(f"File {file_id} holds no such episode. See `ister files --json`.")
    if len(links) > 1:
        raise IsterError(f"File {file_id} holds several episodes. Choose one with --episode.")
    return links[0]


def _show(name: str) -> Item:
    shows = Item.objects.filter(kind=ItemKind.SHOW, visible=True, library__removed=False)
    named = [s for s in shows if name.casefold() in (s.title.casefold(), s.name.casefold())]
    named = named or [show for show in shows if name == str(show.pk)]
    if not named:
        raise NotFoundError(f"No show is called {name!r}. Give its title without the year.")
    if len(named) > 1:
        choices = ", ".join(f"{s.pk} ({s.library}, {s.year or 'no year'})" for s in named)
        raise IsterError(f"Several shows are called {name!r}. Give one's id: {choices}.")
    return named[0]


class Command(IsterCommand):
    help = "Sets or removes an episode's intro or outro, or switches their detection for a show."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, purpose in (
            ("set", "set a mark that detection leaves alone"),
            ("remove", "remove a mark for good"),
            ("reset", "leave a mark to detection again"),
        ):
            action = actions.add_parser(name, help=purpose)
            action.add_argument("file", help="its id in `ister files --json`")
            action.add_argument("type", type=str.lower, choices=[t.value for t in SegmentType])
            action.add_argument("--episode", type=int, help="its number, in a file with several")
            for edge in ("start", "end") if name == "set" else ():
                action.add_argument(edge, help="from the start of the file: 92.5 or 1:32.5")
        for name in ("off", "on"):
            action = actions.add_parser(name, help=f"switch detection {name} for a show")
            action.add_argument("show", help="its title or id")

    def handle(self, *, action: str, **options: Any) -> None:
        if action in ("on", "off"):
            show = _show(options["show"])
            editing.switch_detection(show, on=action == "on")
            sequel = _NEXT if action == "on" else "Only marks set by hand remain."
            self.stdout.write(shown(f"Detection is {action} for {show}. {sequel}"))
            return
        link, kind = _link(options["file"], options["episode"]), SegmentType(options["type"])
        if action == "set":
            editing.set_mark(link, kind, *(_milliseconds(options[e]) for e in ("start", "end")))
            self.stdout.write(shown(f"Set the {kind} of {link.file}."))
        elif action == "remove":
            editing.remove_mark(link, kind)
            self.stdout.write(shown(f"Removed the {kind} of {link.file}."))
        else:
            editing.reset_mark(link, kind)
            self.stdout.write(shown(f"The {kind} of {link.file} is left to detection. {_NEXT}"))
