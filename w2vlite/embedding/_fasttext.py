"""`FastText`, which is `Word2Vec` with words that are made of n-grams, and its conversion for Facebook's files.

Such a file has one output matrix. With the hierarchical softmax it does not hold the tree, which is built again from
the counts, and Facebook and gensim build different ones.
"""

import inspect
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._support import Source, also_accepts, base_name, if_omitted
from .._training import Tree
from ..corpus import Corpus, TrimRule, window_sides
from ..formats import facebook, fields
from ..vectors import FastTextKeyedVectors, key_fields
from ._parts_38 import FastTextTrainables, part
from ._settings import ALPHA, as_gensim_rounds, usual_alpha
from ._word2vec import Word2Vec

_SHARED_ARGUMENTS = inspect.signature(Word2Vec).parameters.keys()  # which gensim gives FastText in another order
_END_OF_LINE = "</s>"  # a word in nearly all of Facebook's models
_UNUSED_NEGATIVE = 5  # which Facebook writes even for a tree, where gensim writes 0


def _of_vectors(name: str) -> Any:
    return property(lambda self: getattr(self.wv, name), lambda self, value: setattr(self.wv, name, value))


class FastText(Word2Vec, saved_name="FastText"):
    """Learns vectors for words and their character n-grams, so that `wv` has a vector even for an unknown word.

    Arguments that are not listed here mean the same as in `Word2Vec`.

    Args:
        min_n: The length of the shortest n-grams. "<" and ">" are first added around each word.
        max_n: The length of the longest n-grams. If it is below `min_n`, the model has no n-grams.
        bucket: The number of rows that the n-grams are hashed into. Each takes 4 * `vector_size` bytes.
        word_ngrams: This must be 1, as in gensim.
        **others: Any other arguments of `Word2Vec`, except `softmax` and ``kernel="gensim"``.
    """

    __module__ = "w2vlite.models.fasttext"  # the path that pickles name, so that this module is free to move
    _saved_fields = Word2Vec._saved_fields | fields("word_ngrams")
    _vectors_class = FastTextKeyedVectors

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
        shared = {name: value for name, value in locals().items() if name in _SHARED_ARGUMENTS}
        if word_ngrams != 1:
            raise NotImplementedError("word_ngrams must be 1, as longer ones serve only fastText's supervised models")
        if not others.pop("compatible_hash", True):
            raise NotImplementedError("compatible_hash=False chose a faulty hash of gensim 3.6, which is not included")
        self.word_ngrams = word_ngrams
        self.wv = self._vectors_class(*map(as_gensim_rounds, (vector_size, min_n, max_n, bucket)))
        if self.wv.max_n < self.wv.min_n:
            self.wv.bucket = 0
        super().__init__(**shared, **others)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Estimate the bytes of each part of the model, as `Word2Vec.estimate_memory` does, and of the n-grams too."""
        report = super().estimate_memory(vocab_size, report)
        report["syn0_vocab"] = report.pop("vectors")
        if self.wv.bucket:
            report["syn0_ngrams"] = self.wv.bucket * self.vector_size * 4
            report["buckets_word"] = 64 + 100 * len(self.wv) + 4 * sum(map(len, self.wv.buckets_word))
        del report["total"]
        return report | {"total": sum(report.values())}

    # gensim 3.8's names, and the methods that 4.4 deprecates

    file_name: Source

    trainables = part("trainables", FastTextTrainables)
    min_n, max_n, bucket = map(_of_vectors, ("min_n", "max_n", "bucket"))
    num_ngram_vectors = _of_vectors("bucket")
    syn0_vocab_lockf, syn0_ngrams_lockf = _of_vectors("vectors_vocab_lockf"), _of_vectors("vectors_ngrams_lockf")

    @classmethod
    def load_fasttext_format(cls, model_file: Source, encoding: str = "utf8") -> "FastText":
        """The same as `load_facebook_model`."""
        return load_facebook_model(model_file, encoding)

    def load_binary_data(self, encoding: str = "utf8") -> None:
        """Become the model in the file `file_name`."""
        vars(self).update(vars(load_facebook_model(self.file_name, encoding)))


def load_facebook_vectors(path: Source, encoding: str = "utf-8", *, mmap: str | None = None) -> FastTextKeyedVectors:
    """Load the vectors from a .bin file of Facebook's fastText, for queries.

    Args:
        path: The path, URL or open file to read.
        encoding: The encoding of the words in the file.
        mmap: "r" leaves the vectors on disk, where they are read-only and shared between processes.
    """
    wv = _vectors_of(facebook.read_facebook_model(path, encoding, mmap, with_outputs=False))
    wv.add_lifecycle_event("load_facebook_vectors", msg=f"loaded {len(wv)} words from {base_name(path)}")
    return wv


def load_facebook_model(path: Source, encoding: str = "utf-8", *, mmap: str | None = None) -> FastText:
    """Load a whole model from a .bin file of Facebook's fastText.

    The arguments are those of `load_facebook_vectors`. To train the model further, `mmap` must be None or "c".
    """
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
        adaptive=False,
        negative=0 if holds_tree else header.negative or _UNUSED_NEGATIVE,
    )
    model.wv, model.corpus_total_words, model.raw_vocab = wv, file.tokens, defaultdict(int)
    if holds_tree:
        wv._key_table.set_columns(Tree.huffman(file.counts, _is_facebooks(header.negative, wv)).as_attributes())
    model._start_outputs({"syn1" if holds_tree else "syn1neg": outputs})
    model._complete_outputs()
    model.add_lifecycle_event("load_fasttext_format", msg=f"loaded {len(wv)} words from {base_name(path)}")
    return model


def save_facebook_model(
    model: FastText, path: Source, encoding: str = "utf-8", lr_update_rate: int = 100, word_ngrams: int = 1
) -> None:
    """Save a model as a .bin file that Facebook's fastText can open.

    Args:
        model: The model. The file holds only one output matrix, so of two, that of negative sampling is saved.
        path: The path, URL or open file to write to.
        encoding: The encoding in which to write the words.
        lr_update_rate: fastText's setting "lrUpdateRate". It is only written into the header.
        word_ngrams: fastText's setting "wordNgrams". It is only written into the header.
    """
    if not isinstance(model, FastText) or not isinstance(wv := model.wv, FastTextKeyedVectors):
        raise TypeError(f"fastText's format holds a whole FastText model, not a {type(model).__name__}")
    with wv._key_table.held():
        if not wv.key_to_index:
            raise RuntimeError("the model has no words yet; call build_vocab")
        model._complete_outputs()
        (own_rows, ngrams), counts = wv._trained_weights(), wv._key_table.counts()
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
    wv._key_table.change(key_fields(file.words) | {"expandos": {"count": file.counts}})
    wv.init_post_load(file.inputs[0])
    return wv


def _is_facebooks(negative: int, wv: FastTextKeyedVectors) -> bool:
    """Return whether the file's weights belong to the tree that Facebook builds, and not to gensim's."""
    return bool(negative) or _END_OF_LINE in wv.key_to_index


def _outputs_of(model: FastText, counts: np.ndarray) -> tuple[int, Any]:
    """Return the `negative` and the matrix with which the file reads back as this model."""
    wv, arrays = model.wv, {name: each for name, each in model._output_weights.matrices.items() if each is not None}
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
