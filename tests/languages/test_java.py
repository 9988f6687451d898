"""What the graph says of Java's declarations, and the values that its facts keep."""

import json
from importlib.resources import files

import pytest

from graphs import scan, write_files
from stratagraph.languages.java.forms import NESTED_IN_STUBS
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE, TYPE
from stratagraph.model.languages import language_of
from stratagraph.syntax.extraction import extract

SOURCE = """\
import lombok.Data;
@Data
// between the modifiers
public final class Shop<T> extends Base {
  @Inject private static final String NAME = "shop", TAGS[] = {"a"};
  java.util.List<T> items;
  @Override
  protected <X> X
      pick(int at, String... tags) throws Empty {
    return null;
  }
  void pick(java.util.List<T>[] lists) {}
  @org.junit.Test void sells() {}
  interface Till { int open(); }
}
class Old extends junit.framework.TestCase { public void testIt() {} public void help() {} }
@org.testng.annotations.Test class Next { public void runs() {} void helps() {} }
"""


@pytest.fixture(scope="module")
def symbols(tmp_path_factory):
    root = tmp_path_factory.mktemp("java")
    write_files(root, {"Shop.java": SOURCE})
    return {node.key.partition("::")[2]: node for node in scan(root).nodes if "::" in node.key}


@pytest.mark.parametrize(
    ("key", "lines", "visibility", "signature"),
    [
        ("Shop", (4, 15), "public", "public final class Shop<T> extends Base"),
        ("Shop.TAGS", (5, 5), "private", "private static final String TAGS[]"),
        ("Shop.getItems", (6, 6), "public", "public java.util.List<T> getItems()"),
        (
            "Shop.pick(int,String...)",
            (9, 11),
            "protected",
            "protected <X> X pick(int at, String... tags) throws Empty",
        ),
        (
            "Shop.pick(java.util.List[])",
            (12, 12),
            "package",
            "void pick(java.util.List<T>[] lists)",
        ),
        ("Shop.Till.open", (14, 14), "public", "int open()"),
    ],
)
def test_declaration(symbols, key, lines, visibility, signature):
    node = symbols[key]
    props = json.loads(node.props)
    assert (node.line, node.end_line) == lines
    assert (props["visibility"], props["signature"]) == (visibility, signature)


def test_only_test_methods_are_marked(symbols):
    marked = {key for key, node in symbols.items() if json.loads(node.props).get("is_test")}
    assert marked == {"Shop.sells", "Old.testIt", "Next.runs"}


@pytest.mark.parametrize(
    ("literal", "text"),
    [
        (r'"a\tb\"\101\u00e9\ud83d\ude00"', 'a\tb"A\u00e9\U0001f600'),
        ('"""\n    a\n      b\\\n    c\n    """', "a\n  bc\n"),
        ('"""\n    select *\n    from t"""', "select *\nfrom t"),
        ('""', ""),
    ],
)
def test_string_value(literal, text):
    facts = extract(f"class A {{ String s = {literal}; }}".encode(), language_of("A.java"))
    assert facts.expressions[facts.definitions[1].values[0]] == ex.String(text)


def test_the_nested_types_of_the_stubs_are_listed():
    nested = set()
    for path in ("A.java", "A.kt"):
        language = language_of(path)
        for stub in (files(language.package) / "library").iterdir():
            definitions = extract(stub.read_bytes(), language).definitions
            nested |= {e.name for e in definitions if e.kind == TYPE and e.parent != FILE}
    assert nested == NESTED_IN_STUBS
