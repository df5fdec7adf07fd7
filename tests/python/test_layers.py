"""Imports run one way, in the order that docs/architecture.md gives."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A part may import only from the rows above its own.
PYTHON = [
    "__version__ _types _core",
    "arguments",
    "geometry executors",
    "scoring",
    "io",
    "members warping plots telemetry",
    "ensemble",
    "pipeline",
    "estimates",
    "large result",
    "registration",
    "batches training probability stacking tracking appearance bounds solvers demo",
    "cli",
    "__init__ __main__",
]
CPP = [
    "runtime geometry",
    "kernels solvers",
    "image",
    "members refine",
    "boosting gibbs",
    "pipeline",
]
PIPELINE_HEADERS = {"register": "pipeline", "survey": "pipeline"}


def part_of(file, folder):
    return file.relative_to(folder).parts[0].partition(".")[0]


def imports(node):
    """The modules that a tree imports when it runs, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def python_edges():
    folder = ROOT / "python" / "coalign"
    for file in folder.rglob("*.py"):
        for name in imports(ast.parse(file.read_text(encoding="utf-8"))):
            if name.startswith("coalign."):
                yield file, part_of(file, folder), name.split(".")[1]


def cpp_edges():
    for folder in (ROOT / "cpp" / "src", ROOT / "cpp" / "include" / "coalign"):
        for file in folder.rglob("*.?pp"):
            text = file.read_text(encoding="utf-8")
            for used in re.findall(r'^#include "(?:coalign/)?(\w+)[\w/]*\.hpp"', text, re.MULTILINE):
                yield file, *(PIPELINE_HEADERS.get(part, part) for part in (part_of(file, folder), used))


@pytest.mark.parametrize(
    ("layers", "edges"), [(PYTHON, python_edges), (CPP, cpp_edges)], ids=["python", "cpp"]
)
def test_imports_run_one_way(layers, edges):
    depth = {part: row for row, parts in enumerate(layers) for part in parts.split()}
    crossing = [(file.name, own, used) for file, own, used in edges() if own != used]
    assert len(crossing) > 20
    assert {part for _, *parts in crossing for part in parts} <= depth.keys(), "give a new part its layer"
    assert [(file, own, used) for file, own, used in crossing if depth[used] >= depth[own]] == []
