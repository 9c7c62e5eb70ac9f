"""The project's modules import each other in no circle."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_circle():
    """grimp also sees the imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph("ister", "scanning", "metadata", "upload", "dlna", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "scanning.naming.games" in imports["scanning.naming.decision"]  # Inside a function.
    TopologicalSorter(imports).prepare()  # Its CycleError names the modules.
