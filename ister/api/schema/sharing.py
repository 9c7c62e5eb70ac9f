"""What users share of their playback."""

from typing import Any

from graphene import ID, Argument, Boolean, InputField, InputObjectType, ObjectType, String

from ister.accounts.models import User
from ister.api.engine.batching import batched
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, list_of, mutation, query, required, value
from ister.api.schema.objects import Identified
from ister.api.schema.user_objects import PlayQueue
from ister.catalog import models
from ister.playback.models import QueueSharing, Sharing
from ister.playback.sessions import sharing, vocabulary

SharingScope = enum_of("SharingScope", "Who sees what you play.", vocabulary.SharingScope)
RemoteControlScope = enum_of(
    "RemoteControlScope", "Who may control and follow what you play.", vocabulary.ControlScope
)


class PlaybackSharingSettings(ObjectType):
    now_playing_scope = value(required(SharingScope), "now_playing_scope")
    control_scope = value(required(RemoteControlScope), "control_scope")
    now_playing_allowed_user_ids = value(required(list_of(ID)), "viewer_ids")
    control_allowed_user_ids = value(required(list_of(ID)), "controller_ids")


class PlaybackSharingSettingsInput(InputObjectType):
    now_playing_scope = InputField(SharingScope, required=True)
    control_scope = InputField(RemoteControlScope, required=True)
    now_playing_allowed_user_ids = InputField(list_of(ID), required=True)
    control_allowed_user_ids = InputField(list_of(ID), required=True)


class ShareableUser(Identified, ObjectType):
    name = String()


@query(required(PlaybackSharingSettings))
def playback_sharing_settings(context: Context) -> Sharing:
    """Both scopes are PRIVATE until you change them."""
    return sharing.sharing_of([context.user.pk])[context.user.pk]


@query(required(list_of(ShareableUser)))
def shareable_users(context: Context) -> list[User]:
    """The others, to choose an allow list from."""
    others = User.objects.filter(is_active=True).exclude(pk=context.user.pk)
    return sorted(others, key=lambda user: user.folded_name)


@mutation(
    required(PlaybackSharingSettings), input=Argument(PlaybackSharingSettingsInput, required=True)
)
def update_playback_sharing_settings(context: Context, input: Any) -> Sharing:
    return sharing.update_sharing(
        context.user,
        input.now_playing_scope,
        input.control_scope,
        input.now_playing_allowed_user_ids,
        input.control_allowed_user_ids,
    )


@mutation(
    required(Boolean),
    play_queue_id=ID(required=True),
    control_scope=Argument(RemoteControlScope),
    allowed_user_ids=Argument(list_of(ID)),
)
def set_session_sharing(
    context: Context,
    play_queue_id: str,
    control_scope: str | None = None,
    allowed_user_ids: list[str] | None = None,
) -> bool:
    """Say who may control one queue of yours. Without a scope, your settings count again."""
    queue = sharing.own_queue(context.user, play_queue_id)
    if queue is not None:
        sharing.override_sharing(queue, control_scope, allowed_user_ids or ())
    return queue is not None


@batched
def _own_overrides(queues: list[models.PlayQueue], context: Context) -> dict[int, QueueSharing]:
    return sharing.overrides_of(queue for queue in queues if queue.user_id == context.user.pk)


_OWN = "Only the owner sees it."
_scopes = _own_overrides.each(lambda row: row.control_scope)
_controllers = _own_overrides.each(lambda row: row.controller_ids)
add_field(PlayQueue, "control_scope_override", RemoteControlScope, _scopes, _OWN)
add_field(PlayQueue, "control_allowed_user_ids", required(list_of(ID)), _controllers, _OWN)
