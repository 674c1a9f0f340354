import numpy as np
import pytest

from tests.rnn import reference
from tests.rnn.cases import assert_close
from w2vlite import rnn
from w2vlite._native import networks as native
from w2vlite.rnn._loop import thread_runner

each_optimizer = pytest.mark.parametrize(("kind", "update"), [(rnn.SGD, reference.sgd), (rnn.Adam, reference.adam)])


@each_optimizer
@pytest.mark.parametrize("clip_norm", [None, 1.0, 1e6])
def test_steps_match_the_reference(kind, update, clip_norm):
    rng, optimizer = np.random.default_rng(0), kind(clip_norm=clip_norm)
    table, linear = rnn.Embedding(30, 5, seed=0), rnn.Linear(5, 3, seed=0)
    weights = {(layer, name): np.float64(values) for layer in (table, linear) for name, values in layer.weights.items()}
    moments = {key: np.zeros((2, *values.shape)) for key, values in weights.items()}
    for step in range(1, 11):
        gradients = []
        for ids in rng.integers(30, size=(2, 1, 9)):  # two parts of a batch
            vectors = table.forward(ids)
            d_linear = linear.forward(vectors.outputs).backward(rng.normal(size=(9, 3)))
            gradients += [d_linear, vectors.backward(d_linear.inputs)]
        sums = {(layer, name): sum(g.weights[name] for g in gradients if g.layer is layer) for layer, name in weights}
        norm = np.sqrt(sum(np.sum(total**2) for total in sums.values()))
        assert optimizer.step(gradients) == pytest.approx(norm, rel=1e-5)
        for (layer, name), total in sums.items():
            used = total.any(axis=1) if layer is table else slice(None)
            rows, their_moments = weights[layer, name][used], moments[layer, name][:, used]
            update(rows, their_moments, total[used] * min(1, (clip_norm or np.inf) / norm), step)
            weights[layer, name][used], moments[layer, name][:, used] = rows, their_moments
            assert_close(layer.weights[name], weights[layer, name])


@pytest.mark.parametrize("kind", [rnn.SGD, rnn.Adam])
def test_a_gradient_that_is_not_finite_changes_nothing(kind):
    layer = rnn.Linear(2, 2, seed=0)
    before = layer.weights["weight"].copy()
    with pytest.raises(FloatingPointError, match="lower learning_rate"):
        kind(clip_norm=1).step([layer.forward([[1, 1]]).backward([[np.nan, 1]])])
    np.testing.assert_array_equal(layer.weights["weight"], before)


def test_a_huge_gradient_is_clipped_without_overflow():
    layer = rnn.Linear(1, 1, seed=0)
    assert rnn.SGD(1, clip_norm=2).step([layer.forward([[0]]).backward([[1e30]])]) == pytest.approx(1e30)
    assert layer.weights["bias"] == pytest.approx(-2)


@pytest.mark.parametrize(
    ("moments", "row", "values"),
    [((1, 2, 2), 0, (1, 2)), ((1, 3, 2), 3, (1, 2)), ((1, 3, 2), -1, (1, 2)), ((1, 3, 2), 0, (1, 3))],
)
def test_the_binding_checks_shapes_and_rows(moments, row, values):
    weights, moments, values = (np.zeros(shape, np.float32) for shape in ((3, 2), moments, values))
    with pytest.raises((IndexError, ValueError), match=r"must|no row"):
        native.sgd(weights, moments, np.int64([row]), values, 1, 1, 0)


def test_threads_that_share_a_large_step_give_the_same_weights():
    def stepped(threads):
        layer, table, rng = rnn.Linear(300, 2000, seed=0), rnn.Embedding(5, 3, seed=0), np.random.default_rng(0)
        gradients = [layer.forward(rng.normal(size=(2, 300))).backward(rng.normal(size=(2, 2000))) for _ in "ab"]
        gradients.append(table.forward([[1, 3]]).backward([np.ones((2, 3))]))
        with thread_runner(threads) as run:
            return rnn.SGD(clip_norm=1)._step(gradients, threads, run), layer._block, table._block

    for shared, alone in zip(stepped(3), stepped(1), strict=True):
        assert_close(shared, alone)
