"""Gathers the routes of the API."""

from importlib import import_module
from pkgutil import iter_modules

from ister.api import routes

urlpatterns = [
    pattern
    for module in iter_modules(routes.__path__, f"{routes.__name__}.")
    for pattern in import_module(module.name).urlpatterns
]
