"""`Recommender` against counting and ALS on real purchases, and its time and memory on generated ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

import w2vlite
from benchmarks import jobs
from benchmarks.test_sessions import PURCHASES, SEEDS, TOP, read_sessions, without_last

ALS_SETTINGS = [{"alpha": alpha, "regularization": penalty} for alpha in (10, 40) for penalty in (1, 30, 100)]
SESSION_LENGTH = 10


def als(sessions, seed, **settings):
    from implicit.als import AlternatingLeastSquares

    columns, known = {}, without_last(sessions)
    pairs = [(user, columns.setdefault(item, len(columns))) for user, each in enumerate(known) for item in set(each)]
    matrix = sparse.csr_matrix((np.ones(len(pairs), np.float32), np.transpose(pairs)))
    with threadpool_limits(1, "blas"):  # as implicit advises
        model = AlternatingLeastSquares(64, random_state=seed, **settings)
        seconds, _ = jobs.timed(lambda: model.fit(matrix, show_progress=False))
        answers, _ = model.recommend(np.arange(len(known)), matrix, TOP)
    hits = answers == np.array([[columns.get(each[-1], -1)] for each in sessions])
    ranks = (hits / np.arange(1, TOP + 1)).sum(axis=1)
    return {"seconds": seconds, **titled(hits.any(axis=1).mean(), ranks.mean(), len(np.unique(answers)) / len(columns))}


def titled(hit_rate, mrr, coverage):
    return {"Hit rate": hit_rate, "MRR": mrr, "Coverage": coverage}


@pytest.mark.table("recommender")
@pytest.mark.parametrize("name", PURCHASES)
def test_next_item(record, folder, name):
    sessions, runs = read_sessions(folder, name), []
    best = max(ALS_SETTINGS, key=lambda settings: als(without_last(sessions), 0, **settings)["Hit rate"])
    record(PURCHASES[name], "ALS", **jobs.summary([als(sessions, seed, **best) for seed in SEEDS]))
    for seed in SEEDS:
        model = w2vlite.Recommender(seed=seed, workers=2)
        seconds, _ = jobs.timed(lambda model=model: model.fit(without_last(sessions)))
        scores = model.evaluate(sessions, TOP)
        runs.append({"seconds": seconds, **titled(**scores["model"])})
    record(PURCHASES[name], "popularity", **titled(**scores["popularity"]))
    record(PURCHASES[name], "co-occurrence counts", **titled(**scores["cooccurrence"]))
    record(PURCHASES[name], "`Recommender`", **jobs.summary(runs))


def serve_generated(events):
    """There is an item for every ten events. They lie on a ring, and most of a session's are near each other."""
    rng, shape = np.random.default_rng(0), (events // SESSION_LENGTH, SESSION_LENGTH)
    shares = np.cumsum((rng.permutation(events // 10) + 1.0) ** -0.6)
    spreads = rng.choice([50 / len(shares), 3e-3, 0.5], shape, p=[0.63, 0.27, 0.1])
    items = shares.searchsorted((rng.random((shape[0], 1)) + rng.normal(0, spreads)) % 1 * shares[-1])
    table = pd.DataFrame({"user": np.arange(events) // SESSION_LENGTH, "item": items.ravel(), "time": range(events)})
    seconds, model = jobs.timed(lambda: w2vlite.Recommender(workers=2).fit(table))
    building, index = jobs.timed(model.build_index)
    figures = {"seconds": seconds, "Items": len(model.wv_), "Seconds to index": round(building)}
    histories, answers = items[:200].tolist(), []
    for title, indexer in {"A call, exact": None, "A call, indexed": index}.items():
        taken, found = jobs.timed(lambda at=indexer: [dict(*model.recommend([each], indexer=at)) for each in histories])
        figures[title] = f"{1000 * taken / len(histories):.2f} ms"
        answers.append(found)
    recall = np.mean([len(exact.keys() & found.keys()) / 10 for exact, found in zip(*answers, strict=True)])
    return figures | {"Recall": recall, "Peak MB": jobs.peak_megabytes()}


@pytest.mark.table("large-shops")
@pytest.mark.parametrize("events", [1_000_000, 10_000_000])
def test_large_shop(record, events):
    record(f"{events:,} events", "w2vlite", **jobs.in_fresh_process(serve_generated, events))
