"""Interfaces only translate: what describes an item reaches them through `catalog.queries`."""

import ast
from pathlib import Path

import pytest

from ister.catalog.models import Credit, Genre, Image, ItemFile, Metadata

ROOT = Path(__file__).parents[2]
INTERFACES = ("ister/api", "ister/console", "ister/opds", "ister/subsonic", "dlna")
MODELS = (Metadata, Genre, Image, Credit, ItemFile)
MODEL_NAMES = {model.__name__ for model in MODELS}
RELATED_NAMES = {
    field.remote_field.related_name
    for model in MODELS
    for field in model._meta.fields
    if field.is_relation
} - {"+"}
OPEN_QUERIES = {"shown_images", "present_links"}  # Querysets that the core narrows itself.
QUERY_METHODS = {
    *("all", "filter", "exclude", "get", "first", "exists", "count", "create", "update", "delete"),
    *("annotate", "order_by", "values", "values_list", "select_related", "prefetch_related"),
}
LOOKUP_TAKERS = QUERY_METHODS - {"get"} | {
    *("Q", "F", "OuterRef", "Count", "Prefetch", "select", "grouped", "grouped_by", "sliced"),
}


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def is_own_query(node):
    if isinstance(node, ast.Attribute) and node.attr.endswith(("objects", "_manager")):
        return name_of(node.value) in MODEL_NAMES
    if not isinstance(node, ast.Call):
        return False
    called = name_of(node.func)
    owner = getattr(node.func, "value", None)
    by_manager = isinstance(owner, ast.Attribute) and owner.attr in RELATED_NAMES
    if called in OPEN_QUERIES or (by_manager and called in QUERY_METHODS):
        return True
    lookups = [word.arg or "" for word in node.keywords]
    lookups += [str(arg.value) for arg in node.args if isinstance(arg, ast.Constant)]
    steps = {step for lookup in lookups for step in lookup.lstrip("-").split("__")}
    return called in LOOKUP_TAKERS and bool(steps & RELATED_NAMES)


def own_queries(source):
    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if is_own_query(node)})


@pytest.mark.parametrize("interface", INTERFACES)
def test_no_interface_queries_what_describes_an_item(interface):
    paths = list((ROOT / interface).rglob("*.py"))
    found = [f"{path}:{line}" for path in paths for line in own_queries(path.read_bytes())]
    assert paths
    assert found == []


@pytest.mark.parametrize(
    "source",
    [
        "Metadata.objects.filter(item=item)",
        "models.Image._base_manager.all()",
        "item.images.filter(type=wanted)",
        "files.filter(links__item=book)",
        "items.order_by('-credits__position')",
        "items.filter(Q(parent__genres__key='jazz'))",
        "grouped(files, 'links__item_id', games)",
        "shown_images().first()",
    ],
)
def test_each_way_to_query_them_is_noticed(source):
    assert own_queries(source) == [1]
