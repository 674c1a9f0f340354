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


def frame(index):
    return pd.DataFrame({"sales": SERIES[: len(index)], "price": np.cos(np.arange(len(index)))}, index)


DATES = {
    "days": pd.date_range("2020-01-01", periods=43, name="day"),
    "business days": pd.bdate_range("2020-01-01", periods=43),
    "days across a change of clocks": pd.date_range("2020-02-19", periods=43, tz="Europe/Paris"),
    "first days of months": pd.date_range("2020-01-01", periods=43, freq="MS"),
    "middles of months": pd.date_range("2020-01-15", periods=43, freq=pd.DateOffset(months=1)),
    "quarters": pd.period_range("2020", periods=43, freq="Q"),
    "years as numbers": pd.Index(range(1900, 1986, 2)),
}


@pytest.mark.parametrize("index", DATES.values(), ids=DATES)
def test_a_frame_gives_a_frame_whose_dates_go_on(index, tmp_path):
    past = frame(index)[:40].iloc[list(range(40))[::-1]].sort_index()  # so that pandas forgets the frequency
    Forecaster(seed=0, epochs=1).fit(past).save(tmp_path / "model")
    model = Forecaster.load(tmp_path / "model")
    for forecast in (model.predict(steps=3), model.predict(past, steps=3)):
        assert (list(forecast), list(forecast.index), forecast.index.name) == (list(past), list(index[40:]), index.name)
        np.testing.assert_array_equal(forecast, model.predict(past.to_numpy(), steps=3))


def test_columns_are_matched_by_name():
    past = frame(DATES["days"])
    model, swapped = Forecaster(seed=0, epochs=1).fit(past), past[["price", "sales"]]
    pd.testing.assert_frame_equal(model.predict(swapped, steps=2), model.predict(past, steps=2)[["price", "sales"]])
    pd.testing.assert_frame_equal(model.backtest(swapped)[["sales", "price"]], model.backtest(past))
    assert (model.score(swapped), list(model.backtest(past).index)) == (model.score(past), list(past.index[2:]))
    with pytest.raises(ValueError, match=r"\['sales', 'cost'\], but the network learned \['sales', 'price'\]"):
        model.predict(past.rename(columns={"price": "cost"}))


@pytest.mark.parametrize("index", list(DATES.values())[:-1], ids=list(DATES)[:-1])
@pytest.mark.parametrize("columns", ["sales", ["sales"]])
def test_reversed_dates_and_gaps_are_refused(model, index, columns):
    series = frame(index)[columns]
    for use in (Forecaster().fit, model.predict):
        with pytest.raises(ValueError, match="oldest first"):
            use(series[::-1])
        with pytest.raises(ValueError, match="has a gap between"):
            use(series.drop(index[7]))
