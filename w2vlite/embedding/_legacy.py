"""gensim 3.8's spellings on `Word2Vec`."""

from typing import Any

from ..vectors import KeyedVectors


def _on_vectors(name: str) -> Any:
    def call(self: "LegacySpellings", *args: Any, **kwargs: Any) -> Any:
        return getattr(self.wv, name)(*args, **kwargs)

    call.__name__, call.__doc__ = name, f"The same as ``model.wv.{name}``."
    return call


class LegacySpellings:
    """The part of `Word2Vec` that serves programs written for gensim 3.8."""

    wv: KeyedVectors

    __iter__ = None  # or __getitem__ would make a model look like a sequence
    __getitem__ = _on_vectors("__getitem__")
    __contains__ = _on_vectors("__contains__")
    most_similar = _on_vectors("most_similar")
    most_similar_cosmul = _on_vectors("most_similar_cosmul")
    similar_by_word = _on_vectors("similar_by_word")
    similar_by_vector = _on_vectors("similar_by_vector")
    similarity = _on_vectors("similarity")
    n_similarity = _on_vectors("n_similarity")
    doesnt_match = _on_vectors("doesnt_match")
    evaluate_word_pairs = _on_vectors("evaluate_word_pairs")
    log_accuracy = _on_vectors("log_accuracy")
    intersect_word2vec_format = _on_vectors("intersect_word2vec_format")
