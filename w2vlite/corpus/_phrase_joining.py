"""Finding and joining phrases in sentences, given a way to score them."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from .._support import alias_of, only_column, plain_value, quoted
from ..formats import SaveLoad, fields
from ._phrase_scores import SCORERS, saved_scorer
from ._sentences import as_tokens, sentences_of
from ._sources import choose_corpus

Candidate = tuple[str, float] | tuple[None, None]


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
            if word in self.connector_words:
                if held:
                    held.append(word)
                else:
                    yield [word], word, None
                continue
            phrase, score = self.score_candidate(held[0], word, held[1:]) if held else (None, None)
            if phrase is not None:
                yield [*held, word], phrase, score
                held = []
            else:
                for single in held:
                    yield [single], single, None
                held = [word] if word else []  # as in gensim, an empty token starts nothing
                if not word:
                    yield [word], word, None
        for single in held:
            yield [single], single, None

    def _saved_state(self) -> dict[str, Any]:
        names = [name for name, scorer in SCORERS.items() if scorer is self.scoring]
        return super()._saved_state() | {"scoring": names[0] if names else self.scoring}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.scoring = saved_scorer(self.scoring)

    __getstate__, __setstate__ = _saved_state, _restore

    def _gensim_state(self) -> dict[str, Any]:
        from gensim.models import phrases

        is_ours = self.scoring in SCORERS.values()
        scoring = getattr(phrases, self.scoring.__name__) if is_ours else self.scoring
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
