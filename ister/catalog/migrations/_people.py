"""Format 2 stores a person once, outside libraries."""

from collections import defaultdict
from functools import partial

from ister.catalog.identity import claim_as_json, claim_of, group_claims, joined
from ister.db import bulk

MANUAL, PROVIDER = 0, 3


def free_people(apps):
    """Take people out of libraries. Of the rows of one person, the oldest gets what all had."""
    model = partial(apps.get_model, "catalog")
    Item, Alias = model("Item"), model("Alias")
    people = Item.objects.filter(kind="person")
    ids = defaultdict(dict)
    stated = model("ExternalId").objects.filter(item__kind="person").exclude(value="")
    for pk, scheme, value, origin in stated.order_by("origin", "pk").values_list(
        "item", "scheme", "value", "origin"
    ):
        # A cast names its people by id. Any other id of a provider is only a match.
        if origin != PROVIDER or scheme == "tmdb":
            ids[pk].setdefault(scheme, value)
    namesakes = defaultdict(list)
    for pk, key in people.order_by("-visible", "pk").values_list("pk", "key"):
        namesakes[key].append(pk)
    bulk.update(
        Item, ("key",), [(f"merged|{pk}", pk) for pks in namesakes.values() for pk in pks[1:]]
    )
    rows, aliases = [], []
    for key, pks in namesakes.items():
        claims = [claim_of(key, "person", ids[pk].items(), ()) for pk in pks]
        for first, *others in map(sorted, group_claims(claims)):
            pk, claim = pks[first], joined([claims[n] for n in (first, *others)])
            own_key = f"{key}#{pk}" if first else key
            if first or claim.ids:
                rows.append((own_key, claim_as_json(claim, own_key), pk))
                aliases += [(pk, text) for text in claim.aliases - {own_key}]
            for n in others:
                merge(model, pks[n], pk)
    bulk.update(Item, ("key", "claim"), rows)
    bulk.insert(Alias, ("item_id", "text"), aliases)
    people.exclude(library=None).update(library=None)


def merge(model, old, new):
    Item, Metadata, Image = model("Item"), model("Metadata"), model("Image")
    loser, winner = Item.objects.get(pk=old), Item.objects.get(pk=new)
    edits = Metadata.objects.filter(origin=MANUAL)
    theirs, ours = edits.filter(item=old).first(), edits.filter(item=new).first()
    if theirs and (not ours or not ours.title) and theirs.title:
        winner.title, winner.sort_name = loser.title, loser.sort_name
    if not winner.birth_year or (theirs and theirs.released and not (ours and ours.released)):
        winner.birth_year = loser.birth_year
    winner.stated_year = winner.stated_year or loser.stated_year
    winner.save()
    moving = Metadata.objects.filter(item=old)
    if theirs and ours:  # Where both were edited in one field, the second edit stays with its row.
        for field in Metadata._meta.concrete_fields:
            if getattr(ours, field.attname) is None:
                setattr(ours, field.attname, getattr(theirs, field.attname))
        ours.save()
        moving = moving.exclude(origin=MANUAL)
    # Each library had asked the providers for itself.
    sources = Metadata.objects.filter(item=new, origin=PROVIDER).values("source")
    moving.exclude(origin=PROVIDER, source__in=sources).update(item=new)
    chosen = Image.objects.filter(item=new, selected=True).values("type")
    Image.objects.filter(item=old, type__in=chosen).update(selected=False)
    Image.objects.filter(item=old).update(item=new)
    schemes = (
        model("ExternalId").objects.filter(item=new, file=None).values_list("scheme", "origin")
    )
    for row in model("ExternalId").objects.filter(item=old):
        if row.file_id or (row.scheme, row.origin) not in set(schemes):
            row.item_id = new
            row.save()
    if not model("Genre").objects.filter(item=new).exists():
        model("Genre").objects.filter(item=old).update(item=new)
    model("Credit").objects.filter(person=old).update(person=new)
    Item.objects.filter(person=old).update(person=new)
    Item.objects.filter(pk=old).update(visible=False, successor=new)
