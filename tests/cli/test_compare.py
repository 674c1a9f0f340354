import json
import math

import pytest
from click.testing import CliRunner

from tests.helpers import as_text
from w2vlite import comparison
from w2vlite.cli import main


def compare(write, topics, *flags):
    rated = "".join(f"A{k},a{k + 1},9\na{k},b{k},1\n" for k in range(19))
    corpus, pairs = write(as_text(topics[:8000])), write(f"\ufeffone,other,rating\n{rated}a1,unknown,5", "a|b.csv")
    result = CliRunner().invoke(main, ["compare", str(corpus), "--pairs", str(pairs), "--vector-size", "8", *flags])
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.slow
def test_every_method_gets_a_row(write, topics, wordnet):
    rows = {row["method"]: row for row in json.loads(compare(write, topics, "--json"))}
    assert list(rows) == list(comparison.METHODS)
    assert rows.pop("one-hot")["spearman"] == {"a|b": None}
    assert all(row["spearman"]["a|b"] > 0.8 for name, row in rows.items() if name != "WordNet paths")
    assert all(row["pairs"] == {"a|b": 38} and row["seconds"] > 0 for row in rows.values())
    likelihoods = [row["log_likelihood"] for row in rows.values() if row["log_likelihood"]]
    assert likelihoods == pytest.approx([-math.log(20)] * 4, abs=0.1)


def test_the_table_has_a_smaller_vocabulary_for_the_exact_softmax(write, topics, monkeypatch):
    monkeypatch.setattr(comparison, "METHODS", dict.fromkeys(["one-hot", "WordNet paths", "skip-gram, exact softmax"]))
    monkeypatch.setenv("WNSEARCHDIR", "nowhere")
    header, _, one_hot, exact, *_ = compare(write, topics, "--softmax-words", "40").splitlines()
    assert "a\\|b" in header
    assert int(exact.split("|")[2]) <= 40 < int(one_hot.split("|")[2])
