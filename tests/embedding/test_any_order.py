"""Any calls and assignments, in any order: each does what it means, or is refused and changes nothing."""

import contextlib
import copy
import io

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.helpers import MODES, TINY
from w2vlite import KeyedVectors, Word2Vec

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Adding vectors one at a time")]

words = st.sampled_from(["oak", "elm", "ash", "fir", "larch", "birch", 70, ("pair", 1)])
word_lists = st.lists(words, unique=True, max_size=4)
corpora = st.lists(st.lists(words, max_size=6), max_size=4)


def misaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "float64": lambda array: array.astype(np.float64),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "by column": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "misaligned": misaligned,
    "list": np.ndarray.tolist,
    "integers": lambda array: array.astype(np.int64),
    "read-only": lambda array: np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape),
    "short": lambda array: array[:-1].copy(),
    "narrow": lambda array: array[..., :-1].copy(),
    "text": lambda array: np.full(array.shape, "x"),
}
HARMLESS = ("float64", "big-endian", "by column", "strided", "misaligned", "list")


def by_word(wv, matrix):
    return {word: np.asarray(matrix[row], np.float32).tolist() for word, row in wv.key_to_index.items()}


def visible_state(model):
    wv = model.wv
    counts = {word: count for word, count in zip(wv.index_to_key, wv.expandos.get("count", ()), strict=False) if count}
    settings = model.alpha, model.epochs, model.train_count, model.corpus_count, len(model.history)
    return list(wv.index_to_key), dict(wv.key_to_index), wv.vectors.tolist(), counts, settings


class AnyOrder(RuleBasedStateMachine):
    @initialize(mode=st.sampled_from(MODES), is_trained=st.sampled_from([True, True, False]))
    def create(self, mode, is_trained):
        self.model = Word2Vec(TINY if is_trained else None, vector_size=8, min_count=1, sample=0, workers=1, **mode)
        self.is_sound = True  # until something is assigned that later calls may rightly refuse

    @contextlib.contextmanager
    def attempt(self, must_work=True):
        """A refusal must be one of ours, raised on purpose, and must leave the model as it was."""
        before = visible_state(self.model)
        try:
            yield
        except (KeyError, RuntimeError, TypeError, ValueError) as error:
            frame = pytest.ExceptionInfo.from_exception(error).traceback[-1]
            is_on_purpose = "w2vlite" in str(frame.path) and str(frame.path).endswith(".py")
            is_on_purpose = is_on_purpose and str(frame.statement).lstrip().startswith("raise")
            if (must_work and self.is_sound) or not is_on_purpose:
                raise
            assert visible_state(self.model) == before

    @property
    def is_ready(self):
        return 0 < len(self.model.wv) == len(self.model.wv.key_to_index)

    def vectors(self):
        wv = self.model.wv
        return by_word(wv, wv.vectors) if len(wv.vectors) == len(wv) else {}

    @rule(corpus=corpora, update=st.booleans())
    def build_vocab(self, corpus, update):
        before = self.vectors()
        with self.attempt(self.is_ready or not update):
            self.model.build_vocab(corpus, update=update)
            new = {word for sentence in corpus for word in sentence}
            assert self.vectors().keys() >= new
            assert self.vectors().items() >= before.items() if update else self.vectors().keys() == new

    @rule(corpus=corpora)
    def train(self, corpus):
        before, tokens = self.vectors(), [word for sentence in corpus for word in sentence]
        with self.attempt(self.is_ready):
            counts = self.model.train(corpus, total_examples=len(corpus), epochs=1)
            assert counts == (sum(word in before for word in tokens), len(tokens))
            assert all(vector == before[word] for word, vector in self.vectors().items() if word not in tokens)

    @rule(mode=st.sampled_from(MODES), kernel=st.sampled_from(["auto", "blas", "gensim"]))
    def change_settings(self, mode, kernel):
        vars(self.model).update(mode, kernel=kernel)

    @rule(
        name=st.sampled_from(["vectors", "vectors_lockf", "syn1", "syn1neg", "cum_table"]),
        layout=st.sampled_from(list(LAYOUTS)),
    )
    def assign_array(self, name, layout):
        owner = self.model.wv if name.startswith("vectors") else self.model
        array = getattr(owner, name, None)
        if isinstance(array, np.ndarray) and array.size and array.dtype.kind != "U":
            with self.attempt(layout in HARMLESS):
                setattr(owner, name, LAYOUTS[layout](array))
                self.is_sound &= layout in HARMLESS

    @rule(keys=word_lists, size=st.sampled_from([8, 8, 5]), reserved=st.sampled_from([0, 0, 5]))
    def replace_the_vectors(self, keys, size, reserved):
        self.model.wv = KeyedVectors(size, reserved)
        self.model.wv.add_vectors(keys, np.random.default_rng(0).normal(size=(len(keys), size)))

    @rule(word=words, value=st.floats(0.25, 1, width=32))
    def add_vector(self, word, value):
        before, vector = self.vectors(), [value] * self.model.wv.vector_size
        with self.attempt():
            self.model.wv.add_vector(word, vector)
            assert self.vectors() == before | {word: vector}

    @rule(gone=word_lists, through_model=st.booleans())
    def remove_words(self, gone, through_model):
        before = self.vectors()
        with self.attempt(before.keys() >= set(gone)):
            (self.model if through_model else self.model.wv).remove_words(gone)
            assert self.vectors() == {word: vector for word, vector in before.items() if word not in gone}

    @rule()
    def sort(self):
        """The output weights must follow their words."""
        vectors, predictions = self.vectors(), self.predictions()
        with self.attempt("count" in self.model.wv.expandos):
            self.model.wv.sort_by_descending_frequency()
            assert self.vectors() == vectors
        if predictions:
            assert self.predictions() == pytest.approx(predictions, abs=1e-5)

    def predictions(self):
        with self.attempt(must_work=False):
            return dict(self.model.predict_output_word(["oak", "elm"], 99) or {})

    @rule(word=words)
    def query(self, word):
        vectors = self.vectors()
        with self.attempt(word in vectors):
            answer = dict(self.model.wv.most_similar([word], topn=99))
            units = {key: np.divide(vector, np.linalg.norm(vector) or 1) for key, vector in vectors.items()}
            expected = {key: unit @ units[word] for key, unit in units.items() if key != word}
            assert answer == pytest.approx(expected, abs=1e-4)

    @rule(corpus=corpora)
    def score(self, corpus):
        with self.attempt(must_work=False):
            scores = self.model.score(corpus)
            assert len(scores) == len(corpus)
            assert (scores <= 0).all()

    @rule(way=st.sampled_from(["file", "deepcopy"]))
    def go_on_with_a_copy(self, way):
        before = visible_state(self.model)
        with self.attempt():
            self.model.save(file := io.BytesIO())
            self.model = Word2Vec.load(io.BytesIO(file.getvalue())) if way == "file" else copy.deepcopy(self.model)
            assert visible_state(self.model) == before


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=max(300, settings().max_examples), stateful_step_count=15)
