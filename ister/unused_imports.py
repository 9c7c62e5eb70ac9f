"""Keeps out of a long-lived process what its libraries import for features that Ister lacks."""

import sys
from types import ModuleType

# Django, REST framework and Celery take these if they are installed.
_OPTIONAL = ("greenlet", "jinja2", "markdown", "pygments", "yaml")
# These must seem to be there, with the names that are imported from them. The first serves
# django-oauth-toolkit's remote introspection, and the second graphene-django's model types.
_REQUIRED = {"requests": (), "text_unidecode": ("unidecode",)}


def leave_out() -> None:
    """Call it before Django is set up. It saves the web process 15 MB."""
    for name in _OPTIONAL:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    for name, members in _REQUIRED.items():
        vars(empty := ModuleType(name)).update(dict.fromkeys(members))
        sys.modules.setdefault(name, empty)
