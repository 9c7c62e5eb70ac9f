"""The server, its nodes and the caller."""

from graphene import Boolean, Field, ObjectType, String

from ister import config
from ister.accounts.addresses import discovery_url
from ister.accounts.models import User
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, list_of, query, required
from ister.api.schema.objects import Identified, Node
from ister.catalog import models


class ServerInfo(ObjectType):
    name = String(required=True)
    url = String(required=True)
    open_id_url = String(required=True)
    nodes = Field(required(list_of(Node)), description="Empty for an anonymous caller.")


class Me(Identified, ObjectType):
    name = String()
    email = String()
    is_admin = Boolean(required=True)


@query(ServerInfo, public=True)
def get_server_info(context: Context) -> ServerInfo:
    return ServerInfo(
        name=config.read(config.CoreConfig).server_name,
        url=context.base_url,
        open_id_url=discovery_url(context.request),
        nodes=models.Node.objects.order_by("name") if context.caller else (),
    )


@query(required(Me))
def me(context: Context) -> User:
    return context.user


add_field(Node, "url", required(String), lambda node, context: node.url or context.base_url)
