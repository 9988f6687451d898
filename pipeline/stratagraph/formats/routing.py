"""Adds the routes that a YAML file holds to whatever else has been read from it.

`forwards` are a gateway's rules. Each has a `pattern` for the path, a `target` ("" if it is not
passed on), `rewrites` (a pattern, and a replacement with `$1`), a `rank` (the lowest wins), and
`methods`, `hosts` and a `port`. `traefik` holds the same for the one Traefik of a deployment.
`lambdas` each have a `handler`, its `folder` and its `routes`.
"""

from __future__ import annotations

import re

from stratagraph.errors import StrataError
from stratagraph.formats import envoy, lambdas, traefik
from stratagraph.formats.trees import NAMESPACE, read_yaml
from stratagraph.model.facts import Definition, Facts
from stratagraph.projects.files import tables

# The key of the data, the patterns of which the text must hold one, and what reads one document.
# Each starts with a literal, which `re` finds far quicker than one of several.
_READERS = (
    ("forwards", ("virtual_hosts:",), envoy.forwards),
    (
        "traefik",
        (r"traefik\.http\.routers\.", "kind: IngressRoute", r"\n +routers:"),
        traefik.forwards,
    ),
    ("lambdas", ("AWS::Serverless::Function", "\nfunctions:"), lambdas.functions),
)
_TEMPLATE = r"(?m)(?:^[ \t]*|[:-][ \t]+)\{[{%]"


def with_routing(text: str, facts: Facts[Definition]) -> Facts[Definition]:
    for key, signs, read in _READERS:
        if any(re.search(sign, text) for sign in signs) and not re.search(_TEMPLATE, text):
            try:
                found = list(read(tables(list(read_yaml(text)))))
            except StrataError as error:
                facts.problem = facts.problem or str(error)
                continue
            if found:
                facts.data[key] = found
                facts.published.setdefault(NAMESPACE, []).append(key)
    return facts
