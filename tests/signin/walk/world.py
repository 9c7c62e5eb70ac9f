"""Two like catalogs, of which one is hidden, and two users' state.

All that the caller must not see has SECRET in its text and an id that no other row has.
"""

import itertools
import re
import shutil
from collections import defaultdict
from contextlib import contextmanager
from datetime import timedelta

from django.apps import apps
from django.db import connection, models
from django.db.models.signals import pre_save
from django.utils import timezone

from ister.accounts import grants
from ister.accounts.models import User
from ister.accounts.users import add_user
from ister.catalog import models as catalog
from ister.catalog.kinds import ItemKind, LibraryType, Origin
from ister.catalog.nodes import this_node
from ister.catalog.search.index import index_pending
from metadata.models import Enclosure, Feed
from tests.api.conftest import Shelf
from tests.support.media import picture_bytes

SECRET = "Sekret"
WORD = "Walk"  # In every title, so that a search finds them all.
UNKNOWN_ID = "7999999"
# Kind: its library's type, its parent's kind, and its file's extension.
ITEMS = {
    "person": ("music", None, None),
    "movie": ("movie", None, "mkv"),
    "show": ("show", None, None),
    "season": ("show", "show", None),
    "episode": ("show", "season", "mkv"),
    "album": ("music", None, None),
    "track": ("music", "album", "mp3"),
    "series": ("book", None, None),
    "book": ("book", "series", "epub"),
    "chapter": ("book", "book", "mp3"),
    "game": ("game", None, "nes"),
    "podcast": ("podcast", None, None),
    "podcast_episode": ("podcast", "podcast", "mp3"),
}
# For a user's row of any model, the fields whose text has to be one of a few words.
_WORDS = {"platform": "linux", "media_type": "book", "play_state": "playing"}
_WORDS |= {"sorting": "name", "sorting_order": "ascending", "node_name": "test"}
_ANY_FILTER = {"match": "all", "conditions": [], "groups": []}


class World:
    def __init__(self, folder, hidden_by):
        """Hide the secrets in "closed" libraries, or by the caller's "limits": grants and age."""
        assert set(ITEMS) == set(ItemKind), "Give the walk an item of the new kind"
        self.caller, self.other = add_user("caller"), add_user("other", is_admin=True)
        User.objects.filter(pk=self.other.pk).update(email=f"{SECRET}@ister.example")
        self.ids = defaultdict(list, user=[str(self.other.pk)])  # By what an argument calls them.
        self.actor = catalog.Item.objects.create(kind="person", key="actor", name=WORD, title=WORD)
        self.ids["person"].append(str(self.actor.pk))
        this_node()
        self.made_up = {}
        self._numbers = itertools.count(7_000_000, 1000)
        with self._numbering() as self.secret_ids:
            hidden = self._catalog(folder / SECRET, f"{WORD} {SECRET}", is_open=False)
        with self._numbering():
            shown = self._catalog(folder / "open", f"{WORD} open", is_open=True)
        with self._numbering() as others:
            self._state(self.other, f"{WORD} {SECRET}", shown, hidden)
        self.secret_ids |= others
        # The caller once had access, and still has history there.
        with self._numbering() as self.own_ids:
            self._state(self.caller, f"{WORD} own", shown, hidden)
        self.own_ids.add(str(self.caller.pk))
        if hidden_by == "limits":
            catalog.Library.objects.update(visible_to_all=True)
            grants.limit_to(self.caller, catalog.Library.objects.exclude(pk__in=self.secret_ids))
            shutil.copytree(folder / SECRET, folder / "open", dirs_exist_ok=True)
            self._hide_by_age(shown, hidden)
        while index_pending():
            pass

    def _hide_by_age(self, shown, hidden):
        """Move the secret films, shows, books and comics into the open libraries, and rate them."""
        grants.set_max_age(self.caller, 12)
        secret = catalog.Library.objects.filter(pk__in=self.secret_ids)
        open_ones = catalog.Library.objects.exclude(pk__in=self.secret_ids)
        for old in secret.filter(type__in=("movie", "show", "book", "comic")):
            new = open_ones.get(type=old.type).directories.get()
            old.items.update(library=new.library)
            catalog.File.objects.filter(directory__library=old).update(directory=new)
            place = {"directory": new, "parent": new.folders.get(), "path": SECRET, "name": SECRET}
            catalog.Folder.objects.filter(directory__library=old).update(**place)
        comic = catalog.Item.objects.get(pk__in=self.secret_ids, library__type="comic")
        ratings = {shown["movie"]: "PG", shown["show"]: "TV-Y7", hidden["movie"]: "R"}
        for item, rating in (ratings | {hidden["book"]: "FSK 16", comic: "Teen"}).items():
            catalog.Metadata.objects.update_or_create(
                {"age_rating": rating}, item=item, origin=Origin.SIDECAR
            )
        for item in hidden.values():
            catalog.Genre.objects.create(item=item, name=SECRET, key=SECRET.lower())

    def ids_for(self, argument, field=""):
        """Return the ids that an argument's name asks for. One that does not tell gets them all."""
        name = re.sub(r"ids?$", "", argument.lower().replace("_", ""))
        name = re.sub("artist|author", "person", name)
        fitting = [label for label in self.ids if name.endswith(label)]
        if not name:  # A plain "id" is of what the field is named after.
            fitting = [label for label in self.ids if label in field.lower()]
        if fitting:
            return self.ids[max(fitting, key=len)]
        return list(dict.fromkeys(itertools.chain(*self.ids.values())))

    def secrets_in(self, text, echoed=()):
        numbers = set(re.findall(r"(?<![\w.-])7\d{3}000(?!\d)", text)) & self.secret_ids
        words = re.findall(rf"(?i).{{0,40}}{SECRET}.{{0,20}}", text) if _has_secret(text) else []
        return sorted(numbers - set(echoed)) + words[:3]

    def guarded_rows(self, table):
        """Return the rows that are secret or refer to a secret, but for the caller's old ones."""
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            rows = [tuple(map(_plain, row)) for row in cursor.fetchall()]
        secret_ids = self.secret_ids - set(self.made_up.values())
        return {
            row
            for row in rows
            if row[0] not in self.own_ids
            and (secret_ids.intersection(row) or _has_secret(str(row)))
        }

    def forget_secrets(self):
        """Delete them, and let every cache know."""
        for model in reversed(apps.get_models()):
            if isinstance(model._meta.pk, models.AutoField):
                model._base_manager.filter(pk__in=self.secret_ids).delete()
        for model in (catalog.Library, catalog.Profile):
            model.objects.update(revision=models.F("revision") + 1)
        while index_pending():
            pass

    @contextmanager
    def _numbering(self):
        given = set()

        def number(instance, **_):
            if instance.pk is None and isinstance(instance._meta.pk, models.AutoField):
                instance.pk = next(self._numbers)
                given.add(str(instance.pk))

        pre_save.connect(number)
        try:
            yield given
        finally:
            pre_save.disconnect(number)

    def _note(self, row, *labels):
        for label in labels:
            self.ids[label.replace("_", "")].append(str(row.pk))
        return row

    def _catalog(self, root, title, *, is_open):
        root.mkdir()
        shelves = {kind: Shelf(kind.value, root, visible_to_all=is_open) for kind in LibraryType}
        for kind, shelf in shelves.items():
            for row in (shelf.library, shelf.directory):
                row.name = f"{title} {kind}"
                row.save()
        self._note(shelves["movie"].library, "library")
        self._note(shelves["music"].library, "library")
        self._note(shelves["movie"].directory, "directory")

        def file(shelf, extension, *items, **fields):
            name = f"{title} {next(self._numbers) + 1}.{extension}"
            (root / name).write_bytes(picture_bytes() + title.encode())
            return shelf.file(name, *items, size=(root / name).stat().st_size, **fields)

        items = {}
        for kind, (library_type, parent, extension) in ITEMS.items():
            shelf = shelves[library_type]
            fields = {
                "parent": items.get(parent),
                "number": 1,
                "disc": 1,
                "season": 1,
                "year": 2001,
            }
            if kind in ("album", "track", "series", "book", "chapter"):
                fields["person"] = items["person"]
            if kind == "game":
                fields["details"] = {"platform": "nes" if is_open else "snes", "form": "ROM"}
            items[kind] = item = shelf.item(kind, f"{title} {kind}", **fields)
            self._note(item, kind, "item", "media", "source", "start")
            catalog.Metadata.objects.create(item=item, origin=Origin.SIDECAR, title=item.name)
            image = shelf.image(item, file(shelf, "jpg", role="artwork"))
            if kind in ("movie", "show", "episode", "track"):
                credit = "featured" if kind == "track" else "cast"
                catalog.Credit.objects.create(
                    item=item, person=self.actor, type=credit, character=title
                )
            if kind == "podcast":
                Feed.objects.create(item=item, url=f"http://127.0.0.1:9/{root.name}")
            if kind == "podcast_episode":
                Enclosure.objects.create(item=item, url=f"http://127.0.0.1:9/{root.name}.mp3")
                self._note(item, "episode")
            if extension:
                media = file(shelf, extension, item, duration_ms=600_000)
                catalog.Stream.objects.create(file=media, index=0, type="audio", codec="mp3")
                if kind in ("movie", "book"):
                    self._note(media, "file")
        self._note(image, "image")
        self._note(catalog.ItemFile.objects.filter(item=items["episode"]).get(), "link")
        # Someone of no library is seen by all, but not what a hidden file says about them.
        portrait = file(shelves["movie"], "jpg", role="artwork")
        self._note(shelves["movie"].image(self.actor, portrait), "image")
        catalog.Metadata.objects.create(
            item=self.actor, origin=Origin.SIDECAR, file=portrait, description=title
        )
        home = shelves["folder"]
        folder = catalog.Folder.objects.create(
            directory=home.directory, parent=home.root, path="/1", name=title, is_playlist=True
        )
        self._note(folder, "folder")
        # The open playlist also names a file of the hidden library.
        for named in catalog.File.objects.filter(links__item__kind="track"):
            about = {"target": named.path, "title": named.path, "medium": "audio", "file": named}
            line = catalog.Line.objects.create(folder=folder, position=named.pk + 1, **about)
            self._note(line, "line")
        self._note(file(shelves["comic"], "cbz", shelves["comic"].item("book", title)), "file")
        return items

    def _state(self, user, title, shown, hidden):
        def make(model, *labels, **fields):
            return self._note(model.objects.create(**fields), *labels)

        now = _while_the_walk_lasts()
        for item in (*shown.values(), *hidden.values()):
            if ITEMS[item.kind][2]:
                progress = {"progress_ms": 90_000, "reading_location": title}
                status = make(catalog.WatchStatus, user=user, item=item, **progress)
            make(catalog.Rating, user=user, item=item, value=3 if user == self.caller else 9)
        self._note(status, "watch_status")
        queue = make(catalog.PlayQueue, "play_queue", user=user, heartbeat_at=now, node_name="test")
        for position, track in enumerate((hidden["track"], shown["track"])):
            entry = {"item": track, "position": position}
            queue.current = make(catalog.QueueEntry, "play_queue_item", queue=queue, **entry)
            named = {"user": user, "name": title, "library": track.library}
            playlist = make(catalog.Playlist, "playlist", "source", **named)
            make(catalog.PlaylistEntry, "playlist_item", playlist=playlist, **entry)
            make(catalog.SavedView, "saved_view", filter=_ANY_FILTER, filter_kind="track", **named)
        queue.save()
        related = {User: user, catalog.Item: shown["book"], catalog.PlayQueue: queue}
        related[catalog.Library] = shown["track"].library
        for model in apps.get_models():
            owners = [field.name for field in model._meta.fields if field.related_model is User]
            is_ours = not model.__module__.startswith(("oauth2_provider", "django"))
            if is_ours and owners and not model.objects.filter(**{owners[0]: user}).exists():
                self._any_row(model, title, related)

    def _any_row(self, model, title, related):
        """Give a user a row of a model that the lines above do not know."""
        row = model()
        for field in model._meta.fields:
            if isinstance(field, models.DateTimeField) and not field.null:
                setattr(row, field.name, _while_the_walk_lasts())
            elif field.null or field.has_default() or field.primary_key:
                continue
            elif field.is_relation:
                assert field.related_model in related, f"Give the walk a {model.__name__}"
                setattr(row, field.name, related[field.related_model])
            elif field.name.endswith("_id"):
                setattr(row, field.name, self._made_up_id(field.name.removesuffix("_id"), title))
            else:
                is_text = isinstance(field, models.TextField | models.CharField)
                setattr(row, field.name, _WORDS.get(field.name, title) if is_text else 1)
        row.save()
        if (label := re.findall("[A-Z][a-z]+", model.__name__)[-1].lower()) not in self.ids:
            self._note(row, label)

    def _made_up_id(self, label, title):
        """A client names its own device or session, so another user may use the same name."""
        if (label, title) not in self.made_up:
            self.made_up[label, title] = made_up = str(next(self._numbers))
            self.ids[label].append(made_up)
            if SECRET in title:
                self.secret_ids.add(made_up)
        return self.made_up[label, title]


def _while_the_walk_lasts():
    return timezone.now() + timedelta(hours=1)


def _has_secret(text):
    return SECRET.lower() in text.lower()


def _plain(value):
    return str(bytes(value) if isinstance(value, memoryview) else value)
