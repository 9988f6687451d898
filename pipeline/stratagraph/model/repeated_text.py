"""The text that nodes repeat, which partitions and the store leave out."""

# The head and the middle of props, which many symbols share. A node's props are the head, its
# signature, the middle and its tail, laid end to end.
Template = tuple[str, str]
NO_TEMPLATE: Template = ("", "")


def is_spelled_by(key: str, name: str, start: int = 0) -> bool:
    """Whether SQLite can cut a qualified name out of its key. Its `substr` stops at a NUL."""
    return key.startswith(name, start) and name != "" and "\0" not in key
