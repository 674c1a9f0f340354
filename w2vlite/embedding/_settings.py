"""A model's settings, checked. They are public attributes, so each training call checks them anew."""

import os
from typing import Any

from .._native.model import MAX_DIMENSIONS, MAX_NEGATIVE, MAX_WINDOW
from ..utils._checks import check_workers, real_number, whole_number

KERNELS = ("auto", "blas", "gensim")


def window_sides(window: Any) -> tuple[int, int]:
    """How many words to the left and to the right are context."""
    if not isinstance(window, tuple | list):
        size = whole_number("window", window, 1, MAX_WINDOW)
        return size, size
    if len(window) != 2 or not any(window):
        raise ValueError(f"window must be a number, or a pair (left, right) that is not (0, 0), not {window!r:.80}")
    left, right = (whole_number("each side of window", side, 0, MAX_WINDOW) for side in window)
    return left, right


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
    if model.cache_dir is not None and not os.path.isdir(os.path.expanduser(model.cache_dir)):
        raise NotADirectoryError(f"cache_dir must be an existing folder, and {os.fspath(model.cache_dir)!r} is not")
    vars(model).update(checked)


def check_training_request(model: Any, epochs: Any) -> int:
    """Return `epochs` as an int, if there is anything to train."""
    if not model.hs and not model.negative:
        raise ValueError("there is nothing to train with hs=0 and negative=0; set hs=1, or negative above 0")
    if epochs is None:
        raise ValueError("train needs epochs=, usually epochs=model.epochs")
    return whole_number("epochs", epochs, 1)
