"""From the text of a query to its reply, for HTTP and the websocket alike."""

import logging
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
from graphene_django.settings import graphene_settings
from graphql import (
    DocumentNode,
    GraphQLError,
    GraphQLSchema,
    NoSchemaIntrospectionCustomRule,
    OperationType,
    execute_sync,
    get_argument_values,
    get_operation_ast,
    parse,
    specified_rules,
    validate,
)
from graphql.execution.collect_fields import collect_fields

from ister.api.engine.context import Context
from ister.api.engine.declare import EVENT_SOURCES
from ister.api.engine.executor import Executor, ReplyTooLarge
from ister.api.engine.limits import MAX_TOKENS, check_shape
from ister.db.work_limit import WorkLimitError, check_work
from ister.errors import ForbiddenError, IsterError, NotFoundError, UnauthorizedError

logger = logging.getLogger(__name__)
MAX_ERRORS = 100
_CACHED_QUERIES = 128
_MAX_CACHED_QUERY_LENGTH = 16 * 1024
_CLASSIFICATIONS = {
    NotFoundError: "NOT_FOUND",
    UnauthorizedError: "UNAUTHORIZED",
    ForbiddenError: "FORBIDDEN",
    IsterError: "BAD_REQUEST",
}
Reply = dict[str, Any]


class QueryRefusedError(Exception):
    """The operation did not start. `reply` says why."""

    def __init__(self, *errors: Exception) -> None:
        self.reply: Reply = {"errors": _formatted(errors)}


class GraphQLRequest(msgspec.Struct, rename="camel"):
    query: str
    variables: Any = None  # An object, or one as JSON text, as in a URL.
    operation_name: str | None = None

    def __post_init__(self) -> None:
        given = self.variables
        given = msgspec.json.decode(given or "null") if isinstance(given, str) else given
        self.variables = msgspec.convert(given, dict[str, Any] | None) or {}


class Operation(NamedTuple):
    """A valid operation within the limits."""

    document: DocumentNode
    name: str | None
    type: OperationType
    variables: dict[str, Any]
    fragment_types: frozenset[str] = frozenset()


class _Checked(NamedTuple):
    document: DocumentNode
    introspects: bool
    fragment_types: frozenset[str]


def prepare(context: Context, request: GraphQLRequest) -> Operation:
    """Parse and check a request, or raise QueryRefusedError."""
    text, variables, name = request.query, request.variables, request.operation_name or None
    check = _check_cached if len(text) <= _MAX_CACHED_QUERY_LENGTH else _check
    document, introspects, fragment_types = check(text)
    operation = get_operation_ast(document, name)
    if operation is None:
        raise QueryRefusedError(IsterError("operationName must name one operation of the query."))
    if introspects and context.caller is None:
        raise QueryRefusedError(
            UnauthorizedError("Sign in, or send a bearer token, to see the schema.")
        )
    if _holds_unstorable_text(variables):
        raise QueryRefusedError(
            IsterError("A variable holds a NUL character or half of a surrogate.")
        )
    return Operation(document, name, operation.operation, variables, fragment_types)


def execute(context: Context, operation: Operation, event: object = None) -> Reply:
    """Run a query or a mutation, or shape one `event` of a subscription. It blocks."""
    context.fragment_types = operation.fragment_types
    try:
        result = execute_sync(
            _schema(),
            operation.document,
            event,
            context,
            operation.variables,
            operation.name,
            execution_context_class=Executor,
        )
        check_work()
    except WorkLimitError as refusal:
        return {"data": None, "errors": _formatted([refusal])}
    except ReplyTooLarge as limit:
        too_large = IsterError(f"The reply passes the limit of {limit}. Ask for smaller pages.")
        return {"data": None, "errors": _formatted([too_large])}
    finally:
        context.peers.clear()
    if result.errors:
        return {"data": result.data, "errors": _formatted(result.errors)}
    return {"data": result.data}


def subscribe(context: Context, operation: Operation) -> Any:
    """Start a subscription and return its feed, or raise QueryRefusedError. It blocks.

    Give each event to `execute`, with a new context.
    """
    schema = _schema()
    document, name, _, variables, _ = operation
    run = Executor.build(schema, document, None, context, variables, name)
    if isinstance(run, list):
        raise QueryRefusedError(*run)
    root = schema.subscription_type
    assert root is not None
    try:
        selections = run.operation.selection_set
        fields = collect_fields(schema, run.fragments, run.variable_values, root, selections)
        if not fields:
            raise IsterError("A subscription must select one field.")
        node = next(iter(fields.values()))[0]
        arguments = get_argument_values(root.fields[node.name.value], node, run.variable_values)
        return EVENT_SOURCES[node.name.value](context, **arguments)
    except Exception as error:
        raise QueryRefusedError(error) from error


def _schema() -> GraphQLSchema:
    return graphene_settings.SCHEMA.graphql_schema


def _check(text: str) -> _Checked:
    try:
        document = parse(text, max_tokens=MAX_TOKENS)
        check_shape(document)
        errors = validate(_schema(), document, specified_rules, MAX_ERRORS)
    except RecursionError:
        raise QueryRefusedError(IsterError("The query is nested too deeply.")) from None
    except (GraphQLError, IsterError) as error:
        raise QueryRefusedError(error) from None
    if errors:
        # On reading "validation", the player assumes an older server and hides the feature.
        described = (GraphQLError(f"Query validation failed: {e.message}", e.nodes) for e in errors)
        raise QueryRefusedError(*described)
    words = _literals(document)
    if _holds_unstorable_text(words):
        raise QueryRefusedError(IsterError("The query holds a NUL character."))
    introspects = "__" in text and validate(_schema(), document, [NoSchemaIntrospectionCustomRule])
    types = frozenset(name for word, name in pairwise(words) if word == "on" and name)
    return _Checked(document, bool(introspects), types)


_check_cached = lru_cache(_CACHED_QUERIES)(_check)


def _literals(document: DocumentNode) -> list[str | None]:
    token = document.loc.start_token if document.loc else None
    values = []
    while token is not None:
        values.append(token.value)
        token = token.next
    return values


def _holds_unstorable_text(value: object) -> bool:
    """Say whether it holds NUL or a lone surrogate, which the databases refuse."""
    pending = [value]
    while pending:
        current = pending.pop()
        if isinstance(current, dict | list):
            pending += current.values() if isinstance(current, dict) else current
        elif isinstance(current, str) and (
            "\0" in current or current.encode(errors="ignore").decode() != current
        ):
            return True
    return False


def _formatted(errors: Iterable[Exception]) -> list[dict[str, Any]]:
    logged: set[type] = set()
    formatted = []
    for error in list(errors)[:MAX_ERRORS]:
        located = error if isinstance(error, GraphQLError) else GraphQLError(str(error))
        cause = (located.original_error or error) if located.path else error
        entry: dict[str, Any] = dict(located.formatted)
        known = (name for kind, name in _CLASSIFICATIONS.items() if isinstance(cause, kind))
        # Inside a field, a GraphQLError is the client's fault only if it points at the query.
        is_request_error = isinstance(cause, GraphQLError) and (not located.path or cause.nodes)
        classification = next(known, "BAD_REQUEST" if is_request_error else None)
        if classification is None:
            entry["message"], classification = "Internal error", "INTERNAL_ERROR"
            if type(cause) not in logged:
                logged.add(type(cause))
                logger.error("GraphQL failed at %s", located.path, exc_info=cause)
        formatted.append(entry | {"extensions": {"classification": classification}})
    return formatted
