"""A DataFrame's columns and dates, for the forecaster. pandas is imported only when one is given."""

from typing import Any

import numpy as np

from ..._support import quoted


def is_pandas(series: Any) -> bool:
    """Return whether this is a DataFrame or a Series."""
    return hasattr(series, "iloc")


def column_names(series: Any) -> list[Any] | None:
    """Return the names of a frame's columns, from any library."""
    if not hasattr(series, "columns"):
        return None
    names = list(getattr(series, "column_names", series.columns) if not is_pandas(series) else series.columns)
    if len(set(names)) < len(names):
        raise ValueError(f"two columns have the same name, in {quoted(names, 200)}")
    return names


def column_order(series: Any, fitted: list[Any] | None) -> Any:
    """Return an index that puts a frame's columns in the order that training had."""
    if fitted is None or (names := column_names(series)) is None:
        return slice(None)
    if set(names) != set(fitted):
        raise ValueError(
            f"the table has the columns {quoted(names, 200)}, but the network learned {quoted(fitted, 200)}"
        )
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
    """Forecasts as a DataFrame, whose index goes on from the timeline."""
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
