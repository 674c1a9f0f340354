"""The one-to-one network that predicts each next value of a numeric series."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from .._support import column_titles, quoted, whole_number
from ..corpus import MAX_TEXT_TOKENS
from ..formats import fields
from ._encoder import Features, as_table
from ._estimator import NetworkEstimator
from ._examples import count_trained_steps
from ._layers import Composite, Linear, Sequences, lengths_of, ranges
from ._loop import Partition, TrainingTask, map_in_parts
from ._recurrent import Recurrent
from ._tape import BatchLoss, Tape

# Windows overlap as far as they can, until an epoch has about this many.
DEFAULT_WINDOWS = 4000
# A variable has a trend if a straight line explains more than this share of its variance.
TREND_SHARE = 0.25


@dataclass(frozen=True)
class ForecasterNetwork(Composite):
    """Reads each value together with its change from the one before, and predicts the next change.

    The output layer also reads those inputs directly, because the hidden state saturates. So a forecast can follow a
    trend beyond the values that were seen in training.
    """

    levels: Features
    changes: Features
    window: int
    recurrent: Recurrent
    output: Linear

    def encode(self, table: np.ndarray) -> np.ndarray:
        """For each row after the first, return its scaled values and then their scaled changes."""
        return np.hstack([self.levels.encode(table[1:]), self.changes.encode(np.diff(table, axis=0))])

    def start_linear(self, rows: np.ndarray) -> None:
        """Initialise the network as a ridge regression on these rows. On a short series, that may be the best model."""
        inputs, targets = rows[:-1].astype(np.float64), rows[1:, self.levels.width :]
        size = inputs.shape[1]
        self.output._block[:] = 0
        self.output._block[:size] = np.linalg.solve(inputs.T @ inputs + np.eye(size), inputs.T @ targets)

    def next_changes(self, tape: Tape, windows: Sequences) -> np.ndarray:
        """Return the scaled change that is predicted after each row of these encoded windows."""
        states, _ = tape.recur(self.recurrent, windows)
        return tape.linear(self.output, tape.join(windows.rows, tape.drop(states.rows)))

    def forecast(self, histories: list[np.ndarray]) -> np.ndarray:
        """Return the row after each of these tables, which have from 2 to `window` + 1 rows."""
        lengths = lengths_of(histories)
        table, stops = np.concatenate(histories), np.cumsum(lengths)
        places = ranges(stops - lengths, lengths - 1)
        scaled = self.next_changes(Tape(), places._with_rows(self.encode(table)[places.rows]))
        return table[stops - 1] + self.changes.mean + self.changes.deviation * scaled[np.cumsum(lengths - 1) - 1]


@dataclass(kw_only=True, eq=False, repr=False)
class Forecaster(NetworkEstimator, saved_name="Forecaster"):
    """A recurrent network that predicts the next values of a time series. It standardises the series itself.

    A series has the shape (time,) or (time, variables), and is evenly spaced with the oldest value first. Its end is
    the validation set: at least 10 steps if the series has more than 40, because short series overfit quickly. A
    DataFrame's columns are matched by name, its dates must rise in even steps, and its forecasts are a DataFrame.

    Args:
        window: The number of past steps that each forecast is made from. It should cover the longest season.
    """

    window: int = 32
    cell: str = "gru"
    hidden_size: int = 32

    _network_class = ForecasterNetwork
    _saved_fields = NetworkEstimator._saved_fields | fields("window last_values_ _columns _timeline")
    _monitors = ("loss",)
    _min_improvement = 1e-5

    def fit(self, series: Any, y: None = None) -> "Forecaster":
        """Train from scratch. If training fails, any earlier fit is kept. `y` is ignored."""
        settings, window = self._training_settings(), whole_number("window", self.window, 1, MAX_TEXT_TOKENS)
        table, rng = _read_series(series, None, 3), settings.rng
        count = len(table) - 2  # the first two values make the first input
        trained, width = count_trained_steps(count, self.validation_fraction, rounds_up=True), table.shape[1]
        known, window = table[: trained + 2], min(window, trained)
        recurrent = self._new_recurrent(2 * width, rng)
        output = Linear(2 * width + recurrent.output_size, width, seed=rng)
        changes = Features.learn(np.diff(known, axis=0))
        network = ForecasterNetwork(_steady_levels(known), changes, window, recurrent, output)

        rows, stride = network.encode(table), min(trained // DEFAULT_WINDOWS + 1, (window + 1) // 2)
        network.start_linear(rows[: trained + 1])
        stops = np.append(np.arange(trained, window - 1, -stride), np.arange(count, trained, -stride))
        is_held = stops > trained
        # A held-out window is scored only on its last steps, which no other scores.
        scored = np.where(is_held, np.minimum(stride, stops - trained), window)

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            # In training the windows shift at random, so that their stride cannot match a season.
            shifts = 0 if tape.rng is None else tape.rng.integers(stride, size=len(part))
            places = ranges(np.maximum(stops[part] - window - shifts, 0), np.full(len(part), window))
            predicted = network.next_changes(tape, places._with_rows(rows[places.rows]))
            is_scored = np.arange(window, 0, -1) <= scored[part, None]
            return tape.squared_error(predicted, rows[places.rows + 1, width:], is_scored.ravel())

        partition = Partition(np.flatnonzero(~is_held), np.flatnonzero(is_held))
        task = TrainingTask(network, loss_of, partition, [table], np.full_like(stops, window), target_counts=scored)
        frame_facts = {"_columns": column_names(series), "_timeline": _timeline_of(series)}
        last_values = _shaped_like(series, table[-window - 1 :].copy())
        self._train(task, settings, last_values_=last_values, **frame_facts)
        return self

    def predict(self, series: Any = None, steps: int = 1) -> Any:
        """Forecast the `steps` values after a series, by default the training series. Each forecast feeds the next."""
        network, steps, is_given = self._fitted(), whole_number("steps", steps, 1, MAX_TEXT_TOKENS), series is not None
        series = series if is_given else self.last_values_
        past, order = self._in_fitted_order(series, 2)
        table = np.vstack([past := past[-network.window - 1 :], np.empty((steps, past.shape[1]))])
        for at in range(len(past), len(table)):
            table[at] = network.forecast([table[max(at - network.window - 1, 0) : at]])[0]
        forecasts = np.empty_like(table[len(past) :])
        forecasts[:, order] = table[len(past) :]
        columns = column_names(series) if is_given else self._columns
        timeline = _timeline_of(series) if is_given else self._timeline
        return future_frame(forecasts, columns, timeline) if columns and timeline else _shaped_like(series, forecasts)

    def backtest(self, series: Any, start: int = 2) -> Any:
        """Forecast each value of ``series[start:]`` one step ahead, from the true values before it."""
        network, (table, order) = self._fitted(), self._in_fitted_order(series, 3)
        targets = range(whole_number("start", start, 2, len(table) - 1), len(table))
        histories = [table[max(at - network.window - 1, 0) : at] for at in targets]
        forecasts = np.empty_like(table[targets.start :])
        forecasts[:, order] = map_in_parts(network.forecast, histories, self._threads())
        if _timeline_of(series):
            return type(series)(forecasts, series.index[targets.start :], series.columns)
        return _shaped_like(series, forecasts)

    def _in_fitted_order(self, series: Any, fewest: int) -> tuple[np.ndarray, Any]:
        """Return the series as a table with the columns that training had, and where each of those came from."""
        order = column_order(series, self._columns)
        return _read_series(series, self._network.levels.width, fewest)[:, order], order

    def score(self, series: Any, y: None = None, *, start: int = 2) -> float:
        """Return the mean R² of ``backtest(series, start)``. 1 is perfect, and 0 is as good as each variable's mean."""
        forecasts = as_table("the forecasts", self.backtest(series, start))
        actual = as_table("series", series)[-len(forecasts) :]
        if not (varies := np.ptp(actual, axis=0) > 0).any():
            raise ValueError("R² needs a series that varies")
        return float(r2_score(actual[:, varies], forecasts[:, varies]))


def _steady_levels(table: np.ndarray) -> Features:
    """Return a scaler that hides the level of any trending variable, which the network would misuse as a clock."""
    levels, time = Features.learn(table), np.arange(len(table)) - (len(table) - 1) / 2
    correlations = time @ levels.encode(table) / (len(table) * time.std())
    return Features(levels.mean, np.where(correlations**2 > TREND_SHARE, np.inf, levels.deviation))


def _read_series(series: Any, width: int | None, fewest: int) -> np.ndarray:
    if isinstance(series, numbers.Real):
        raise TypeError(f"series must hold many values, not {series}; the number of values to predict is steps=")
    table = as_table("series", series, width)
    if len(table) < fewest:
        raise ValueError(f"series must have at least {fewest} steps, as rows, but has the shape {np.shape(series)}")
    if hasattr(series, "iloc"):
        read_timeline(series)  # which refuses uneven dates
    return table


def _timeline_of(series: Any) -> dict[str, Any] | None:
    return read_timeline(series) if hasattr(series, "iloc") and series.ndim == 2 else None


def _shaped_like(series: Any, table: np.ndarray) -> np.ndarray:
    return table[:, 0] if np.ndim(series) == 1 else table


def column_names(series: Any) -> list[Any] | None:
    """Return the names of a frame's columns, from any library."""
    names = column_titles(series)
    if names and len(set(names)) < len(names):
        raise ValueError(f"two columns have the same name, in {quoted(names, 200)}")
    return names


def column_order(series: Any, fitted: list[Any] | None) -> Any:
    """Return an index that puts a frame's columns in the order that training had."""
    if fitted is None or (names := column_names(series)) is None:
        return slice(None)
    if set(names) != set(fitted):
        given, learned = quoted(names, 200), quoted(fitted, 200)
        raise ValueError(f"the table has the columns {given}, but the network learned {learned}")
    return [names.index(name) for name in fitted]


def read_timeline(series: Any) -> dict[str, Any]:
    """Return how a series' index goes on, as plain data. Dates must rise in even steps."""
    import pandas as pd

    index = pd.DatetimeIndex(series.index) if series.index.inferred_type in ("date", "datetime") else series.index
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        steps: Any = np.unique(np.diff(index)) if index.dtype.kind in "iu" else []
        last, step = (int(index[-1]), int(steps[0])) if len(steps) == 1 and steps[0] else (len(index) - 1, 1)
        return {"kind": "numbers", "last": last, "step": step, "name": index.name}
    if not (index.is_monotonic_increasing and index.is_unique):
        raise ValueError("the series' dates must rise, oldest first and each once; sort it with sort_index()")
    if isinstance(index, pd.PeriodIndex):
        _check_no_gaps(index, np.diff(index.asi8), index.freq.n)
        return {"kind": "periods", "last": str(index[-1]), "step": index.freqstr, "name": index.name}
    timeline = {"kind": "dates", "last": index[-1].isoformat(), "zone": index.tz and str(index.tz), "name": index.name}
    has_named_step = index.freq is not None and type(index.freq) is not pd.DateOffset
    if step := index.freqstr if has_named_step else len(index) > 2 and pd.infer_freq(index):
        return timeline | {"step": step}
    months, lengths = np.diff(index.year * 12 + index.month), np.diff(index.tz_localize(None))
    if months.all() and (index.day.nunique() == 1 or index.is_month_end.all()):  # such as the 15th of each month
        _check_no_gaps(index, months, months.min())
        return timeline | {"step": int(months[0])}
    _check_no_gaps(index, lengths, lengths.min())
    return timeline | {"step": pd.tseries.frequencies.to_offset(pd.Timedelta(lengths[0])).freqstr}


def _check_no_gaps(index: Any, steps: np.ndarray, usual: Any) -> None:
    if (steps != usual).any():
        at = int(steps.argmax())
        raise ValueError(
            f"the series has a gap between {index[at]} and {index[at + 1]}, but must be evenly spaced; "
            "fill it, as with asfreq and interpolate, or drop the dates with reset_index"
        )


def future_frame(table: np.ndarray, columns: list[Any], timeline: dict[str, Any]) -> Any:
    """Return forecasts as a DataFrame, whose index continues the timeline."""
    import pandas as pd

    last, step, count = timeline["last"], timeline["step"], len(table) + 1
    if timeline["kind"] == "numbers":
        index: Any = pd.RangeIndex(last, last + count * step, step)
    elif timeline["kind"] == "periods":
        index = pd.period_range(last, periods=count, freq=step)
    else:
        start = pd.Timestamp(last).tz_convert(timeline["zone"]) if timeline["zone"] else pd.Timestamp(last)
        index = pd.date_range(start, periods=count, freq=pd.DateOffset(months=step) if isinstance(step, int) else step)
    return pd.DataFrame(table, index[1:].rename(timeline["name"]), columns)
