"""Gathers the routes of the pages."""

from importlib import import_module
from pkgutil import iter_modules

from django.urls import path

from ister.console import views
from ister.console.pages import ASSETS

urlpatterns = [path("static/<version>/<path:name>", ASSETS.serve, name="asset")]
for _module in iter_modules(views.__path__, f"{views.__name__}."):
    urlpatterns += import_module(_module.name).urlpatterns
