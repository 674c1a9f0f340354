"""What the classifier and the tagger share: warm starts, and compression."""

import copy
import dataclasses
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._estimators import as_column, copy_with, numbered
from .._support import quoted, whole_number
from ..formats import fields
from ._encoder import Encoder, EncodingEstimator
from ._estimator import checksum_of
from ._examples import HELD_OUT, LEARNED, NEW, Examples, Targets
from ._layers import Embedding, Linear
from ._loop import Partition, TrainingSettings
from ._recurrent import Recurrent
from ._words import SpelledWords, Words

_MOST_FORGOTTEN = 0.01  # the share of the earlier labels whose classes a warm start may lack
_MOST_LOST = 0.005  # the accuracy that `compress` may lose on the texts that it is given; others may lose more


@dataclass(kw_only=True, eq=False, repr=False)
class Labeller(EncodingEstimator):
    """The base of `TextClassifier` and `SequenceTagger`, whose networks end in a score for each class."""

    class_weight: Mapping[Any, float] | str | None = None
    warm_start: bool = False

    # `_table_options` holds the columns that the command line trained on.
    _saved_fields = EncodingEstimator._saved_fields | fields(
        "class_weight warm_start classes_ _table_options _class_counts _checksums"
    )
    _class_counts: ClassVar[Any] = None  # how often each class was trained, if that is known
    _checksums: ClassVar[Any] = None  # two arrays: of the training examples, and of the held-out ones
    _mostly_encodes = True

    @property
    def vocabulary_(self) -> Mapping[Any, int]:
        """Each known token's id, which is its row of `embedding_`. The id 0 is for all other tokens."""
        return types.MappingProxyType(self._fitted_words().vocabulary)

    @property
    def embedding_(self) -> Embedding:
        """The `Embedding` layer, read-only."""
        vectors = (words := self._fitted_words()).all_vectors()
        return _read_only(copy_with(words.table, _block=vectors, num_embeddings=len(vectors)))

    @property
    def recurrent_(self) -> Recurrent:
        """The recurrent layer, read-only."""
        return _read_only(self._fitted().encoder.recurrent)

    @property
    def output_(self) -> Linear:
        """The `Linear` layer that gives the classes their scores, read-only."""
        return _read_only(self._fitted().output)

    def compress(self, max_words: int | None = None, bits: int = 4, *, texts: Any = None, labels: Any = None) -> Any:
        """Return a quantised copy, which predicts faster and saves to a file of about a seventh of the size.

        Args:
            max_words: Keep only this many of the most frequent words, and treat the others as unknown. By default all
                are kept.
            bits: The bits for each value of a word vector, from 2 to 8. The recurrent layer gets two more, up to 8.
            texts: Held-out texts. The vocabulary is then halved for as long as the accuracy on these texts
                stays within 0.005 of the original's.
            labels: The labels of `texts`. By default they are the original's predictions.
        """
        words, bits = self._fitted().encoder.words, whole_number("bits", bits, 2, 8)
        if labels is not None and texts is None:
            raise TypeError("labels go with texts")
        if words and words.has_ngrams and max_words is None:
            raise ValueError(
                "a compressed network has no n-grams, so texts with unseen words would get other labels; "
                f"to accept that, set max_words={len(words.vocabulary)}"
            )
        ranked = words.by_importance() if words else []
        ranked = ranked if max_words is None else ranked[: whole_number("max_words", max_words, 0)]
        small = self._compressed(ranked, bits)
        if texts is not None:
            texts = as_column("texts", texts) if labels is None or iter(texts) is texts else texts
            labels = self.predict(texts) if labels is None else labels
            labels = list(labels) if isinstance(labels, Iterator) else labels  # They are read at each halving.
            least = self.score(texts, labels) - _MOST_LOST
            while ranked:
                ranked = ranked[: len(ranked) // 2]
                if (smaller := self._compressed(ranked, bits)).score(texts, labels) < least:
                    break
                small = smaller
        return small

    def _compressed(self, kept_words: list[Any], bits: int) -> Any:
        network = self._network
        recurrent, output = network.encoder.recurrent._quantized(min(bits + 2, 8)), network.output._quantized(8)
        inputs, recurrent._rounds_states = network.encoder.inputs, True
        if words := network.encoder.words:
            words = words.pruned(kept_words)
            words.table = words.table._quantized(bits)
            is_spelled = isinstance(inputs, SpelledWords)
            inputs = SpelledWords(words, inputs.features, inputs.table._quantized(bits)) if is_spelled else words
        small = copy_with(
            self, embeddings=None, freeze_embeddings=False, checkpoint=None, lifecycle_events=[], _checksums=None
        )
        small.__dict__.pop("_finished_run", None)
        small.history_ = copy.deepcopy(self.history_)
        small._network = dataclasses.replace(network, encoder=Encoder(inputs, recurrent), output=output)
        if transitions := getattr(network, "transitions", None):
            small._network = dataclasses.replace(small._network, transitions=transitions._quantized(8))
        return small

    def _fitted_words(self) -> Words:
        if (words := self._fitted().encoder.words) is None:
            raise AttributeError(f"this {type(self).__name__} reads feature vectors, so it has no words")
        return words

    def _split(
        self, examples: Examples, sequences: list[Any], targets: Targets, strata: np.ndarray, settings: TrainingSettings
    ) -> tuple[Partition, dict[str, Any]]:
        """Choose the validation set. Also return the attributes that a later warm start needs to know of this fit."""
        checksums, is_warm = np.fromiter(map(checksum_of, sequences), np.uint32), self._is_warm()
        earlier, past = self._checksums if is_warm else [checksums[:0]] * 2, None
        if is_warm and settings.avoids_learned:  # Without checksums, any example may have been learned.
            places = [np.isin(checksums, each) for each in earlier or [checksums, checksums]]
            past = np.select(places, [LEARNED, HELD_OUT], NEW)
        partition = examples.split(strata, self.validation_fraction, settings.rng, past)
        counts = targets.frequencies_in(partition.training)
        if is_warm:
            before = np.ones(len(self.classes_), int) if self._class_counts is None else self._class_counts
            is_absent = counts[columns := numbered(self.classes_.tolist(), targets.classes)] == 0
            if settings.avoids_learned and before[is_absent].sum() > _MOST_FORGOTTEN * before.sum():
                raise ValueError(
                    f"warm_start has no example of the classes {quoted(self.classes_[is_absent].tolist(), 200)}, so "
                    "the network would forget them; add some of their earlier examples"
                )
            counts[columns] += before
        known = earlier and [np.union1d(old, checksums[part]) for old, part in zip(earlier, partition, strict=False)]
        return partition, {"_class_counts": counts, "_checksums": known}

    def _encoder_and_output(
        self, sequences: list[Any], classes: np.ndarray, settings: TrainingSettings, spells: bool = False
    ) -> tuple[Encoder, Linear]:
        """Return new layers or, for a warm start, copies of the trained ones with the new words and classes."""
        rng = settings.rng
        if not self._is_warm():
            encoder = self._new_encoder(sequences, settings, spells)
            return encoder, Linear(encoder.recurrent.output_size, len(classes), seed=rng)
        inputs, trained = self._network.encoder.inputs, self._network.encoder.recurrent
        if words := self._network.encoder.words:
            words = words.extended(sequences, self.freeze_embeddings, rng, settings.sorts_words)
            is_spelled = isinstance(inputs, SpelledWords)
            inputs = SpelledWords(words, inputs.features, inputs.table._quantized(None)) if is_spelled else words
        recurrent = self._new_recurrent(inputs.width, rng, bidirectional=self.bidirectional)
        shape = {name: getattr(trained, name) for name in ("hidden_size", "num_layers", "bidirectional")}
        for name, value in (shape | {"cell": trained._cell, "embedding_size": words and words.width}).items():
            if getattr(self, name) not in (None, value):
                raise ValueError(f"warm_start goes on from a network with {name}={value!r}, so that cannot change")
        recurrent.set_weights(trained.weights)
        output = Linear(recurrent.output_size, len(classes), seed=rng)
        output._block[:, numbered(self.classes_.tolist(), classes)] = self._network.output._block
        return Encoder(inputs, recurrent), output


def _read_only(layer: Any) -> Any:
    block = layer._block.view()
    block.flags.writeable = False
    return copy_with(layer, _block=block)
