"""What a path means, from its text alone: no disk, no database."""

from scanning.naming.decision import home_folder, interpret, skip_folder
from scanning.naming.folders import type_for_folder_name
from scanning.naming.library_types import infer_type
from scanning.naming.meanings import as_json

# Raising it makes the next scan interpret every path again.
NAMING_VERSION = 3

__all__ = [
    "NAMING_VERSION",
    "as_json",
    "home_folder",
    "infer_type",
    "interpret",
    "skip_folder",
    "type_for_folder_name",
]
