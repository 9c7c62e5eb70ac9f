"""What people watch, and what describes it.

Every model that refers to an item has `user_rows`: for each such field, which of its rows a person
made. An item with such rows is hidden, not deleted, when its file goes.
"""

from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from ister.catalog.fields import Choice, ExactText, sparse_index
from ister.catalog.kinds import LOCAL_SOURCE, CreditType, ImageType, ItemKind, Origin, SegmentType
from ister.catalog.models.files import File
from ister.catalog.models.libraries import Directory, Library

ALL_ROWS = Q()
NO_ROWS = None
_ORIGINS = [(origin.value, origin.name) for origin in Origin]
_MANUAL = Q(origin=Origin.MANUAL.value)


class Item(models.Model):
    """Shows hold seasons, which hold episodes; albums tracks; series books; books chapters."""

    # A person has none, and is seen through their works and credits.
    library = models.ForeignKey(
        Library, models.CASCADE, null=True, db_index=False, related_name="items"
    )
    kind = Choice(ItemKind)
    key = ExactText()  # Rewritten when its files are renamed; the id stays.
    parent = models.ForeignKey(
        "self", models.SET_NULL, null=True, db_index=False, related_name="children"
    )
    person = models.ForeignKey(  # The artist or author.
        "self", models.SET_NULL, null=True, db_index=False, related_name="works"
    )
    name = models.TextField()  # As the files give it.
    title = models.TextField()  # To show: see `changes`.
    sort_name = ExactText()
    year = models.IntegerField(default=0)  # 0: unknown.
    birth_year = models.IntegerField(null=True)  # Of a person.
    stated_year = models.IntegerField(null=True)  # As the files give it, before any metadata.
    season = models.IntegerField(null=True)  # Of an episode, also of a podcast's.
    disc = models.IntegerField(default=0)  # Of a track.
    number = models.FloatField(null=True)  # Whole, except for a book's place in its series.
    details = models.JSONField(null=True)  # What the files say besides; never filtered on.
    # The keys, ids and traits that its files have stated. Null if that is only `key`.
    claim = models.JSONField(null=True)
    visible = models.BooleanField(default=True)  # False while none of its files is there.
    added_at = models.DateTimeField(default=timezone.now)
    successor = models.ForeignKey(  # Where its files went.
        "self", models.SET_NULL, null=True, db_index=False, related_name="+"
    )

    user_rows = {"parent": NO_ROWS, "person": NO_ROWS, "successor": NO_ROWS}

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["library", "key"], name="one_item"),
            models.UniqueConstraint(
                fields=["key"], condition=Q(library=None), name="one_free_item"
            ),
        ]
        indexes = [
            models.Index(
                fields=["kind", "sort_name", "library", "visible", "year"], name="item_by_name"
            ),
            models.Index(fields=["kind", "added_at", "library", "visible"], name="item_by_age"),
            models.Index(fields=["parent", "disc", "number"], name="item_children"),
            sparse_index("person", "item_person"),
            sparse_index("successor", "item_successor"),
            models.Index(fields=["library"], name="item_hidden", condition=Q(visible=False)),
            models.Index(
                fields=["library", "kind"], name="item_detailed", condition=Q(details__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return self.title


class ItemFile(models.Model):
    """An item's part of a file. Links to missing files stay, so filter on the file's state."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="links")
    file = models.ForeignKey(File, models.CASCADE, related_name="links")
    start_ms = models.BigIntegerField(default=0)
    duration_ms = models.BigIntegerField(null=True)
    part = models.IntegerField(default=0)  # Of a film in parts, or a game's disc.
    edition = models.TextField(null=True)
    is_extra = models.BooleanField(default=False)  # A trailer or the like, not the item itself.

    user_rows = {"item": NO_ROWS}


class Alias(models.Model):
    """A key or an id from an item's `claim` that is not its `key`, to find the item by."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    text = ExactText()

    user_rows = {"item": NO_ROWS}

    class Meta:
        indexes = [models.Index(fields=["text"], name="alias_by_text")]


class Pin(models.Model):
    """A file that an admin put in an item, or somewhere below it, by splitting or merging."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="pins")
    file = models.ForeignKey(File, models.SET_NULL, null=True, related_name="+")
    position = models.IntegerField(null=True)  # Which of the file's episodes or tracks.
    path = models.TextField()  # Outlives the file, so that its replacement finds the item.

    user_rows = {"item": ALL_ROWS}


def _detail(name: str) -> Any:
    """Return a property for one of `Metadata.details`."""

    def write(row: "Metadata", value: object) -> None:
        merged = (row.details or {}) | {name: value}
        row.details = {key: kept for key, kept in merged.items() if kept} or None

    return property(lambda row: (row.details or {}).get(name), write)


class Metadata(models.Model):
    """What one source says about an item. `queries.metadata` knows which source wins."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="metadata")
    origin = models.SmallIntegerField(choices=_ORIGINS)
    source = models.TextField(default=LOCAL_SOURCE)
    source_uri = models.TextField(null=True)
    file = models.ForeignKey(File, models.CASCADE, null=True, db_index=False, related_name="+")
    language = models.TextField(null=True)
    title = models.TextField(null=True)
    description = models.TextField(null=True)
    tagline = models.TextField(null=True)
    released = models.TextField(null=True)
    genres = models.JSONField(null=True)  # Names, as this source gives them.
    age_rating = models.TextField(null=True)  # As written, such as "PG-13" or "FSK 12".
    collection = models.TextField(null=True)
    details = models.JSONField(null=True)  # Holds what follows. Several names are one text.

    studios = _detail("studios")
    networks = _detail("networks")
    publisher = _detail("publisher")
    narrators = _detail("narrators")
    keywords = _detail("keywords")
    status = _detail("status")
    origin_country = _detail("origin_country")
    homepage = _detail("homepage")
    trailer_key = _detail("trailer_key")
    trailer_site = _detail("trailer_site")
    vote_average = _detail("vote_average")  # Out of 10.
    vote_count = _detail("vote_count")
    runtime = _detail("runtime")  # In minutes.

    user_rows = {"item": _MANUAL}

    class Meta:
        indexes = [
            sparse_index("file", "metadata_file"),
            sparse_index("collection", "metadata_collection"),
        ]

    @property
    def genre(self) -> str | None:
        """The genres as one text, which is how people see and type them."""
        return ", ".join(self.genres or ()) or None

    @genre.setter
    def genre(self, text: str | None) -> None:
        self.genres = text.split(", ") if text else None


class Genre(models.Model):
    """One of the genres that win for an item. `changes` keeps these in step with its metadata."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="genres")
    name = models.TextField()
    key = ExactText()  # The name without case and accents.
    position = models.SmallIntegerField(default=0)

    user_rows = {"item": NO_ROWS}

    class Meta:
        indexes = [models.Index(fields=["key", "item"], name="genre_by_key")]


class Image(models.Model):
    """A picture that is `file`, is `embedded` in it, or is stored at `directory` and `path`.

    A still is stored, and names the video as its `file`.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="images")
    type = Choice(ImageType)
    origin = models.SmallIntegerField(choices=_ORIGINS)
    rank = models.IntegerField(default=0)
    source = models.TextField(default=LOCAL_SOURCE)
    source_uri = models.TextField(null=True)
    language = models.TextField(null=True)
    file = models.ForeignKey(File, models.CASCADE, null=True, related_name="images")
    embedded = models.BooleanField(default=False)
    directory = models.ForeignKey(Directory, models.CASCADE, null=True, related_name="+")
    path = models.TextField(null=True)
    selected = models.BooleanField(default=False)
    dismissed = models.BooleanField(default=False)  # An admin deleted it; it must not return.
    blurhash = models.TextField(null=True)
    blurhash_version = models.SmallIntegerField(default=0)

    user_rows = {"item": _MANUAL | Q(selected=True) | Q(dismissed=True)}


class Credit(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="credits")
    person = models.ForeignKey(Item, models.CASCADE, db_index=False, related_name="appearances")
    type = Choice(CreditType)
    position = models.IntegerField(default=0)
    character = models.TextField(null=True)
    file = models.ForeignKey(  # The NFO that gave a cast.
        File, models.CASCADE, null=True, db_index=False, related_name="+"
    )

    user_rows = {"item": NO_ROWS, "person": NO_ROWS}

    class Meta:
        indexes = [
            sparse_index("file", "credit_file"),
            models.Index(fields=["person", "type", "item"], name="credit_of_person"),
        ]


class ExternalId(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="external_ids")
    scheme = models.TextField()  # tmdb, imdb, isbn, musicbrainz_release...
    value = models.TextField()
    origin = models.SmallIntegerField(choices=_ORIGINS)
    file = models.ForeignKey(File, models.CASCADE, null=True, db_index=False, related_name="+")

    user_rows = {"item": _MANUAL}

    class Meta:
        indexes = [sparse_index("file", "external_id_file")]


class Segment(models.Model):
    """An intro or outro in file time. A manual one that is `removed` says there is none."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="segments")
    # A manual mark outlives its file's row, and is given to the episode's next file.
    file = models.ForeignKey(File, models.SET_NULL, null=True, related_name="segments")
    type = Choice(SegmentType)
    start_ms = models.BigIntegerField()
    end_ms = models.BigIntegerField()
    manual = models.BooleanField(default=False)
    removed = models.BooleanField(default=False)

    user_rows = {"item": Q(manual=True)}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "item", "type"], name="one_segment")]
