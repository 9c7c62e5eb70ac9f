"""Playback's own models, a module for each subject. Queues and history are in the catalog."""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)
