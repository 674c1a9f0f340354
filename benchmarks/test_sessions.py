"""The next item of a shopping session: short sentences, few dimensions, and items of steep popularity."""

import logging

import gensim
import numpy as np
import pytest

import w2vlite

SESSIONS, HELD_OUT, ITEMS, CATEGORIES, SEEDS = 60_000, 10_000, 10_000, 250, 3
STRAY_SHARE, TOP = 0.2, 20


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
    pairs = [session[-2:] for session in sessions if session[-2] != session[-1]]
    known = np.array([[wv.key_to_index[item] for item in pair] for pair in pairs if all(item in wv for item in pair)])
    unit, hits = wv.get_normed_vectors(), 0
    for queries, answers in (part.T for part in np.array_split(known, 20)):
        scores = unit[queries] @ unit.T
        nearer = (scores > scores[np.arange(len(answers)), answers, None]).sum(axis=1)
        hits += (nearer <= TOP).sum()  # the query itself is one of them
    return hits / len(pairs)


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
    score = np.mean([hit_rate(model.wv, held_out) for model in models])
    case = ", ".join(f"{name}={value}" for name, value in settings.items())
    record(f"sessions, {case}", library.__name__, quality=f"hit rate {score:.3f}")
