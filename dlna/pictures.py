"""Making a thumbnail. Runs in a decoder process, and so without Django."""

from dlna.upnp.profiles import THUMBNAIL_PX
from ister.media.covers import read_cover
from ister.media.facts import UnreadableError
from ister.media.formats import Medium, format_of
from ister.media.pictures import scale_picture
from ister.storage.source import Source


def make_thumbnail(source: Source) -> bytes:
    """Scale a picture, or the cover inside any other file."""
    with source.open() as stream:
        is_picture = format_of(source.path).medium == Medium.IMAGE
        data = stream.read() if is_picture else read_cover(source.path, stream)
    if data is None:
        raise UnreadableError("The file has no cover.")
    return scale_picture(data, THUMBNAIL_PX, THUMBNAIL_PX).data
