"""A user's mistake is one line, and a bug keeps its traceback."""

import numpy as np
import pytest

from w2vlite import KeyedVectors


@pytest.mark.parametrize(
    ("bug", "kind"),
    [
        (lambda: len(None), TypeError),
        (lambda: {}["key"], KeyError),
        (lambda: [][0], IndexError),
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: np.ones(2) + np.ones(3), ValueError),
        (lambda: np.split(np.ones(2), None), TypeError),
    ],
)
def test_a_bug_is_not_blamed_on_the_user(cli, model, monkeypatch, bug, kind):
    monkeypatch.setattr(KeyedVectors, "most_similar", lambda *_, **__: bug())
    with pytest.raises(kind):
        cli("similar", model, "a1")


def test_mistakes_of_every_type_are_one_line(cli, model, text):
    assert "not in the vocabulary" in cli.error("similar", model, "nothing")
    assert "whole FastText model" in cli.error("convert", model, "out.bin", "--to", "fasttext")
    assert "no word of the corpus" in cli.error("train", text, "-o", "out", "--min-count", 10**6)
    assert "nonsense" in cli.error("train", text, "-o", "out", "--encoding", "nonsense")


def test_a_files_name_is_not_rewritten_as_an_option(cli, write):
    assert "runs/sample=2/empty" in cli.error("info", write("", "runs/sample=2/empty"))
