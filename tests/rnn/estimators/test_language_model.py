import numpy as np
import pytest

from tests.rnn.shapes import SHAPES
from w2vlite.rnn import LanguageModel


@pytest.fixture(scope="module")
def model():
    return SHAPES["language"].fit(300, hidden_size=32, embedding_size=16, epochs=80, learning_rate=0.02, dropout=0)


def test_perplexity_is_that_of_the_predicted_probabilities(model):
    tokens = ["the", "cat", "sat", "on", "a", "<unk>", "\n"]
    rows = model.predict_proba([tokens[:at] for at in range(len(tokens))])
    chances = [row[model.vocabulary_.index(token)] for row, token in zip(rows, tokens, strict=True)]
    assert model.perplexity("the cat sat on a sofa") == pytest.approx(np.exp(-np.log(chances).mean()), rel=1e-4)


def test_generate(model):
    assert model.generate("the dog", temperature=0, stop="\n") == ["sat", "on", "a", "log"]
    assert model.predict(["the cat sat on a"]) == ["mat"]
    first, again, other = (model.generate(length=200, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    hot = model.generate(length=200, temperature=1000, seed=0)
    assert (len(hot), set(hot)) == (200, set(model.vocabulary_) - {"<unk>"})


def test_draws_follow_the_probabilities(model):
    share = np.mean([model.generate("the", 1, seed=seed) == ["cat"] for seed in range(600)])
    assert share == pytest.approx(model.predict_proba(["the"])[0, model.vocabulary_.index("cat")], abs=0.06)


def test_characters_keep_their_spaces_however_the_file_was_saved():
    model = LanguageModel(tokenizer="characters", hidden_size=4, epochs=1).fit("\ufeff猫 狗\r\n" * 9)
    assert model.vocabulary_ == ["\n", "<unk>", "猫", "狗", " "]


def test_the_vocabulary_keeps_the_commonest():
    model = LanguageModel(max_vocab_size=4, hidden_size=4, epochs=1).fit("a b b c c c")
    assert model.vocabulary_ == ["\n", "<unk>", "c", "b"]


@pytest.mark.parametrize(("gap", "window", "is_learned"), [(12, 2, False), (12, 40, True), (1, 4, True)])
@pytest.mark.once
def test_truncation_loses_a_dependency_longer_than_the_window(gap, window, is_learned):
    def lines(count, rng):
        return [[key, *rng.choice(list("wxyz"), gap), "?", key.lower()] for key in rng.choice(["A", "B"], count)]

    rng = np.random.default_rng(0)
    settings = {"hidden_size": 32, "embedding_size": 8, "learning_rate": 0.01, "batch_size": 16, "dropout": 0}
    train, test = lines(1000, rng), lines(200, rng)
    epochs = 1 + 1500 * 16 * window // (1000 * (gap + 4))  # about the same number of steps
    model = LanguageModel(**settings, bptt_window=window, epochs=epochs, validation_fraction=0, workers=1, seed=0)
    predicted = model.fit(train).predict([line[:-1] for line in test])
    accuracy = np.mean([token == line[-1] for token, line in zip(predicted, test, strict=True)])
    assert accuracy > 0.95 if is_learned else accuracy < 0.65
