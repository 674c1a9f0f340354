"""The NEON kernel, cross-compiled and emulated, against the reference. `make test-neon` runs this."""

import struct
import subprocess

import numpy as np
import pytest

from tests.helpers import ROOT, compile_for_arm
from tests.native.cases import FACTORS, MATRICES, OBJECTIVES, assert_matches_reference, problem

pytestmark = pytest.mark.neon


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    sources = ["tests/native/driver.c", "csrc/train/train.c", "csrc/train/replica.c"]
    return compile_for_arm(tmp_path_factory, *sources, *ROOT.glob("csrc/kernel/*.c"))


def emulated(driver, hot_rows=0):
    def run(arguments, sentences, seed):
        rows, paths = np.append(-1, arguments["rows"]), arguments["paths"]
        settings = [*arguments["vectors"].shape, arguments["skip_gram"], arguments["negative"], *arguments["window"]]
        arrays = [
            np.int64([*settings, hot_rows, len(sentences[1]), seed]),
            *(arguments.get(name) for name in (*MATRICES[:3], *FACTORS)),
            np.stack([rows, np.append(0, arguments["keep"])], axis=1).astype(np.uint32),
            *paths,
            arguments["noise"].as_array(),
            *sentences,
        ]
        contents = (b"" if array is None else array.tobytes() for array in arrays)
        packed = b"".join(struct.pack("<Q", len(content)) + content for content in contents)
        output = subprocess.check_output(["qemu-aarch64", driver], input=packed)
        trained = np.frombuffer(output, np.float32, offset=16).reshape(-1, *arguments["vectors"].shape)
        for name, matrix in zip([name for name in MATRICES if arguments.get(name) is not None], trained, strict=True):
            arguments[name][:] = matrix
        return struct.unpack_from("<qd", output)

    return run


@pytest.mark.parametrize("objective", OBJECTIVES.values(), ids=OBJECTIVES)
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize("dims", [4, 7, 17, 50, 100, 128, 301])
def test_kernel_matches_reference(driver, dims, skip_gram, objective):
    assert_matches_reference(emulated(driver), *problem(dims, skip_gram, **objective))


@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
def test_wide_blocks_factors_and_private_rows(driver, skip_gram):
    options = {"window": (30, 9), "negative": 60, "tree": True, **FACTORS}
    assert_matches_reference(emulated(driver, hot_rows=40), *problem(21, skip_gram, **options))
