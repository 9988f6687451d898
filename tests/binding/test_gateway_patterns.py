"""The short ways for a gateway's usual patterns give what the `regex` package would."""

from itertools import product

import regex

from stratagraph.binding.http import patterns

PATTERNS = (
    "^/api/orders",
    "^/api/orders(?:/|$)",
    r"(?i)^/catalog\-api(?=/|$)",
    r"^/index\.html/?$",
    "(?i)^/api(?:/(?P<p_id>[^/]+))/lines(?:/(?P<p_any>.*))?/?$",
    "^/api(?:/(?P<p_id>[^/]+))(?:/(?P<p_id>[^/]+))?/?$",
    r"^/(?!admin)\w+",
)
PATHS = (
    *("/api/orders", "/api/orders/1", "/api/ordersx", "/API/7/Lines/a/b", "/api/7/lines", "/api"),
    *("/Catalog-Api/x", "/catalog-apis", "/index.html/", "/indexxhtml", "/admin", "/x/api/orders"),
)


def test_searches_agree():
    for pattern, path in product(PATTERNS, PATHS):
        assert patterns.search(pattern, path) == bool(regex.search(pattern, path)), (pattern, path)


def test_rewrites_agree():
    for pattern, path in product(PATTERNS, PATHS):
        new = r"/v2/\g<p_id>" if "p_id" in pattern else "/v2"
        assert patterns.replace(pattern, new, path) == regex.sub(pattern, new, path, count=1)


def test_a_rewrite_that_names_no_group_cannot_be_told():
    assert patterns.replace("^/api", r"/\g<missing>", "/api/x") is None
