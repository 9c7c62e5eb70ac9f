"""The GraphQL schema. Every module here is imported, and adds the fields of its subject."""

from importlib import import_module
from pkgutil import iter_modules

import graphene

from ister.api.engine.declare import Mutation, Query, Subscription

for _module in iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)

schema = graphene.Schema(Query, Mutation, Subscription)
