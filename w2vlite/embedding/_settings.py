"""A model's settings, checked. They are public attributes, so each training call checks them anew."""

import os
from typing import Any

from .._native.model import MAX_DIMENSIONS, MAX_NEGATIVE
from ..corpus._pairs import window_sides
from ..utils._checks import check_workers, one_of, real_number, whole_number

KERNELS = ("auto", "blas", "gensim")
TREES = ("huffman", "random", "wordnet")


class FixedSetting:
    """Shows a private attribute under a name that programs written for gensim may use for something of their own."""

    def __init__(self, private_name: str) -> None:
        self._private_name = private_name

    def __get__(self, model: Any, owner: Any = None) -> Any:
        return self if model is None else getattr(model, self._private_name)


def check_objective(softmax: Any, tree: Any, hs: Any) -> tuple[bool, str]:
    """Return `softmax` and `tree`, if they go together."""
    is_exact = bool(whole_number("softmax", softmax, 0, 1))
    if one_of("tree", tree, TREES) != "huffman" and (is_exact or not hs):
        raise ValueError(f"tree={tree!r} is for the hierarchical softmax, so it needs hs=1 and softmax=False")
    return is_exact, tree


def check_settings(model: Any) -> None:
    """Raise an error that names the first bad setting, or else store each in its plain type."""
    sides = window_sides(model.window)
    checked: dict[str, Any] = {
        "vector_size": whole_number("vector_size", model.vector_size, 1, MAX_DIMENSIONS),
        "window": sides if isinstance(model.window, tuple | list) else sides[0],
        "negative": whole_number("negative", model.negative, 0, MAX_NEGATIVE),
        "epochs": whole_number("epochs", model.epochs, 0),
        "batch_words": whole_number("batch_words", model.batch_words, 1),
        "workers": check_workers(model.workers),
        "alpha": real_number("alpha", model.alpha, 0),
        "min_alpha": real_number("min_alpha", model.min_alpha, 0),
    }
    for name in ("sg", "hs", "cbow_mean"):
        checked[name] = whole_number(name, getattr(model, name), 0, 1)
    for name, low in (("max_vocab_size", 0), ("max_final_vocab", 1), ("seed", 0)):
        if getattr(model, name) is not None:
            checked[name] = whole_number(name, getattr(model, name), low, 2**32 - 1 if name == "seed" else 2**63)
    real_number("min_count", model.min_count)
    real_number("sample", model.sample or 0, 0)
    real_number("ns_exponent", model.ns_exponent)
    if model.cbow_corrected and model.sg:
        raise ValueError("cbow_corrected is for CBOW, and sg=1 chooses skip-gram")
    if model.kernel not in KERNELS:
        raise ValueError(f"kernel must be one of {KERNELS}, not {model.kernel!r}")
    if model._is_exact:
        if model.kernel == "gensim":
            raise ValueError("gensim has no exact softmax for kernel='gensim' to reproduce")
        checked.update(hs=0, negative=0)
    if model.cache_dir is not None and not os.path.isdir(os.path.expanduser(model.cache_dir)):
        raise NotADirectoryError(f"cache_dir must be an existing folder, and {os.fspath(model.cache_dir)!r} is not")
    vars(model).update(checked)


def check_training_request(model: Any, epochs: Any) -> int:
    """Return `epochs` as an int, if there is anything to train."""
    if not (model.hs or model.negative or model._is_exact):
        raise ValueError("there is nothing to train with hs=0 and negative=0; set hs=1, or negative above 0")
    if epochs is None:
        raise ValueError("train needs epochs=, usually epochs=model.epochs")
    return whole_number("epochs", epochs, 1)
