import numpy as np

from w2vlite import KeyedVectors
from w2vlite.embedding import CallbackAny2Vec

TINY = [
    ["oak", "elm", "ash", "oak"],
    ["fir", "pine", "oak"],
    ["ash", "elm", "yew", "fir", "oak"],
    ["pine", "yew", "elm"],
] * 5


def random_vectors(keys=("oak", "elm", "ash", "fir", "yew"), size=8, seed=0, kind=KeyedVectors):
    vectors = kind(size)
    vectors.add_vectors(list(keys), np.random.default_rng(seed).normal(size=(len(keys), size)).astype(np.float32))
    return vectors


def topic_purity(wv):
    """For the `topics` corpus: the share of near neighbours that belong to the same topic."""
    return np.mean([near[0] == word[0] for word in wv.index_to_key for near, _ in wv.most_similar(word, topn=5)])


def assert_same_weights(model, other):
    assert model.wv.index_to_key == other.wv.index_to_key
    np.testing.assert_array_equal(model.wv.vectors, other.wv.vectors)
    for name in ("syn1", "syn1neg"):
        np.testing.assert_array_equal(getattr(model, name, None), getattr(other, name, None))


def train(model, corpus, epochs=1, **options):
    return model.train(corpus, total_examples=len(corpus), epochs=epochs, **options)


class AfterEpoch(CallbackAny2Vec):
    def __init__(self, action):
        self.on_epoch_end = action


class Reiterable:
    """A user's own corpus class."""

    def __init__(self, sentences):
        self.sentences, self.passes = sentences, 0

    def __iter__(self):
        self.passes += 1
        yield from self.sentences
