import numpy as np
import pandas as pd
import pytest

from w2vlite.rnn import Forecaster

SERIES = 500 + np.arange(330) / 2 + 40 * np.sin(np.arange(330) * np.pi / 6)


@pytest.fixture(scope="module")
def model():
    return Forecaster(seed=0, epochs=60, workers=1).fit(pd.Series(SERIES[:300]))


def test_many_steps_follow_the_season_and_the_trend(model):
    np.testing.assert_allclose(model.predict(steps=30), SERIES[300:], atol=5)


def test_a_backtest_sees_only_the_past(model):
    one_by_one = [model.predict(SERIES[:at])[0] for at in range(2, 50)]
    np.testing.assert_allclose(model.backtest(SERIES[:50]), one_by_one, rtol=1e-6)


def test_a_constant_series():
    assert Forecaster(seed=0, epochs=3).fit([7.0] * 50).predict(steps=2) == pytest.approx([7, 7])


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ([1, 2, np.nan, 4], "has nan in row 2"),
        (["1", "x", "3"], "real numbers"),
        ([[1, 2, 3]], "shape"),
        ([1], "at least 2 steps"),
        (5, "steps="),
    ],
)
def test_bad_input(model, series, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.predict(series)
