"""Each user's last purchase, predicted from the one before: short sentences, and items that are nearly all rare."""

import logging

import gensim
import numpy as np
import pytest

import w2vlite
from benchmarks import jobs

PURCHASES = {"beauty": "Amazon beauty", "sports": "Amazon sports", "lastfm": "Last.fm"}
SETTINGS = {"sg": 1, "min_count": 1, "workers": 2}
TOP, SEEDS = 20, range(1, 4)
DAYS, SHARE_OF_A_DAY = 10, 0.03


def read_sessions(folder, name):
    """Return each user's items in the order of time."""
    return [line.split()[1:] for line in (folder / "purchases" / f"{name}.txt").read_text().splitlines()]


def without_last(sessions):
    return [session[:-1] for session in sessions]


def hit_rate(wv, sessions):
    return jobs.plain_vectors(wv.index_to_key, wv.vectors).evaluate_sessions(sessions, TOP)["hit_rate"]


@pytest.mark.table("sessions")
@pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"])
@pytest.mark.parametrize("name", PURCHASES)
def test_next_item(record, caplog, folder, name, library):
    caplog.set_level(logging.ERROR)
    sessions = read_sessions(folder, name)
    known = without_last(sessions)

    def run(seed):
        seconds, model = jobs.timed(lambda: library.models.Word2Vec(known, seed=seed, **SETTINGS))
        return {"seconds": seconds, "Hit rate": hit_rate(model.wv, sessions)}

    record(PURCHASES[name], library.__name__, **jobs.summary([*map(run, SEEDS)]))


@pytest.mark.table("updates")
@pytest.mark.parametrize("rate", [None, 0, 0.025, 0.005])
def test_daily_updates(record, folder, rate):
    """The last users arrive day by day, and bring some new items."""
    sessions = read_sessions(folder, "beauty")
    known, day_size = without_last(sessions), round(SHARE_OF_A_DAY * len(sessions))
    past, recent = known[: -DAYS * day_size], known[-DAYS * day_size :]

    def run(seed):
        model = w2vlite.Word2Vec(known if rate is None else past, seed=seed, **SETTINGS)
        for day in w2vlite.utils.grouper(recent if rate else [], day_size):
            model.build_vocab(day, update=True)
            model.train(day, total_examples=len(day), epochs=model.epochs, start_alpha=rate)
        return hit_rate(model.wv, sessions)

    way = {None: "trained again on everything", 0: "not updated"}.get(rate, f"updated daily with `start_alpha={rate}`")
    record(f"after {DAYS} days", way, **{"Hit rate": np.mean([*map(run, SEEDS)])})
