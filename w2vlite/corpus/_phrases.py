"""Learning which neighbouring words form phrases."""

import bisect
import logging
import re
import threading
import types
from collections.abc import Iterable, Iterator
from typing import Any, cast

from .._support import Advance, Change, also_accepts, locked, quoted, real_number, whole_number
from ..formats import fields
from ._metering import reading_meter
from ._phrase_joining import Candidate, PhraseJoiner, sentences_in
from ._phrase_scores import NEGATIVE_INFINITY, SCORERS, Scorer, choose_scorer
from ._sources import Corpus
from ._tokens import any2unicode, any2utf8
from ._trimming import prune_vocab

logger = logging.getLogger(__name__)

# "new_york_times" may be read as (new_york, times) or as (new, york_times), and each reading has a score of its own.
# A reading is known by the lengths of its first and last word.
Readings = dict[str, list[tuple[int, int]]]

_merging = threading.RLock()  # so that threads which call add_vocab at once lose none of their counts

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"]
)


class Phrases(PhraseJoiner, saved_name="Phrases"):
    """Finds phrases such as "new_york" by counting words and word pairs. ``phrases[sentence]`` joins them.

    Args:
        sentences: An iterable of token lists, which is read once.
        min_count: Pairs that are rarer than this never form a phrase.
        threshold: A pair forms a phrase if its score is above this. A higher value gives fewer phrases.
        max_vocab_size: The most words and pairs to keep counts for. Beyond that, the rarest are pruned.
        delimiter: The string that joins the words of a phrase.
        progress_per: Progress is logged after this many sentences.
        scoring: "default", "npmi", or a function with the arguments of `original_scorer`.
        connector_words: Words such as "of" that may occur inside a phrase. `common_terms` is another name for it.
    """

    __module__ = "w2vlite.models.phrases"  # the path that pickles name, so that this module is free to move
    _saved_fields = PhraseJoiner._saved_fields | fields(
        "max_vocab_size progress_per vocab min_reduce corpus_word_count"
    )

    @also_accepts(common_terms="connector_words")
    def __init__(
        self,
        sentences: Corpus | None = None,
        min_count: float = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str | bytes = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        if real_number("min_count", min_count) <= 0:
            raise ValueError(f"min_count must be above 0, not {min_count}")
        if isinstance(connector_words, str | bytes):
            raise TypeError(f"connector_words must be a collection of words, not the string {quoted(connector_words)}")
        self.scoring = choose_scorer(scoring, threshold)
        self.min_count, self.threshold = min_count, threshold
        self.max_vocab_size = whole_number("max_vocab_size", max_vocab_size, 0)
        self.progress_per = whole_number("progress_per", progress_per, 1)
        self.delimiter = any2unicode(delimiter)
        self.connector_words = frozenset(map(any2unicode, connector_words))
        self.vocab: dict[str, int] = {}
        self.min_reduce, self.corpus_word_count = 1, 0
        if sentences is not None:
            self.add_vocab(sentences)
            self.add_lifecycle_event("created", msg=f"built {self}")

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.vocab)} vocab, min_count={self.min_count}, "
            f"threshold={self.threshold}, max_vocab_size={self.max_vocab_size}>"
        )

    def add_vocab(self, sentences: Corpus) -> None:
        """Add the counts of more sentences."""
        with reading_meter("Finding phrases", sentences) as advance:
            counts, words, floor = self._count(sentences, advance)

        def merge() -> None:
            self._merge(counts, floor).assign(self, corpus_word_count=self.corpus_word_count + words).commit()

        locked(_merging, merge)

    def _merge(self, counts: dict[str, int], floor: int) -> Change:
        """Return the change that adds these counts to `vocab`, and prunes it if it grows too large."""
        if not self.vocab:
            return Change().assign(self, vocab=counts)
        floor = max(self.min_reduce, floor)
        known = {key: self.vocab[key] + counts.pop(key) for key in counts.keys() & self.vocab.keys()}
        if len(self.vocab) + len(counts) <= self.max_vocab_size:
            return Change().extend(self.vocab, counts).update(self.vocab, known).assign(self, min_reduce=floor)
        merged = self.vocab | known
        merged.update(counts)
        return Change().assign(self, vocab=merged, min_reduce=self._prune(merged, floor))

    def _count(self, sentences: Corpus, advance: Advance) -> tuple[dict[str, int], int, int]:
        counts: dict[str, int] = {}
        words, floor, connectors, delimiter = 0, 1, self.connector_words, self.delimiter
        for number, sentence in enumerate(sentences_in(sentences), 1):
            stem = None  # the last word and the connectors since, each followed by the delimiter
            for word in sentence:
                if not isinstance(word, str):
                    raise TypeError(f"phrases are made of strings, but sentence {number} has the token {quoted(word)}")
                words += 1
                if word not in connectors:
                    counts[word] = counts.get(word, 0) + 1
                    if stem is not None:
                        stem += word
                        counts[stem] = counts.get(stem, 0) + 1
                    stem = word + delimiter
                elif stem is not None:
                    stem += word + delimiter
            floor = self._prune(counts, floor)
            advance(1)
            if number % self.progress_per == 0:
                logger.info("PROGRESS: at sentence #%i, %i words gave %i word types", number, words, len(counts))
        return counts, words, floor

    def _prune(self, counts: dict[str, int], floor: int) -> int:
        """Drop what is rarer than `floor` if there are too many counts, and return the floor for next time."""
        if len(counts) <= self.max_vocab_size:
            return floor
        prune_vocab(counts, floor)
        return floor + 1

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return (phrase, score) for two words and the connectors between them, or (None, None) for no phrase."""
        phrase, count = self.delimiter.join([word_a, *in_between, word_b]), self.vocab.get
        if min(count(phrase, 0), count(word_a, 0), count(word_b, 0)) <= 0:
            return None, None
        score = self.scoring(
            worda_count=count(word_a),
            wordb_count=count(word_b),
            bigram_count=count(phrase),
            len_vocab=len(self.vocab),
            min_count=self.min_count,
            corpus_word_count=self.corpus_word_count,
        )
        return (phrase, score) if score > self.threshold else (None, None)

    def export_phrases(self, sentences: Any = None, out_delimiter: bytes = b" ", as_tuples: bool = False) -> Any:
        """Return a dict of all phrases and their scores.

        If you pass `sentences`, this yields (phrase, score) for each occurrence instead, as gensim 3.8 did. The words
        are then UTF-8 bytes, joined by `out_delimiter`, or left as a tuple if `as_tuples` is true.
        """
        if sentences is not None:
            return self._occurrences(sentences, None if as_tuples else any2utf8(out_delimiter))
        if as_tuples or out_delimiter != b" ":
            raise TypeError("out_delimiter and as_tuples go with sentences")
        return self._export()[0]

    def _export(self) -> tuple[dict[str, float], Readings]:
        """Return each phrase's best score, and the readings that score enough for each phrase that has several."""
        scores, readings = dict[str, float](), Readings()
        lengths = set(map(len, self.vocab))  # which spare a long token from being sliced at each of its delimiters
        is_plain = self.scoring in SCORERS.values() and self.threshold >= 0
        for key, count in self.vocab.items():
            if self.delimiter not in key or (is_plain and count < self.min_count):
                continue
            cuts = [found.start() for found in re.finditer(f"(?={re.escape(self.delimiter)})", key)]
            for first, between, last in self._ways_to_read(key, cuts, lengths):
                phrase, score = self.score_candidate(first, last, between)
                if phrase is not None and score is not None:
                    scores[phrase] = max(score, scores.get(phrase, score))
                    if len(cuts) > 1:
                        readings.setdefault(phrase, []).append((len(first), len(last)))
        return scores, readings

    def _ways_to_read(self, key: str, cuts: list[int], lengths: set[int]) -> Iterator[tuple[str, list[str], str]]:
        """Yield each (first word, connectors, last word) that joins to the key. A word may itself be a phrase."""
        step, longest = len(self.delimiter), max(map(len, self.connector_words), default=0)
        unfinished = [(key[:cut], list[str](), cut + step) for cut in cuts if cut in lengths]
        while unfinished:
            first, between, start = unfinished.pop()
            if first in self.vocab:
                if len(key) - start in lengths:
                    yield first, between, key[start:]
                for cut in cuts[bisect.bisect(cuts, start) : bisect.bisect(cuts, start + longest)]:
                    if key[start:cut] in self.connector_words:
                        unfinished.append((first, [*between, key[start:cut]], cut + step))

    def _occurrences(self, sentences: Corpus, delimiter: bytes | None) -> Iterator[tuple[Any, float]]:
        for sentence in sentences_in(sentences):
            for words, _, score in self._matches(sentence):
                if score is not None:
                    encoded = tuple(map(any2utf8, words))
                    yield encoded if delimiter is None else delimiter.join(encoded), score

    def freeze(self) -> "FrozenPhrases":
        """Return a `FrozenPhrases`, which is smaller and faster but cannot learn new phrases."""
        return FrozenPhrases(self)


class FrozenPhrases(PhraseJoiner, saved_name="FrozenPhrases"):
    """The phrases of a trained `Phrases` model, without its counts. `phrasegrams` maps each phrase to its score."""

    __module__ = Phrases.__module__
    _saved_fields = PhraseJoiner._saved_fields | fields("phrasegrams _readings")
    _readings: Readings = cast(Any, types.MappingProxyType({}))  # gensim's files and older ones have none

    def __init__(self, phrases_model: Phrases) -> None:
        self.threshold, self.min_count = phrases_model.threshold, phrases_model.min_count
        self.delimiter, self.connector_words = phrases_model.delimiter, phrases_model.connector_words
        self.scoring = phrases_model.scoring
        if type(phrases_model).export_phrases is Phrases.export_phrases:
            self.phrasegrams, self._readings = phrases_model._export()
        else:  # gensim's class, or a subclass that chooses its own phrases
            self.phrasegrams = phrases_model.export_phrases()
        self.add_lifecycle_event("created", msg=f"exported {self} from {phrases_model}")

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.phrasegrams)} phrases, "
            f"min_count={self.min_count}, threshold={self.threshold}>"
        )

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return (phrase, score) for two words and the connectors between them, or (None, None) for no phrase."""
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self.phrasegrams.get(phrase, NEGATIVE_INFINITY)
        if score > self.threshold and (reading := (len(word_a), len(word_b))) in self._readings.get(phrase, [reading]):
            return phrase, score
        return None, None
