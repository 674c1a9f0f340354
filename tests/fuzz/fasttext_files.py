"""Atheris target: a small fastText model with any bytes written over it is refused by name, or survives saving."""

import io
import logging
import sys
import warnings

import atheris
import numpy as np

with atheris.instrument_imports(include=["w2vlite"]):
    from w2vlite.models.fasttext import FastText, load_facebook_model, save_facebook_model


def as_bytes(model):
    save_facebook_model(model, file := io.BytesIO())
    return file.getvalue()


def read_and_save(data):
    """The first bytes choose the model and where it is cut. Then come pairs of a place and its new value."""
    data = data.ljust(2, b"\0")
    content = bytearray(MODELS[data[0] % len(MODELS)])
    for place, value in zip(data[2::2], data[3::2], strict=False):
        content[place % len(content)] = value
    try:
        model = load_facebook_model(io.BytesIO(content[: len(content) - data[1]]))
    except (EOFError, MemoryError, NotImplementedError, ValueError) as error:
        if "the open file" not in str(error):
            raise
        return
    assert model.wv["unknown" if model.wv.bucket else model.wv.index_to_key[0]].shape == (model.vector_size,)
    again = load_facebook_model(io.BytesIO(as_bytes(model)))
    assert again.wv.index_to_key == model.wv.index_to_key
    assert np.array_equal(again.wv.vectors, model.wv.vectors, equal_nan=True)


logging.disable()
warnings.simplefilter("ignore")
MODELS = [
    as_bytes(FastText([["oak", "é", "oak", "</s>"]], vector_size=2, min_count=1, sample=0, **settings))
    for settings in ({"bucket": 3}, {"bucket": 2, "hs": 1, "negative": 0}, {"bucket": 0})
]
atheris.Setup(sys.argv, read_and_save)
atheris.Fuzz()
