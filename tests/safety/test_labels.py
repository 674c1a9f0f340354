"""Labelled data is matched by its labels."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.helpers import SMALL, TINY, assert_same_weights, random_vectors
from w2vlite import Word2Vec, rnn

NETWORK = {"hidden_size": 4, "epochs": 2, "workers": 1, "seed": 0}
IDS = [104, 101, 103, 100, 102]


def keys_of(answer):
    return {key for key, _ in answer}


@pytest.mark.parametrize("ids", [IDS, list("ebdac"), [4, 1, 3, 0, 2]])
@pytest.mark.parametrize(
    "form",
    [dict, pd.Series, lambda flags: pd.Series(flags, dtype="boolean"), lambda flags: pd.Series(flags).to_frame()],
)
def test_booleans_are_matched_by_key(ids, form):
    wv, (first, second, third, fourth, fifth) = random_vectors(ids), sorted(ids)
    flags = form({second: True, first: False, third: True, fifth: False, fourth: False})
    query = np.ones(8, np.float32)
    assert keys_of(wv.most_similar(query, allow=flags)) == {second, third}
    assert keys_of(wv.most_similar_batch([query], exclude=flags)[0]) == {first, fourth, fifth}
    assert keys_of(wv.most_similar(query, allow=form({second: True, first: False}))) == {second}


@pytest.mark.parametrize(
    ("ids", "options", "message"),
    [
        (IDS, {"exclude": ["101"]}, "of another type"),
        (IDS, {"allow": [100, "101"]}, "of another type"),
        (IDS, {"exclude": {"101": False}}, "of another type"),
        (list(map(str, IDS)), {"exclude": [101]}, "of another type"),
        (list(map(str, IDS)), {"allow": np.array([1, 3])}, "of another type"),
        (list("abcde"), {"exclude": [b"a"]}, "of another type"),
        (IDS, {"allow": {100: 0, 101: 7}}, "True or False for each key"),
        (IDS, {"allow": pd.Series({100: 0, 101: 1, 102: 0})}, "astype"),
        (IDS, {"allow": pd.Series({100: True, 101: None})}, "astype"),
        ([4, 1, 3, 0, 2], {"allow": pd.Series([True] * 5)}, "could be its keys or the rows"),
    ],
)
def test_a_filter_that_would_be_misread_is_refused(ids, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        random_vectors(ids).most_similar(ids[0], ignore_missing=True, **options)


def test_ids_of_the_wrong_type_are_no_misses():
    wv = random_vectors(IDS)
    for query in (lambda: wv.most_similar("101", ignore_missing=True), lambda: wv.evaluate_sessions([["100", "101"]])):
        with pytest.raises(TypeError, match="of another type"):
            query()


@pytest.mark.parametrize("of_queries", [dict, pd.Series])
@pytest.mark.parametrize("of_lists", [dict, pd.Series])
def test_each_user_gets_their_own_exclusions_and_negatives(of_queries, of_lists):
    wv, baskets = random_vectors(IDS), of_queries({"ann": [100], "bo": [101], "cy": [102]})
    lists = of_lists({"di": [100], "bo": [103, 104], "ann": [101]})
    for name in ("exclude", "negative"):
        expected = wv.most_similar_batch([[100], [101], [102]], **{name: [[101], [103, 104], []]})
        assert wv.most_similar_batch(baskets, **{name: lists}) == expected


@pytest.mark.parametrize(
    ("baskets", "lists", "message"),
    [
        ([[100]], {"ann": [101]}, "pass both as dicts"),
        ({1: [100]}, {"1": [101]}, "has none for 1"),
        (pd.Series([[100], [101]]), pd.Series({1: [102], 7: [103]}), "has none for 0"),
        ({"ann": [100]}, pd.Series([[101], [102]], ["ann", "ann"]), "more than once"),
    ],
)
def test_users_that_cannot_be_matched_are_refused(baskets, lists, message):
    with pytest.raises((TypeError, ValueError), match=message):
        random_vectors(IDS).most_similar_batch(baskets, exclude=lists)


def test_a_networks_columns_are_matched_by_their_index():
    table = pd.DataFrame({"text": ["an oak", "a fir", "a pine"], "label": [0, 1, 1], "weight": [1, 2, 9]}, list("xyz"))
    other = table[::-1]
    fits = [rnn.TextClassifier(**NETWORK).fit(table.text, each.label, each.weight) for each in (table, other)]
    np.testing.assert_array_equal(*(model.predict_proba(table.text) for model in fits))
    assert fits[0].score(table.text, other.label, other.weight) == fits[0].score(table.text, table.label, table.weight)
    with pytest.raises(ValueError, match="same index as their examples, but in another order"):
        fits[0].fit((numbered := table.reset_index()).text, numbered.label[::-1])


def test_sentence_weights_are_matched_by_their_index():
    sentences, weights = pd.Series(TINY, range(1, 21)), pd.Series(np.linspace(0, 1, 20), range(1, 21))
    assert_same_weights(*(Word2Vec(sentences, sentence_weights=w, sample=0, **SMALL) for w in (weights, weights[::-1])))


def test_a_captioners_features_are_matched_by_name():
    features = pd.DataFrame({"x": [-1.0, 1] * 20, "y": [1.0, -1] * 20})
    model = rnn.Captioner(**NETWORK | {"epochs": 80, "learning_rate": 0.05}).fit(features, [["west"], ["east"]] * 20)
    assert model.predict(features[["y", "x"]][:2]) == [["west"], ["east"]]


def test_each_json_row_keeps_its_own_keys(cli, write, tmp_path):
    rnn.TextClassifier(**NETWORK).fit(["an oak", "a fir"], ["a", "b"]).save("model")
    rows = [{f"key{number}": None, "text": "an oak"} for number in range(300)]
    cli("classify", "predict", "model", write("\n".join(map(json.dumps, rows)), "in.jsonl"), "-o", "out.jsonl")
    written = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert list(map(list, written)) == [[*row, "predicted", "probability"] for row in rows]


def test_a_tagger_remembers_its_columns(cli, write):
    file = write("1 an D x\n2 old A x\n3 oak N x\n\n" * 20)
    assert "--token-column 2" in cli.error("tag", "train", file, "-o", "model")
    cli("tag", "train", file, "-o", "model", "--token-column", 2, "--label-column", 3, "--epochs", 20, "--seed", 0)
    for text in (file, write("an\nold\noak\n", "tokens.txt")):
        assert cli.json("tag", "predict", "model", text)[0]["tokens"] == ["an", "old", "oak"]
    assert cli.json("tag", "evaluate", "model", file)["accuracy"] == 1
