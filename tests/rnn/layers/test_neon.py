"""The recurrent NEON kernel, cross-compiled and emulated, against the reference. `make test-neon` runs this."""

import subprocess

import numpy as np
import pytest

from tests.helpers import ROOT, compile_for_arm
from tests.rnn import reference
from tests.rnn.cases import CELLS, RAGGED, Problem, assert_close, assert_same_results

pytestmark = pytest.mark.neon


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return compile_for_arm(tmp_path_factory, "tests/rnn/driver.c", *ROOT.glob("csrc/rnn/*.c"))


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("dims", "hidden"), [(7, 19), (20, 64)])
def test_sweep_matches_reference(driver, cell, dims, hidden):
    problem = Problem.random(cell, dims, hidden)
    block, inputs, d_outputs = problem.layer._block, np.concatenate(problem.inputs), np.concatenate(problem.d_outputs)
    sizes = [CELLS.index(cell), dims, hidden, len(RAGGED), *np.cumsum([0, *RAGGED]), *np.argsort(RAGGED)[::-1]]
    arrays = {
        **{"weights": block, "inputs": inputs, "outputs": 0 * d_outputs, "state": problem.state},
        **{"d_weights": block, "d_inputs": 0 * inputs, "d_outputs": d_outputs, "d_state": problem.d_state},
        "norms": inputs[:, :1],
    }
    packed = np.int64(sizes).tobytes() + b"".join(np.float32(array).tobytes() for array in arrays.values())
    output = np.frombuffer(subprocess.check_output(["qemu-aarch64", driver], input=packed), np.float32)
    for name, array in arrays.items():
        arrays[name], output = output[: array.size].reshape(array.shape), output[array.size :]
    states = {name: problem.public(arrays[name]) for name in ("state", "d_state")}
    assert_same_results(arrays | states | problem.layer._named(arrays["d_weights"]), problem.by_reference())


@pytest.mark.parametrize("count", [1, 4, 67])
def test_softmax_matches_reference(driver, count):
    scores = np.float32(np.random.default_rng(0).normal(0, 5, count))
    output = subprocess.check_output(["qemu-aarch64", driver, "softmax"], input=scores.tobytes())
    assert_close(np.frombuffer(output, np.float32), reference.softmax(np.float64(scores)))
