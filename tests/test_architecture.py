"""Imports point towards model.py, and the command starts without the heavy libraries."""

import ast
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

# From the bottom. A part may import those on its own line and above it in this list.
LAYERS = [
    "errors limits model names resources cache batching",
    "config clock wording secrets ordinary_words request metrics summarise",
    "readers gpu",
    "tree analysis identities redaction",
    "report exports site",
    "live publishers",
    "cli __init__ __main__",
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}


def parts_imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module == "sitegen":
            yield from (alias.name for alias in node.names if alias.name in LEVEL)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("sitegen."):
            yield node.module.split(".")[1]


def test_imports_point_towards_the_model():
    package, wrong = REPOSITORY / "sitegen", []
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        wrong += [(own, part) for part in parts_imported(path) if LEVEL[part] > LEVEL[own]]
        wrong += [(own, part) for part in parts_imported(path) if {own, part} == {"tree", "analysis"}]
    assert wrong == []


@pytest.mark.parametrize("command", [[], ["build"], ["publish", "pr"]])
def test_help_has_examples_and_imports_neither_pandas_nor_altair(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "sitegen", *command, "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pandas", "altair", "numpy"}
    assert done.stdout.count("sitegen ") >= 2
