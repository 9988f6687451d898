"""Build constraints: which files are compiled together."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import product

from stratagraph.syntax.booleans import Condition

# The first of each is assumed where a file does not say.
_UNIX = ("linux", "darwin", "freebsd", "openbsd", "netbsd", "dragonfly", "solaris", "aix", "hurd")
_DERIVED = {"android": "linux", "ios": "darwin", "illumos": "solaris"}
_SYSTEMS = (*_UNIX[:2], "windows", *_UNIX[2:], *_DERIVED, "js", "wasip1", "plan9", "zos", "nacl")
_MACHINES = (
    *("amd64", "arm64", "386", "arm", "wasm", "ppc64", "ppc64le", "riscv64", "s390x", "loong64"),
    *("mips", "mipsle", "mips64", "mips64le", "ppc", "riscv", "s390", "sparc64", "amd64p32"),
)
_USUAL = frozenset(("gc", "cgo"))
_TOKEN = re.compile(r"[\w.]+|[!()]|&&|\|\|")
MAX_FREE_TAGS = 5
MAX_TOKENS = 400


def written_constraint(preamble: str) -> str:
    """What the comments before a package clause demand, as a `//go:build` expression."""
    if "build" not in preamble:
        return ""
    if found := re.search(r"^//go:build (.*)", preamble, re.MULTILINE):
        return found[1].strip()
    lines = re.findall(r"^// ?\+build (.*)", preamble, re.MULTILINE)
    return " && ".join(f"({' || '.join(line.split()).replace(',', ' && ')})" for line in lines)


@lru_cache(maxsize=4096)
def constraint_of(path: str, written: str) -> str:
    """With what the file's name adds: `_linux`, `_arm64` or `_linux_arm64`."""
    words = path.rpartition("/")[2].partition(".")[0].removesuffix("_test").split("_")[1:]
    terms = [f"({written})"] if written else []
    for known in (_MACHINES, _SYSTEMS):
        if words and words[-1] in known:
            terms.append(words.pop())
    return " && ".join(terms)


@lru_cache(maxsize=1024)
def build_for(constraint: str) -> frozenset[str]:
    """The tags of the most usual build that compiles a file."""
    named = {token for token in _TOKEN.findall(constraint) if token[0].isalnum()}
    free = sorted(named - {*_SYSTEMS, *_MACHINES, "unix"})[:MAX_FREE_TAGS]
    systems = [each for each in _SYSTEMS if each in named or each in _SYSTEMS[:4]]
    machines = [each for each in _MACHINES if each in named or each in _MACHINES[:3]]
    for system, machine, flips in product(systems, machines, product((0, 1), repeat=len(free))):
        family = _DERIVED.get(system, system)
        platform = {system, family, machine, "unix" if family in _UNIX else system}
        tags = _USUAL ^ {tag for tag, flip in zip(free, flips, strict=True) if flip} | platform
        if holds(constraint, tags):
            return tags
    return build_for("")


@lru_cache(maxsize=4096)
def holds(constraint: str, tags: frozenset[str]) -> bool:
    def is_set(condition: Condition) -> bool:
        tag = condition.take()
        # Every release counts as reached, unless `build_for` lists it to say otherwise.
        return not tag or (tag in tags) != tag.startswith("go1.")

    return bool(Condition(_TOKEN.findall(constraint)[:MAX_TOKENS], is_set).evaluate())
