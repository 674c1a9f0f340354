import itertools
import re

import numpy as np
import pytest
from scipy.special import logsumexp

from tests.rnn.cases import SMALL, assert_close, slopes
from w2vlite.rnn import Sequences, SequenceTagger, softmax
from w2vlite.rnn._tagger import find_spans, span_report, transition_scores, viterbi
from w2vlite.rnn._tape import crf_gradients

# Each scheme's labels, and the sequences of them that are legal.
SCHEMES = {
    "BIO": ("B-a B-b I-a I-b O", r"(O|B-a(I-a)*|B-b(I-b)*)*"),
    "BILOU": ("B-a B-b I-a L-a L-b O U-a", r"(O|U-a|B-a(I-a)*L-a|B-bL-b)*"),
    "BMES": ("B E M S", r"(S|BM*E)*"),
}


@pytest.mark.parametrize(("labels", "legal"), SCHEMES.values(), ids=SCHEMES)
@pytest.mark.parametrize("length", range(5))
def test_viterbi_finds_the_best_legal_sequence(labels, legal, length):
    classes = np.array(labels.split())
    paths = itertools.product(range(len(classes)), repeat=length)
    paths = [list(path) for path in paths if re.fullmatch(legal, "".join(classes[list(path)]))]
    for scores in np.random.default_rng(0).normal(size=(10, length, len(classes))):
        assert viterbi(scores, transition_scores(tuple(classes))).tolist() == max(
            paths, key=lambda path: scores[range(length), path].sum()
        )


@pytest.mark.parametrize("letters", ["BI", "BIES"])
@pytest.mark.filterwarnings("ignore")
def test_the_report_is_seqevals(letters):
    metrics = pytest.importorskip("seqeval.metrics")
    labels = ["O", *(f"{letter}-{kind}" for letter in letters for kind in ("NP", "X-Y"))]
    right, predicted = np.random.default_rng(0).choice(labels, (2, 60, 5)).tolist()
    predicted[0][0], right[1][0] = "B-only predicted", "B-only true"
    expected = metrics.classification_report(right, predicted, output_dict=True)
    assert span_report(predicted, right) == {name: pytest.approx(row) for name, row in expected.items()}


@pytest.mark.parametrize("labels", ["B-x L-x O U-x", "B-x E-x O S-x", "B-x I-x O B-x"])
def test_spans_in_each_scheme(labels):
    assert find_spans(labels.split()) == [(0, 2, "x"), (3, 4, "x")]


@pytest.mark.parametrize("first", ["B-NP", "I-NP"], ids=["BIO", "IOB1"])
def test_a_tagger_keeps_to_the_scheme_that_it_learned(first):
    texts, labels = [["the", "dog", "ran"]] * 40, [[first, "I-NP", "O"]] * 39 + [["B-NP", "I-NP", "O"]]
    tagger = SequenceTagger(**SMALL, bidirectional=False).fit(texts, labels)
    assert tagger.predict_proba([["dog"]])[0].argmax() == 1  # I-NP
    assert (tagger.predict([["dog"], []]) == [["I-NP"], []]) == (first == "I-NP")
    assert tagger.predict_spans(texts[:1]) == [[(0, 2, "NP")]]
    assert tagger.span_report(texts, labels)["NP"] == {"precision": 1, "recall": 1, "f1-score": 1, "support": 40}


def test_the_crf_gradients_by_listing_every_sequence():
    rng, lengths, weights = np.random.default_rng(0), np.array([2, 0, 4, 1]), np.array([2, 9, 1, 0.5])
    scores, transitions, targets = rng.normal(size=(7, 3)), rng.normal(size=(4, 3)), rng.integers(3, size=7)

    def loss(scores, transitions):
        def total(rows, path):
            return scores[rows, path].sum() + transitions[[-1, *path[:-1]], path].sum()

        pairs = zip(np.split(np.arange(7), np.cumsum(lengths)[:-1]), weights, strict=True)
        return sum(
            weight
            * (
                logsumexp([total(rows, list(path)) for path in itertools.product(range(3), repeat=len(rows))])
                - total(rows, targets[rows])
            )
            for rows, weight in pairs
            if len(rows)
        )

    d_scores, d_transitions = crf_gradients(
        Sequences(softmax(scores), lengths), targets, transitions, weights.repeat(lengths)
    )
    assert_close(d_scores, slopes(lambda moved: loss(moved, transitions), scores))
    assert_close(d_transitions, slopes(lambda moved: loss(scores, moved), transitions))


def test_learned_transitions_settle_what_the_words_leave_open(tmp_path):
    texts, labels = [["a", "a"]] * 60, [["B-x", "B-y"]] * 20 + [["B-y", "B-x"]] * 20 + [["B-z", "B-z"]] * 20
    tagger = SequenceTagger(**SMALL, warm_start=True).fit(texts, labels)
    tagger.set_params(learning_rate=0).fit([*texts, ["b"]], [*labels, ["B-a"]]).compress().save(tmp_path / "model")
    transitions = SequenceTagger.load(tmp_path / "model")._transition_scores()
    assert transitions[1:4, 1:4].argmax(axis=1).tolist() == [1, 0, 2]
