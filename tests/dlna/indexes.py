"""Indexes that are written by hand."""

from contextlib import contextmanager

from dlna.content.index import State
from dlna.content.index_files import creating
from dlna.content.index_writer import ROOT, IndexWriter, order_key
from dlna.upnp.objects import FOLDER, DidlEntry


@contextmanager
def writing(path, top_id):
    """Yield a writer, and the place of the library."""
    with creating(path) as database:
        writer = IndexWriter(database)
        yield writer, writer.share(ROOT, "", DidlEntry(top_id, top_id, FOLDER))
        writer.finish(State("", "", 0))


def add_all(writer, place, entries):
    for number, entry in enumerate(entries):
        writer.add(place, order_key(number), entry, "test")
