"""ASS scripts: their field order, their styles, and a whole one from a video's packets."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pysubs2 import SSAFile, SSAStyle

# The usual fields of each kind of line, with the value of one that a script leaves out.
_EVENT = "Layer=0 Start=0:00:00.00 End=0:00:00.00 Style=Default Name= MarginL=0 MarginR=0 "
_EVENT += "MarginV=0 Effect= Text="
_STYLE = (
    "Name=Default Fontname=Arial Fontsize=20 PrimaryColour=&H00FFFFFF SecondaryColour=&H000000FF "
    "OutlineColour=&H00000000 BackColour=&H00000000 Bold=0 Italic=0 Underline=0 StrikeOut=0 "
    "ScaleX=100 ScaleY=100 Spacing=0 Angle=0 BorderStyle=1 Outline=2 Shadow=2 Alignment=2 "
    "MarginL=10 MarginR=10 MarginV=10 Encoding=1"
)
_FIELDS = {
    title: dict(field.split("=") for field in fields.split())
    for title, fields in (("[events]", _EVENT), ("[v4+ styles]", _STYLE))
}
_OTHER_NAMES = {"marked": "layer", "actor": "name"}
_BEFORE_SECTION = re.compile(r"^(?=\[[A-Za-z0-9+ ]+\] *$)", re.MULTILINE)
_FORMAT = re.compile(r"^Format:(.*)", re.MULTILINE)
_ENTRY = re.compile(r"^(Dialogue|Comment|Style): ?(.*)", re.MULTILINE)
_ALIGNMENT = re.compile(r"\\a(n?)(\d\d?)")
_POSITION = re.compile(r"\\(?:pos|move)\([^,()]{1,20}, *(-?\d{1,6})")
_DEFAULT_HEIGHT = 288
_PLAIN_HEADER = "[Script Info]\nScriptType: v4.00+"


class Styles:
    def __init__(self, script: "SSAFile") -> None:
        from pysubs2 import SSAStyle

        self._by_name = {_key(name): style for name, style in script.styles.items()}
        self._default = self._by_name.get("default", SSAStyle.DEFAULT_STYLE)
        stated = script.info.get("PlayResY", "").strip()[:6]
        self._height = (int(stated) if stated.isdecimal() else 0) or _DEFAULT_HEIGHT

    @classmethod
    def of_header(cls, header: str) -> Self:
        from pysubs2 import SSAFile

        return cls(SSAFile() if (parsed := _parsed(header)) is None else parsed)

    def named(self, name: str) -> "SSAStyle":
        return self._by_name.get(_key(name), self._default)

    def is_at_top(self, text: str, style: "SSAStyle") -> bool:
        """Return whether an event's text is shown in the upper half of the picture."""
        if "{" in text:
            if position := _POSITION.search(text):
                return int(position[1]) < self._height / 2
            if found := _ALIGNMENT.search(text):
                return int(found[2]) in ((7, 8, 9) if found[1] else (5, 6, 7))
        return style.alignment >= 7


def with_usual_fields(script: str) -> str:
    """Return a script whose styles and events have the usual fields: pysubs2 ignores Format."""
    return "".join(map(_usual_section, _BEFORE_SECTION.split(script)))


def _usual_section(section: str) -> str:
    usual, stated = _FIELDS.get(_title(section)), _FORMAT.search(section)
    if usual is None or stated is None:
        return section
    names = [name.strip().lower() for name in stated[1].split(",", 2 * len(usual))]
    names = [_OTHER_NAMES.get(name, name) for name in names]
    if names == [name.lower() for name in usual]:
        return section

    def rewritten(entry: re.Match[str]) -> str:
        given = dict(zip(names, entry[2].split(",", len(names) - 1), strict=False))
        values = (given.get(name.lower(), default) for name, default in usual.items())
        return f"{entry[1]}: {','.join(values)}"

    return _ENTRY.sub(rewritten, section)


def whole_script(header: str, events: Iterable[tuple[int, int, str]]) -> str:
    """Return the script that a muxer took apart. Each event has its times, and Matroska's form."""
    header = header if header.startswith("[") and _parsed(header) is not None else _PLAIN_HEADER
    sections = (part for part in _BEFORE_SECTION.split(header) if _title(part) != "[events]")
    lines = []
    for start_ms, end_ms, event in events:
        order, layer, rest = event.replace("\r", "").rstrip("\n").replace("\n", r"\N").split(",", 2)
        line = f"Dialogue: {layer or 0},{_time(start_ms)},{_time(end_ms)},{rest}\n"
        # Of two events on one layer, the later in the script is drawn on top.
        lines.append((order.zfill(10), line))
    lines.sort(key=lambda line: line[0])
    head = f"{''.join(sections).rstrip()}\n\n[Events]\nFormat: {', '.join(_FIELDS['[events]'])}\n"
    return head + "".join(line for _, line in lines)


def _parsed(header: str) -> "SSAFile | None":
    from pysubs2 import SSAFile

    with suppress(Exception):  # A damaged header costs only the styles.
        return SSAFile.from_string(with_usual_fields(header))
    return None


def _title(section: str) -> str:
    return section[:32].partition("\n")[0].strip().lower()


def _key(style_name: str) -> str:
    return style_name.strip().lstrip("*").lower()


def _time(time_ms: int) -> str:
    seconds, hundredths = divmod(round(max(time_ms, 0) / 10), 100)
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{hundredths:02}"
