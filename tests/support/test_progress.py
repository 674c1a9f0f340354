import re

import pytest

from tests.helpers import SMALL, TINY, as_text, assert_same_weights, train
from w2vlite import TextsCorpus, Word2Vec, distributed
from w2vlite.rnn import TextClassifier


@pytest.fixture
def finished_bars(capsys):
    def read():
        shown = capsys.readouterr()
        assert not shown.out
        return dict(re.findall(r"\r([^:\r]+): 100%\|.*?\| (\S+) \[", shown.err))

    return read


def test_a_bar_changes_nothing_and_is_not_saved(finished_bars, write, tmp_path):
    corpus = TextsCorpus(write(as_text(TINY)))
    quiet = Word2Vec(corpus, **SMALL)
    assert not finished_bars()
    model = Word2Vec(corpus, progress=True, **SMALL)
    assert finished_bars() == {"Counting": "310/310", "Training": "150/150"}
    assert_same_weights(model, quiet)

    train(model, TINY, progress=False)
    model.save(tmp_path / "model")
    train(Word2Vec.load(tmp_path / "model"), TINY)
    assert not finished_bars()
    train(quiet, TINY, progress=True)
    assert finished_bars() == {"Training": "75/75"}


def test_a_network(finished_bars):
    TextClassifier(hidden_size=4, epochs=3, progress=True).fit(TINY, [0, 1] * 10)
    assert finished_bars() == {"Training, 3 epochs": "60/60"}


def test_a_cluster(finished_bars, write):
    distributed.train(write(as_text(TINY)), replicas=2, rounds=1, progress=True, **SMALL)
    assert finished_bars() == {"Training": "150/150"}
