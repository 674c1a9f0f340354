"""The decoder of `Captioner` and `Seq2Seq`, and its search."""

import itertools

import numpy as np
import pytest

from tests.rnn.shapes import SHAPES, letters
from w2vlite.rnn import Captioner, Seq2Seq
from w2vlite.rnn._tape import Tape
from w2vlite.rnn._writers import beam_search


def test_a_beam_finds_what_greedy_search_misses():
    after = np.log([[1e-9, 0.6, 0.4], [0.4, 0.3, 0.3], [0.9, 0.05, 0.05]])
    results = [beam_search(lambda ids, state, _: (after[ids], state), np.zeros((1, 1)), width, 9) for width in (1, 2)]
    assert results == [[[1]], [[2]]]


def test_a_wide_beam_finds_the_likeliest_target():
    model = SHAPES["seq2seq"].fit(hidden_size=8, epochs=40, learning_rate=0.03, dropout=0)
    network, sources = model._network, [list("ab"), ["c"], list("edc"), []]
    targets = [list(tokens) for length in range(4) for tokens in itertools.product("ABCDE", repeat=length)]

    def loss(source, target):
        summary, memory = network.read(Tape(), [network.encoder.inputs.encode(source)])
        return network.decoder.loss_of(Tape(), summary, memory, network.decoder.encode([target])).loss

    for source, found in zip(sources, model.predict(sources, beam_width=200), strict=True):
        assert loss(source, found) <= min(loss(source, target) for target in targets) + 1e-4


def test_sources_do_not_affect_each_other():
    model, sources = SHAPES["seq2seq"].fit(hidden_size=8, epochs=20, learning_rate=0.03), letters(30, 1)
    assert model.predict(sources) == [model.predict([source])[0] for source in sources]
    assert max(map(len, model.predict(sources, max_length=2))) == 2
    assert model.predict([]) == []


@pytest.mark.parametrize(
    ("kind", "sources", "targets", "message"),
    [
        (Seq2Seq, ["cat"], [["K"]], "source at position 0 must be a list of tokens"),
        (Seq2Seq, [["c"]], [["K"], ["A"]], "1 sources but 2 targets"),
        (Seq2Seq, [["c"]], [[]], "every target is empty"),
        (Seq2Seq, [["c"] * 5001], [["K"]], "more than 5,000 tokens"),
        (Captioner, [[1, np.inf]], [["K"]], "has inf in row 0, column 1"),
        (Captioner, [[1, 2]], ["one"], "caption at position 0 must be a list of tokens"),
    ],
)
def test_bad_input(kind, sources, targets, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kind().fit(sources, targets)
