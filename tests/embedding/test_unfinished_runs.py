"""An unfinished run never passes for a model, and resumes only as itself."""

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, as_text, assert_same_weights, random_vectors, train
from w2vlite import KeyedVectors, Word2Vec
from w2vlite._training import Run

SETTINGS = SMALL | {"sample": 0, "epochs": 3}


@pytest.fixture
def interrupted(monkeypatch):
    def run(job, epoch=1):
        def stop(training, train_epoch):
            if training.position.epoch == epoch:
                raise KeyboardInterrupt
            run_epoch(training, train_epoch)

        run_epoch = Run._run_epoch
        with monkeypatch.context() as patch:
            patch.setattr(Run, "_run_epoch", stop)
            with pytest.raises(KeyboardInterrupt):
                job()

    return run


def counted():
    model = Word2Vec(**SETTINGS)
    model.build_vocab(TINY)
    return model


@pytest.mark.parametrize("kind", [Word2Vec, KeyedVectors])
def test_whoever_opens_one_is_told(interrupted, tmp_path, kind):
    interrupted(lambda: Word2Vec(TINY, checkpoint=tmp_path / "run", **SETTINGS))
    with pytest.warns(UserWarning, match="unfinished run, with 1 of 3 epochs done"):
        kind.load(tmp_path / "run")


def test_another_text_with_the_same_counts_is_refused(interrupted, write, tmp_path):
    interrupted(lambda: Word2Vec(TINY, checkpoint=tmp_path / "run", **SETTINGS))
    with pytest.raises(ValueError, match="differs in text"):
        Word2Vec([*TINY[:-1], TINY[-1][::-1]], checkpoint=tmp_path / "run", **SETTINGS)
    resumed = Word2Vec(corpus_file=write(as_text(TINY)), checkpoint=tmp_path / "run", **SETTINGS)
    assert_same_weights(resumed, Word2Vec(TINY, **SETTINGS))


def test_other_starting_weights_are_refused(interrupted, tmp_path):
    interrupted(lambda: train(counted(), TINY, 3, checkpoint=tmp_path / "run"))
    tuned, frozen = counted(), counted()
    tuned.start_from(random_vectors(size=16))
    frozen.wv.vectors_lockf = np.zeros(1)
    for model in (tuned, frozen):
        with pytest.raises(ValueError, match="differs in starting weights"):
            train(model, TINY, 3, checkpoint=tmp_path / "run")


def test_the_model_that_was_interrupted_resumes(interrupted, tmp_path):
    model, unbroken = counted(), counted()
    interrupted(lambda: train(model, TINY, 3, checkpoint=tmp_path / "run"))
    train(model, TINY, 3, checkpoint=tmp_path / "run")
    train(unbroken, TINY, 3)
    assert_same_weights(model, unbroken)
