"""Filters, as arguments and as stored."""

from typing import Any

import graphene
from graphene import InputField, InputObjectType, Int, ObjectType, String

from ister.api.engine.declare import enum_of, list_of, required
from ister.catalog.queries import filters

FilterKind = graphene.Enum.from_enum(filters.FilterKind, description="What a filter picks.")
FilterMatch = enum_of("FilterMatch", "How many parts of a group must hold.", filters.Match)
FilterField = enum_of("FilterField", "What a condition looks at.", filters.Field)
FilterOperator = enum_of("FilterOperator", "How a condition compares.", filters.Operator)


class FilterConditionInput(InputObjectType):
    field = InputField(required(FilterField))
    operator = InputField(required(FilterOperator))
    value = String(description="Text, a whole number, true or false, or a date as YYYY-MM-DD.")


class MediaFilterInput(InputObjectType):
    match = InputField(required(FilterMatch))
    conditions = InputField(list_of(FilterConditionInput))
    groups = InputField(list_of(lambda: MediaFilterInput))
    limit = Int(description="The most items to pick. Only on the outermost group.")


class FilterConditionValue(ObjectType):
    field = graphene.Field(required(FilterField))
    operator = graphene.Field(required(FilterOperator))
    value = String()


class FilterGroup(ObjectType):
    match = graphene.Field(required(FilterMatch))
    conditions = graphene.Field(required(list_of(FilterConditionValue)))
    groups = graphene.Field(required(list_of(lambda: FilterGroup)))
    limit = Int()


def without_nulls(given: dict[str, Any]) -> dict[str, Any]:
    """Players send null for what they leave to the default."""
    return {name: value for name, value in given.items() if value is not None}
