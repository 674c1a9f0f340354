"""`FastText`: `Word2Vec` with a store whose words are made of n-grams."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from .._support import also_accepts, if_omitted
from ..corpus import Corpus, TrimRule
from ..formats import fields
from ..vectors import FastTextKeyedVectors
from ._settings import ALPHA, as_gensim_rounds, usual_alpha
from ._word2vec import Word2Vec


class FastText(Word2Vec, saved_name="FastText"):
    """Learns vectors for words and their character n-grams, so that `wv` has a vector even for an unknown word.

    Args:
        min_n: The length of the shortest n-grams. "<" and ">" are first added around each word.
        max_n: The length of the longest n-grams. If it is below `min_n`, the model has no n-grams.
        bucket: The number of rows that the n-grams are hashed into. Each takes 4 * `vector_size` bytes.
        word_ngrams: This must be 1, as in gensim.
        **others: Any other arguments of `Word2Vec`, except `softmax` and ``kernel="gensim"``.
    """

    __module__ = "w2vlite.models.fasttext"  # the path that pickles name, so that this module is free to move
    _saved_fields = Word2Vec._saved_fields | fields("word_ngrams")
    _vectors_class: Any = FastTextKeyedVectors

    wv: FastTextKeyedVectors

    @also_accepts(size="vector_size", iter="epochs")
    @if_omitted("alpha", usual_alpha)
    def __init__(
        self,
        sentences: Corpus | None = None,
        corpus_file: str | os.PathLike[str] | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = ALPHA,
        window: int | tuple[int, int] = 5,
        min_count: float = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 1e-4,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2_000_000,
        trim_rule: TrimRule | None = None,
        batch_words: int = 10000,
        callbacks: Iterable[Any] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        **others: Any,
    ) -> None:
        if word_ngrams != 1:
            raise NotImplementedError("word_ngrams must be 1, as longer ones serve only fastText's supervised models")
        if not others.pop("compatible_hash", True):
            raise NotImplementedError("compatible_hash=False chose a faulty hash of gensim 3.6, which is not included")
        self.word_ngrams = word_ngrams
        self.wv = self._vectors_class(*map(as_gensim_rounds, (vector_size, min_n, max_n, bucket)))
        if self.wv.max_n < self.wv.min_n:
            self.wv.bucket = 0
        super().__init__(
            sentences,
            corpus_file,
            vector_size=vector_size,
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers,
            min_alpha=min_alpha,
            sg=sg,
            hs=hs,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            trim_rule=trim_rule,
            sorted_vocab=sorted_vocab,
            batch_words=batch_words,
            callbacks=callbacks,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
            **others,
        )

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Return a dict with an estimate of the bytes that each part of the model needs, with gensim's formula."""
        report = super().estimate_memory(vocab_size, report)
        report["syn0_vocab"] = report.pop("vectors")
        if self.wv.bucket:
            report["syn0_ngrams"] = self.wv.bucket * self.vector_size * 4
            report["buckets_word"] = 64 + 100 * len(self.wv) + 4 * sum(map(len, self.wv.buckets_word))
        del report["total"]
        return report | {"total": sum(report.values())}
