import numpy as np
import pandas as pd
import pytest

from w2vlite import KeyedVectors

DEGREES = {10: 0, 11: 10, 12: 25, 13: 80, 14: 95}


@pytest.fixture
def fan():
    vectors, angles = KeyedVectors(2), np.radians(list(DEGREES.values()))
    vectors.add_vectors(list(DEGREES), np.c_[np.cos(angles), np.sin(angles)])
    return vectors


@pytest.mark.parametrize("form", [list, iter, pd.Series, lambda sessions: list(map(np.array, sessions))])
def test_from_the_item_before(fan, form):
    hits, misses = [[14, 10, 11], [10, 12]], [[10, 13], [10, 99], [99, 11], [10, 10]]
    scores = fan.evaluate_sessions(form([*hits, *misses, [13], []]), topn=2)
    assert scores == pytest.approx({"hit_rate": 2 / 6, "mrr": (1 + 1 / 2) / 6, "coverage": 2 / 5})


def test_from_all_items_before(fan):
    sessions = [[14, 99, 12, 13]]
    assert fan.evaluate_sessions(sessions, 1)["hit_rate"] == 0
    assert fan.evaluate_sessions(sessions, 1, history="all") == {"hit_rate": 1, "mrr": 1, "coverage": 1 / 5}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([[[10]]], ValueError, "no session has two items"),
        ([["10 11"]], TypeError, "must be a list of items"),
        ([[10, 11]], TypeError, "must be a list of items"),
        ([[[10, 11]], 0], ValueError, "topn"),
        ([[[10, 11]], 5, "first"], ValueError, "history"),
    ],
)
def test_bad_input(fan, arguments, error, message):
    with pytest.raises(error, match=message):
        fan.evaluate_sessions(*arguments)
