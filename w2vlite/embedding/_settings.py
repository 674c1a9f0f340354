"""A model's settings, checked. They are public attributes, so each training call checks them anew."""

import os
import warnings
from typing import Any

import numpy as np

from .._native.vectors import MAX_DIMENSIONS, MAX_NEGATIVE
from .._support import check_workers, one_of, real_number, whole_number
from .._training import KERNELS, TREES, Settings
from ..corpus import window_sides
from ..formats import CheckpointFile

ALPHA, _CORRECTED_CBOW_ALPHA = 0.025, 0.075
CHECKPOINT_SECONDS = 300
_ROUNDING = 1e-7  # even in float32
_LEAST_SENTENCE_LENGTH = 1.1  # on average, below which nearly no word has a context


def usual_alpha(_: object, given: dict[str, Any]) -> float:
    """Return the default of `alpha`, beside these keyword arguments."""
    return _CORRECTED_CBOW_ALPHA if given.get("cbow_corrected") else ALPHA


def learning_rate(name: str, value: Any) -> float:
    """Return a valid learning rate. A loop that lowers one step by step may end a rounding error below zero."""
    return 0.0 if -_ROUNDING < real_number(name, value) < 0 else real_number(name, value, 0)


def as_gensim_rounds(value: Any) -> Any:
    """Convert a size with int(), as gensim's constructor does for 1.5 or "100". Other values are checked later."""
    is_fraction = isinstance(value, float | np.floating) and 1 < value < np.inf
    return int(value) if is_fraction or (isinstance(value, str) and value.removeprefix("-").isdecimal()) else value


def is_objective(name: str, value: Any) -> bool:
    """Return whether a value is valid for `softmax` or `tree`. Any other is a program's own attribute of that name."""
    if name == "softmax":
        return isinstance(value, int | np.integer | np.bool_) and value in (0, 1)
    return isinstance(value, str) and value in TREES


def check_objective(softmax: Any, tree: Any, hs: Any) -> tuple[bool, str]:
    """Return `softmax` and `tree`, if they go together."""
    is_exact = bool(whole_number("softmax", softmax, 0, 1))
    if one_of("tree", tree, TREES) != "huffman" and (is_exact or not hs):
        raise ValueError(f"tree={tree!r} is for the hierarchical softmax, so it needs hs=1 and softmax=False")
    return is_exact, tree


def check_settings(model: Any) -> Settings:
    """Check a model's settings, convert them to plain types in place, and return those that the engine needs."""
    plain = _plain_settings(model)
    softmax, kernel = model._is_exact, one_of("kernel", model.kernel, KERNELS)
    if model.cbow_corrected and model.sg:
        raise ValueError("cbow_corrected is for CBOW, and sg=1 chooses skip-gram")
    if (folder := model.cache_dir) is not None and not os.path.isdir(os.path.expanduser(folder)):
        raise NotADirectoryError(f"cache_dir must be an existing folder, and {os.fspath(folder)!r} is not")
    if softmax and kernel == "gensim":
        raise ValueError("gensim has no exact softmax for kernel='gensim' to reproduce")
    if softmax and (model.hs or model.negative):
        raise ValueError("a model with softmax=True trains no other objective, so hs and negative must stay 0")
    if getattr(vars(model).get("wv"), "bucket", 0) and (softmax or kernel == "gensim"):
        raise ValueError("n-grams cannot be trained with softmax=True or kernel='gensim'")
    vars(model).update(plain)
    values = {name: plain[name] for name in ("negative", "batch_words", "workers")}
    for name in ("sg", "shrink_windows", "cbow_mean", "cbow_corrected", "compute_loss", "deterministic"):
        values[name] = bool(getattr(model, name))
    values["adaptive"] = bool(model.adaptive) and not softmax and kernel != "gensim"
    values.update(window=window_sides(model.window, 0), ns_exponent=model.ns_exponent, sample=model.sample or 0)
    return Settings(softmax=softmax, kernel=kernel, **values)


def _plain_settings(model: Any) -> dict[str, Any]:
    """Check each number by itself, and return those that have a plain type, in that type."""
    sides = window_sides(model.window, least=model._least_window)
    plain: dict[str, Any] = {
        "vector_size": whole_number("vector_size", model.vector_size, 1, MAX_DIMENSIONS),
        "window": sides if isinstance(model.window, tuple | list) else sides[0],
        "negative": whole_number("negative", model.negative, 0, MAX_NEGATIVE),
        "workers": check_workers(model.workers),
    }
    plain |= {name: learning_rate(name, getattr(model, name)) for name in ("alpha", "min_alpha")}
    plain |= {name: whole_number(name, getattr(model, name), 0, 1) for name in ("sg", "hs", "cbow_mean")}
    for name, low in (("epochs", 0), ("batch_words", 1), ("remember_rare", 0)):
        plain[name] = whole_number(name, getattr(model, name), low)
    for name, low, high in (("max_vocab_size", 0, 2**63), ("max_final_vocab", 1, 2**63), ("seed", 0, 2**32 - 1)):
        if (value := getattr(model, name)) is not None:
            plain[name] = whole_number(name, value, low, high)
    real_number("min_count", model.min_count)
    real_number("sample", model.sample or 0, 0)
    real_number("ns_exponent", model.ns_exponent)
    whole_number("deterministic", model.deterministic, 0, 1)
    whole_number("adaptive", model.adaptive, 0, 1)
    return plain


def warn_of_single_tokens(sentences: int, words: int) -> None:
    """Warn if a corpus of this size gives a model next to nothing to learn from."""
    if 0 < words < _LEAST_SENTENCE_LENGTH * sentences:
        warnings.warn(
            "nearly every sentence is a single token, which has no context, so the vectors will stay random; split "
            "each line into words, as with str.split, or for Chinese with tokenizer='chinese'",
            stacklevel=2,
        )


def choose_checkpoint(path: Any, interval: float) -> CheckpointFile | None:
    """Return the checkpoint that these two arguments ask for, if any."""
    if path is None and interval != CHECKPOINT_SECONDS:
        raise TypeError("checkpoint_every needs checkpoint=, the file to save to")
    return None if path is None else CheckpointFile(path, ("Word2Vec", "FastText", "Doc2Vec"), interval)
