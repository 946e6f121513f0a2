import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "mailtriage"
LEVELS = {
    "errors": 0,
    "plurals": 0,
    "progress": 0,
    "batches": 0,
    "typed_path": 0,
    "mail": 1,
    "learn": 2,
    "redact": 2,
    "store": 3,
    "index": 4,
    "core": 5,
}
LEVELS |= {"sweep": 6, "actions": 7, "watch": 7, "imap": 7, "evaluate": 7, "ui": 8, "cli": 9}
ONLY_IN = {"textual": "ui", "rich": "ui", "click": "cli", "fast_mail_parser": "mail", "pickle": ""}
ONLY_IN |= {"imapclient": "imap", "imaplib": "imap", "ssl": "imap", "watchdog": "watch"}


def imports(layer):
    for file in (PACKAGE / layer).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.module.split(".")
            elif isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)


@pytest.mark.parametrize("layer", [name for name, level in LEVELS.items() if level])
def test_imports_run_one_way_and_each_library_has_one_home(layer):
    found = list(imports(layer))
    assert found
    for top, *rest in found:
        assert ONLY_IN.get(top, layer) == layer
        if top == "mailtriage" and rest[0] != layer:
            assert LEVELS[rest[0]] < LEVELS[layer]


def test_no_modules_import_each_other_in_a_circle():
    graph = {}
    for file in PACKAGE.rglob("*.py"):
        nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        graph[".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)] = {
            name
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        }
    assert "mailtriage.ui.base" in graph["mailtriage.ui.app"]
    TopologicalSorter(graph).prepare()


def modules_that_hold(pattern):
    files = (f for f in PACKAGE.rglob("*.py") if re.search(pattern, f.read_text(encoding="utf-8")))
    return {file.relative_to(PACKAGE).as_posix() for file in files}


def test_a_margin_becomes_a_class_in_one_place():
    assert modules_that_hold(r"margins?(?: or 0\))? (?:>|<=) 0\b") == {"learn/verdict.py"}


def test_sql_is_written_only_by_the_store_and_the_indexs_database():
    with_sql = modules_that_hold(r"\b(?:SELECT|INSERT|UPDATE|DELETE FROM) ")
    outside = {name for name in with_sql if not name.startswith("store/")}
    assert outside == {f"index/{name}.py" for name in ("database", "changes", "schema", "shards")}
