"""With `bptt_window`, a long text trains in pieces."""

import tracemalloc

import numpy as np
import pytest

from tests.rnn.cases import SMALL
from w2vlite.rnn import SequenceTagger, TextClassifier, _encoder

WORDS = np.random.default_rng(0).choice(list("abcdef"), 100_000).tolist()
ONE_STEP = SMALL | {"optimizer": "sgd", "learning_rate": 1, "epochs": 1, "hidden_size": 5, "embedding_size": 4}


@pytest.mark.parametrize("pooling", ["max", "mean", "last", "a tagger"])
@pytest.mark.parametrize(("num_layers", "bidirectional"), [(1, False), (1, True), (3, True)])
def test_pieces_train_as_the_whole_text_does(pooling, num_layers, bidirectional, monkeypatch):
    texts = [WORDS[:44], WORDS[50:54], WORDS[60:84]]  # whole windows, which then match in both directions
    settings = ONE_STEP | {"num_layers": num_layers, "bidirectional": bidirectional, "bptt_window": 4}
    kind, labels = (SequenceTagger, texts) if pooling == "a tagger" else (TextClassifier, [0, 1, 0])
    settings |= {"pooling": pooling} if kind is TextClassifier else {}
    monkeypatch.setattr("w2vlite.rnn._tape.Tape.thin", lambda self, rows: rows)  # pieces would shift its draws
    models = []
    for piece_tokens in (1000, 10):
        monkeypatch.setattr(_encoder, "PIECE_TOKENS", piece_tokens)
        models.append(kind(**settings).fit(texts, labels, [1, 2, 3], validation_data=(texts, labels)))
    whole, pieces = ({**model.history_[0], "seconds": 0} for model in models)
    assert pieces == pytest.approx(whole, rel=1e-4)


def test_a_piece_has_the_same_dropout_each_time_that_it_runs(monkeypatch):
    monkeypatch.setattr(_encoder, "PIECE_TOKENS", 10)
    results, run = {}, _encoder.Encoder._run

    def spy(self, tape, encoded, start):
        states, final = run(self, tape, encoded, start)
        results.setdefault(encoded[0].tobytes(), set()).add(states.rows.tobytes())
        return states, final

    monkeypatch.setattr(_encoder.Encoder, "_run", spy)
    settings = ONE_STEP | {"dropout": 0.5, "word_dropout": 0.3, "bidirectional": False, "bptt_window": 5}
    TextClassifier(**settings).fit([WORDS[:40], []], [0, 1])
    assert list(map(len, results.values())) == [1] * 5


@pytest.mark.once
def test_memory_does_not_follow_the_length():
    model = TextClassifier(**ONE_STEP | {"hidden_size": 32, "bptt_window": 50, "pretrain_epochs": 0}).fit(
        ["a", "b"], [0, 1]
    )
    tracemalloc.start()
    model.fit([WORDS, ["a"]], [0, 1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(WORDS) * 2 * 32 * 4 / 2  # half of what the states alone would take


def test_gradient_norms_show_the_truncation():
    settings = ONE_STEP | {"pooling": "last", "bidirectional": False, "bptt_window": 4}
    (norms,) = TextClassifier(**settings).fit(["a", "b"], [0, 1]).gradient_norms([WORDS[:12]], [0])
    assert (norms[:, 0] > 0).tolist() == [False] * 8 + [True] * 4
