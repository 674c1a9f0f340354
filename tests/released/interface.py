"""Describes the public interface. At a release, `python -m tests.released.interface` records it in interface.json."""

import importlib
import inspect
import json
import re
from pathlib import Path

import click

from tests.helpers import TINY
from w2vlite import Word2Vec, utils
from w2vlite.cli import main

RECORD = Path(__file__).with_name("interface.json")
FIXTURES = Path(__file__).with_name("fixtures")
MODULES = [
    *("", ".classic", ".cli", ".compat", ".corpus", ".distributed", ".embedding", ".matutils", ".models", ".plot"),
    *(".models.callbacks", ".models.keyedvectors", ".models.phrases", ".models.word2vec", ".rnn", ".utils", ".vectors"),
]
OPERATORS = ("__call__", "__contains__", "__delitem__", "__getitem__", "__iter__", "__len__", "__lt__", "__setitem__")


def stable_repr(value):
    """The same in every process, and on every version of Python and NumPy."""
    if isinstance(value, frozenset):
        return repr(sorted(value))
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", repr(value))


def parameters(function):
    """As in source code: "name", "name=default" and "*args". A keyword-only parameter has the prefix "*, "."""
    prefixes = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": "*, "}
    return [
        prefixes.get(each.kind.name, "")
        + each.name
        + ("" if each.default is each.empty else f"={stable_repr(each.default)}")
        for each in inspect.signature(function).parameters.values()
    ]


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("w2vlite")


def members(kind):
    """Those that a class has from our code."""
    names = {name for base in kind.__mro__ if is_ours(base) for name in vars(base)}
    for name in sorted(name for name in names if name in ("__init__", *OPERATORS) or not name.startswith("_")):
        member = getattr(kind, name)
        yield name, parameters(member) if inspect.isfunction(member) or inspect.ismethod(member) else []


def names():
    """Yield (path, description). An object that has several paths is described under the first."""
    first_paths = {}
    for module in map(importlib.import_module, (f"w2vlite{suffix}" for suffix in MODULES)):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if isinstance(value, int | float | frozenset):
                yield path, [stable_repr(value)]
            elif not is_ours(value) or not (inspect.isclass(value) or inspect.isroutine(value)):
                yield path, []
            elif first_paths.setdefault(value, path) != path:
                yield path, [f"is {first_paths[value]}"]
            elif inspect.isclass(value):
                yield from ((f"{path}.{member}", description) for member, description in members(value))
            else:
                yield path, parameters(value)


def flags(command, path="w2vlite"):
    for each in command.params:
        info = each.to_info_dict()
        default = info["default"] if isinstance(info["default"], str | int | float) else None
        facts = [f"default={default or None}", f"required={each.required}", f"values={each.nargs}"]
        for flag in [*each.opts, *each.secondary_opts]:
            yield f"{path} {flag}", [*facts, *(f"*, {choice}=" for choice in info["type"].get("choices", ()))]
    for name, subcommand in command.commands.items() if isinstance(command, click.Group) else ():
        yield from flags(subcommand, f"{path} {name}")


def pickled_names():
    """What pickles, and our own files, call each public class and function."""
    for module in map(importlib.import_module, (f"w2vlite{suffix}" for suffix in MODULES)):
        for name in module.__all__:
            value = getattr(module, name)
            if is_ours(value) and (inspect.isclass(value) or inspect.isfunction(value)):
                yield f"{value.__module__}:{value.__qualname__}", f"{module.__name__}:{name}"


def attributes():
    model = Word2Vec(TINY, hs=1)
    for owner in (model, model.wv):
        yield type(owner).__name__, sorted(name for name in vars(owner) if not name.startswith("_"))


def saved_fields():
    """What each class writes into a file, by the released file that is saved again."""
    for path in sorted(FIXTURES.glob("v1.*")):
        if path.suffix not in (".json", ".pickle"):
            yield path.name, sorted(utils.SaveLoad.load(path)._saved_state())


def describe():
    return {
        "calls": dict(names()) | dict(flags(main)),
        "pickled names": dict(pickled_names()),
        "attributes": dict(attributes()),
        "saved fields": dict(saved_fields()),
    }


if __name__ == "__main__":
    sections = (
        f"{json.dumps(title)}: {{\n"
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}"
        for title, entries in describe().items()
    )
    RECORD.write_text("{\n" + ",\n".join(sections) + "\n}\n")
