"""fastText's labelled lines, such as "__label__good a fine film"."""

import re

LABEL = "__label__"

# A label may come in the quotation marks and brackets of a table's cell or a Python list.
_LABELS = re.compile(rf"""(?<!\S)[\["']*({LABEL}\S*)""")


def is_labelled(line: str) -> bool:
    """Return whether a line starts or ends with a label."""
    words = line.split()
    return any(map(_LABELS.match, words[:1] + words[-1:]))


def labels_in(line: str) -> list[str]:
    """Return a line's labels, without their prefix and without any commas or quotation marks around them."""
    labels = (label for word in _LABELS.findall(line) for label in word.split(LABEL)[1:])
    return [label.rstrip(",;|\"'" + "]" * ("[" not in label)) or label for label in labels]


def without_labels(text: str) -> str:
    """Return the text without its labels."""
    return _LABELS.sub("", text) if LABEL in text else text
