"""Random problems for the recurrent layers, and a small task for the classifier."""

from dataclasses import dataclass

import numpy as np

from tests.rnn import reference
from w2vlite import KeyedVectors, rnn

CELLS = ("RNN", "LSTM", "GRU")
RAGGED = (5, 1, 9, 3, 9, 2, 7, 4, 6, 8, 1, 3, 5, 11)


def assert_close(actual, expected, name=""):
    """Each tensor is held to its own scale."""
    expected = np.asarray(expected)
    tolerance = 3e-5 * np.abs(expected).max(initial=0) + 1e-12
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, err_msg=name)


def slopes(function, array, change=1e-3):
    """The gradient, by finite differences."""
    units = change * np.eye(array.size).reshape(-1, *array.shape)
    return np.reshape([(function(array + unit) - function(array - unit)) / (2 * change) for unit in units], array.shape)


@dataclass
class Problem:
    """A layer with a batch, and a loss that is linear in its outputs and final state."""

    layer: object
    inputs: list
    d_outputs: list
    state: np.ndarray  # (2, layers * directions, batch, hidden); only an LSTM uses the second half
    d_state: np.ndarray

    @classmethod
    def random(cls, cell, dims=7, hidden=19, layers=1, bidirectional=False, lengths=RAGGED, **options):
        rng = np.random.default_rng(0)
        layer = getattr(rnn, cell)(dims, hidden, layers, bidirectional=bidirectional, seed=0, **options)
        for name, values in layer.weights.items():
            if name.startswith("bias"):
                values[:] = rng.normal(0, 0.3, values.shape)
        inputs, d_outputs = ([rng.normal(size=(n, width)) for n in lengths] for width in (dims, layer.output_size))
        states = rng.normal(0, 0.5, (2, 2, layers * (1 + bidirectional), len(lengths), hidden))
        states[:, 1] *= cell == "LSTM"
        return cls(layer, inputs, d_outputs, *states)

    def public(self, state):
        return tuple(state) if isinstance(self.layer, rnn.LSTM) else state[0]

    def weights(self):
        return {name: values.astype(np.float64) for name, values in self.layer.weights.items()}

    def by_layer(self, window=None):
        trace = self.layer.forward(self.inputs, self.public(self.state))
        gradient = trace.backward(self.d_outputs, self.public(self.d_state), window=window)
        return {
            "outputs": trace.outputs.rows,
            "state": trace.state,
            "d_inputs": gradient.inputs.rows,
            "d_state": gradient.state,
            "norms": gradient.step_norms.rows,
            **gradient.weights,
        }

    def by_reference(self, window=None, weights=None):
        weights, results = weights or self.weights(), []
        d_weights = {name: np.zeros_like(values) for name, values in weights.items()}
        states, d_states = self.state.swapaxes(0, 2), self.d_state.swapaxes(0, 2)
        for inputs, state, d_outputs, d_final in zip(self.inputs, states, self.d_outputs, d_states, strict=True):
            outputs, final, backward = reference.stack(type(self.layer).__name__, weights, inputs, state)
            results.append((outputs, final, *backward(d_outputs, d_final, d_weights, window)))
        outputs, final, d_inputs, d_state, norms = zip(*results, strict=True)
        return {
            "outputs": np.concatenate(outputs),
            "state": self.public(np.swapaxes(final, 0, 2)),
            "d_inputs": np.concatenate(d_inputs),
            "d_state": self.public(np.swapaxes(d_state, 0, 2)),
            "norms": np.concatenate(norms),
            **d_weights,
        }


def assert_same_results(actual, expected):
    for name, values in expected.items():
        assert np.shape(actual[name]) == np.shape(values), name
        assert_close(actual[name], values, name)


def ordered_texts(count, seed=0):
    """Texts that all hold "cat" and "dog", labelled by which comes first. A bag of words cannot tell."""
    rng, texts, labels = np.random.default_rng(seed), [], []
    for _ in range(count):
        words = list(rng.permutation(["cat", "dog", *rng.choice(list("abcdefgh"), rng.integers(5))]))
        texts.append(" ".join(words))
        labels.append("cat" if words.index("cat") < words.index("dog") else "dog")
    return texts, labels


PETS, KINDS = ["my cat", "my dog"] * 20, [0, 1] * 20
# Quick to train, and with no randomness beyond the first weights and the order of the texts.
SMALL = {
    "hidden_size": 16,
    "dropout": 0,
    "word_dropout": 0,
    "learning_rate": 0.02,
    "epochs": 12,
    "validation_fraction": 0,
    "workers": 1,
    "seed": 0,
}


def pet_vectors(scale=1):
    vectors = KeyedVectors(4)
    vectors.add_vectors(["cat", "kitten", "dog", "Puppy", "my"], scale * np.eye(4)[[0, 0, 1, 1, 2]])
    return vectors
