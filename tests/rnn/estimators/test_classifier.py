"""What the classifier learns, and from what."""

import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.helpers import press_ctrl_c, run_python
from tests.rnn.cases import KINDS, PETS, SMALL, ordered_texts, pet_vectors
from w2vlite.rnn import NotFittedError, TextClassifier

TEXTS, LABELS = ordered_texts(300)
TEST = ordered_texts(100, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return TextClassifier(**SMALL).fit(TEXTS, LABELS)


@pytest.mark.once
def test_the_defaults_learn_word_order():
    assert TextClassifier(seed=0).fit(TEXTS, LABELS).score(*TEST) > 0.95


def test_the_defaults_learn_four_texts():
    texts, labels = ["good film", "bad film", "great plot", "awful plot"], [True, False, True, False]
    assert TextClassifier(seed=0).fit(texts, labels).predict(texts).tolist() == labels


@pytest.mark.parametrize(
    "settings",
    [
        {"cell": "gru", "pooling": "mean"},
        {"cell": "rnn", "pooling": "last"},
        {"bidirectional": False, "pooling": "last"},
        {"num_layers": 2},
        {"optimizer": "sgd", "learning_rate": 0.3},
        {"tokenizer": "characters"},
        {"bptt_window": 3},
    ],
    ids=str,
)
def test_other_networks_learn_it_too(fitted, settings):
    other = TextClassifier(**SMALL | settings).fit(TEXTS, LABELS)
    assert other.score(*TEST) > 0.9
    assert not np.array_equal(other.predict_proba(TEXTS), fitted.predict_proba(TEXTS))


def test_a_seed_repeats_on_threads_and_threads_share_one_gradient(monkeypatch):
    monkeypatch.setenv("W2VLITE_CORES", "3")

    def fit(**settings):
        return (
            TextClassifier(**SMALL | {"batch_size": 100, "epochs": 2} | settings)
            .fit(TEXTS, LABELS)
            .predict_proba(TEXTS)
        )

    np.testing.assert_array_equal(fit(workers=3, dropout=0.3), fit(workers=3, dropout=0.3))
    monkeypatch.setattr("w2vlite.rnn._tape.Tape.thin", lambda self, rows: rows)  # each thread draws for itself
    np.testing.assert_allclose(fit(workers=3), fit(workers=1), atol=1e-4)
    assert not np.allclose(fit(seed=1), fit(), atol=1e-4)


def test_probabilities(fitted):
    chances = fitted.predict_proba(TEXTS * 20)[: len(TEXTS)]  # enough to be divided among threads
    assert chances.sum(axis=1) == pytest.approx(1)
    assert fitted.classes_[chances.argmax(axis=1)].tolist() == fitted.predict(TEXTS).tolist()
    np.testing.assert_allclose(chances, [fitted.predict_proba([text])[0] for text in TEXTS], atol=1e-5)
    assert (fitted.predict([]).shape, fitted.predict_proba([]).shape) == ((0,), (0, 2))


def test_strings_tokens_and_case_agree(fitted):
    chances = fitted.predict_proba(["cat a dog", ["cat", "a", "dog"], "\ufeffCat\tA  DOG\r\n", ("CAT", "a", "dog")])
    np.testing.assert_allclose(chances, chances[[0] * 4], atol=1e-6)
    cased = TextClassifier(**SMALL, lowercase=False).fit(["us", "US"] * 20, KINDS)
    assert cased.predict(["us", "US"]).tolist() == [0, 1]


def test_tokens_may_be_integers():
    assert TextClassifier(**SMALL).fit([[7, 0], [7, 1]] * 20, KINDS).predict(np.array([[7, 1], [7, 0]])).tolist() == [
        1,
        0,
    ]


def test_empty_unknown_and_very_long_texts():
    long = "a b " * 50_000
    model = TextClassifier(**SMALL | {"epochs": 1}).fit([*TEXTS, "", [], long], [*LABELS, "cat", "dog", "dog"])
    chances = model.predict_proba(["", " \n", [], "never seen", long, long + "cat dog"])
    assert chances.sum(axis=1) == pytest.approx(1)
    assert not np.array_equal(chances[-1], chances[-2])  # the end of a long text is read


def test_chinese_is_segmented():
    texts = ["这家酒店非常干净", "这家酒店非常吵闹", "房间很干净", "房间很吵闹"] * 10
    model = TextClassifier(**SMALL).fit(texts, KINDS)
    assert model.tokenizer_ == "chinese"
    assert model.predict(["酒店很干净", "房间非常吵闹"]).tolist() == [0, 1]
    np.testing.assert_array_equal(model.predict_proba(["酒店 很干净"]), model.predict_proba([["酒店", "很", "干净"]]))


def test_only_chinese_needs_jieba():
    program = """
        import pytest
        from w2vlite.rnn import TextClassifier
        sys.modules["jieba"] = None
        print(TextClassifier(epochs=1).fit([*["a dog"] * 10, "my 猫"], [*[1] * 10, 0]).tokenizer_)
        with pytest.raises(ModuleNotFoundError, match='the extra "chinese"'):
            TextClassifier().fit(["好", "坏"], [0, 1])
    """
    assert run_python(program) == "words\n"


def test_own_tokenizer():
    model = TextClassifier(**SMALL, tokenizer=lambda text: iter(text.split("|"))).fit(["a b|c", "a|b c"] * 20, KINDS)
    assert model.predict([["a b", "c"], ["a", "b c"]]).tolist() == [0, 1]


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_given_vectors_reach_words_that_training_never_met(freeze, scale):
    vectors = pet_vectors(scale)
    model = TextClassifier(vectors, **SMALL, freeze_embeddings=freeze).fit(PETS, KINDS)
    np.testing.assert_array_equal(vectors.vectors, pet_vectors(scale).vectors)
    vectors.vectors[:] = 0
    assert model.predict(["my kitten", "my Puppy"]).tolist() == [0, 1]
    # "kitten" was given the same vector as "cat".
    assert np.array_equal(model.predict_proba(["my cat"]), model.predict_proba(["my kitten"])) == freeze


def test_words_without_a_frozen_vector_are_learned():
    model = TextClassifier(pet_vectors(), **SMALL, freeze_embeddings=True).fit(["cat ?", "cat !"] * 20, KINDS)
    assert model.predict(["cat ?", "cat !"]).tolist() == [0, 1]


@pytest.mark.parametrize("pretrain_epochs", [0, 5])
def test_vectors_from_scratch_start_from_skip_gram(topics, pretrain_epochs):
    settings = SMALL | {"learning_rate": 0, "epochs": 1, "pretrain_epochs": pretrain_epochs}
    model = TextClassifier(**settings).fit(topics[:5000], [text[0][0] for text in topics[:5000]])
    chances = model.predict_proba(["a0", "a1", "b0"])
    apart = np.linalg.norm(chances[1:] - chances[0], axis=1)
    assert (apart[0] < apart[1] / 5) == bool(pretrain_epochs)


def test_early_stopping_returns_to_the_best_epoch():
    texts, noise = [f"w{number}" for number in range(400)], np.random.default_rng(0).integers(2, size=400)
    settings = SMALL | {"validation_fraction": 0.2, "batch_size": 2, "patience": 2, "epochs": 50}
    model = TextClassifier(**settings).fit(texts, noise)
    best = max(model.history_, key=lambda epoch: (epoch["held_out_accuracy"], -epoch["held_out_loss"]))["epoch"]
    lowest = min(model.history_, key=lambda epoch: epoch["held_out_loss"])["epoch"]
    assert len(model.history_) == max(best, lowest) + 2 < 50
    shorter = TextClassifier(**settings | {"epochs": best}).fit(texts, noise)
    np.testing.assert_array_equal(model.predict_proba(texts), shorter.predict_proba(texts))


def test_history(fitted):
    first, *_, last = fitted.history_
    assert (first["epoch"], last["epoch"]) == (1, SMALL["epochs"])
    assert last["loss"] < first["loss"] / 2
    assert 0 < first["gradient_norm"] < first["max_gradient_norm"]


def test_gradient_norms_vanish_towards_the_start():
    settings = SMALL | {"cell": "gru", "pooling": "last", "bidirectional": False, "epochs": 1}
    norms, empty = TextClassifier(**settings).fit(TEXTS, LABELS).gradient_norms(["a " * 40, ""], ["cat", "dog"])
    assert (norms.shape, empty.shape) == ((40, 1), (0, 1))
    assert 0 < norms[0, 0] < norms[-1, 0] / 100


def test_divergence_says_what_to_change_and_keeps_the_earlier_fit():
    model = TextClassifier(**SMALL).fit(PETS, KINDS)
    with pytest.raises(FloatingPointError, match="lower learning_rate"):
        model.set_params(optimizer="sgd", learning_rate=1e38, clip_norm=None).fit(TEXTS, LABELS)
    assert model.predict(PETS).tolist() == KINDS


def test_ctrl_c_leaves_no_thread_behind():
    timer = threading.Timer(0.5, press_ctrl_c)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        TextClassifier(**SMALL | {"epochs": 10**6, "workers": 2, "batch_size": 100}).fit(TEXTS, LABELS)
    timer.join()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("w2vlite")]


def test_scikit_learn():
    model = TextClassifier(pet_vectors(), **SMALL)
    assert is_classifier(model)
    assert model.fit(texts=PETS, labels=KINDS).predict(texts=PETS).tolist() == KINDS
    assert repr(clone(TextClassifier(cell="gru", hidden_size=128))) == "TextClassifier(cell='gru')"
    assert cross_val_score(model, PETS, KINDS, cv=2, scoring="roc_auc").tolist() == [1, 1]
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), model)
    search = GridSearchCV(pipeline, {"textclassifier__learning_rate": [0, 0.02]}, cv=2, scoring="neg_log_loss")
    assert search.fit(PETS, KINDS).best_params_ == {"textclassifier__learning_rate": 0.02}
    assert search.best_estimator_.score(PETS, KINDS) == 1


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_pandas_columns(fitted, dtype):
    table = pd.DataFrame({"text": TEXTS, "label": LABELS}, index=range(len(TEXTS), 0, -1)).astype(dtype)
    model = TextClassifier(**SMALL).fit(table["text"], table["label"])
    np.testing.assert_array_equal(model.predict_proba(table[["text"]]), fitted.predict_proba(TEXTS))


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], [0], "2 texts but 1 labels"),
        ([], [], "no texts"),
        (["a", None], [0, 1], "texts has a missing value .* position 1"),
        (pd.Series(["a", None], dtype="string"), [0, 1], "texts has a missing value"),
        (["a", "b"], np.array([0, np.nan]), "labels has a missing value"),
        (["a", "b"], ["x", "x"], "at least two classes"),
        (["a", "b"], ["1", 1], "mix strings and numbers"),
        (["a", "b"], [0.5, 1], "whole number"),
        (["a", "b"], [{"x": 0}, {"x": 1}], "one string or whole number"),
        ("ab", [0, 1], "not a single string"),
        ({"a", "b"}, [0, 1], "not set"),
        (pd.DataFrame({"x": ["a", "b"], "y": [0, 1]}), [0, 1], "one column"),
        (["a", 5], [0, 1], "position 1 must be a string or a list"),
        ([b"a", b"b"], [0, 1], "position 0 must be a string or a list"),
        ([["a"], [0.5]], [0, 1], "a token is a string or an integer"),
        (["", " "], [0, 1], "every text is empty"),
        (["a", iter(int, 1)], [0, 1], "more than 1,000,000 tokens"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data(texts, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextClassifier().fit(texts, labels)


@pytest.mark.parametrize(
    "setting",
    [
        {"cell": "LSTM2"},
        {"pooling": "sum"},
        {"tokenizer": "jieba"},
        {"tokenizer": str.lower},
        {"optimizer": None},
        {"embeddings": "vectors.bin"},
        {"embeddings": pet_vectors(np.nan)},
        {"embedding_size": 7, "embeddings": pet_vectors()},
        {"freeze_embeddings": True},
        {"pretrain_epochs": -1},
        {"hidden_size": 0},
        {"dropout": 1},
        {"word_dropout": -1},
        {"validation_fraction": 1},
        {"learning_rate": -1},
        {"clip_norm": 0},
        {"bptt_window": 0},
        {"epochs": 0},
        {"workers": 0},
        {"seed": -1},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_bad_settings_are_named(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        TextClassifier(**setting).fit(PETS, KINDS)


def test_other_misuse(fitted):
    with pytest.raises(NotFittedError, match="call fit first"):
        TextClassifier().predict(["a"])
    with pytest.raises(ValueError, match="Invalid parameter 'size'"):
        TextClassifier().set_params(size=3)
    with pytest.raises(ValueError, match="none of the texts' words"):
        TextClassifier(pet_vectors()).fit(["x", "y"], [0, 1])
    with pytest.raises(ValueError, match="not of the same type"):
        fitted.score(["a"], [0])
