"""Learning which neighbouring words form phrases, and joining them."""

import bisect
import contextlib
import functools
import itertools
import re
import sys
import threading
import types
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, cast

from .._native import text as native
from .._support import (
    alias_of,
    also_accepts,
    in_one_step,
    map_in_order,
    only_column,
    plain_value,
    quoted,
    real_number,
    thread_count,
    whole_number,
)
from ..formats import MissingFunction, SaveLoad, fields
from ._counting import prune_vocab, run_count
from ._joining import JoinedCorpus, read_texts, sentences_in
from ._scorers import NEGATIVE_INFINITY, SCORERS, SavedScorer, Scorer, choose_scorer
from ._sentences import any2unicode, any2utf8, as_tokens
from ._sources import Corpus

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"]
)

Candidate = tuple[str, float] | tuple[None, None]
# "new_york_times" may be read as (new_york, times) or as (new, york_times), and each reading has a score of its own.
# A reading is known by the lengths of its first and last word.
Readings = dict[str, list[tuple[int, int]]]

_LONG_KEY = 200  # characters
_PRIVATE_FORMS = {"vocab": "_table", "phrasegrams": "_scores"}  # held until a program asks for the dict
_JOINERS = ("_joiner", "_frozen_joiner")

_merging = threading.RLock()  # so that threads which call add_vocab at once lose none of their counts


class PhraseJoiner(SaveLoad):
    """What `Phrases` and `FrozenPhrases` share."""

    _saved_fields = SaveLoad._saved_fields | fields("min_count threshold delimiter connector_words scoring")

    _unsaved_fields: ClassVar[tuple[str, ...]] = _JOINERS

    connector_words: frozenset[str]
    delimiter: str
    threshold: float
    scoring: Any
    common_terms = alias_of("connector_words")

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        self._forget(_PRIVATE_FORMS.get(name, ""))

    def __delattr__(self, name: str) -> None:
        super().__delattr__(_PRIVATE_FORMS[name] if _PRIVATE_FORMS.get(name) in vars(self) else name)
        self._forget()

    def _forget(self, *others: str) -> None:
        """Drop the joiners, which hold the settings and the counts as they were."""
        for name in (*_JOINERS, *others):
            vars(self).pop(name, None)

    def _can_join_in_c(self) -> bool:
        """Return whether C may join: no subclass overrides the rules, and the connector words are immutable."""
        own = [getattr(method, "__func__", None) for method in (self.score_candidate, self.analyze_sentence)]
        return all(method in _OUR_RULES for method in own) and isinstance(self.connector_words, frozenset)

    @functools.cached_property
    def _joiner(self) -> native.Joiner | None:
        """Joins sentences in C. It reads `vocab` or `phrasegrams` each time, once a program could edit them."""
        return self._new_joiner() if self._can_join_in_c() else None

    def _new_joiner(self) -> native.Joiner:
        raise NotImplementedError

    def _steady_joiner(self) -> native.Joiner:
        """Return a joiner with the phrases as they are now, which needs no GIL."""
        raise NotImplementedError

    def _rules(self) -> tuple[str, native.Counts | None, float]:
        return self.delimiter, native.Counts.of(dict.fromkeys(self.connector_words, 1)), self.threshold

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return (phrase, score) for two words and the connectors `in_between`, or (None, None) for no phrase."""
        raise NotImplementedError

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Yield (phrase, score) for each phrase and (word, None) for each other word, matching from the left."""
        for _, token, score in self._matches(sentence):
            yield token, score

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """Return the phrases that occur in these sentences, with their scores."""
        found: dict[str, Any] = {}
        words_of: dict[str, list[str]] = {}  # Each phrase is scored only once.
        for sentence in sentences_in(sentences):
            if (phrases := self._joiner.phrases_in(sentence) if self._joiner else None) is None:
                found.update(each for each in self.analyze_sentence(sentence) if each[1] is not None)
            else:
                words_of.update(zip(map(self.delimiter.join, phrases), phrases, strict=True))
        for phrase, (first, *between, last) in words_of.items():
            found[phrase] = self.score_candidate(first, last, between)[1]
        return found

    def __getitem__(self, sentence: Any) -> Any:
        """Return a sentence with its phrases joined; or for a corpus, a lazy corpus of such sentences."""
        if type(sentence) is list and (joiner := self._joiner) and (joined := joiner.join(sentence)) is not None:
            return joined
        if isinstance(sentence, str):
            raise TypeError(f"expected a list of words, not the string {quoted(sentence)}; try str.split")
        if isinstance(sentence, JoinedCorpus):
            return JoinedCorpus(self, sentence)
        items = iter(sentence := only_column("the corpus", sentence))
        start = list(map(plain_value, itertools.islice(items, 1)))
        whole = itertools.chain(start, items)
        if not start or isinstance(start[0], str):
            return self._joined(as_tokens(whole, may_be_iterator=True))
        return map(self._joined, sentences_in(whole)) if items is sentence else JoinedCorpus(self, sentence)

    def _joined(self, sentence: list[str]) -> list[str]:
        joined = self._joiner.join(sentence) if self._joiner else None
        return joined or [token for token, _ in self.analyze_sentence(sentence)]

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

    def _scorer_or_name(self) -> Any:
        return next((name for name, scorer in SCORERS.items() if scorer is self.scoring), self.scoring)

    def _saved_state(self) -> dict[str, Any]:
        return super()._saved_state() | {"scoring": self._scorer_or_name()}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if isinstance(self.scoring, MissingFunction):
            saved = SavedScorer(self.scoring.module, self.scoring.name)
            self.scoring = saved.find() or saved
        elif isinstance(self.scoring, str):
            self.scoring = SCORERS[self.scoring]

    def __getstate__(self) -> dict[str, Any]:
        return self._saved_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)

    def _gensim_state(self) -> dict[str, Any]:
        from gensim.models import phrases

        scoring = getattr(phrases, self.scoring.__name__) if self.scoring in SCORERS.values() else self.scoring
        return self._saved_state() | {"scoring": scoring}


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
    _unsaved_fields = (*_JOINERS, "_table")  # The table is saved as `vocab`.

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
        self._table = native.Counts()
        self.min_reduce, self.corpus_word_count = 1, 0
        if sentences is not None:
            self.add_vocab(sentences)
            self.add_lifecycle_event("created", msg=f"built {self}")

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self._entries())} vocab, min_count={self.min_count}, "
            f"threshold={self.threshold}, max_vocab_size={self.max_vocab_size}>"
        )

    @functools.cached_property
    def vocab(self) -> dict[str, int]:
        """The count of each word and each pair. From the first time that it is asked for, they are kept as a dict."""
        with _merging:
            if "vocab" not in vars(self):
                self.vocab = self._table.as_dict()
            return vars(self)["vocab"]

    def _entries(self) -> Any:
        """Return `vocab` if there is one, and otherwise the compact table."""
        return self.vocab if "vocab" in vars(self) else self._table

    def _saved_state(self) -> dict[str, Any]:
        with _merging:
            return super()._saved_state() | ({"vocab": self._table.as_dict()} if "_table" in vars(self) else {})

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if (table := native.Counts.of(vars(self).get("vocab"))) is not None:
            del self.vocab
            self._table = table

    def add_vocab(self, sentences: Corpus) -> None:
        """Add the counts of more sentences."""
        counts, floor, connectors = native.Counts(), 1, self._rules()[1]

        def count(text: native.Text) -> tuple[int, int]:
            nonlocal floor
            floor = counts.count_pairs(text, connectors, min(self.max_vocab_size, sys.maxsize), floor)
            return text.tokens, text.sentences

        threads = thread_count(-1)
        with contextlib.closing(read_texts(sentences, self.delimiter, threads)) as texts:
            first = map(count, itertools.islice(texts, 1))  # after which a thread is worth starting
            with contextlib.closing(map_in_order(count, texts, min(threads - 1, 1), backlog=1)) as rest:
                steps = itertools.chain(first, rest)
                words, _ = run_count("Finding phrases", sentences, steps, counts, self.progress_per)
        with _merging:
            try:
                total = {"corpus_word_count": self.corpus_word_count + words}
                if "vocab" in vars(self):
                    self._merge_dicts(counts.as_dict(), floor, total)
                else:
                    self._merge_tables(counts, floor, total)
            finally:
                self._forget()

    def _merge_tables(self, counts: native.Counts, floor: int, total: dict[str, int]) -> None:
        """Add the counts in one step, and prune them if they grow too many."""
        if not (table := self._table):
            vars(self).update(total, _table=counts)
            return
        floor = max(self.min_reduce, floor)
        is_full = len(table) + len(counts) - table.count_shared(counts) > self.max_vocab_size
        finish = partial(vars(self).update, total, min_reduce=floor + is_full)
        in_one_step(partial(table.add_all, counts, floor * is_full), finish)

    def _merge_dicts(self, counts: dict[str, int], floor: int, total: dict[str, int]) -> None:
        if not self.vocab:
            vars(self).update(total, vocab=counts)
            return
        floor, known = max(self.min_reduce, floor), counts.keys() & self.vocab.keys()
        counts.update({key: self.vocab[key] + counts[key] for key in known})
        if len(self.vocab) + len(counts) - len(known) <= self.max_vocab_size:
            in_one_step(partial(self.vocab.update, counts), partial(vars(self).update, total, min_reduce=floor))
        else:
            merged = self.vocab | counts
            prune_vocab(merged, floor)
            vars(self).update(total, vocab=merged, min_reduce=floor + 1)

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return (phrase, score) for two words and the connectors `in_between`, or (None, None) for no phrase."""
        phrase, counts = self.delimiter.join([word_a, *in_between, word_b]), self._entries()
        first, last, both = counts.get(word_a, 0), counts.get(word_b, 0), counts.get(phrase, 0)
        if min(first, last, both) <= 0:
            return None, None
        score = self.scoring(
            worda_count=first,
            wordb_count=last,
            bigram_count=both,
            len_vocab=len(counts),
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

    def _new_joiner(self, counts: Any = None) -> native.ScoringJoiner:
        scoring = self._scorer_or_name() if self.corpus_word_count else self.scoring  # C would divide by zero
        counts = self._entries() if counts is None else counts
        return native.ScoringJoiner(*self._rules(), counts, scoring, self.min_count, self.corpus_word_count)

    def _steady_joiner(self) -> native.Joiner:
        if "vocab" in vars(self):  # which may have changed
            self._forget()
        return self._frozen_joiner

    @functools.cached_property
    def _frozen_joiner(self) -> native.FrozenJoiner:
        return native.FrozenJoiner(*self._rules(), *self._export(), may_change=False)

    def _candidates(self) -> list[str]:
        """Return the keys that may be phrases. C rules out nearly all the others."""
        with _merging:
            counts = self._entries()
            table = counts if isinstance(counts, native.Counts) else native.Counts.of(counts)
            if table is not None and self._can_join_in_c():
                return self._new_joiner(table).candidates()
            return [key for key in (counts if table is None else table.as_dict()) if self.delimiter in key]

    def _export(self) -> tuple[dict[str, float], Readings]:
        """Return each phrase's best score, and the readings that score enough for each phrase that has several."""
        scores, readings, keys = dict[str, float](), Readings(), self._candidates()
        lengths: Container[int] = range(sys.maxsize)
        if max(map(len, keys), default=0) > _LONG_KEY:  # Trying every slice of it would take quadratic time.
            counts = self._entries()
            lengths = set(map(len, counts.as_dict() if isinstance(counts, native.Counts) else counts))
        find_cuts = re.compile(f"(?={re.escape(self.delimiter)})").finditer
        for key in keys:
            cuts = [found.start() for found in find_cuts(key)]
            for first, between, last in self._ways_to_read(key, cuts, lengths):
                phrase, score = self.score_candidate(first, last, between)
                if phrase is not None and score is not None:
                    scores[phrase] = max(score, scores.get(phrase, score))
                    if len(cuts) > 1:
                        readings.setdefault(phrase, []).append((len(first), len(last)))
        return scores, readings

    def _ways_to_read(self, key: str, cuts: list[int], lengths: Container[int]) -> Iterator[tuple[str, list[str], str]]:
        """Yield each (first word, connectors, last word) that joins to the key. A word may itself be a phrase."""
        step, longest = len(self.delimiter), max(map(len, self.connector_words), default=0)
        unfinished = [(key[:cut], list[str](), cut + step) for cut in cuts if cut in lengths]
        while unfinished:
            first, between, start = unfinished.pop()
            if self._entries().get(first, 0):
                if len(key) - start in lengths:
                    yield first, between, key[start:]
                for cut in cuts[bisect.bisect(cuts, start - bool(step)) : bisect.bisect(cuts, start + longest)]:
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
    """The phrases of the trained `phrases_model`, without its counts. `phrasegrams` maps each phrase to its score."""

    __module__ = Phrases.__module__
    _saved_fields = PhraseJoiner._saved_fields | fields("phrasegrams _readings")
    _unsaved_fields = (*_JOINERS, "_scores")  # They are saved as `phrasegrams`.
    _readings: Readings = cast(Any, types.MappingProxyType({}))  # gensim's files and older ones have none

    def __init__(self, phrases_model: Phrases) -> None:
        self.threshold, self.min_count = phrases_model.threshold, phrases_model.min_count
        self.delimiter, self.connector_words = phrases_model.delimiter, phrases_model.connector_words
        self.scoring = phrases_model.scoring
        if type(phrases_model).export_phrases is Phrases.export_phrases:
            self._scores, self._readings = phrases_model._export()
        else:  # gensim's class, or a subclass that chooses its own phrases
            self.phrasegrams = phrases_model.export_phrases()
        self.add_lifecycle_event("created", msg=f"exported {self} from {phrases_model}")

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self._entries())} phrases, "
            f"min_count={self.min_count}, threshold={self.threshold}>"
        )

    @functools.cached_property
    def phrasegrams(self) -> dict[str, float]:
        """Each phrase's score. From the first time that it is asked for, every sentence is looked up in this dict."""
        self.phrasegrams = scores = self._scores
        return scores

    def _entries(self) -> dict[str, float]:
        return self.phrasegrams if "phrasegrams" in vars(self) else self._scores

    def _saved_state(self) -> dict[str, Any]:
        return super()._saved_state() | {"phrasegrams": self._entries()}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if type(scores := vars(self).get("phrasegrams")) is dict:
            del self.phrasegrams
            self._scores = scores.copy()

    def _new_joiner(self) -> native.FrozenJoiner:
        may_change = "phrasegrams" in vars(self)
        return native.FrozenJoiner(*self._rules(), self._entries(), self._readings, may_change)

    def _steady_joiner(self) -> native.Joiner:
        if self._joiner and "phrasegrams" not in vars(self):
            return self._joiner
        return native.FrozenJoiner(*self._rules(), self._entries(), self._readings, may_change=False)

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return (phrase, score) for two words and the connectors `in_between`, or (None, None) for no phrase."""
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self._entries().get(phrase, NEGATIVE_INFINITY)
        if score > self.threshold and (reading := (len(word_a), len(word_b))) in self._readings.get(phrase, [reading]):
            return phrase, score
        return None, None


_OUR_RULES = Phrases.score_candidate, FrozenPhrases.score_candidate, PhraseJoiner.analyze_sentence


@dataclass(frozen=True)
class PhraseTokenizer:
    """A `tokenizer` that also joins phrases, and can be sent to another process."""

    tokenizer: Callable[[str], list[str]]
    phrases: FrozenPhrases

    def __call__(self, line: str) -> list[str]:
        return self.phrases._joined(self.tokenizer(line))
