"""Meanings as the JSON that `explain` and `files` print."""

from typing import Any

from scanning.naming.meanings import Artwork, Meaning, Subtitle


def as_json(meaning: Meaning) -> dict[str, Any]:
    shape: dict[str, Any] = {"type": meaning.role.value}
    for field in meaning.__struct_fields__:
        value = getattr(meaning, field)
        if value is None or value == ():
            continue
        if type(value) is tuple:
            value = list(value)
        elif type(value) is float and value.is_integer():
            value = int(value)
        shape[field] = value
    if isinstance(meaning, Artwork):
        shape["role"] = shape.pop("image_type").value
    elif isinstance(meaning, Subtitle):
        shape["language"] = meaning.language
    return shape
