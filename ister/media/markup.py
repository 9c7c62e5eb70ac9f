"""XML as people and their tools really write it, read without any DTD or entity."""

import re
from contextlib import suppress
from html.entities import html5
from typing import Any

from lxml import etree

from ister.media.facts import UnreadableError
from ister.media.text import clean_text, distinct, metadata_text

# Each alternative runs to the end of the text when it is not closed, which keeps this linear.
_IRREGULAR = re.compile(
    r"""(?P<cdata> <!\[CDATA\[ .*? (?:\]\]>|\Z) )
      | (?P<ignored> <!-- .*? (?:-->|\Z) | <\? .*? (?:>|\Z)
                   | <!DOCTYPE [^\[>]* (?: \[ .*? (?:\]\s*>|\Z) | > | \Z ) )
      | (?P<break> <br\s*/?> )
      | (?P<number> &\#(?: [0-9]{1,7} | x[0-9a-f]{1,6} ); )
      | (?P<entity> &[a-z0-9]{2,31}; )
      | & | <(?![^\W\d]|/)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
FORBIDDEN_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WINDOWS_LETTERS = re.compile("[\x80-\x9f]")  # As they come out if declared as ISO 8859-1.
_BLOCKS = ("p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote")


def parse_xml(data: bytes) -> Any:
    """Return the top element of a well-formed file, or None if it has to be mended as text."""
    # Editors save as UTF-8 and leave an older declaration.
    for encoding in ("utf-8", None):
        parser = etree.XMLParser(
            encoding=encoding, resolve_entities=False, remove_comments=True, remove_pis=True
        )
        with suppress(etree.XMLSyntaxError):
            root: Any = etree.fromstring(data, parser)
            for line_break in root.iter("{*}br", "{*}BR"):
                line_break.text = "\n"
            has_entities = next(root.iter(etree.Entity), None) is not None
            is_garbled = not encoding and _WINDOWS_LETTERS.search("".join(root.itertext()))
            return None if has_entities or is_garbled else root
    return None


def parse_root(data: bytes, name: str, what: str) -> tuple[Any, str | None]:
    """Return the top element of a file, and a warning if it had to be mended."""
    roots, warning = [parse_xml(data)], None
    if roots[0] is None:
        mended, warning = mend_xml(metadata_text(data))
        roots = parse_elements(mended, what)
    for root in roots:
        if name_of(root) == name.lower():
            return root, warning
    raise UnreadableError(f"{what} has no {name} element. Have its program write it again.")


def mend_xml(text: str) -> tuple[str, str | None]:
    """Return the text with bare & and < escaped and without its prolog, and a warning if bare.

    Line numbers stay as they are.
    """
    bare: list[int] = []

    def mended(match: re.Match[str]) -> str:
        found = match[0]
        if match["cdata"]:
            return found
        if match["ignored"]:
            return "\n" * found.count("\n")
        if match["break"]:
            return "&#10;"
        if match["number"]:
            code = int(found[3:-1], 16) if found[2] in "xX" else int(found[2:-1])
            return f"&#{code};" if code < 0x110000 and not FORBIDDEN_IN_XML.match(chr(code)) else ""
        characters = html5.get(found[1:], "")
        if not characters:
            bare.append(match.start())
        return "".join(f"&#{ord(character)};" for character in characters or found)

    result = FORBIDDEN_IN_XML.sub("", _IRREGULAR.sub(mended, text))
    if not bare:
        return result, None
    line, character = text.count("\n", 0, bare[0]) + 1, text[bare[0]]
    spelling = "&amp;" if character == "&" else "&lt;"
    return result, f"Line {line} has a bare {character}, read as text. Write it as {spelling}."


def parse_elements(mended: str, what: str) -> list[Any]:
    """Return the elements at the top of the text, of which there may be several."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(f"<top>{mended}</top>", parser)
    # Recovering lets an undeclared prefix pass. After worse faults, it would misplace text.
    for fault in parser.error_log.filter_from_fatals():
        raise UnreadableError(
            f"{what} is not well-formed XML at line {fault.line}: a tag is misspelled or not "
            "closed, or the file is cut short. Correct that line."
        )
    return list(root)


def name_of(element: Any) -> str:
    """Return the element's name in lower case, without a namespace."""
    return element.tag.rpartition("}")[2].rpartition(":")[2].lower()


def attributes_of(element: Any) -> dict[str, str]:
    return {re.split("[}:]", key)[-1].lower(): value.strip() for key, value in element.items()}


class Children:
    """The children of an element by name, whatever their letter case or namespace."""

    def __init__(self, parent: Any) -> None:
        self._by_name: dict[str, list[Any]] = {}
        for child in parent:
            self._by_name.setdefault(name_of(child), []).append(child)

    def elements(self, *names: str) -> list[Any]:
        return [element for name in names for element in self._by_name.get(name, ())]

    def texts(self, *names: str) -> tuple[str, ...]:
        texts = ("".join(element.itertext()) for element in self.elements(*names))
        # No-break spaces come with text that was pasted from a web page.
        return distinct(text.replace("\xa0", " ") for text in texts)

    def text(self, *names: str) -> str | None:
        """Return the text of the first of these names that has any."""
        return next(iter(self.texts(*names)), None)


def _trimmed_lines(text: str) -> str | None:
    return clean_text("\n".join(line.strip() for line in text.replace("\xa0", " ").split("\n")))


def plain_text(html: str | None) -> str | None:
    """Return the words of an HTML fragment, with a line for each paragraph."""
    if not html or not re.search(r"</\w+>|<br|<p>|&#?\w+;", html, re.IGNORECASE):
        return _trimmed_lines(html or "")
    body: Any = etree.HTML(f"<body>{FORBIDDEN_IN_XML.sub('', ' '.join(html.split()))}</body>")
    etree.strip_elements(body, "script", "style", with_tail=False)
    for block in body.iter(*_BLOCKS):
        block.text, block.tail = f"\n{block.text or ''}", f"\n{block.tail or ''}"
    lines = (line.strip() for line in "".join(body.itertext()).split("\n"))
    return clean_text("\n".join(filter(None, lines)))
