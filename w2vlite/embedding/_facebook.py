"""`FastText` to and from the files of Facebook's fastText.

A file has one output matrix. With the hierarchical softmax it does not hold the tree, which is built again from the
counts, and Facebook and gensim build different ones.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from .._support import Source, base_name
from .._training import Tree
from ..corpus import window_sides
from ..formats import facebook
from ..vectors import FastTextKeyedVectors, key_tables
from ._fasttext import FastText
from ._outputs import Outputs
from ._refitting import refit_outputs
from ._words import word_counts

_END_OF_LINE = "</s>"  # a word in nearly all of Facebook's models
_UNUSED_NEGATIVE = 5  # which Facebook writes even for a tree, where gensim writes 0


def load_facebook_vectors(path: Source, encoding: str = "utf-8", *, mmap: str | None = None) -> FastTextKeyedVectors:
    """Load the vectors from a .bin file of Facebook's fastText, for queries.

    With ``mmap="r"``, they stay on disk, where they are read-only and shared between processes.
    """
    wv = _vectors_of(facebook.read_facebook_model(path, encoding, mmap, with_outputs=False))
    wv.add_lifecycle_event("load_facebook_vectors", msg=f"loaded {len(wv)} words from {base_name(path)}")
    return wv


def load_facebook_model(path: Source, encoding: str = "utf-8", *, mmap: str | None = None) -> FastText:
    """Load a whole model from a .bin file of Facebook's fastText. To train it further, `mmap` must be None or "c"."""
    file = facebook.read_facebook_model(path, encoding, mmap, with_outputs=True)
    header, outputs, wv = file.header, np.asanyarray(file.outputs), _vectors_of(file)
    has_tree = header.loss == facebook.TREE_LOSS
    # A tree has one node fewer than there are words. If the last row has learned, gensim's `syn1neg` was saved.
    holds_tree = has_tree and not outputs[-1].any()
    model = FastText(
        vector_size=header.dims,
        window=header.window,
        epochs=header.epochs,
        min_count=header.min_count,
        sample=header.sample,
        sg=int(header.architecture == facebook.SKIP_GRAM),
        hs=int(has_tree),
        negative=0 if holds_tree else header.negative or _UNUSED_NEGATIVE,
    )
    model.wv, model.corpus_total_words, model.raw_vocab = wv, file.tokens, defaultdict(int)
    if holds_tree:
        wv.expandos.update(Tree.huffman(file.counts, _is_facebooks(header.negative, wv)).as_attributes())
    model._output_layers = Outputs.made_for(model, {"syn1" if holds_tree else "syn1neg": outputs})
    refit_outputs(model)
    model.add_lifecycle_event("load_fasttext_format", msg=f"loaded {len(wv)} words from {base_name(path)}")
    return model


def save_facebook_model(
    model: FastText, path: Source, encoding: str = "utf-8", lr_update_rate: int = 100, word_ngrams: int = 1
) -> None:
    """Save a model as a .bin file that Facebook's fastText can open.

    The file holds only one output matrix. If the model has both objectives, that of negative sampling is saved.
    """
    if not isinstance(model, FastText) or not isinstance(wv := model.wv, FastTextKeyedVectors):
        raise TypeError(f"fastText's format holds a whole FastText model, not a {type(model).__name__}")
    with wv._store_guard.lock:
        if not wv.key_to_index:
            raise RuntimeError("the model has no words yet; call build_vocab")
        refit_outputs(model)
        (own_rows, ngrams), counts = wv._trained_weights(), word_counts(wv)
        negative, outputs = _outputs_of(model, counts)
        header = facebook.Header(
            dims=wv.vector_size,
            window=max(window_sides(model.window)),
            epochs=model.epochs,
            min_count=int(model.min_count),
            negative=negative,
            word_ngrams=word_ngrams,
            loss=facebook.TREE_LOSS if model.hs else facebook.NOISE_LOSS,
            architecture=facebook.SKIP_GRAM if model.sg else facebook.CBOW,
            buckets=wv.bucket,
            min_n=wv.min_n,
            max_n=wv.max_n if ngrams else 0,  # or Facebook's reader would divide by the 0 buckets
            rate_steps=lr_update_rate,
            sample=model.sample or 0,
        )
        inputs = [own_rows, ngrams.vectors] if ngrams else [own_rows]
        file = facebook.FacebookModel(
            header, list(wv.index_to_key), counts, model.corpus_total_words or 0, inputs, outputs
        )
    facebook.write_facebook_model(path, file, encoding)


def _vectors_of(file: facebook.FacebookModel) -> FastTextKeyedVectors:
    header = file.header
    wv = FastTextKeyedVectors(header.dims, header.min_n, header.max_n, header.buckets)
    wv._begin_replacement(**key_tables(file.words), expandos={"count": file.counts}).commit()
    wv.init_post_load(file.inputs[0])
    return wv


def _is_facebooks(negative: int, wv: FastTextKeyedVectors) -> bool:
    """Return whether the file's weights belong to the tree that Facebook builds, and not to gensim's."""
    return bool(negative) or _END_OF_LINE in wv.key_to_index


def _outputs_of(model: FastText, counts: np.ndarray) -> tuple[int, Any]:
    """Return the `negative` and the matrix with which the file reads back as this model."""
    wv, arrays = model.wv, model._output_layers.arrays()
    if model.negative or not model.hs or "syn1" not in arrays:
        return model.negative, arrays.get("syn1neg", np.broadcast_to(np.float32(0), (len(wv), wv.vector_size)))
    own = Tree.of_words(wv.expandos, np.arange(len(wv)))
    for negative in (_UNUSED_NEGATIVE, 0):
        if all(map(np.array_equal, own, Tree.huffman(counts, _is_facebooks(negative, wv)))):
            return negative, arrays["syn1"]
    raise ValueError(
        "fastText's format has no room for a tree, and this model's cannot be rebuilt from its counts, so its output "
        "weights would be lost; keep them with model.save, in w2vlite's or gensim's format"
    )
