"""Our schema against the table of what the Ister player may ask, type by type."""

import csv
from collections import defaultdict

import pytest
from graphql import (
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLObjectType,
    GraphQLUnionType,
    Undefined,
    ast_from_value,
    is_non_null_type,
    print_ast,
)

from ister.api.schema import schema

# Game saves, save paths, achievements and picking a video's frame are not served.
TYPES_LEFT_OUT = {
    *("GameSave", "GameSavePath"),
    *("GameAchievement", "GameAchievementSummary", "GameAchievementSource"),
}
MEMBERS_LEFT_OUT = {
    "Query": {"recentAchievements"},
    "Mutation": {"selectVideoFrame", "updateGameSavePaths", "restoreGameSave", "deleteGameSave"},
    "Game": {
        "steamCloud",
        "saves",
        "savePaths",
        "savePathSource",
        "savePathOverride",
        "achievements",
    },
}
RENAMED_MUTATIONS = {
    *("scanLibrary", "analyzeLibrary", "reindexSearch"),
    *(
        f"analyzeDataFor{kind}"
        for kind in ("Library", "Episode", "Movie", "Show", "Person", "Album", "Track")
    ),
}
KINDS = {
    "object": GraphQLObjectType,
    "input": GraphQLInputObjectType,
    "enum": GraphQLEnumType,
    "union": GraphQLUnionType,
}
OURS = schema.graphql_schema.type_map


@pytest.fixture(scope="module")
def table(samples):
    path = samples.parent / "reference/graphql-fields.tsv"
    if not path.exists():
        pytest.skip("the table of the player's fields is not beside the sample files")
    by_type = defaultdict(list)
    with path.open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            by_type[row["type"]].append(row)
    return by_type


def members_of(type_):
    if isinstance(type_, GraphQLUnionType):
        return {member.name: member for member in type_.types}
    return type_.values if isinstance(type_, GraphQLEnumType) else type_.fields


def written(member):
    """As the table writes a type, with its default."""
    default = getattr(member, "default_value", Undefined)
    if default is Undefined:
        return str(member.type)
    return f"{member.type} = {print_ast(ast_from_value(default, member.type))}"


def differences(row):
    type_ = OURS.get(row["type"])
    if not isinstance(type_, KINDS[row["kind"]]) or row["member"] not in members_of(type_):
        yield "is missing"
        return
    member = members_of(type_)[row["member"]]
    if row["result_type"] and written(member) != row["result_type"]:
        yield f"is {written(member)}, not {row['result_type']}"
    if row["kind"] == "object":
        wanted = dict(each.split(": ") for each in row["arguments"].split(", ") if each)
        for name, type_name in wanted.items():
            if name not in member.args or written(member.args[name]) != type_name:
                yield f"lacks the argument {name}: {type_name}"
        yield from (f"requires {name}" for name in required(member.args) - wanted.keys())


def required(inputs):
    return {
        name
        for name, each in inputs.items()
        if is_non_null_type(each.type) and each.default_value is Undefined
    }


def is_left_out(row):
    return row["type"] in TYPES_LEFT_OUT or row["member"] in MEMBERS_LEFT_OUT.get(row["type"], ())


def test_every_member_is_served_as_the_table_has_it(table):
    found = [
        f"{name}.{row['member']} {difference}"
        for name, rows in table.items()
        for row in rows
        if not is_left_out(row)
        for difference in differences(row)
    ]
    assert not found, "\n".join(found)


def test_no_input_requires_what_the_player_does_not_send(table):
    for name, rows in table.items():
        if rows[0]["kind"] == "input":
            assert required(OURS[name].fields) <= {row["member"] for row in rows}, name


def test_the_exceptions_are_real_and_unused_by_the_player(table):
    left_out = [row for rows in table.values() for row in rows if is_left_out(row)]
    assert all(row["used_by_player"] == "no" for row in left_out)
    assert all(list(differences(row)) == ["is missing"] for row in left_out)
    assert table.keys() >= TYPES_LEFT_OUT
    for name, members in MEMBERS_LEFT_OUT.items():
        assert members <= {row["member"] for row in table[name]}


def test_the_renamed_mutations_have_no_aliases():
    assert not RENAMED_MUTATIONS & OURS["Mutation"].fields.keys()
