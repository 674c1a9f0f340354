import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from scipy import sparse
from sklearn.model_selection import cross_val_score

from tests.rnn.cases import SMALL
from w2vlite.rnn import TextClassifier
from w2vlite.rnn._examples import read_labels

NAMES = ["ash", "elm", "oak"]
MATRIX = (np.arange(80)[:, np.newaxis] >> np.arange(3)) % 2
LISTS = [[name for name, has in zip(NAMES, row, strict=True) if has] for row in MATRIX]
TEXTS = [" ".join(["a", *names]) for names in LISTS]


@pytest.fixture(scope="module")
def fitted():
    return TextClassifier(**SMALL).fit(TEXTS, LISTS)


@pytest.mark.parametrize(
    "form", [list, pd.Series, pa.array, lambda lists: map(set, lists), lambda lists: [each * 2 for each in lists]]
)
def test_lists_give_lists(fitted, form):
    model = TextClassifier(**SMALL).fit(TEXTS, form(LISTS))
    assert (model.predict(TEXTS), model.classes_.tolist(), model.score(TEXTS, form(LISTS))) == (LISTS, NAMES, 1)
    np.testing.assert_array_equal(model.predict_proba(TEXTS), fitted.predict_proba(TEXTS))


@pytest.mark.parametrize(
    "form", [np.array, np.bool_, np.float32, np.ndarray.tolist, pd.DataFrame, scipy.sparse.csr_array]
)
def test_a_matrix_gives_a_matrix(fitted, form):
    model = TextClassifier(**SMALL).fit(TEXTS, form(MATRIX))
    predicted = model.predict(TEXTS)
    assert scipy.sparse.issparse(predicted) == scipy.sparse.issparse(form(MATRIX))
    np.testing.assert_array_equal(scipy.sparse.csr_array(predicted).toarray(), MATRIX)
    np.testing.assert_array_equal(model.predict_proba(TEXTS), fitted.predict_proba(TEXTS))


def test_columns_keep_their_names_and_order_even_if_empty():
    frame = pd.DataFrame(MATRIX, columns=["z", "b", "c"]).assign(never=0)
    model = TextClassifier(**SMALL).fit(TEXTS, frame)
    assert (model.classes_.tolist(), model.predict(TEXTS).tolist()) == (list(frame), frame.values.tolist())
    assert model.score(TEXTS, frame[["c", "never", "z", "b"]]) == 1


def test_the_threshold(fitted, tmp_path):
    assert fitted.predict(["a"], threshold=0) == [NAMES]
    fitted.save(tmp_path / "model")
    assert TextClassifier.load(tmp_path / "model").set_params(threshold=1).predict(TEXTS[-1:]) == [[]]
    assert (fitted.predict([]), fitted.multi_label_) == ([], True)


def test_held_out_figures_and_class_weights():
    labels = [["common"]] * 30 + [["common", "rare"]] * 10
    settings = SMALL | {"batch_size": 40, "epochs": 150, "class_weight": {"rare": 9}}
    assert TextClassifier(**settings).fit(["a"] * 40, labels).predict_proba(["a"])[0, 1] == pytest.approx(
        0.75, abs=0.02
    )
    model = TextClassifier(**SMALL | {"validation_fraction": 0.25, "epochs": 30}).fit(TEXTS, LISTS)
    assert model.history_[model.best_epoch_ - 1]["held_out_macro_f1"] == 1


def test_scikit_learn_and_gradient_norms(fitted):
    assert cross_val_score(TextClassifier(**SMALL | {"epochs": 30}), TEXTS, MATRIX, cv=2, scoring="f1_micro").min() == 1
    assert fitted.gradient_norms(["a oak"], [["oak"]])[0].shape == (2, 2)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([["a"], "b"], "mix lists with single labels, at position 1"),
        ([["a"], [1]], "mix strings and numbers"),
        ([["a"], [None]], "one string or whole number"),
        ([[], []], "no text has a label"),
        (np.array([[0, 2], [1, 0]]), "only zeros and ones"),
        (np.array([[0, np.nan], [1, 0]]), "only zeros and ones"),
        (pd.DataFrame([[0, None], [1, 0]], dtype="Int64"), "only zeros and ones"),
        (pd.DataFrame([[0, 1], [1, 0]], columns=["a", "a"]), "the same name"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        TextClassifier().fit(["a", "b"], labels)


def test_misuse(fitted):
    with pytest.raises(ValueError, match="one label for each text, but the classifier's are lists"):
        fitted.score(["a"], ["oak"])
    with pytest.raises(ValueError, match="threshold must be at most 1"):
        fitted.predict(["a"], threshold=50)
    with pytest.raises(ValueError, match="threshold is for"):
        TextClassifier(**SMALL).fit(["a", "b"], [0, 1]).predict(["a"], threshold=0.3)


def test_a_sparse_matrix_is_never_made_dense():
    labels = sparse.csr_matrix((np.ones(4000), (range(4000), np.arange(4000) % 7)), (4000, 10_000))
    tracemalloc.start()
    read = read_labels(labels, None, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert read.values == [[at % 7] for at in range(4000)]
    assert peak < 10_000_000
