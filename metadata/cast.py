"""Stores the cast that a provider gives, with the actors' ids and portraits."""

from collections.abc import Mapping, Sequence

from ister.catalog import people
from ister.catalog.changes import Change
from ister.catalog.identity import stated
from ister.catalog.kinds import Origin
from ister.catalog.models import ExternalId
from ister.catalog.people import CastMember, Mention
from ister.db import bulk
from metadata import downloads
from metadata.findings import Role


def write_cast(change: Change, casts: Mapping[int, Sequence[Role]]) -> None:
    ids = people.person_ids(change, (_mention(role) for cast in casts.values() for role in cast))
    members = {
        item_id: [CastMember(ids[_mention(role)], role.type, role.character) for role in cast]
        for item_id, cast in casts.items()
    }
    people.write_cast(change, members, {})
    roles = {ids[_mention(role)]: role for cast in casts.values() for role in cast}
    stored = ExternalId.objects.filter(scheme="tmdb")
    known = dict(bulk.select(stored, "item", roles, "item", "value"))
    rows = [(pk, r.external_id) for pk, r in roles.items() if r.external_id and pk not in known]
    bulk.insert(ExternalId, ("item_id", "value"), rows, scheme="tmdb", origin=Origin.PROVIDER.value)
    downloads.want(
        [
            (pk, role.portrait)
            for pk, role in roles.items()
            # Someone whom an admin has matched otherwise keeps their picture.
            if role.portrait and known.get(pk, role.external_id) == role.external_id
        ]
    )


def _mention(role: Role) -> Mention:
    return Mention(role.name, stated({"tmdb": role.external_id}))
