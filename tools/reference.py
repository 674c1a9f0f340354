"""Writes the API reference from the docstrings, so that it can be read in the repository: `python -m tools.reference`.

An entry goes between the lines `<!-- api: PATH -->` and `<!-- end -->`. After the path, `without NAME ...` leaves out
some members of a class. A member that several classes share is described once on a page.
"""

import inspect
import operator
import pkgutil
import re
import textwrap
import types
from pathlib import Path
from typing import Any

PAGES = sorted((Path(__file__).parents[1] / "docs" / "api").glob("*.md"))
ENTRY = re.compile(r"(<!-- api: (\S+)(?:\s+without)?([\w\s]*) -->\n).*?(<!-- end -->)", re.DOTALL)
_SECTION = re.compile(r"^(Args|Attributes|Returns):\n((?:    .*\n?)+)", re.MULTILINE)
_WIDTH = 100
_MOST_LISTED = 9  # Beyond so many shared members, the page says in its own words what a class inherits.


def filled(page: str) -> str:
    """Return the text of a page, with every entry written anew."""
    earlier: dict[Any, str] = {}  # the page's members so far, each with its name, or with "" if it is left out
    return ENTRY.sub(lambda slot: f"{slot[1]}\n{_entry(slot[2], slot[3].split(), earlier)}\n\n{slot[4]}", page)


def _entry(path: str, left_out: list[str], earlier: dict[Any, str]) -> str:
    value, name = pkgutil.resolve_name(path), path.rpartition(".")[2]
    is_base = "._" in path  # a private class, which only lends its settings and methods
    parts = [] if is_base else [f"## {name}", _signature(path, value)]
    parts.append(_markdown(_own_docstring(value)))
    members = _members(value) if inspect.isclass(value) else {}
    earlier |= {members[title]: "" for title in left_out}
    shared = [f"`{earlier[each]}`" for each in members.values() if earlier.get(each)]
    if 0 < len(shared) <= _MOST_LISTED:
        parts.append(f"It also has {', '.join(shared)}, as above.")
    for title, member in members.items():
        if member not in earlier:
            earlier[member] = title
            call = [] if isinstance(member, property) else [_signature(title, getattr(value, title))]
            parts += [f"### {title}" if is_base else f"### {name}.{title}", *call, _markdown(member.__doc__)]
    return "\n\n".join(parts)


def _own_docstring(value: Any) -> str:
    """An estimator's docstring ends with the settings of its base, which the page already shows."""
    text = inspect.cleandoc(value.__doc__)
    for base in getattr(value, "__mro__", ())[1:]:
        text = text.removesuffix(inspect.cleandoc(base.__doc__ or ""))
    return text


def _members(owner: type) -> dict[str, Any]:
    """Return the public methods and properties that have a docstring, with the class's own first."""
    names = [name for base in owner.__mro__ if base.__module__.startswith("w2vlite") for name in vars(base)]
    members = {name: inspect.getattr_static(owner, name) for name in names if not name.startswith("_")}
    return {name: member for name, member in members.items() if _is_documented(member)}


def _is_documented(member: Any) -> bool:
    """A property without a docstring shows that of its getter, which may be a built-in one."""
    if isinstance(member, property) and member.__doc__ == operator.attrgetter.__doc__:
        return False
    return isinstance(member, property | classmethod | staticmethod | types.FunctionType) and bool(member.__doc__)


def _signature(name: str, function: Any) -> str:
    public = [each for each in inspect.signature(function).parameters.values() if not re.match("_|self$", each.name)]
    plain = inspect.Signature([each.replace(annotation=each.empty) for each in public])
    text = re.sub(r"<(?:built-in function|function|class) '?([\w.]+)[^>]*>", r"\1", f"{name}{plain}")
    lines = textwrap.wrap(text, _WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(["```py", *lines, "```"])


def _markdown(docstring: str) -> str:
    def section(match: re.Match[str]) -> str:
        if match[1] == "Returns":
            return f"Returns: {' '.join(match[2].split())}\n"
        items = re.findall(r"^    (\S.*?): (.*(?:\n        .*)*)", match[2], re.MULTILINE)
        rows = "".join(f"| `{name}` | {' '.join(text.split())} |\n" for name, text in items)
        return f"| {'Argument' if match[1] == 'Args' else 'Attribute'} | Meaning |\n|---|---|\n{rows}"

    return _SECTION.sub(section, inspect.cleandoc(docstring).replace("``", "`")).strip()


if __name__ == "__main__":
    for each_page in PAGES:
        each_page.write_text(filled(each_page.read_text("utf-8")), "utf-8")
