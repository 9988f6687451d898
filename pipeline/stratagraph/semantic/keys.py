"""The keys that an evaluation reads and that an edit changes, as 32-bit hashes.

A collision only costs a needless evaluation.
"""

from zlib import crc32

LAYOUT = 0  # read by what looks at the projects of another family than its own
ANYTHING = 1  # changed by every edit

# In place of a name inside a file:
DATA = "\0data"  # its plain data
WHOLE = "\0whole"  # anything in it, lines included
USES = "\0uses of "  # followed by the name that calls and assignments are written with
CHILDREN = "\0children of "  # followed by a definition's name, or by nothing for the top level


def file_key(path: str) -> int:
    """Whether the file, or the folder with a final slash, exists."""
    return crc32(path.encode())


def name_key(holder: int, name: str) -> int:
    """Every definition and binding of that name in the file whose `file_key` is given."""
    return crc32(name.encode(), holder ^ 0x5BD1E995)


def namespace_key(family: str, namespace: str) -> int:
    """Which names are published there. Its `name_key` is which files publish that name."""
    return crc32(f"{family}\0{namespace}\0".encode())


def mention_key(family: str, name: str) -> int:
    """Which files call or assign to something of that name."""
    return crc32(f"{family}\1{name}".encode())
