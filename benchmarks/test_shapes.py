"""The estimators other than the classifier: their quality, and the speed of two of them beside PyTorch's."""

import functools

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from benchmarks import jobs, networks
from w2vlite import rnn


@pytest.fixture
def fit_and_score(record):
    """Fits with the seeds from 0 on."""

    def run(case, kind, training, scores, seeds):
        runs = [jobs.timed(functools.partial(kind(seed=seed).fit, *training)) for seed in range(seeds)]
        figures = [f"{name} {np.mean([score(model) for _, model in runs]):.3g}" for name, score in scores.items()]
        record(case, "w2vlite", np.median([seconds for seconds, _ in runs]), Result="; ".join(figures))

    return run


@pytest.mark.table("pytorch")
def test_tagger_speed(race, folder):
    race("tagger without a CRF, two epochs", (networks.prepare_tagger, folder))


@pytest.mark.parametrize(
    ("tokens", "rounds"), [pytest.param(100_000, 3, marks=pytest.mark.table("pytorch")), (2_000_000, 1)]
)
def test_language_model(race, corpus, tokens, rounds):
    race(
        f"language model, one epoch of {tokens:,} tokens",
        (networks.prepare_language_model, corpus, tokens),
        rounds=rounds,
    )


@pytest.mark.table("shapes")
def test_sunspots(fit_and_score):
    from statsmodels.datasets import sunspots
    from statsmodels.tsa.ar_model import AutoReg

    series = sunspots.load_pandas().data["SUNACTIVITY"].to_numpy()
    start = len(series) * 4 // 5

    def rmse(forecasts):
        return np.sqrt(np.mean((forecasts - series[start:]) ** 2))

    scores = {
        "RMSE": lambda model: rmse(model.backtest(series, start)),
        "an autoregression of order 9 has": lambda _: rmse(
            AutoReg(series[:start], 9).fit().apply(series).predict(start, len(series) - 1)
        ),
        "repeating the last value has": lambda _: rmse(series[start - 1 : -1]),
    }
    fit_and_score("`Forecaster`: yearly sunspots, one step ahead", rnn.Forecaster, [series[:start]], scores, seeds=5)


@pytest.mark.table("shapes")
def test_digits(fit_and_score):
    images, digits = load_digits(return_X_y=True)
    names = [list(name) for name in ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]]
    images, test_images, captions, right = train_test_split(images, [names[d] for d in digits], random_state=0)
    scores = {"share exactly right": lambda model: model.score(test_images, right)}
    fit_and_score(
        "`Captioner`: images of digits to their spelled names", rnn.Captioner, [images, captions], scores, seeds=3
    )


@pytest.mark.table("shapes")
def test_pronunciation(fit_and_score, folder):
    training, (words, right) = (
        [list(map(str.split, column)) for column in networks.read_columns(folder / name, "source", "target")]
        for name in ("cmudict.train.tsv", "cmudict.test.tsv")
    )
    scores = {
        "share of words wrong": lambda model: 1 - model.score(words, right),
        "with greedy search": lambda model: 1 - model.set_params(beam_width=1).score(words, right),
    }
    kind = functools.partial(rnn.Seq2Seq, batch_size=64, epochs=7)
    fit_and_score("`Seq2Seq`: spelling to phonemes, on the CMU dictionary", kind, training, scores, seeds=1)
