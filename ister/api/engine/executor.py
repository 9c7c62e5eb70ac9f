"""graphql-core's executor, with peers, limits on the reply, and a shortcut for plain fields."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from graphql import (
    GRAPHQL_MAX_INT,
    ExecutionContext,
    FieldNode,
    GraphQLID,
    GraphQLInt,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLOutputType,
    GraphQLResolveInfo,
    GraphQLString,
    get_nullable_type,
    is_leaf_type,
    located_error,
)
from graphql.pyutils import Path

from ister.api.engine.batching import make_peers
from ister.api.engine.declare import Resolver
from ister.api.engine.limits import MAX_OBJECTS, MAX_REPLY_BYTES, MAX_VALUES

Fields = dict[str, list[FieldNode]]
_BYTES_AROUND_A_NAME = 8  # Quotes, punctuation and a short value.
_new_path: Callable[[Any], Path] = partial(tuple.__new__, Path)  # Twice as quick as Path().


class ReplyTooLarge(BaseException):
    """Aborts the operation. An Exception would only null one field, and the rest would run."""


class _Step(NamedTuple):
    """How to answer one field. Without `read`, graphql-core does it."""

    name: str
    nodes: list[FieldNode]
    type: Any = None
    get: Callable[[Any], Any] | None = None  # As in `Resolver`.
    read: Callable[..., Any] | None = None
    serialize: Callable[[Any], Any] | None = None  # For a scalar.
    complete: Callable[[Any, Path], Any] | None = None  # For an object or a list.


class _Plan(NamedTuple):
    """How to answer the selected fields of one type."""

    owner: GraphQLObjectType
    steps: list[_Step]
    bytes_of_names: int


class Executor(ExecutionContext):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._plans: dict[int, _Plan] = {}
        self._objects = self._values = self._bytes = 0

    def execute_operation(self, operation: Any, root_value: Any) -> Any:
        try:
            return super().execute_operation(operation, root_value)
        finally:
            # Plans refer back to this, and the cycle would keep the event and its request alive.
            self._plans.clear()

    def execute_fields(
        self, parent_type: GraphQLObjectType, source_value: Any, path: Path | None, fields: Fields
    ) -> Any:
        if path is None:
            return super().execute_fields(parent_type, source_value, path, fields)
        plan = self._plan(parent_type, fields)
        self._count(plan, 1)
        return self._answer(plan, source_value, path)

    def _count(self, plan: _Plan, objects: int) -> None:
        """Note objects that are about to be answered, and enforce the limits."""
        self._objects += objects
        self._values += objects * len(plan.steps)
        self._bytes += objects * plan.bytes_of_names
        # Batches load objects before they are counted, and some never reach the reply.
        if self._objects > MAX_OBJECTS or len(self.context_value.peers) > 2 * MAX_OBJECTS:
            raise ReplyTooLarge(f"{MAX_OBJECTS:,} objects")
        if self._values > MAX_VALUES:
            raise ReplyTooLarge(f"{MAX_VALUES:,} values")
        if self._bytes > MAX_REPLY_BYTES:
            raise ReplyTooLarge(_too_many_bytes())

    def _answer(self, plan: _Plan, parent: Any, path: Path) -> dict[str, Any]:
        results: dict[str, Any] = {}
        for name, nodes, type_, get, read, serialize, complete in plan.steps:
            if read is None:
                here = Path(path, name, plan.owner.name)
                results[name] = self.execute_field(plan.owner, parent, nodes, here)
                continue
            try:
                value = get(parent) if get else read(parent, self.context_value)
                if value is None:
                    if isinstance(type_, GraphQLNonNull):
                        raise TypeError(f"{plan.owner}.{nodes[0].name.value} cannot be null")
                elif serialize is not None:
                    value = serialize(value)
                elif complete is not None:
                    value = complete(value, _new_path((path, name, plan.owner.name)))
            except Exception as error:
                here, value = Path(path, name, plan.owner.name), None
                self.handle_field_error(located_error(error, nodes, here.as_list()), type_, here)
            results[name] = value
        return results

    def execute_field(
        self, parent_type: GraphQLObjectType, source: Any, field_nodes: list[FieldNode], path: Path
    ) -> Any:
        if path.prev is None:  # Free the rows of the previous root field.
            self.context_value.peers.clear()
        return super().execute_field(parent_type, source, field_nodes, path)

    def complete_list_value(
        self,
        return_type: GraphQLList[GraphQLOutputType],
        field_nodes: list[FieldNode],
        info: GraphQLResolveInfo,
        path: Path,
        result: Any,
    ) -> Any:
        elements = list(result)
        make_peers(elements, self.context_value)
        return super().complete_list_value(return_type, field_nodes, info, path, elements)

    def _plan(self, owner: GraphQLObjectType, fields: Fields) -> _Plan:
        # graphql-core keeps each `fields` alive for the whole operation, so id() is a safe key.
        if (plan := self._plans.get(id(fields))) is None:
            steps = [self._step(owner, name, nodes) for name, nodes in fields.items()]
            size = sum(len(name) + _BYTES_AROUND_A_NAME for name in fields)
            plan = self._plans[id(fields)] = _Plan(owner, steps, size)
        return plan

    def _step(self, owner: GraphQLObjectType, name: str, nodes: list[FieldNode]) -> _Step:
        if nodes[0].name.value == "__typename":
            return _Step(name, nodes, read=lambda parent, context: owner.name)
        field = owner.fields.get(nodes[0].name.value)
        if field is None or field.args or (resolver := _direct(field.resolve)) is None:
            return _Step(name, nodes)
        step = _Step(name, nodes, field.type, resolver.get, resolver.read)
        inner: Any = get_nullable_type(field.type)
        if is_leaf_type(inner):
            quick = {GraphQLString: self._text, GraphQLID: _id, GraphQLInt: _int}
            return step._replace(serialize=quick.get(inner, inner.serialize))
        # The shortcut takes only lists of required elements, where one error nulls the list.
        is_list = isinstance(inner, GraphQLList) and isinstance(inner.of_type, GraphQLNonNull)
        element = inner.of_type.of_type if is_list else inner
        if not isinstance(element, GraphQLObjectType):
            return _Step(name, nodes)
        plan = self._plan(element, self.collect_subfields(element, nodes))

        def complete_object(value: Any, path: Path) -> Any:
            self._count(plan, 1)
            return self._answer(plan, value, path)

        def complete_list(values: Any, path: Path) -> Any:
            if not (resolver.makes_peers and type(values) is list):
                make_peers(values := list(values), self.context_value)
            self._count(plan, len(values))
            return [
                self._answer(plan, value, _new_path((path, index, None)))
                for index, value in enumerate(values)
            ]

        return step._replace(complete=complete_list if is_list else complete_object)

    def _text(self, value: Any) -> Any:
        text = value if type(value) is str else GraphQLString.serialize(value)
        self._bytes += len(text)
        if self._bytes > MAX_REPLY_BYTES:
            raise ReplyTooLarge(_too_many_bytes())
        return text


def _too_many_bytes() -> str:
    return f"{MAX_REPLY_BYTES // 2**20} MiB"


def _id(value: Any) -> Any:
    return str(value) if type(value) is int else GraphQLID.serialize(value)


def _int(value: Any) -> Any:
    if type(value) is int and 0 <= value <= GRAPHQL_MAX_INT:
        return value
    return GraphQLInt.serialize(value)


def _direct(resolve: object) -> Resolver | None:
    if isinstance(resolve, partial):  # graphene's default, which reads an attribute or a key.
        name, default = resolve.args
        return Resolver.of(
            lambda parent: (
                parent.get(name, default)
                if type(parent) is dict
                else getattr(parent, name, default)
            )
        )
    return resolve if isinstance(resolve, Resolver) else None
