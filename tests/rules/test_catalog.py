"""The built-in frameworks: what they may import, when they load, and the docs that list them."""

import ast
import graphlib
import re
import runpy
import sys
from importlib import import_module
from pathlib import Path
from subprocess import run

import pytest
from msgspec import structs

from graphs import write_files
from stratagraph.model.languages import families
from stratagraph.model.patterns import LazyPattern
from stratagraph.rules import api, catalog
from stratagraph.rules.book import RuleBook, RuleChoice
from stratagraph.rules.model import Declaration, Search
from stratagraph.rules.schema import KINDS, TEXT_FUNCTIONS
from stratagraph.rules.values import check_patterns

FRAMEWORKS = Path(catalog.FOLDER)
CODE = sorted(path for path in FRAMEWORKS.glob("*/*.py") if path.stem != "__init__")
DOCS = Path(__file__).parents[2] / "docs"


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("stratagraph"):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def module_of(path):
    return ".".join(path.relative_to(FRAMEWORKS.parents[1]).with_suffix("").parts)


@pytest.mark.parametrize("family", families())
def test_every_framework_loads_and_its_patterns_compile(family):
    """Patterns are compiled only when a name matches, so a faulty one could lie hidden."""
    rules = RuleBook(RuleChoice({})).of(family)
    assert rules.calls or rules.files or family == "outline"
    for header in catalog.built_in(family):
        framework = catalog.with_rules(header.path)
        check_patterns(framework)
        assert framework.reads and (framework.rules or framework.code)
        assert structs.replace(framework, rules=()) == header


def test_every_lazy_pattern_compiles():
    package = FRAMEWORKS.parent
    using = [path for path in package.rglob("*.py") if "= lazy_pattern(" in path.read_text("utf-8")]
    modules = [import_module(module_of(path).removesuffix(".__init__")) for path in using]
    patterns = [v for each in modules for v in vars(each).values() if type(v) is LazyPattern]
    assert len(patterns) >= len(using) > 0
    assert all(each.groups >= 0 for each in patterns)


def test_every_module_with_rules_belongs_to_a_framework():
    headers = [each for family in families() for each in catalog.built_in(family)]
    listed = {f"{each.path.partition('/')[0]}/{name}" for each in headers for name in each.code}
    with_rules = {
        f"{p.parent.name}/{p.stem}" for p in CODE if "\nrules = Rules(" in p.read_text("utf-8")
    }
    assert with_rules <= listed


def test_rules_in_python_reach_the_code_through_the_api_alone():
    for path in CODE:
        assert not re.search(r"\.(world|resolver|memory)\b", path.read_text("utf-8")), path
        assert not [name for name in imports(path) if name.startswith("stratagraph.semantic")], path


def test_no_modules_import_each_other_in_a_cycle():
    paths = [
        *CODE,
        *(FRAMEWORKS.parent / "rules").rglob("*.py"),
        *(FRAMEWORKS.parent / "semantic").glob("*.py"),
    ]
    graph = {module_of(path): set(imports(path)) for path in paths if path.stem != "__init__"}
    for path in (FRAMEWORKS.parent / "semantic" / "values").glob("*.py"):
        assert not [name for name in imports(path) if name.startswith("stratagraph.rules")]
    ours = {name: needed for name, needed in graph.items() if ".semantic." not in name}
    assert list(graphlib.TopologicalSorter(ours).static_order())


def test_only_the_frameworks_in_use_are_loaded(tmp_path):
    write_files(tmp_path, {"pyproject.toml": "[project]\nname = 'a'", "a.py": "import tornado.web"})
    program = (
        "import sys, stratagraph; stratagraph.scan(sys.argv[1]);"
        "print(*(name for name in sys.modules if '.frameworks.python.' in name))"
    )
    done = run(
        [sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True
    )
    loaded = {name.rpartition(".")[2] for name in done.stdout.split()}
    assert "tornado" in loaded and not loaded & {"django_urls", "sqlalchemy", "celery"}


def test_a_manifests_package_is_known_to_be_read():
    assert catalog.reads_package("python", "Flask") and not catalog.reads_package("go", "flask")


def test_the_list_of_frameworks_is_current():
    """Run `python tests/rules/reference.py` to write it."""
    reference = runpy.run_path(str(Path(__file__).with_name("reference.py")))["reference"]
    assert (DOCS / "frameworks.md").read_text("utf-8") == reference()


def test_the_docs_name_every_key_and_all_of_the_api():
    page = (DOCS / "rules.md").read_text("utf-8")
    keys = [*Declaration.__struct_fields__, *Search.__struct_fields__[1:]]
    names = [*keys, *KINDS, *TEXT_FUNCTIONS, *api.__all__]
    assert not [name for name in names if not re.search(rf"`{name}(`| =)", page)]
