"""Public libraries that are built on gensim, run unchanged under `python` and under `w2vlite run`.

Their requirements conflict with ours, so `make build/clients/installed` gives them an environment of their own.
"""

import os
import subprocess

import pytest

from benchmarks.tables import ROOT

PYTHON = ROOT / "build" / "clients" / "bin" / "python"
CLIENTS = {
    "node2vec": "node2vec: skip-gram on a graph of 2,000 nodes",
    "pyrdf2vec": "pyrdf2vec: skip-gram on a graph of 500 nodes",
    "pyrdf2vec_fasttext": "pyrdf2vec: FastText with its own n-grams",
    "spec2vec": "spec2vec: CBOW on 5,000 simulated spectra",
    "mol2vec": "mol2vec: skip-gram on RDKit's 10,000 molecules",
    "karateclub": "karateclub: Graph2Vec on 6,000 graphs",
}
# mol2vec has gensim 3.8's spellings, which gensim 4 refuses.
OLD_SPELLINGS = """
import gensim, runpy, sys
from gensim.models.word2vec import Word2Vec
start = Word2Vec.__init__
Word2Vec.__init__ = lambda self, *args, size, **kwargs: start(self, *args, vector_size=size, **kwargs)
gensim.models.KeyedVectors.vocab = property(lambda self: self.key_to_index)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.table("libraries")
@pytest.mark.skipif(not PYTHON.exists(), reason="needs: make build/clients/installed")
@pytest.mark.parametrize("library", ["gensim", "w2vlite"])
@pytest.mark.parametrize("client", CLIENTS)
def test_client(record, tmp_path, client, library):
    start = ["-m", "w2vlite", "run"] if library == "w2vlite" else ["-c", OLD_SPELLINGS] * (client == "mol2vec")
    command = [PYTHON, *start, ROOT / "benchmarks" / "clients.py", client, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYTHONPATH": str(ROOT)})
    assert done.returncode == 0, done.stderr
    assert ("w2vlite trained 1 " in done.stderr) == (library == "w2vlite")
    seconds, accuracy = map(float, done.stdout.split()[-2:])
    record(CLIENTS[client], library, seconds, Accuracy=accuracy)
