import collections
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from w2vlite import KeySet, Recommender, VectorIndex
from w2vlite.recommending._sessions import read_sessions


def ring_sessions(items, count, seed=0):
    """Each next item lies one to three places further on a ring. The low ids start more sessions."""
    rng = np.random.default_rng(seed)
    starts = (items * rng.random(count) ** 2).astype(int)
    return [((start + rng.integers(1, 4, rng.integers(2, 8)).cumsum()) % items + 100).tolist() for start in starts]


SESSIONS = ring_sessions(200, 1500)
PAST = [session[:-1] for session in SESSIONS]


@pytest.fixture(scope="module")
def model():
    return Recommender(vector_size=24, workers=1).fit(PAST)


def items_of(answers):
    return [[item for item, _ in answer] for answer in answers]


def plain_scores(model, history):
    known = [item for item in history if item in model.wv_.key_to_index]
    query = sum(model.wv_[item] / (1 + age) for age, item in enumerate(reversed(known)))
    return dict(zip(model.wv_.index_to_key, model._outputs @ query / np.linalg.norm(query), strict=True))


def scored(answers, catalogue):
    ranks = [1 / (a.index(s[-1]) + 1) if s[-1] in a else 0 for a, s in zip(answers, SESSIONS, strict=True)]
    coverage = len(set().union(*answers)) / catalogue
    return {"hit_rate": np.mean(np.array(ranks) > 0), "mrr": np.mean(ranks), "coverage": coverage}


@pytest.mark.parametrize("include_seen", [False, True])
def test_answers_rank_the_products_of_a_history_and_the_output_vectors(model, include_seen):
    histories = [[150], [150, 7, 152, 9], [110, 250, 110], *PAST[:20]]
    for history, answer in zip(histories, model.recommend(histories, 5, include_seen=include_seen), strict=True):
        scores = {
            item: score for item, score in plain_scores(model, history).items() if include_seen or item not in history
        }
        assert items_of([answer])[0] == sorted(scores, key=scores.get, reverse=True)[:5]
        assert [score for _, score in answer] == pytest.approx([scores[item] for item, _ in answer], rel=1e-4)


def test_it_learns_the_direction_that_counting_misses(model):
    result = model.evaluate(SESSIONS, 3)
    assert result["model"]["hit_rate"] > result["cooccurrence"]["hit_rate"] > 5 * result["popularity"]["hit_rate"]


def test_a_history_without_known_items_gets_the_popular_ones(model):
    counts = collections.Counter(item for session in PAST for item in session)
    first, second, third = model.wv_.index_to_key[:3]
    answers = model.recommend([[], [150], [7], None], 2, exclude=[[], [], [first], []])
    assert items_of(answers) == [
        [first, second],
        items_of(model.recommend([[150]], 2))[0],
        [second, third],
        [first, second],
    ]
    assert answers[0][0][1] == pytest.approx(max(counts.values()) / counts.total())
    assert items_of(model.recommend([[]], allow=[third, 7])) == [[third]]


def test_filters_and_arrays(model):
    histories = pd.Series([[150], [250]], index=["a", "b"])
    items, scores = model.recommend(histories, 3, allow=[150, 151, 251], exclude={"b": [251], "a": []}, as_arrays=True)
    assert [sorted(row) for row in items.tolist()] == [[-1, 151, 251], [-1, 150, 151]]
    assert np.isnan(scores[:, 2]).all()
    assert model.recommend([]) == []
    assert len(model.recommend([[150]], 10**9)[0]) == len(model.wv_) - 1


def test_a_key_set_is_looked_up_once_for_each_model(model, monkeypatch):
    from w2vlite.vectors import Filter

    keys, calls, look_up = list(range(0, 300, 3)), [], Filter._rows
    other, prepared = Recommender(vector_size=4, epochs=1).fit(PAST[::-2]), KeySet(keys)
    expected = [each.recommend(PAST[:5], allow=keys) for each in (model, model, other)]
    monkeypatch.setattr(Filter, "_rows", lambda *args: calls.append(args) or look_up(*args))
    assert [each.recommend(PAST[:5], allow=prepared) for each in (model, model, other)] == expected
    assert len(calls) == 2
    assert model.recommend(PAST[:2], exclude=[prepared, prepared]) == model.recommend(PAST[:2], exclude=keys)
    assert model.wv_.most_similar(150, exclude=prepared, ignore_missing=True) == model.wv_.most_similar(
        150, exclude=keys, ignore_missing=True
    )
    with pytest.raises(KeyError, match="unknown key"):
        model.wv_.most_similar(150, allow=prepared)
    with pytest.raises(TypeError, match="not a mask"):
        KeySet(np.ones(3, bool))


def test_evaluate_agrees_with_recommend_and_with_plain_counting(model, caplog):
    result, size = model.evaluate(SESSIONS, 3), len(model.wv_)
    order = [item for item, _ in collections.Counter(item for session in PAST for item in session).most_common()]
    present = np.array([[item in session for item in order] for session in PAST], float)
    pairs = dict(zip(order, present.T @ present, strict=True))

    def best(scores, history):
        return [order[at] for at in np.argsort(-scores, kind="stable") if order[at] not in history][:3]

    def counted(decay):
        return [best(sum(pairs[item] * decay**age for age, item in enumerate(each[::-1])), each) for each in PAST]

    assert result["model"] == pytest.approx(scored(items_of(model.recommend(PAST, 3)), size))
    assert result["popularity"] == pytest.approx(scored([best(np.zeros(size), each) for each in PAST], size))
    expected = max((scored(counted(decay), size) for decay in (0.7, 1)), key=lambda scores: scores["hit_rate"])
    assert result["cooccurrence"] == pytest.approx(expected, abs=0.002)
    assert "too high" not in caplog.text
    model.evaluate(PAST)
    assert "too high" in caplog.text


EVENTS = {"who": ["b", "a", "b", "a", "b"], "what": [1, 2, 3, 4, 5], "when": [30, 9, 10, 9, 100]}


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("as_time", [int, pd.Timestamp.fromordinal, lambda day: str(np.datetime64(day, "D"))])
def test_events_are_grouped_by_user_and_sorted_by_time(table, as_time):
    events = table(EVENTS | {"when": [as_time(730000 + day) for day in EVENTS["when"]]})
    assert read_sessions(events, "who", "what", "when") == [[3, 1, 5], [2, 4]]
    assert read_sessions(events, "who", "what", None) == [[1, 3, 5], [2, 4]]


def test_a_table_trains_the_same_model_as_its_lists():
    events = pd.DataFrame(
        [(u, i, t) for u, each in enumerate(PAST) for t, i in enumerate(each)], columns=["u", "i", "t"]
    )
    settings = Recommender(vector_size=8, epochs=2, deterministic=True)
    from_table = clone(settings).fit(events.sort_values("t", kind="stable"), user="u", item="i", time="t")
    assert from_table.recommend(PAST[:9]) == settings.fit(PAST).recommend(PAST[:9])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"who": ["a", None, "a", "a", "a"]}, "'who' has no value at position 1"),
        ({"what": [1, 2, np.nan, 4, 5]}, "'what' has no value at position 2"),
        ({"when": pd.to_datetime([1, 2, 3, None, 5], utc=True)}, "'when' has no value at position 3"),
        ({"when": ["1/2/2020"] * 5}, "parse it as times"),
        ({"who": range(5)}, "no session has two items"),
    ],
)
def test_bad_events(change, message):
    with pytest.raises(ValueError, match=message):
        Recommender().fit(pd.DataFrame(EVENTS | change), user="who", item="what", time="when")


def test_bad_calls(model):
    with pytest.raises(ValueError, match="set user= to one of"):
        Recommender().fit(pd.DataFrame(EVENTS))
    with pytest.raises(NotFittedError):
        Recommender().recommend([[1]])
    with pytest.raises(TypeError, match="list of items"):
        model.recommend([150, 151])
    with pytest.raises(TypeError, match="another type"):
        model.recommend([["150"]])


@pytest.mark.parametrize("mmap", [None, "r"])
def test_saving(model, tmp_path, mmap):
    model.save(tmp_path / "shop")
    loaded, histories = Recommender.load(tmp_path / "shop", mmap=mmap), [[], *PAST[:9]]
    assert (
        loaded.recommend(histories)
        == pickle.loads(pickle.dumps(loaded)).recommend(histories)
        == model.recommend(histories)
    )
    assert isinstance(loaded._outputs, np.memmap) == bool(mmap)


def test_the_index_searches_by_product(model, tmp_path):
    pytest.importorskip("faiss")
    sessions = ring_sessions(4000, 12000)
    large, histories = Recommender(vector_size=32, workers=1).fit(sessions), [[], *sessions[:200]]
    large.build_index().save(tmp_path / "index")
    index = VectorIndex.load(tmp_path / "index", mmap="r")
    assert 2 * index.probes < index._scanner.nlist
    exact, found = (large.recommend(histories, indexer=each, as_arrays=True)[1] for each in (None, index))
    assert np.isclose(exact, found, atol=1e-4).mean() > 0.9
    for query in (lambda: model.recommend([[150]], indexer=index), lambda: large.wv_.most_similar(150, indexer=index)):
        with pytest.raises(ValueError, match="stale"):
            query()
