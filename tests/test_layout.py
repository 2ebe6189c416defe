import ast
from pathlib import Path

import passerby

# Each may import only from those after it. The methods share a rank, so none imports another.
RANKS = (
    "__init__ __main__",
    "cli",
    "server",
    "training explanation blurring demo",
    "evaluation",
    "datasets",
    "finding",
    "batch",
    "outputs",
    "watching",
    "counting",
    "tracking",
    "detector",
    "methods",
    "legs shf net",
    "pipeline",
    "sources parsing",
    "scene merging model_file compiling",
    "detections boxes files",
    "progress",
    "errors",
    "addresses",
)


def imported_parts(source):
    """The second part of each name of ours that is imported, however that is spelt."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "imports are absolute"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (f"{prefix}{alias.name}.__init__".split(".") for alias in node.names)
            yield from (parts[1] for parts in names if parts[0] == "passerby" and parts[1] != "__version__")


def test_every_spelling_of_an_import_is_seen():
    source = "import os, passerby.cli.main; from passerby import boxes, Watcher; from passerby.net.crops import cut"
    assert list(imported_parts(f"{source}; import passerby")) == ["cli", "boxes", "Watcher", "net", "__init__"]


def test_imports_point_one_way():
    rank = {name: number for number, names in enumerate(RANKS) for name in names.split()}
    root = Path(passerby.__file__).parent
    for path in root.rglob("*.py"):
        home = path.relative_to(root).parts[0].removesuffix(".py")
        for target in imported_parts(path.read_text()):
            # A public name, such as Watcher, comes from __init__.
            assert target == home or rank.get(target, rank["__init__"]) > rank[home], f"{path} imports {target}"
