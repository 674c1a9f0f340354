import numpy as np

from w2vlite.rnn import Embedding
from w2vlite.rnn._tape import Tape


def test_thinning_skips_small_gradients_and_keeps_their_mean():
    table, rng = Embedding(4, 1), np.random.default_rng(0)
    table.weights["weight"][:, 0] = 0, 0.1, 0.2, 1

    def gradient():
        tape = Tape(rng)
        tape.squared_error(tape.thin(tape.look_up(table, np.arange(4))), np.zeros((4, 1)), np.ones(4))
        return tape.backward()[0].weights["weight"][:, 0]

    thinned = np.array([gradient() for _ in range(3000)])
    np.testing.assert_allclose(thinned.mean(axis=0), [0, 0.2, 0.4, 2], rtol=0.1)
    np.testing.assert_allclose((thinned != 0).mean(axis=0), [0, 0.195, 0.39, 1], atol=0.03)
    assert set(np.count_nonzero(thinned, axis=1)) == {1, 2}  # the chances add up to 1.585
