"""Comics. A folder is a series, unless ComicInfo.xml names another."""

import re
from collections import defaultdict

from ister.catalog.identity import title_key, year_of
from ister.catalog.kinds import CreditType, ItemKind
from ister.media.facts import Description
from ister.storage.names import legible
from scanning.naming.comics import YEARS, series_folder_name, volume_of_folder
from scanning.naming.meanings import Volume
from scanning.naming.text import loose_title
from scanning.register.plan import KnownFile, Plan, PlannedItem

Comic = KnownFile[Volume]
# A series sorts by `disc`, then by number. Chapters that are in no volume yet are the latest, and
# have disc 0, so volumes count up from below it.
_DISC_OF_VOLUME_ZERO = -10_000
_SERIES_TAG = re.compile(r"(.+?)( annuals?)?(?: \((\d{4})\))?", re.IGNORECASE | re.DOTALL)


def plan_comics(plan: Plan, files: list[Comic]) -> None:
    groups = defaultdict(list)
    for file in files:
        groups[file.group_folder].append(file)
    for folder, group in groups.items():
        by_series = defaultdict(list)
        for file, (name, year) in zip(group, _series_of(legible(folder), group), strict=True):
            series = plan.item(ItemKind.SERIES, (title_key(name), year), name, file=file, year=year)
            by_series[series].append(file)
        for series, comics in by_series.items():
            _plan_series(plan, series, comics, volume_of_folder(legible(folder)))


def _series_of(folder: str, files: list[Comic]) -> list[tuple[str, int | None]]:
    """Return each file's series and its year. In a series' folder, untagged files go along."""
    tagged = [_tagged_series(_info(file)) for file in files]
    names = {loose_title(name): name for name, _ in tagged if name}
    years = {year for _, year in tagged if year}
    is_one_series = series_folder_name(folder) is not None and len(names) < 2
    found = []
    for file, (name, year) in zip(files, tagged, strict=True):
        named = file.meaning
        if is_one_series:
            name, year = next(iter(names.values()), None), min(years) if len(years) == 1 else year
        is_as_named = name is None or loose_title(name) == loose_title(named.series)
        year = named.year or year if is_as_named or is_one_series else year
        found.append((named.series if is_as_named else name or "", year))
    return found


def _plan_series(
    plan: Plan, series: PlannedItem, files: list[Comic], folder_volume: float | None
) -> None:
    numbers = [_number(file) for file in files]
    stated = [number for number in numbers if number is not None]
    volumes_order = folder_volume is not None or len(set(stated)) < len(stated)
    for file, number in zip(files, numbers, strict=True):
        named, info = file.meaning, _info(file)
        if info.right_to_left is not None and not (series.details or {}).get("right_to_left"):
            series.details = {"right_to_left": info.right_to_left}
        volume = float(info.volume) if named.volume is None and info.volume else named.volume
        shown = None if volume is None or volume in YEARS else int(volume)
        book = plan.item(
            ItemKind.BOOK,
            (number, title_key(named.title)),
            named.title,
            file=file,
            traits={
                "volume": volume,
                "issue": info.series_index,
                "year": named.issue_year or year_of(info.released),
            },
            parent=series,
            year=None if info.released else named.issue_year,
            disc=_DISC_OF_VOLUME_ZERO + shown if shown is not None and volumes_order else 0,
            number=number,
            details=None if shown is None else {"volume": shown},
        )
        for writer in info.authors if file.facts.format != "pdf" else ():  # Often the scanner.
            plan.credit(book, plan.person(writer), CreditType.AUTHOR)
        plan.link(book, file)
        plan.describe(book, file, info)
        plan.take_cover(book, [file])


def _info(file: Comic) -> Description:
    return next(iter(file.facts.descriptions), Description())


def _tagged_series(info: Description) -> tuple[str | None, int | None]:
    """Return the series that ComicInfo.xml names, with its annuals, and the year it began."""
    tag = _SERIES_TAG.fullmatch(info.series or "")
    year = int(tag[3]) if tag and tag[3] else info.volume
    is_annual = tag and tag[2]  # Its volume is that of the annuals.
    return tag[1] if tag else None, year if year in YEARS and not is_annual else None


def _number(file: Comic) -> float | None:
    """Return its place in the series. An annual's number would be that of an issue too."""
    info = _info(file)
    tag = _SERIES_TAG.fullmatch(info.series or "")
    if file.meaning.special or info.is_special or (tag and tag[2]):
        return None
    number = file.meaning.number if info.series_index is None else info.series_index
    return None if number is None else float(number)
