"""A query that is spared the parser is one that the parser would refuse."""

import pytest

from stratagraph.formats.sql.clauses import lacks_a_condition
from stratagraph.formats.sql.tokens import tokenize
from stratagraph.formats.sql.trees import read_tree


@pytest.mark.parametrize(
    ("condition", "is_lacking"),
    [
        ("WHERE", True),
        ("WHERE GROUP BY a", True),
        ("WHERE a = 1 AND AND b = 2", True),
        ("WHERE a = 1 OR ORDER BY b", True),
        ("WHERE a IN (SELECT b FROM u WHERE )", True),
        ("GROUP BY a HAVING", True),
        ("WHERE a = 1 AND (b = 2 OR c = 3) ORDER BY a", False),
        ("WHERE a BETWEEN 1 AND 2 GROUP BY a", False),
    ],
)
def test_a_missing_condition(condition, is_lacking):
    tokens = tokenize(f"SELECT a FROM t {condition}")
    assert lacks_a_condition(tokens) == is_lacking
    assert (read_tree(tokens) is None) == is_lacking
