"""The next item of a shopping session: short sentences, few dimensions, and items of steep popularity."""

import logging

import gensim
import numpy as np
import pytest

import w2vlite

SESSIONS, HELD_OUT, ITEMS, CATEGORIES, SEEDS = 60_000, 10_000, 10_000, 250, 3
STRAY_SHARE, TOP, DAY = 0.2, 20, 2000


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
@pytest.mark.parametrize("sample", [1e-3, 1e-4])
@pytest.mark.parametrize("ns_exponent", [0.75, -0.5])
@pytest.mark.parametrize("sg", [1, 0], ids=["sg", "cbow"])
def test_next_item(benchmark, record, caplog, sg, ns_exponent, sample, library):
    caplog.set_level(logging.ERROR)
    sessions, models = shopping_sessions(SESSIONS + HELD_OUT, 0), []
    training, held_out = sessions[:SESSIONS], sessions[SESSIONS:]
    settings = {"sg": sg, "ns_exponent": ns_exponent, "sample": sample}

    def train():
        models.append(
            library.models.Word2Vec(
                training, vector_size=32, epochs=8, min_count=1, workers=2, seed=len(models), **settings
            )
        )

    benchmark.pedantic(train, rounds=SEEDS)
    score = np.mean([hit_rate(w2vlite.KeyedVectors.from_gensim(model.wv), held_out) for model in models])
    case = ", ".join(f"{name}={value}" for name, value in settings.items())
    record(f"sessions, {case}", library.__name__, quality=f"hit rate {score:.3f}")


@pytest.mark.parametrize("days", [1, 10])
@pytest.mark.parametrize("rate", [None, 0.025, 0.005], ids=["retrained", "updated at 0.025", "updated at 0.005"])
def test_daily_updates(benchmark, record, request, days, rate):
    """A twentieth of the items first go on sale in the days of the updates."""
    sessions = shopping_sessions(SESSIONS + 10 * DAY + HELD_OUT, 0)
    past = [[item for item in session if int(item) % 20 != 19] for session in sessions[:SESSIONS]]
    recent, scores = sessions[SESSIONS : SESSIONS + days * DAY], []

    def train():
        settings = {"sg": 1, "vector_size": 32, "epochs": 8, "min_count": 3, "remember_rare": ITEMS, "workers": 2}
        model = w2vlite.Word2Vec(past if rate else past + recent, seed=len(scores), **settings)
        for day in w2vlite.utils.grouper(recent if rate else [], DAY):
            model.build_vocab(day, update=True)
            model.train(day, total_examples=len(day), epochs=model.epochs, start_alpha=rate)
        scores.append(hit_rate(model.wv, sessions[-HELD_OUT:]))

    benchmark.pedantic(train, rounds=SEEDS)
    record(f"after {days} days", request.node.callspec.id, quality=f"hit rate {np.mean(scores):.3f}")
