"""The estimators other than the classifier: their quality, and the speed of two of them beside PyTorch's."""

import functools

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from benchmarks import networks
from w2vlite import rnn


@pytest.fixture
def fit_and_score(benchmark, record):
    """Fits with the seeds from 0 on."""

    def run(case, kind, training, scores, seeds):
        models = []
        benchmark.pedantic(lambda: models.append(kind(seed=len(models)).fit(*training)), rounds=seeds)
        figures = {name: [score(model) for model in models] for name, score in scores.items()}
        quality = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in figures.items())
        record(case, "w2vlite", quality=quality, note=str(np.round(next(iter(figures.values())), 3)))

    return run


def test_tagger_speed(race, folder):
    race("tagger, two epochs", ["PyTorch, padded", "PyTorch, packed", "w2vlite"], (networks.prepare_tagger, folder))


@pytest.mark.parametrize(("tokens", "rounds"), [(100_000, None), (2_000_000, 1)], ids=["short", "long"])
def test_language_model(race, corpus, tokens, rounds):
    preparation = networks.prepare_language_model, corpus, tokens
    race(f"language model, one epoch of {tokens:,} tokens", ["PyTorch", "w2vlite"], preparation, rounds=rounds)


def test_sunspots(fit_and_score):
    from statsmodels.datasets import sunspots
    from statsmodels.tsa.ar_model import AutoReg

    series = sunspots.load_pandas().data["SUNACTIVITY"].to_numpy()
    start = len(series) * 4 // 5

    def rmse(forecasts):
        return np.sqrt(np.mean((forecasts - series[start:]) ** 2))

    scores = {
        "RMSE": lambda model: rmse(model.backtest(series, start)),
        "AR(9)'s": lambda _: rmse(AutoReg(series[:start], 9).fit().apply(series).predict(start, len(series) - 1)),
        "the last value's": lambda _: rmse(series[start - 1 : -1]),
    }
    fit_and_score("sunspots", rnn.Forecaster, [series[:start]], scores, seeds=5)


def test_digits(fit_and_score):
    images, digits = load_digits(return_X_y=True)
    names = [list(name) for name in ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]]
    images, test_images, captions, right = train_test_split(images, [names[d] for d in digits], random_state=0)
    scores = {"exactly right": lambda model: model.score(test_images, right)}
    fit_and_score("digits", rnn.Captioner, [images, captions], scores, seeds=3)


def test_pronunciation(fit_and_score, folder):
    training, (words, right) = (
        [list(map(str.split, column)) for column in networks.read_columns(folder / name, "source", "target")]
        for name in ("cmudict.train.tsv", "cmudict.test.tsv")
    )
    scores = {
        "words wrong": lambda model: 1 - model.score(words, right),
        "with greedy search": lambda model: 1 - model.set_params(beam_width=1).score(words, right),
    }
    kind = functools.partial(rnn.Seq2Seq, batch_size=64, epochs=7)
    fit_and_score("CMU dictionary", kind, training, scores, seeds=1)
