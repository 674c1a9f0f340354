"""Converting GloVe's files. `KeyedVectors.load_word2vec_format` also opens them as they are."""

from .._support import Source
from ..vectors import KeyedVectors

__all__ = ["glove2word2vec"]


def glove2word2vec(glove_input_file: Source, word2vec_output_file: Source) -> tuple[int, int]:
    """Convert a GloVe file to word2vec's text format, and return its numbers of words and of dimensions."""
    vectors = KeyedVectors.load_word2vec_format(glove_input_file)
    vectors.save_word2vec_format(word2vec_output_file)
    return len(vectors), vectors.vector_size
