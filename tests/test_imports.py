"""What the modules import."""

import os
import subprocess
import sys
from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_circle():
    """grimp also sees the imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph("ister", "scanning", "metadata", "upload", "dlna", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "scanning.naming.games" in imports["scanning.naming.decision"]  # Inside a function.
    TopologicalSorter(imports).prepare()  # Its CycleError names the modules.


def test_the_web_process_needs_nothing_that_it_leaves_out(tmp_path):
    script = (
        "from ister import unused_imports; unused_imports.leave_out();"
        "import django, sys; django.setup();"
        "import ister.server.urls, ister.api.schema, ister.jobs.worker;"
        "import oauth2_provider.oauth2_validators;"
        "print(*{'charset_normalizer', 'chardet', 'pygments.lexers'} & set(sys.modules))"
    )
    variables = {"ISTER_DATA_DIR": str(tmp_path), "DJANGO_SETTINGS_MODULE": "ister.settings.web"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("\n", "")
