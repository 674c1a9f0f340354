"""What a word model holds, how the training engine sees it, and how it is saved."""

import copy
import functools
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from .. import _training as engine
from .._support import (
    all_or_nothing,
)
from ..corpus import (
    IdCache,
    LineSentence,
    TrimRule,
)
from ..formats import SaveLoad, fields
from ..vectors import KeyedVectors
from ._attributes import FixedSetting, OutputArray, Store
from ._outputs import ARRAY_NAMES, Outputs
from ._refitting import refit_outputs
from ._settings import (
    check_has_objective,
    check_settings,
    is_switch,
    is_tree_kind,
)
from ._words import word_counts

Method = TypeVar("Method", bound=Callable[..., Any])


def whole_or_not_at_all(method: Method) -> Method:
    """Make a method of several steps atomic: if one fails or is interrupted, all are undone."""

    @functools.wraps(method)
    def call(model: "WordModel", *args: Any, **kwargs: Any) -> Any:
        def work() -> Any:
            if "lifecycle_events" in vars(model):  # the steps append to this list
                vars(model)["lifecycle_events"] = copy.copy(vars(model)["lifecycle_events"])
            return method(model, *args, **kwargs)

        with model.wv._store_guard.lock:
            stores = model._stores().values()
            return all_or_nothing(work, vars(model), *map(vars, stores), *(store.expandos for store in stores))

    return cast(Method, call)


class WordModel(SaveLoad):
    """The state of a `Word2Vec`. The constructor of that class gives the attributes their values."""

    _saved_fields = SaveLoad._saved_fields | fields(
        """
        vector_size layer1_size window shrink_windows sg cbow_mean cbow_corrected hs negative ns_exponent
        alpha min_alpha epochs batch_words seed workers kernel deterministic cache compute_loss hashfxn comment
        min_count effective_min_count max_vocab_size max_final_vocab sample sorted_vocab null_word
        wv raw_vocab corpus_count corpus_total_words model_trimmed_post_training
        random train_count total_train_time running_training_loss min_alpha_yet_reached history
        remember_rare _rare_counts _is_exact _tree_kind _unfinished_run _finished_run
        """
    )
    # The objectives save their own fields. The rest belong to one process or one machine.
    _unsaved_fields: ClassVar[tuple[str, ...]] = (
        "_output_layers",
        "callbacks",
        "cache_dir",
        "stop_training",
        "_trim_rule",
        "_shared_read",
        "_shows_progress",
        "_has_begun_training",
    )

    vector_size: int
    layer1_size: int
    hs: int
    negative: int
    ns_exponent: float
    sample: float
    min_count: float
    effective_min_count: float
    max_vocab_size: int | None
    max_final_vocab: int | None
    sorted_vocab: int
    null_word: int
    epochs: int
    workers: int
    seed: int | None
    random: np.random.RandomState
    raw_vocab: Any
    corpus_count: int
    corpus_total_words: int | None

    wv: KeyedVectors = cast(Any, Store())
    syn1: Any = OutputArray()  # the weights of the hierarchical softmax
    syn1neg: Any = OutputArray()  # the output weights of negative sampling, or of the exact softmax
    cum_table: Any = OutputArray()
    softmax, tree = FixedSetting("_is_exact", is_switch), FixedSetting("_tree_kind", is_tree_kind)
    callbacks: Iterable[Any] = ()
    cache_dir: str | os.PathLike[str] | None = None
    stop_training = deterministic = False
    model_trimmed_post_training = False
    remember_rare = 0

    _has_tags = False
    _raw_count_names: ClassVar[tuple[str, ...]] = ("raw_vocab",)  # what `scan_vocab` sets
    _file_reader: ClassVar[Any] = LineSentence
    _output_layers = Outputs()
    _is_exact, _tree_kind = False, "huffman"
    _trim_rule: TrimRule | None = None
    _rare_counts: dict[Any, int] | None = None
    _shows_progress = _has_begun_training = False
    _unfinished_run: Any = None  # in a checkpoint: the call that was being made, and how far it had come
    _finished_run: Any = None  # the last call with a checkpoint, where it ended, and a checksum of its result
    _shared_read: tuple[Any, IdCache] | None = None  # in the constructor: its corpus, and the ids that counting made

    def _engine_state(self, to_train: bool = False) -> engine.ModelState:
        """Return the model as the engine's plain values, which share its arrays. Only training needs any n-grams."""
        settings, wv = check_settings(self), self.wv
        with wv._store_guard.lock:
            refit_outputs(self)
            vocabulary = engine.Vocabulary(self._output_layers.keys, wv.key_to_index, wv.expandos)
            locks, objectives = engine.check_locks(getattr(wv, "vectors_lockf", 1)), self._output_layers.in_use(self)
            vectors, ngrams = wv._trained_weights() if to_train else (wv.vectors, None)
            return engine.ModelState(settings, vocabulary, vectors, locks, objectives, self.random, ngrams)

    def _trainable_state(self) -> engine.ModelState:
        """Return `_engine_state`, after replacing any matrix that C cannot train in place."""
        check_has_objective(self)
        with self.wv._store_guard.lock:
            state = self._engine_state(to_train=True)
            for name, matrix in (given := state.matrices()).items():
                if not matrix.flags.writeable:
                    raise ValueError(f"the weights are read-only ({name}); to train, load the model without mmap='r'")
            native = {name: engine.as_native(matrix) for name, matrix in given.items()}
            if all(native[name] is given[name] for name in given):
                return state
            self._take_matrices(native)
            return self._engine_state(to_train=True)

    def _take_matrices(self, matrices: dict[str, np.ndarray]) -> None:
        """Replace the vectors and the output weights with others for the same words."""
        change = self.wv._begin_weights(matrices)
        change.assign(self, _output_layers=self._output_layers.with_arrays(matrices)).commit()

    def _stores(self) -> dict[str, KeyedVectors]:
        return {"wv": self.wv}

    def _input_slots(self) -> int:
        """Return how many vectors an input has side by side."""
        return 1

    def _after_loading(self, name: str) -> None:
        super()._after_loading(name)
        if self._unfinished_run is not None:
            warnings.warn(
                f"{name} is the checkpoint of an unfinished run, with {self._unfinished_run[1]['epoch']} of "
                f"{self.epochs} epochs done; repeat the call or the command that made it, to finish the training",
                stacklevel=2,
            )

    def _while_saving(self) -> Any:
        return self.wv._store_guard.lock

    def _saved_state(self) -> dict[str, Any]:
        wv, outputs, pending = self.wv, self._output_layers, {}
        if (outputs.keys, outputs.sample, outputs.ns_exponent) != (wv.index_to_key, self.sample, self.ns_exponent):
            if 0 < len(wv._held_rows) == len(wv.key_to_index):
                refit_outputs(self, compare_keys=True)
            else:  # as with reserved rows, where the copy has to catch up later
                pending["_aligned_keys"] = outputs.keys
        return super()._saved_state() | {"cum_table": None} | self._output_layers.arrays() | pending

    def _restore(self, state: dict[str, Any]) -> None:
        if outputs := state.get("_output_layers"):  # from a subclass whose __getstate__ returns its __dict__
            state = state | outputs.arrays() | {"_aligned_keys": outputs.keys}
        arrays = {name: state[name] for name in ARRAY_NAMES if state.get(name) is not None}
        super()._restore(
            {name: value for name, value in state.items() if name not in (*arrays, "cum_table", "_aligned_keys")}
        )
        if "cum_table" not in arrays and self.negative and len(self.wv):  # gensim does not save it
            arrays["cum_table"] = engine.cumulative_table(word_counts(self.wv), self.ns_exponent)
        self._output_layers = Outputs.made_for(self, arrays, state.get("_aligned_keys"))

    def __getstate__(self) -> dict[str, Any]:
        return self._saved_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)
