"""Public libraries on gensim, under `python` and under `w2vlite run`. Those that are not installed are skipped."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

CLIENTS = ["node2vec", "pyrdf2vec", "pyrdf2vec_fasttext", "spec2vec", "mol2vec", "karateclub"]
# mol2vec has gensim 3.8's spellings, which gensim 4 refuses.
OLD_SPELLINGS = """
import gensim, runpy, sys
from gensim.models.word2vec import Word2Vec
start = Word2Vec.__init__
Word2Vec.__init__ = lambda self, *args, size, **kwargs: start(self, *args, vector_size=size, **kwargs)
gensim.models.KeyedVectors.vocab = property(lambda self: self.key_to_index)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize("library", ["gensim", "w2vlite"])
@pytest.mark.parametrize("client", CLIENTS)
def test_client(benchmark, record, pytestconfig, tmp_path, client, library):
    if not find_spec(client.partition("_")[0]):
        pytest.skip("it is not installed")
    start = ["-m", "w2vlite", "run"] if library == "w2vlite" else ["-c", OLD_SPELLINGS] * (client == "mol2vec")
    command = [sys.executable, *start, Path(__file__).with_name("clients.py"), client, tmp_path]

    def run():
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert ("w2vlite trained 1 " in done.stderr) == (library == "w2vlite")
        return list(map(float, done.stdout.split()[-2:]))

    seconds, accuracy = np.median(
        benchmark.pedantic(lambda: [run() for _ in range(pytestconfig.getoption("rounds"))]), 0
    )
    record(client, library, seconds=seconds, quality=f"accuracy {accuracy:.3f}")
