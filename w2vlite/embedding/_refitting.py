"""The one step that brings a model's output layers and tables up to date, and the checks of whether that is due."""

import contextlib
from dataclasses import replace
from typing import Any

from .._support import Change
from ._outputs import ARRAY_NAMES

_SPOT_CHECKS = 1000  # few enough for a small call


def refit_outputs(model: Any, compare_keys: bool = False) -> None:
    """Fit the objectives and the sampling tables to `wv` and the settings. An unchanged model costs nothing.

    The store's version misses a program that reorders its lists in place. `compare_keys` looks for that too.
    """
    wv = model.wv
    with wv._store_guard.lock:
        wv._check_rows()
        if len(wv.key_to_index) < len(wv):
            raise ValueError("model.wv has reserved rows that are still empty; fill them with add_vector")
        if "_output_layers" not in vars(model):  # after a subclass's own __setstate__
            model._restore({name: vars(model).pop(name, None) for name in ARRAY_NAMES} | vars(model))
        if compare_keys and model._output_layers.keys != wv.index_to_key:
            wv.index_to_key = wv.index_to_key  # which gives the store a new version
        if not model.model_trimmed_post_training and model._output_layers.checked_for != _refit_inputs(model):
            outputs, columns = model._output_layers.refitted(model)
            change = Change().update(wv.expandos, columns)
            change.assign(model, _output_layers=outputs, vector_size=wv.vector_size, layer1_size=outputs.dims).commit()
            model._output_layers = replace(outputs, checked_for=_refit_inputs(model))


def may_be_reordered(model: Any) -> bool:
    """Return whether any of a few words, spread over the vocabulary, has left its row."""
    known, keys = model._output_layers.keys, model.wv.index_to_key
    step = len(known) // _SPOT_CHECKS + 1
    return known[::step] != keys[::step]


def _refit_inputs(model: Any) -> tuple[Any, ...]:
    wv = model.wv
    columns = [(name, len(column), getattr(column, "dtype", None)) for name, column in wv.expandos.items()]
    settings = (
        model.sample,
        model.ns_exponent,
        model.vector_size,
        bool(model.hs),
        bool(model.negative),
        model._input_slots(),
    )
    return wv._keys_version, wv.vector_size, columns, settings


def follow_new_words(model: Any) -> None:
    """Call `refit_outputs` if the words have changed, for callers that have to work on an unfinished model too."""
    if (
        "layer1_size" in vars(model)
        and model._output_layers.version != model.wv._keys_version
        and model.wv._has_vectors
    ):
        with contextlib.suppress(ValueError):  # a change is half done, or the next call will report the fault
            refit_outputs(model)
