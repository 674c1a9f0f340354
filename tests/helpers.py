import _thread
import contextlib
import os
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np
import pytest

from w2vlite import KeyedVectors
from w2vlite.corpus import TaggedDocument
from w2vlite.models.callbacks import CallbackAny2Vec

TINY = [
    ["oak", "elm", "ash", "oak"],
    ["fir", "pine", "oak"],
    ["ash", "elm", "yew", "fir", "oak"],
    ["pine", "yew", "elm"],
] * 5
MODES = [{"sg": sg, "hs": hs, "negative": negative} for sg in (0, 1) for hs, negative in ((0, 5), (1, 0), (1, 3))]
SMALL = {"vector_size": 16, "min_count": 1, "epochs": 2, "workers": 1}
ROOT = Path(__file__).parent.parent


def as_text(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def tagged(texts, tag_of=int):
    return [TaggedDocument(words, [tag_of(number)]) for number, words in enumerate(texts)]


def python_command(program, *arguments):
    """The command for a program in a process of its own, where it can import these helpers."""
    prelude = f"import sys; sys.path.append({str(ROOT)!r})\n"
    return [sys.executable, "-c", prelude + textwrap.dedent(program), *map(str, arguments)]


def run_python(program, *arguments, cwd=None):
    done = subprocess.run(python_command(program, *arguments), cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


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


def not_on_windows(feature):
    return pytest.mark.skipif(os.name == "nt", reason=f"Windows has no {feature}")


def skip_on_windows(feature):
    if os.name == "nt":
        pytest.skip(f"Windows has no {feature}", allow_module_level=True)


@contextlib.contextmanager
def no_thread_left():
    """Fail if a thread that starts in the block outlives it. A count would not do: Dask's threads end at any time."""
    earlier = set(threading.enumerate())
    yield
    left = set(threading.enumerate()) - earlier
    assert not left, f"these threads are still running: {left}"


def press_ctrl_c():
    if os.name == "nt":
        _thread.interrupt_main()
    else:
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
