"""A model's settings, checked. They are public attributes, so each training call checks them anew."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._native.vectors import MAX_DIMENSIONS, MAX_NEGATIVE
from .._support import check_workers, one_of, quoted, real_number, whole_number
from .._training import KERNELS, TREES, Settings
from ..corpus import window_sides
from ..formats import CheckpointFile

ALPHA, _CORRECTED_CBOW_ALPHA = 0.025, 0.075
CHECKPOINT_SECONDS = 300
_ROUNDING = 1e-7  # even in float32
_LEAST_SENTENCE_LENGTH = 1.1  # on average, below which nearly no word has a context
SETTING_NAMES = (
    *("vector_size", "window", "shrink_windows", "sg", "cbow_mean", "cbow_corrected", "hs", "negative", "ns_exponent"),
    *("alpha", "min_alpha", "epochs", "batch_words", "seed", "workers", "kernel", "deterministic", "compute_loss"),
    *("min_count", "max_vocab_size", "max_final_vocab", "sample", "remember_rare", "cache_dir", "adaptive"),
)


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


def is_switch(value: Any) -> bool:
    """Return whether a value could be meant for `softmax`."""
    return isinstance(value, int | np.integer | np.bool_) and value in (0, 1)


def is_tree_kind(value: Any) -> bool:
    """Return whether a value could be meant for `tree`."""
    return isinstance(value, str) and value in TREES


def check_objective(softmax: Any, tree: Any, hs: Any) -> tuple[bool, str]:
    """Return `softmax` and `tree`, if they go together."""
    is_exact = bool(whole_number("softmax", softmax, 0, 1))
    if one_of("tree", tree, TREES) != "huffman" and (is_exact or not hs):
        raise ValueError(f"tree={tree!r} is for the hierarchical softmax, so it needs hs=1 and softmax=False")
    return is_exact, tree


def check_settings(given: Mapping[str, Any], least_window: int) -> dict[str, Any]:
    """Return the settings that have a plain type, in that type. An error names the first bad setting."""
    sides = window_sides(given["window"], least=least_window)
    checked: dict[str, Any] = {
        "vector_size": whole_number("vector_size", given["vector_size"], 1, MAX_DIMENSIONS),
        "window": sides if isinstance(given["window"], tuple | list) else sides[0],
        "negative": whole_number("negative", given["negative"], 0, MAX_NEGATIVE),
        "workers": check_workers(given["workers"]),
    }
    checked |= {name: learning_rate(name, given[name]) for name in ("alpha", "min_alpha")}
    checked |= {name: whole_number(name, given[name], 0, 1) for name in ("sg", "hs", "cbow_mean")}
    for name, low in (("epochs", 0), ("batch_words", 1), ("remember_rare", 0)):
        checked[name] = whole_number(name, given[name], low)
    for name, low in (("max_vocab_size", 0), ("max_final_vocab", 1), ("seed", 0)):
        if given[name] is not None:
            checked[name] = whole_number(name, given[name], low, 2**32 - 1 if name == "seed" else 2**63)
    real_number("min_count", given["min_count"])
    real_number("sample", given["sample"] or 0, 0)
    real_number("ns_exponent", given["ns_exponent"])
    for name in ("deterministic", "adaptive"):
        whole_number(name, given[name], 0, 1)
    if given["cbow_corrected"] and given["sg"]:
        raise ValueError("cbow_corrected is for CBOW, and sg=1 chooses skip-gram")
    if given["kernel"] not in KERNELS:
        raise ValueError(f"kernel must be one of {KERNELS}, not {quoted(given['kernel'])}")
    if (folder := given["cache_dir"]) is not None and not os.path.isdir(os.path.expanduser(folder)):
        raise NotADirectoryError(f"cache_dir must be an existing folder, and {os.fspath(folder)!r} is not")
    return checked


def engine_settings(checked: Mapping[str, Any], softmax: bool) -> Settings:
    """Return the settings that the engine needs."""
    if softmax and checked["kernel"] == "gensim":
        raise ValueError("gensim has no exact softmax for kernel='gensim' to reproduce")
    if softmax and (checked["hs"] or checked["negative"]):
        raise ValueError("a model with softmax=True trains no other objective, so hs and negative must stay 0")
    values = {name: checked[name] for name in ("negative", "ns_exponent", "batch_words", "kernel", "workers")}
    for name in ("sg", "shrink_windows", "cbow_mean", "cbow_corrected", "compute_loss", "deterministic"):
        values[name] = bool(checked[name])
    values["adaptive"] = bool(checked["adaptive"]) and not softmax and checked["kernel"] != "gensim"
    return Settings(window=window_sides(checked["window"], 0), softmax=softmax, sample=checked["sample"] or 0, **values)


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
