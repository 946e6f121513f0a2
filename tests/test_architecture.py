import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "mailtriage"
LEVELS = {"errors": 0, "mail": 1, "learn": 2, "store": 3, "session": 4}
LEVELS |= {"actions": 5, "sweep": 5, "evaluate": 5, "ui": 6, "cli": 7}
ONLY_IN = {"textual": "ui", "rich": "ui", "click": "cli", "fast_mail_parser": "mail", "pickle": ""}


def imports(layer):
    for file in (PACKAGE / layer).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.module.split(".")
            elif isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)


@pytest.mark.parametrize("layer", [name for name in LEVELS if name != "errors"])
def test_imports_run_one_way_and_each_library_has_one_home(layer):
    found = list(imports(layer))
    assert found
    for top, *rest in found:
        assert ONLY_IN.get(top, layer) == layer
        if top == "mailtriage" and rest[0] != layer:
            assert LEVELS[rest[0]] < LEVELS[layer]
