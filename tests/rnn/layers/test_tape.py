import numpy as np

from w2vlite.rnn import Embedding
from w2vlite.rnn._layers import Regularization, Tape


def test_thinning_skips_small_gradients_and_keeps_their_mean():
    table, rng = Embedding(4, 1), np.random.default_rng(0)
    table.weights["weight"][:, 0] = 0, 0.1, 0.2, 1

    def gradient(dropout):
        tape = Tape(rng, Regularization(dropout))
        tape.squared_error(tape.thin(tape.look_up(table, np.arange(4))), np.zeros((4, 1)), np.ones(4))
        return tape.backward()[0].weights["weight"][:, 0]

    exact, thinned = gradient(0), np.array([gradient(0.5) for _ in range(3000)])
    np.testing.assert_allclose(exact, [0, 0.2, 0.4, 2], rtol=1e-6)
    np.testing.assert_allclose(thinned.mean(axis=0), exact, rtol=0.1)
    np.testing.assert_allclose((thinned != 0).mean(axis=0), [0, 0.195, 0.39, 1], atol=0.03)
