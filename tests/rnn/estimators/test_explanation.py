import numpy as np
import pytest
from scipy.special import logit

from tests.rnn.cases import SMALL
from w2vlite.rnn import TextClassifier

RNG = np.random.default_rng(0)
LABELS = RNG.choice(["good", "bad", "dull"], 300).tolist()
TEXTS = [RNG.permutation([label, *RNG.choice(list("abcdefgh"), 6)]).tolist() for label in LABELS]


@pytest.fixture(scope="module", params=["one label", "several"])
def model(request):
    labels = LABELS if request.param == "one label" else [[label] for label in LABELS]
    return TextClassifier(**SMALL | {"word_dropout": 0.1}).fit(TEXTS, labels)


def test_the_deciding_token_comes_first_and_counts_against_other_classes(model):
    for text, label in zip(TEXTS[:20], LABELS, strict=False):
        assert [token for token, _ in model.explain(text)] == text
        assert max(model.explain(text), key=lambda pair: pair[1])[0] == label
        assert dict(model.explain(text, "dull" if label == "bad" else "bad"))[label] < 0


@pytest.mark.parametrize("copies", [1, 30])
def test_contributions_add_up_to_the_change_in_log_odds(model, copies):
    text = TEXTS[0] * copies
    with_text, without = logit(model.predict_proba([text, ["unknown"] * len(text)])[:, 0])
    assert sum(value for _, value in model.explain(text, model.classes_[0])) == pytest.approx(
        with_text - without, rel=0.05
    )


def test_odd_input(model):
    assert model.explain("") == []
    with pytest.raises(ValueError, match="'fine' is not among the classes"):
        model.explain("a good", "fine")
