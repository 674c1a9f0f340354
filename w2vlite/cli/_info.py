"""`w2vlite info`."""

import os
from typing import Any

import click

from .._estimators import Configured
from .._support import printable
from ..embedding import Doc2Vec, Word2Vec
from ..vectors import KeyedVectors
from . import _options as options
from ._models import open_saved
from ._printing import print_json
from ._reporting import reports

_SETTINGS = (
    *("sg", "hs", "negative", "softmax", "tree", "window", "min_count", "sample", "alpha", "epochs", "seed"),
    *("corpus_count", "corpus_total_words", "total_train_time"),
)
_WORDS_SHOWN = 10


@click.command()
@options.model
@options.vector_decoding
@options.as_json
@reports
def info(model: str, encoding: str, as_json: bool) -> None:
    """Describe a saved model, classifier or vector file."""
    saved, kind = open_saved(model, encoding)
    facts = {"class": type(saved).__name__, "format": kind, "bytes": os.path.getsize(model), **_describe(saved)}
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        click.echo(printable(f"{name:<{max(map(len, facts))}}  {_shown(value)}"))


def _describe(saved: Any) -> dict[str, Any]:
    if isinstance(saved, KeyedVectors):
        facts = {"words": len(saved), "dimensions": saved.vector_size, "first_words": saved.index_to_key[:_WORDS_SHOWN]}
        return facts | {name: getattr(saved, name) for name in ("min_n", "max_n", "bucket") if hasattr(saved, name)}
    if isinstance(saved, Word2Vec):
        settings = {name: getattr(saved, name, None) for name in _SETTINGS}
        if isinstance(saved, Doc2Vec):
            del settings["sg"]
            tags = {"tags": len(saved.dv), "first_tags": saved.dv.index_to_key[:_WORDS_SHOWN], "mode": saved._mode}
            settings = tags | settings
        return _describe(saved.wv) | settings | {"is_unfinished_checkpoint": saved._unfinished_run is not None}
    if isinstance(saved, Configured):
        facts = {"classes": saved.classes_.tolist()} if hasattr(saved, "classes_") else {}
        if history := getattr(saved, "history_", None):
            facts["epochs_trained"] = len(history)
        return facts | saved.get_params()
    return {"description": str(saved)} if type(saved).__str__ is not object.__str__ else {}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:,.6g}" if isinstance(value, float) else f"{value:,}" if type(value) is int else str(value)
