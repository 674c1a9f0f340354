"""gensim 3.8's spellings on `FastText` and its vectors, and the methods that 4.4 deprecates."""

from typing import Any

from .._support import Source, alias_of
from ..embedding import FastText, load_facebook_model
from ..vectors import FastTextKeyedVectors
from ._members import adds_to
from ._model_38 import Word2VecTrainables, Word2VecVocab, part

FastTextVocab = Word2VecVocab


def _of_vectors(name: str) -> Any:
    return property(lambda self: getattr(self.wv, name), lambda self, value: setattr(self.wv, name, value))


class FastTextTrainables(Word2VecTrainables):
    """`model.trainables`."""

    _shared = (*Word2VecTrainables._shared, "bucket", "vectors_vocab_lockf", "vectors_ngrams_lockf")

    def _name_on_model(self, name: str) -> str:
        return super()._name_on_model(name).replace("vectors_", "syn0_")


@adds_to(FastTextKeyedVectors)
class _VectorSpellings:
    syn0_vocab, syn0_ngrams = alias_of("vectors_vocab"), alias_of("vectors_ngrams")
    num_ngram_vectors = alias_of("bucket")


@adds_to(FastText)
class _Spellings:
    file_name: Source

    trainables = part("trainables", FastTextTrainables)
    min_n, max_n, bucket = map(_of_vectors, ("min_n", "max_n", "bucket"))
    num_ngram_vectors = _of_vectors("bucket")
    syn0_vocab_lockf, syn0_ngrams_lockf = _of_vectors("vectors_vocab_lockf"), _of_vectors("vectors_ngrams_lockf")

    @classmethod
    def load_fasttext_format(cls, model_file: Source, encoding: str = "utf8") -> FastText:
        """The same as `load_facebook_model`."""
        return load_facebook_model(model_file, encoding)

    def load_binary_data(self, encoding: str = "utf8") -> None:
        """Become the model in the file `file_name`."""
        vars(self).update(vars(load_facebook_model(self.file_name, encoding)))
