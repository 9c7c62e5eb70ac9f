"""Reads the examples out of the manual."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    text: str

    def __str__(self):
        return self.place

    @property
    def commands(self):
        lines = self.text.replace("\\\n", "").splitlines()
        return [line.strip() for line in lines if line.strip() and not line.startswith("#")]


def pages(root):
    paths = [root / "README.md", *sorted(root.glob("docs/**/*.md"))]
    return {path.stem: path.read_text() for path in paths}


def examples(root, *languages):
    found = []
    for name, text in pages(root).items():
        for number, (_, language, body) in enumerate(_BLOCK.findall(text), 1):
            language = language or ("sh" if body.lstrip().startswith("ister ") else "")
            if language in languages:
                found.append(Example(f"{name}-{number}", language, dedent(body)))
    return found


def code_spans(root):
    """Return what stands between backticks in the running text."""
    text = _BLOCK.sub("", "\n".join(pages(root).values()))
    return {" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)}
