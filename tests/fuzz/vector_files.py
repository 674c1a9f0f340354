"""Atheris target: any bytes, as a vector file, are refused by name or give vectors that survive saving."""

import io
import logging
import sys
import warnings

import atheris
import numpy as np

with atheris.instrument_imports(include=["w2vlite"]):
    from w2vlite import KeyedVectors

ROW = np.float32([1, -0.5]).tobytes()
STARTS = [b"", b"2 2\noak 1 -0.5\n", b"oak 1e-3 2\n", b"2 2\noak " + ROW, b"1 1\n"]
# Floats whose bytes spell a row of numbers pass for text, and keys that are mostly NULs for UTF-16.
AMBIGUOUS = ("if it is text, pass binary=False", "full of NUL bytes")


def read_and_save(data):
    choice = data[0] if data else 0
    binary, content = bool(choice & 1), STARTS[choice // 4 % len(STARTS)] + data[1:]
    try:
        loaded = KeyedVectors.load_word2vec_format(io.BytesIO(content), binary=binary, limit=choice & 2)
    except (EOFError, ValueError) as error:
        if "the open file" not in str(error):
            raise
        return
    assert loaded.vectors.shape == (len(loaded.key_to_index), loaded.vector_size)
    try:
        loaded.save_word2vec_format(file := io.BytesIO(), binary=binary)
    except ValueError as error:
        if "cannot hold the key" not in str(error):
            raise
        return
    try:
        again = KeyedVectors.load_word2vec_format(io.BytesIO(file.getvalue()), binary=binary)
    except ValueError as error:
        if any(refusal in f"{error} {error.__cause__}" for refusal in AMBIGUOUS):
            return
        raise
    assert again.index_to_key == loaded.index_to_key
    assert np.array_equal(again.vectors, loaded.vectors, equal_nan=True)


logging.disable()
warnings.simplefilter("ignore")
atheris.Setup(sys.argv, read_and_save)
atheris.Fuzz()
