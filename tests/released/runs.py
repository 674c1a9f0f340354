"""The calls whose unfinished checkpoints are among the fixtures."""

from tests.helpers import TINY

SETTINGS = {"vector_size": 4, "min_count": 1, "sample": 0, "epochs": 2, "workers": 1, "checkpoint_every": 0}
CORPUS = TINY * 2000  # two units of work

# Each was killed within its first epoch.
RUNS = {
    "v1.checkpoint-tuned": {"sg": 1, "hs": 1, "compute_loss": True},
    "v1.checkpoint-gensim": {"kernel": "gensim", "sample": 0.1},
    "v1.checkpoint-softmax": {"softmax": True},
}
