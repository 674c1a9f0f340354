"""A model's settings, checked. They are public attributes, so each training call checks them anew."""

import logging
import os
import warnings
from typing import Any

import numpy as np

from .._native.model import MAX_DIMENSIONS, MAX_NEGATIVE
from .._support import check_workers, one_of, quoted, real_number, whole_number
from .._training import KERNELS, TREES, Settings, keep_probabilities, warn_of_cost
from ..corpus import window_sides
from ..vectors import has_ngrams

logger = logging.getLogger(__name__)

ALPHA, _CORRECTED_CBOW_ALPHA = 0.025, 0.075
_ROUNDING = 1e-7  # even in float32
_LEAST_SENTENCE_LENGTH = 1.1  # on average, below which nearly no word has a context
_SMALL_SHARE, _TINY_SHARE, _FEW_TOKENS = 0.3, 0.1, 1000  # that survive sub-sampling


def usual_alpha(model: Any, given: dict[str, Any]) -> float:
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


def check_settings(model: Any) -> Settings:
    """Return the engine's settings, and store each attribute in its plain type. An error names the first bad one."""
    sides = window_sides(model.window, least=0 if model._has_tags else 1)  # tags need no context
    checked: dict[str, Any] = {
        "vector_size": whole_number("vector_size", model.vector_size, 1, MAX_DIMENSIONS),
        "window": sides if isinstance(model.window, tuple | list) else sides[0],
        "negative": whole_number("negative", model.negative, 0, MAX_NEGATIVE),
        "epochs": whole_number("epochs", model.epochs, 0),
        "batch_words": whole_number("batch_words", model.batch_words, 1),
        "remember_rare": whole_number("remember_rare", model.remember_rare, 0),
        "workers": check_workers(model.workers),
        "alpha": learning_rate("alpha", model.alpha),
        "min_alpha": learning_rate("min_alpha", model.min_alpha),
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
        raise ValueError(f"kernel must be one of {KERNELS}, not {quoted(model.kernel)}")
    _check_kernel_suits(model)
    if model._has_tags:
        checked |= _document_settings(model, checked["vector_size"], sum(sides))
    if model.cache_dir is not None and not os.path.isdir(os.path.expanduser(model.cache_dir)):
        raise NotADirectoryError(f"cache_dir must be an existing folder, and {os.fspath(model.cache_dir)!r} is not")
    vars(model).update(checked)
    return Settings(
        sg=bool(model.sg),
        window=sides,
        shrink_windows=bool(model.shrink_windows),
        cbow_mean=bool(model.cbow_mean),
        cbow_corrected=bool(model.cbow_corrected),
        negative=model.negative,
        ns_exponent=model.ns_exponent,
        softmax=model._is_exact,
        sample=model.sample or 0,
        batch_words=model.batch_words,
        kernel=model.kernel,
        workers=model.workers,
        compute_loss=bool(model.compute_loss),
        deterministic=bool(whole_number("deterministic", model.deterministic, 0, 1)),
    )


def _check_kernel_suits(model: Any) -> None:
    if model._is_exact and model.kernel == "gensim":
        raise ValueError("gensim has no exact softmax for kernel='gensim' to reproduce")
    if model._is_exact and (model.hs or model.negative):
        raise ValueError("a model with softmax=True trains no other objective, so hs and negative must stay 0")
    if getattr(vars(model).get("wv"), "bucket", 0) and (model._is_exact or model.kernel == "gensim"):
        raise ValueError("n-grams cannot be trained with softmax=True or kernel='gensim'")


def _document_settings(model: Any, dims: int, context: int) -> dict[str, int]:
    if model._is_exact or model.kernel == "gensim":
        raise ValueError("documents cannot be trained with softmax=True or kernel='gensim'")
    checked = {name: whole_number(name, getattr(model, name), 0, 1) for name in ("dbow_words", "dm_concat")}
    checked["dm_tag_count"] = slots = whole_number("dm_tag_count", model.dm_tag_count, 1, MAX_DIMENSIONS)
    if model.dm_concat and not model.sg:
        whole_number("(dm_tag_count + 2 * window) * vector_size", (slots + context) * dims, 1, MAX_DIMENSIONS)
    return checked


def check_has_objective(model: Any) -> None:
    """Raise an error if the settings leave nothing to train."""
    if not (model.hs or model.negative or model._is_exact):
        raise ValueError("there is nothing to train with hs=0 and negative=0; set hs=1, or negative above 0")


def check_training_request(model: Any, epochs: Any) -> int:
    """Return `epochs` as an int, if there is anything to train."""
    check_has_objective(model)
    if epochs is None:
        raise ValueError("train needs epochs=, usually epochs=model.epochs")
    return whole_number("epochs", epochs, 1)


def check_can_train(model: Any) -> None:
    """Raise an error that names the step that has to come first, if the model has no words or no weights."""
    if model.model_trimmed_post_training:
        raise RuntimeError("delete_temporary_training_data has dropped the weights that training needs")
    if not model.wv.key_to_index and (model.hs or model.negative or model._is_exact):
        message = "you must first build vocabulary before training the model"
        if model.raw_vocab is None or model.raw_vocab:
            raise RuntimeError(message)
        if not model.corpus_total_words:
            raise RuntimeError(f"{message}: the corpus is empty")
        raise RuntimeError(f"{message}: no word of the corpus was kept at min_count={model.effective_min_count}")
    if model.wv.key_to_index and not model.wv._has_vectors:
        raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights")


def warn_of_odd_settings(model: Any) -> None:
    """Log what is allowed, but is probably not meant."""
    if model.hs and model.negative:
        logger.warning("Both hierarchical softmax and negative sampling are activated. One is usually enough.")
    if model.alpha > model.min_alpha_yet_reached:
        logger.warning("Effective 'alpha' higher than previous training cycles")
    if model.alpha < model.min_alpha:
        logger.warning("alpha is below min_alpha, so the rate will be min_alpha=%s throughout", model.min_alpha)
    if model._is_exact:
        warn_of_cost(len(model.wv), model.vector_size)


def warn_of_futile_corpus(model: Any, sentences: int, words: int) -> None:
    """Warn if a corpus of this size gives the model next to nothing to learn from."""
    if 0 < words < _LEAST_SENTENCE_LENGTH * sentences and not model._has_tags:
        warnings.warn(
            "nearly every sentence is a single token, which has no context, so the vectors will stay random; split "
            "each line into words, as with str.split, or for Chinese with tokenizer='chinese'",
            stacklevel=2,
        )
    counts = np.asarray(model.wv.expandos.get("count", ()), np.float64)
    total, kept = counts.sum(), np.sum(counts * keep_probabilities(counts, model.sample))
    if words and kept < total * (_SMALL_SHARE if words * kept < _FEW_TOKENS * total else _TINY_SHARE):
        warnings.warn(
            f"sub-sampling drops {1 - kept / total:.0%} of the tokens, because each of so few words is common, "
            "so little will be learned; set sample=0",
            stacklevel=2,
        )


def epochs_at_first_rate(model: Any, epochs: int, workers: int) -> float:
    """Return for how many epochs `corpus_file` keeps the initial learning rate, to match gensim's quality.

    In that mode each of gensim's workers covers only its share of an epoch's decay, so its rate stays higher. Delaying
    the decay by the other workers' shares gives gensim's mean rate, and twice that delay gives its accuracy. The
    hierarchical softmax and skip-gram with n-grams learn worse at that rate, and the gensim kernel has its own rates.
    """
    if model.kernel == "gensim" or model.hs or model._is_exact or (model.sg and has_ngrams(model.wv)):
        return 0
    return min(2, epochs) * (1 - 1 / workers)
