"""Operations and arguments for every field, made from the schema alone."""

import itertools
import json
import re
from collections import deque

from graphql import (
    DocumentNode,
    Undefined,
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_non_null_type,
    is_object_type,
    parse,
)

from tests.signin.walk.world import WORD

_SAMPLES = {"String": WORD, "Int": 1, "Float": 0.5, "Boolean": True}


class Operations:
    """Each selects every field of its result, and the objects below it down to the deepest type."""

    def __init__(self, schema, world):
        self.world = world
        self.roots = {
            "query": schema.query_type,
            "mutation": schema.mutation_type,
            "subscription": schema.subscription_type,
        }
        self._distances = _distances(self.roots.values())
        unreached = {
            kind
            for kind in schema.type_map.values()
            if is_object_type(kind) and not kind.name.startswith("__")
        } - self._distances.keys()
        assert not unreached, "Teach the walk about unions and interfaces"
        types = [kind for kind, distance in self._distances.items() if distance]
        fragments = (self._fragment(kind, reach) for kind in types for reach in (0, 1, 2))
        self._fragments = parse("\n".join(fragments), no_location=True).definitions

    def document(self, operation, name, field):
        variables = ", ".join(
            f"${name}: {given.type if _is_needed(given) else get_nullable_type(given.type)}"
            for name, given in field.args.items()
        )
        arguments = ", ".join(f"{name}: ${name}" for name in field.args)
        result = get_named_type(field.type)
        selection = "" if is_leaf_type(result) else f"{{ ...{result}_2 }}"
        if field.args:
            variables, arguments = f"({variables})", f"({arguments})"
        own = parse(f"{operation}{variables} {{ {name}{arguments} {selection} }}").definitions
        return DocumentNode(definitions=(*own, *self._fragments))

    def required_cases(self, name, field):
        """Yield {path: value} for each way to fill what the field requires."""
        leaves = [(path, kind) for path, kind, is_needed in _leaves(field.args) if is_needed]
        for values in itertools.product(*(self._values(name, *leaf) for leaf in leaves)):
            yield {path: value for (path, _), value in zip(leaves, values, strict=True)}

    def further_cases(self, name, field, case):
        """Yield the case with each id that it leaves out."""
        for path, kind, _ in _leaves(field.args):
            if path not in case and get_named_type(kind).name == "ID":
                yield from (case | {path: value} for value in self._values(name, path, kind))

    def _values(self, name, path, kind):
        named = get_named_type(kind)
        if is_enum_type(named):
            chooses_code = re.search("(?i)type|kind|command", path[-1])
            values = list(named.values)[: None if chooses_code else 1]
        elif named.name == "ID" or path[-1].endswith("Id"):
            values = self.world.ids_for(path[-1], name)
        else:
            values = [_SAMPLES[named.name]]
        return [(value,) for value in values] if is_list_type(get_nullable_type(kind)) else values

    def _fragment(self, kind, reach):
        """Reach 0 is the scalars; 1 adds objects, and goes on to deeper types; 2 always goes on."""
        selections = ["__typename"]
        for name, field in kind.fields.items():
            result = get_named_type(field.type)
            below = ""
            if not is_leaf_type(result):
                if not reach:
                    continue
                goes_on = reach == 2 or self._distances[result] > self._distances[kind]
                below = f"{{ ...{result}_{int(goes_on)} }}"
            cases = list(self.required_cases(name, field))
            cases += self.further_cases(name, field, cases[0])
            for number, case in enumerate(cases):
                given = _literal(variables_of(case), field.args)[1:-1]
                selections.append(f"{name}_{number}: {name}{given and f'({given})'} {below}")
        return f"fragment {kind}_{reach} on {kind} {{ {' '.join(selections)} }}"


def variables_of(case):
    variables = {}
    for (*parents, name), value in case.items():
        place = variables
        for parent in parents:
            place = place.setdefault(parent, {})
        place[name] = list(value) if isinstance(value, tuple) else value
    return variables


def _is_needed(argument):
    return is_non_null_type(argument.type) and argument.default_value is Undefined


def _leaves(arguments, above=()):
    """Yield the path, the type and the need of each scalar. An input that is optional is left out.

    A required input with nothing required in it still has to be sent, so it gives its first field.
    """
    needs = {name: _is_needed(argument) for name, argument in arguments.items()}
    if above and not any(needs.values()):
        needs[next(iter(needs))] = True
    for name, argument in arguments.items():
        if not is_input_object_type(named := get_named_type(argument.type)):
            yield (*above, name), argument.type, needs[name]
        elif needs[name]:
            yield from _leaves(named.fields, (*above, name))


def _literal(variables, arguments):
    def text(value, kind):
        if isinstance(value, list):
            return f"[{', '.join(text(element, kind) for element in value)}]"
        if isinstance(value, dict):
            return _literal(value, kind.fields)
        return value if is_enum_type(kind) else json.dumps(value)

    pairs = ((name, text(v, get_named_type(arguments[name].type))) for name, v in variables.items())
    return f"{{{', '.join(f'{name}: {value}' for name, value in pairs)}}}"


def _distances(roots):
    distances, pending = dict.fromkeys(roots, 0), deque(roots)
    while pending:
        kind = pending.popleft()
        for field in kind.fields.values():
            if is_object_type(result := get_named_type(field.type)) and result not in distances:
                distances[result] = distances[kind] + 1
                pending.append(result)
    return distances
