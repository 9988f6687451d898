"""The ways in which one symbol uses another, and the edge that each becomes."""

from typing import Final


class Link:
    """Plain integers, because there is one in every row of a scan's largest table.

    Of several calls on one line, binding keeps the one with the lowest number.
    """

    CALL_BY_NAME: Final = 0
    CALL_ON_THIS: Final = 1
    CALL_ON_TYPED: Final = 2
    CONSTRUCTION: Final = 3
    PROPERTY: Final = 4
    IMPLICIT: Final = 5
    PASSED: Final = 6  # the last kind of call
    ONE_OF_SEVERAL: Final = 7
    READ: Final = 8
    WRITE: Final = 9
    TYPE_USE: Final = 10
    IMPORT: Final = 11
    BASE: Final = 12
    OVERRIDE: Final = 13
    METHOD: Final = 14
    # Only binding makes these:
    INTERFACE: Final = 15
    CHILD: Final = 16
    FILE: Final = 17
    MEMBER: Final = 18
    # Layer 4 makes these too:
    PACKAGE: Final = 19
    DEFERRED_IMPORT: Final = 20
    TYPE_IMPORT: Final = 21


LINK_NUMBERS: Final[dict[str, int]] = {
    name: number for name, number in vars(Link).items() if name.isupper()
}

# The most common kinds of edge. A node's edges are stored, and load quickest, in this order.
COMMON_KINDS: Final = (
    *("CONTAINS", "DECLARED_IN", "CALLS", "REFERENCES", "HAS_METHOD", "USES_TYPE", "HAS_MEMBER"),
    *("MAY_CALL", "IMPORTS", "INHERITS", "OVERRIDES", "IMPLEMENTS", "USES_PACKAGE"),
)

# The edge's kind, its variant and its properties. Two nodes have one edge of each kind and variant.
EDGES: Final = {
    Link.CALL_BY_NAME: ("CALLS", 0, '{"via":"name"}'),
    Link.CALL_ON_THIS: ("CALLS", 0, '{"via":"this"}'),
    Link.CALL_ON_TYPED: ("CALLS", 0, '{"via":"type"}'),
    Link.CONSTRUCTION: ("CALLS", 0, '{"via":"construction"}'),
    Link.PROPERTY: ("CALLS", 0, '{"via":"property"}'),
    Link.IMPLICIT: ("CALLS", 0, '{"via":"implicit"}'),
    Link.PASSED: ("CALLS", 0, '{"via":"reference"}'),
    Link.ONE_OF_SEVERAL: ("MAY_CALL", 1, '{"via":"alternatives"}'),
    Link.READ: ("REFERENCES", 0, '{"access":"read"}'),
    Link.WRITE: ("REFERENCES", 1, '{"access":"write"}'),
    Link.TYPE_USE: ("USES_TYPE", 0, "{}"),
    Link.IMPORT: ("IMPORTS", 0, '{"when":"top"}'),
    Link.DEFERRED_IMPORT: ("IMPORTS", 0, '{"when":"deferred"}'),
    Link.TYPE_IMPORT: ("IMPORTS", 0, '{"when":"types"}'),
    Link.PACKAGE: ("USES_PACKAGE", 0, "{}"),
    Link.BASE: ("INHERITS", 0, "{}"),
    Link.OVERRIDE: ("OVERRIDES", 0, "{}"),
    Link.METHOD: ("HAS_METHOD", 0, "{}"),
    Link.INTERFACE: ("IMPLEMENTS", 0, "{}"),
    Link.CHILD: ("CONTAINS", 0, "{}"),
    Link.FILE: ("DECLARED_IN", 0, "{}"),
    Link.MEMBER: ("HAS_MEMBER", 0, "{}"),
}
