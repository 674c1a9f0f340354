import numpy as np
import pytest

from tests.rnn.cases import SMALL
from w2vlite.rnn import SequenceTagger, TextClassifier
from w2vlite.rnn._tagger import span_f1


def readings(count, seed):
    rng = np.random.default_rng(seed)
    return [1000 + 50 * rng.choice([-1.0, 1.0], (rng.integers(2, 8), 3)) for _ in range(count)]


@pytest.mark.parametrize(
    ("kind", "label"),
    [(SequenceTagger, lambda rows: (rows[:, 1] > 1000).tolist()), (TextClassifier, lambda rows: rows[0, 2] > 1000)],
)
def test_feature_vectors(kind, label, tmp_path):
    train, test = readings(200, 0), readings(50, 1)
    kind(**SMALL).fit(train, list(map(label, train))).save(tmp_path / "model")
    model = kind.load(tmp_path / "model")
    assert model.score(test, list(map(label, test))) > 0.95
    with pytest.raises(ValueError, match=r"position 1 must have the shape \(rows, 3\)"):
        model.predict([test[0], np.ones((2, 4))])
    with pytest.raises(ValueError, match="has nan in row 0, column 1"):
        model.predict([[[1, np.nan, 1]]])


def test_spelling_labels_words_that_it_never_met():
    rng = np.random.default_rng(0)
    texts = [
        ["".join(rng.choice(list("aAbBcC"), 9)).capitalize(), "".join(rng.choice(list("abc"), 9))] for _ in range(200)
    ]
    texts = [rng.permutation(text).tolist() for text in texts]
    labels = [["name" if word.istitle() else "other" for word in text] for text in texts]
    model = SequenceTagger(**SMALL | {"word_dropout": 0.5}).fit(texts, labels)
    assert model.predict([["Cab", "cab"], [], ["bab", "Bab"]]) == [["name", "other"], [], ["other", "name"]]


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ([["a", "b"]], [["x"]], "position 0 has 2 tokens but 1 labels"),
        (["a b"], [["x", "y"]], "must be a list of tokens"),
        ([["a", "b"]], ["xy"], "not a single string"),
        ([["a", "b"]], [["x", None]], "missing value"),
        ([[]], [[]], "every sequence is empty"),
    ],
)
def test_bad_input(texts, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SequenceTagger().fit(texts, labels)


@pytest.mark.parametrize(
    ("predicted", "f1"),
    [
        ("B-NP I-NP O B-VP B-VP", 1),
        ("I-NP E-NP O S-VP I-VP", 1),
        ("B-NP I-NP O B-VP I-VP", 0.4),
        ("B-NP I-VP O B-VP B-VP", 4 / 7),
        ("O O O O O", 0),
    ],
)
def test_span_f1(predicted, f1):
    assert span_f1([predicted.split()], [["B-NP", "I-NP", "O", "B-VP", "B-VP"]]) == pytest.approx(f1)
