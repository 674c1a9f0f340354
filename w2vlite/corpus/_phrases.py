"""Learning which neighbouring words form phrases, and joining them."""

import bisect
import contextlib
import inspect
import itertools
import math
import pickle
import re
import threading
import types
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from .._support import (
    alias_of,
    also_accepts,
    error_of,
    in_one_step,
    only_column,
    plain_value,
    quoted,
    real_number,
    whole_number,
)
from ..formats import MissingFunction, SaveLoad, fields
from ._counting import prune_if_full, run_count
from ._sentences import any2unicode, any2utf8, as_tokens, sentences_of
from ._sources import Corpus, choose_corpus
from ._tokenizers import Tokenizer

NEGATIVE_INFINITY = -math.inf
ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"]
)

Scorer = Callable[..., float]
Candidate = tuple[str, float] | tuple[None, None]
# "new_york_times" may be read as (new_york, times) or as (new, york_times), and each reading has a score of its own.
# A reading is known by the lengths of its first and last word.
Readings = dict[str, list[tuple[int, int]]]

_merging = threading.RLock()  # so that threads which call add_vocab at once lose none of their counts


def original_scorer(
    worda_count: int, wordb_count: int, bigram_count: int, len_vocab: int, min_count: int, corpus_word_count: int
) -> float:
    """Score a pair of words with the formula of Mikolov et al. (2013)."""
    if not worda_count * wordb_count:
        return NEGATIVE_INFINITY
    return (bigram_count - min_count) / float(worda_count * wordb_count) * len_vocab


def npmi_scorer(
    worda_count: int, wordb_count: int, bigram_count: int, len_vocab: int, min_count: int, corpus_word_count: int
) -> float:
    """Score a pair by normalised pointwise mutual information (Bouma, 2009), or -inf if it is below `min_count`."""
    if bigram_count < min_count or not worda_count * wordb_count * bigram_count or bigram_count == corpus_word_count:
        return NEGATIVE_INFINITY
    first, second, both = (count / corpus_word_count for count in (worda_count, wordb_count, bigram_count))
    return math.log(both / (first * second)) / -math.log(both)


SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}
_PARAMETERS = tuple(inspect.signature(original_scorer).parameters)


class _SavedScorer(MissingFunction):
    """A scorer that a file names. It is called only if it names all of a scorer's parameters, and is imported."""

    def find(self) -> Scorer | None:
        with contextlib.suppress(TypeError, ValueError):  # there is no such function, or it has no signature
            if inspect.signature(function := super().find()).parameters.keys() >= set(_PARAMETERS):
                return function
        return None

    def __call__(self, **counts: Any) -> float:
        if not (function := self.find()):
            message = (
                f"the saved scorer {self.module}.{self.name} is not defined, or does not name the parameters "
                f"{', '.join(_PARAMETERS)}; import it, or assign the function to phrases.scoring"
            )
            raise error_of(message, LookupError, AttributeError)  # gensim raises the second
        return function(**counts)


def choose_scorer(scoring: Any, threshold: float) -> Scorer:
    """Return the scoring function for `scoring`, after checking that `threshold` suits it and that it can be saved."""
    if isinstance(scoring, str):
        if scoring not in SCORERS:
            raise ValueError(f"scoring must be one of {list(SCORERS)} or a function, not {scoring!r}")
        if not (threshold > 0 if scoring == "default" else -1 <= threshold <= 1):
            bounds = "above 0" if scoring == "default" else "from -1 to 1"
            raise ValueError(f"with scoring={scoring!r}, threshold must be {bounds}, not {threshold}")
        return SCORERS[scoring]
    try:
        inspect.signature(scoring).bind(**dict.fromkeys(_PARAMETERS))
    except TypeError as error:
        raise ValueError(f"scoring must be a function of {', '.join(_PARAMETERS)}: {error}") from None
    try:
        pickle.dumps(scoring)
    except (AttributeError, pickle.PicklingError) as error:
        raise pickle.PicklingError(f"scoring must be defined at the top of a module, to be saved: {error}") from None
    return scoring


def sentences_in(corpus: Any) -> Iterator[list[Any]]:
    """Check a corpus. Phrases read each sentence once, so it may be an iterator."""
    return sentences_of(choose_corpus(corpus, None, passes=1), may_be_iterators=True)


class PhraseJoiner(SaveLoad):
    """What `Phrases` and `FrozenPhrases` share."""

    _saved_fields = SaveLoad._saved_fields | fields("min_count threshold delimiter connector_words scoring")

    connector_words: frozenset[str]
    scoring: Any
    common_terms = alias_of("connector_words")

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return (phrase, score) for two words and the connectors between them, or (None, None) for no phrase."""
        raise NotImplementedError

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Yield (phrase, score) for each phrase and (word, None) for each other word, matching from the left."""
        for _, token, score in self._matches(sentence):
            yield token, score

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """Return the phrases that occur in these sentences, with their scores."""
        analysed = itertools.chain.from_iterable(map(self.analyze_sentence, sentences_in(sentences)))
        return {token: score for token, score in analysed if score is not None}

    def __getitem__(self, sentence: Any) -> Any:
        """Return a sentence with its phrases joined; or for a corpus, a lazy corpus of such sentences."""
        if isinstance(sentence, str):
            raise TypeError(f"expected a list of words, not the string {quoted(sentence)}; try str.split")
        items = iter(sentence := only_column("the corpus", sentence))
        start = list(map(plain_value, itertools.islice(items, 1)))
        whole = itertools.chain(start, items)
        if not start or isinstance(start[0], str):
            return self._joined(as_tokens(whole, may_be_iterator=True))
        return map(self._joined, sentences_in(whole)) if items is sentence else _JoinedCorpus(self, sentence)

    def _joined(self, sentence: Iterable[str]) -> list[str]:
        return [token for token, _ in self.analyze_sentence(sentence)]

    def _matches(self, sentence: Iterable[str]) -> Iterator[tuple[list[str], str, float | None]]:
        """Yield (its words, token, score) for each token of the result."""
        held: list[str] = []  # a word that may start a phrase, and the connectors since
        for word in sentence:
            is_connector = word in self.connector_words
            if is_connector and held:
                held.append(word)
                continue
            phrase, score = self.score_candidate(held[0], word, held[1:]) if held else (None, None)
            if phrase is not None:
                yield [*held, word], phrase, score
                held = []
            else:
                for single in held:
                    yield [single], single, None
                held = [word] if word and not is_connector else []  # as in gensim, an empty token starts nothing
                if not held:
                    yield [word], word, None
        for single in held:
            yield [single], single, None

    def _saved_state(self) -> dict[str, Any]:
        names = [name for name, scorer in SCORERS.items() if scorer is self.scoring]
        return super()._saved_state() | {"scoring": names[0] if names else self.scoring}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if isinstance(self.scoring, MissingFunction):
            saved = _SavedScorer(self.scoring.module, self.scoring.name)
            self.scoring = saved.find() or saved
        elif isinstance(self.scoring, str):
            self.scoring = SCORERS[self.scoring]

    __getstate__, __setstate__ = _saved_state, _restore

    def _gensim_state(self) -> dict[str, Any]:
        from gensim.models import phrases

        scoring = getattr(phrases, self.scoring.__name__) if self.scoring in SCORERS.values() else self.scoring
        return self._saved_state() | {"scoring": scoring}


class _JoinedCorpus:
    def __init__(self, joiner: PhraseJoiner, corpus: Any) -> None:
        self.obj, self.corpus = joiner, corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.obj._joined, sentences_in(self.corpus))

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, index: Any) -> Any:
        return self.obj[self.corpus[index]]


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
        counts: dict[str, int] = {}
        floor = 1

        def steps() -> Iterator[tuple[int, int]]:
            nonlocal floor
            for number, sentence in enumerate(sentences_in(sentences), 1):
                self._count(sentence, number, counts)
                floor = prune_if_full(counts, self.max_vocab_size, floor)
                yield len(sentence), 1

        words, _ = run_count("Finding phrases", sentences, steps(), counts, self.progress_per)
        with _merging:
            self._merge(counts, floor, words)

    def _count(self, sentence: list[Any], number: int, counts: dict[str, int]) -> None:
        connectors, delimiter = self.connector_words, self.delimiter
        stem = None  # the last word and the connectors since, each followed by the delimiter
        for word in sentence:
            if not isinstance(word, str):
                raise TypeError(f"phrases are made of strings, but sentence {number} has the token {quoted(word)}")
            if word not in connectors:
                counts[word] = counts.get(word, 0) + 1
                if stem is not None:
                    stem += word
                    counts[stem] = counts.get(stem, 0) + 1
                stem = word + delimiter
            elif stem is not None:
                stem += word + delimiter

    def _merge(self, counts: dict[str, int], floor: int, words: int) -> None:
        """Add the counts of so many words to `vocab` in one step, and prune it if it grows too large."""
        total = {"corpus_word_count": self.corpus_word_count + words}
        if not self.vocab:
            vars(self).update(total, vocab=counts)
            return
        floor, known = max(self.min_reduce, floor), counts.keys() & self.vocab.keys()
        counts.update({key: self.vocab[key] + counts[key] for key in known})
        if len(self.vocab) + len(counts) - len(known) <= self.max_vocab_size:
            in_one_step(partial(self.vocab.update, counts), partial(vars(self).update, total, min_reduce=floor))
        else:
            merged = self.vocab | counts
            vars(self).update(total, vocab=merged, min_reduce=prune_if_full(merged, self.max_vocab_size, floor))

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
        lengths = set(map(len, self.vocab))  # Only slices of these lengths can be words, which saves slicing.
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


@dataclass(frozen=True)
class PhraseTokenizer:
    """A `tokenizer` that also joins phrases, and can be sent to another process."""

    tokenizer: Tokenizer
    phrases: FrozenPhrases

    def __call__(self, line: str) -> list[str]:
        return self.phrases._joined(self.tokenizer(line))
