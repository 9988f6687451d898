"""Where Python has literals and comments, as `syntax/literals.py` asks."""

PATTERNS = (
    "(comment) @comment",
    "(block . (string) @comment)",
    "(module . (string) @comment)",
    "(module . (comment)+ . (string) @comment)",
    "(string) @text",
    "(interpolation) @code",
    "(type (string) @type)",
    "(integer) @number",
)
