"""Imports point one way, as docs/architecture.md says."""

import ast
import graphlib
import re

import pytest

from tests.game import REPOSITORY

LAYERS = """
    errors graphs summary system console pictures formats table sprites pack rule files settings modules
    own_code plan trace store execute cluster publish engine tasks watch report commands __main__
""".split()  # noqa: SIM905


def imports(folder):
    for path in sorted((REPOSITORY / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            names = [alias.name for alias in getattr(node, "names", ()) if isinstance(alias, ast.alias)]
            if isinstance(node, ast.ImportFrom):
                names = ["." * node.level + ".".join(filter(None, [node.module, name])) for name in names]
            for name in names:
                yield path.relative_to(REPOSITORY / folder).with_suffix("").parts, name


def test_the_engine_imports_only_earlier_layers():
    wrong = [
        (module, name)
        for module, name in imports("pipeline")
        if name.startswith("pipeline.") and module != ("__init__",)
        if LAYERS.index(name.split(".")[1]) > LAYERS.index(module[0])
    ]
    assert wrong == []


@pytest.mark.parametrize("folder", ["pictures", "formats", "sprites", "pack"])
def test_file_formats_know_nothing_of_the_engine(folder):
    ours = {name.split(".")[1] for _, name in imports(f"pipeline/{folder}") if name.startswith("pipeline.")}
    assert ours <= {
        "errors",
        "graphs",
        "system",
        "pictures",
        "formats",
        folder,
        *["table"] * (folder == "sprites"),
    }


@pytest.mark.parametrize("folder", ["pipeline", "generators"])
def test_only_the_tasks_package_imports_doit(folder):
    assert {module[0] for module, name in imports(folder) if name.split(".")[0] == "doit"} <= {"tasks"}


def test_no_modules_import_each_other_in_a_cycle():
    needs = {}
    for folder, package in (("pipeline", ("pipeline",)), ("generators", ("generators",))):
        for module, name in imports(folder):
            dots = len(name) - len(name.lstrip("."))
            base = (*package, *module)[:-dots] if dots else ()
            needs.setdefault((*package, *module), set()).add((*base, *name[dots:].strip(".").split(".")))
    known = {module[:-1] if module[-1] == "__init__" else module: module for module in needs}
    del known["pipeline",]  # it only lends names

    def module_of(name):
        return known.get(name) or known.get(name[:-1])

    graph = {module: {module_of(name) for name in names} - {None, module} for module, names in needs.items()}
    graphlib.TopologicalSorter(graph).prepare()


def test_only_the_system_package_asks_which_system_this_is():
    asks = re.compile(r"sys\.platform|os\.name\b|hasattr\(os,")
    paths = list((REPOSITORY / "pipeline").rglob("*.py"))
    assert [
        path.name for path in paths if path.parent.name != "system" and asks.search(path.read_text("utf-8"))
    ] == []


def test_generators_use_only_the_public_api_and_never_each_other():
    public = {"AssetError", "Project", "Rule", "Table", "errors", "graphs", "table", "system"}
    public |= {"pictures", "formats", "sprites", "pack"}
    wrong = [
        (module, name)
        for module, name in imports("generators")
        if (name.startswith("pipeline.") and name.split(".")[1] not in public)
        or name.startswith(("generators", "." * (len(module) + 1)))
    ]
    assert wrong == []
