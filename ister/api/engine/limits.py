"""How much one GraphQL request may ask for."""

from collections import Counter

from graphql import (
    DocumentNode,
    ExecutableDefinitionNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    SelectionSetNode,
)

from ister.errors import IsterError

MAX_BODY_BYTES = 1024 * 1024
MAX_TOKENS = 50_000
MAX_DEFINITIONS = 200
MAX_DEPTH = 15
MAX_SELECTIONS = 5000  # With every fragment written out where it is used.
MAX_ALIASES = 250
MAX_REPEATS = 64  # Of one field in one place. Validation compares them in pairs.
MAX_COMPARED_CHARACTERS = 100_000  # Of the arguments that those comparisons read.
MAX_OBJECTS = 200_000
MAX_VALUES = 3_000_000  # Each takes about 100 bytes until the reply is sent.
MAX_REPLY_BYTES = 128 * 1024 * 1024


def check_shape(document: DocumentNode) -> None:
    """Refuse a query that is too deep or too wide, at a cost that the limits bound."""
    if len(document.definitions) > MAX_DEFINITIONS:
        raise _too_many(MAX_DEFINITIONS, "operations and fragments")
    definitions = [d for d in document.definitions if isinstance(d, ExecutableDefinitionNode)]
    fragments = {d.name.value: d for d in definitions if isinstance(d, FragmentDefinitionNode)}
    walk = _Walk(fragments)
    # Operations first, so that only unused fragments are walked by themselves.
    for definition in sorted(definitions, key=lambda d: isinstance(d, FragmentDefinitionNode)):
        if id(definition) not in walk.reached:
            walk.visit(definition.selection_set, (str(id(definition)),), 1, frozenset())


class _Walk:
    def __init__(self, fragments: dict[str, FragmentDefinitionNode]) -> None:
        self.fragments = fragments
        self.reached: set[int] = set()
        self.repeats: Counter[tuple[str, ...]] = Counter()
        self.argument_lengths: Counter[tuple[str, ...]] = Counter()
        self.selections = self.aliases = self.compared = 0

    def visit(
        self, parent: SelectionSetNode, place: tuple[str, ...], depth: int, inside: frozenset[str]
    ) -> None:
        self.selections += len(parent.selections)
        if self.selections > MAX_SELECTIONS:
            raise _too_many(MAX_SELECTIONS, "fields")
        for selection in parent.selections:
            if isinstance(selection, FieldNode):
                self._visit_field(selection, place, depth, inside)
            elif not isinstance(selection, FragmentSpreadNode):
                self.visit(selection.selection_set, place, depth, inside)  # type: ignore[attr-defined]
            # Validation reports a fragment that is unknown or spreads itself.
            elif (name := selection.name.value) in self.fragments and name not in inside:
                self.reached.add(id(self.fragments[name]))
                self.visit(self.fragments[name].selection_set, place, depth, inside | {name})

    def _visit_field(
        self, field: FieldNode, place: tuple[str, ...], depth: int, inside: frozenset[str]
    ) -> None:
        if depth > MAX_DEPTH:
            raise IsterError(f"The query is nested past the depth limit of {MAX_DEPTH}.")
        self.aliases += field.alias is not None
        if self.aliases > MAX_ALIASES:
            raise _too_many(MAX_ALIASES, "aliases")
        place = (*place, (field.alias or field.name).value)
        self._count_repeat(field, place)
        if field.selection_set:
            # Introspection queries unwrap types to a fixed depth, which costs nothing.
            deeper = depth + (field.name.value != "ofType")
            self.visit(field.selection_set, place, deeper, inside)

    def _count_repeat(self, field: FieldNode, place: tuple[str, ...]) -> None:
        length = sum(one.loc.end - one.loc.start for one in field.arguments or () if one.loc)
        self.compared += self.argument_lengths[place] + length * self.repeats[place]
        self.argument_lengths[place] += length
        self.repeats[place] += 1
        if self.repeats[place] > MAX_REPEATS:
            raise _too_many(MAX_REPEATS, "repeats of one field")
        if self.compared > MAX_COMPARED_CHARACTERS:
            raise IsterError("The query repeats a field with long arguments. Use variables.")


def _too_many(limit: int, what: str) -> IsterError:
    return IsterError(f"The query passes the limit of {limit:,} {what}. Split it.")
