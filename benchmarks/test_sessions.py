"""The next item of a shopping session: short sentences, few dimensions, and items of steep popularity."""

import logging

import gensim
import numpy as np
import pytest

import w2vlite
from benchmarks import jobs

SESSIONS, HELD_OUT, ITEMS, CATEGORIES, SEEDS = 60_000, 10_000, 10_000, 250, 3
STRAY_SHARE, TOP, DAY = 0.2, 20, 2000
SETTINGS = {"vector_size": 32, "epochs": 8, "min_count": 1}


def shopping_sessions(count, seed):
    """Sessions of about five items, with Zipf's popularity. Most of a session's items are from one category."""
    rng = np.random.default_rng(seed)
    popularity = 1 / np.arange(1, ITEMS + 1)
    popularity /= popularity.sum()
    categories = rng.permutation(ITEMS) % CATEGORIES
    lengths = 2 + rng.poisson(3, count)
    wanted = np.repeat(categories[rng.choice(ITEMS, count, p=popularity)], lengths)
    items = rng.choice(ITEMS, len(wanted), p=popularity)
    stays = rng.random(len(items)) >= STRAY_SHARE
    for category in range(CATEGORIES):
        members, places = np.flatnonzero(categories == category), stays & (wanted == category)
        items[places] = rng.choice(members, places.sum(), p=popularity[members] / popularity[members].sum())
    return [session.tolist() for session in np.split(items.astype(str), np.cumsum(lengths)[:-1])]


def hit_rate(wv, sessions):
    """How often a session's last item is among the nearest neighbours of the one before, where the two differ."""
    return wv.evaluate_sessions([session for session in sessions if session[-2] != session[-1]], TOP)["hit_rate"]


@pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"])
@pytest.mark.parametrize("sample", [pytest.param(1e-3, marks=pytest.mark.table("sessions")), 1e-4])
@pytest.mark.parametrize("ns_exponent", [0.75, -0.5])
@pytest.mark.parametrize("sg", [1, 0], ids=["sg", "cbow"])
def test_next_item(record, caplog, sg, ns_exponent, sample, library):
    caplog.set_level(logging.ERROR)
    sessions = shopping_sessions(SESSIONS + HELD_OUT, 0)
    settings = {"sg": sg, "ns_exponent": ns_exponent, "sample": sample, **SETTINGS}

    def run(seed):
        seconds, model = jobs.timed(
            lambda: library.models.Word2Vec(sessions[:SESSIONS], workers=2, seed=seed, **settings)
        )
        return {
            "seconds": seconds,
            "Hit rate": hit_rate(w2vlite.KeyedVectors.from_gensim(model.wv), sessions[SESSIONS:]),
        }

    case = f"{'skip-gram' if sg else 'CBOW'}, `ns_exponent={ns_exponent}, sample={sample}`"
    record(case, library.__name__, **jobs.summary([*map(run, range(SEEDS))]))


@pytest.mark.table("updates")
@pytest.mark.parametrize("rate", [None, 0.025, 0.005])
@pytest.mark.parametrize("days", [1, 10])
def test_daily_updates(record, days, rate):
    """A twentieth of the items first go on sale in the days of the updates."""
    sessions = shopping_sessions(SESSIONS + 10 * DAY + HELD_OUT, 0)
    past = [[item for item in session if int(item) % 20 != 19] for session in sessions[:SESSIONS]]
    recent = sessions[SESSIONS : SESSIONS + days * DAY]

    def run(seed):
        settings = {"sg": 1, "vector_size": 32, "epochs": 8, "min_count": 3, "remember_rare": ITEMS, "workers": 2}
        model = w2vlite.Word2Vec(past if rate else past + recent, seed=seed, **settings)
        for day in w2vlite.utils.grouper(recent if rate else [], DAY):
            model.build_vocab(day, update=True)
            model.train(day, total_examples=len(day), epochs=model.epochs, start_alpha=rate)
        return hit_rate(model.wv, sessions[-HELD_OUT:])

    way = f"updated daily with `start_alpha={rate}`" if rate else "trained again on everything"
    record(f"after day {days}", way, **{"Hit rate": np.mean([*map(run, range(SEEDS))])})
