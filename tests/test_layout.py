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


def test_imports_point_one_way():
    rank = {name: number for number, names in enumerate(RANKS) for name in names.split()}
    root = Path(passerby.__file__).parent
    for path in root.rglob("*.py"):
        home = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("passerby."):
                target = node.module.split(".")[1]
                assert target == home or rank[target] > rank[home], f"{path} imports {node.module}"
