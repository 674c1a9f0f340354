"""Writes api.md from the docstrings."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import w2vlite
from w2vlite.compat import _doc2vec_38, _fasttext_38, _model_38, _vectors_38
from w2vlite.models import callbacks, doc2vec, fasttext, word2vec

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API

Written from the docstrings by `make api`. Left out are gensim's helpers in `w2vlite.utils` and `w2vlite.matutils`, and
[the spellings of gensim 3.8](migration.md#where-38-and-44-disagree)."""

NAMES = {
    w2vlite: [name for name in w2vlite.__all__ if callable(getattr(w2vlite, name))],
    word2vec: ["LineSentence", "PathLineSentences", "Text8Corpus", "BrownCorpus"],
    fasttext: ["FastTextKeyedVectors", "load_facebook_vectors", "load_facebook_model", "save_facebook_model"],
    doc2vec: ["TaggedDocument", "TaggedLineDocument", "TaggedBrownCorpus"],
    callbacks: ["CallbackAny2Vec"],
    **{module: module.__all__ for module in (w2vlite.distributed, w2vlite.classic, w2vlite.rnn, w2vlite.plot)},
}
OLD_SPELLINGS = {
    id(member)
    for part in (_doc2vec_38, _fasttext_38, _model_38, _vectors_38)
    for member in vars(part._Spellings).values()
} | set(map(id, vars(_doc2vec_38._VectorSpellings).values()))
SHARED_METHODS = {
    "Whatever can be saved": (w2vlite.utils.SaveLoad, ["save", "load", "add_lifecycle_event"]),
    "Models, vectors and phrases": (w2vlite.utils.SaveLoad, ["to_gensim", "from_gensim"]),
    "Estimators": (w2vlite.rnn.TextClassifier, ["get_params", "set_params"]),
}


def signature(name: str, function: Any) -> str:
    """Without types, which the editor shows."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # an exception's
        return name
    bare = [each.replace(annotation=each.empty) for each in parameters if not re.match("self$|cls$|_", each.name)]
    return name + re.sub(r"<(?:built-in function|class) '?([\w.]+)'?>", r"\1", str(inspect.Signature(bare)))


def as_markdown(docstring: str) -> str:
    """The indented entries of a section become a list."""
    text = re.sub(r"\n {8,}", " ", docstring.replace("``", "`"))
    text = re.sub(r"^ {4}([\w*]+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^(.*:)\n- ", r"\1\n\n- ", text.replace("Args:\n", ""), flags=re.MULTILINE).strip()


def method_entry(kind: type, name: str) -> str:
    """One item of a list."""
    member = getattr(kind, name)
    title = name if isinstance(member, property) else signature(name, member)
    return f"- `{title}`: {' '.join(as_markdown(inspect.getdoc(member) or '').split())}"


def own_methods(kind: type) -> Iterator[str]:
    """Those that are neither shared nor an old spelling."""
    seen = {name for _, names in SHARED_METHODS.values() for name in names}
    for base in kind.__mro__:
        for name, member in vars(base).items():
            is_ours = base.__module__.startswith("w2vlite") and id(member) not in OLD_SPELLINGS
            is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod | property)
            if is_ours and is_method and name not in seen and not name.startswith("_") and inspect.getdoc(member):
                seen.add(name)
                yield name


def method_list(kind: type, first_owners: dict[str, str]) -> list[str]:
    """An entry that an earlier class has too is only named."""
    entries, inherited = [], defaultdict(list)
    for name in own_methods(kind):
        entry = method_entry(kind, name)
        if (owner := first_owners.setdefault(entry, kind.__name__)) == kind.__name__:
            entries.append(entry)
        else:
            inherited[owner].append(f"`{name}`")
    return entries + [f"- {', '.join(names)}: As in [{owner}](#{owner.lower()})." for owner, names in inherited.items()]


def paragraphs() -> Iterator[str]:
    """Of the page."""
    first_owners: dict[str, str] = {}
    yield INTRODUCTION
    yield " · ".join(f"[{module.__name__}](#{module.__name__.replace('.', '')})" for module in NAMES)
    for module, names in NAMES.items():
        yield f"## {module.__name__}"
        members = {name: getattr(module, name) for name in names}
        shared = {getattr(member, "_shared_settings", "") for member in members.values()} - {""}
        yield from map(as_markdown, sorted(shared))
        for name, member in members.items():
            docstring = inspect.getdoc(member) or ""
            yield f"### {name}\n\n`{signature(name, member)}`"
            yield as_markdown(docstring.removesuffix(getattr(member, "_shared_settings", "").strip()))
            if inspect.isclass(member) and (entries := method_list(member, first_owners)):
                yield "Methods:\n\n" + "\n".join(entries)
    yield "## Shared methods"
    for owners, (kind, names) in SHARED_METHODS.items():
        yield f"{owners}:\n\n" + "\n".join(method_entry(kind, name) for name in names)


def page() -> str:
    """The whole text."""
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
