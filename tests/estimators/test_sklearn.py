"""The estimators behave as scikit-learn's own documentation says that any must."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tests.helpers import random_vectors
from w2vlite import rnn
from w2vlite.classic import DocumentVectors, OneHot, Tfidf

TEXTS, LABELS = ["oak elm", "fir yew", "oak ash", "yew fir"], [0, 1, 0, 1]
TRANSFORMERS = [OneHot(), Tfidf(), DocumentVectors(random_vectors())]
CLASSIFIER = rnn.TextClassifier(epochs=1, hidden_size=4, seed=0)


@pytest.mark.filterwarnings("ignore:Can't test estimator")
@pytest.mark.parametrize("estimator", [*TRANSFORMERS, CLASSIFIER], ids=type)
def test_its_own_checks(estimator):
    assert {result["status"] for result in check_estimator(estimator)} == {"passed"}


@pytest.mark.parametrize("method", [Tfidf().transform, CLASSIFIER.predict])
def test_both_kinds_of_error_catch_an_unfitted_estimator(method):
    with pytest.raises(NotFittedError) as failure:
        method(TEXTS)
    assert isinstance(pickle.loads(pickle.dumps(failure.value)), rnn.NotFittedError)


def test_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        for steps in ([clone(CLASSIFIER)], [Tfidf(), LogisticRegression()]):
            pipeline = make_pipeline(*steps).fit(TEXTS, LABELS)
            assert pipeline.score(TEXTS, pipeline.predict(TEXTS)) == 1
        assert len(cross_val_score(CLASSIFIER, TEXTS, LABELS, cv=2, error_score="raise")) == 2
        pipeline = clone(make_pipeline(clone(CLASSIFIER).set_score_request(sample_weight=True))).fit(TEXTS, LABELS)
        assert pipeline.score(TEXTS, pipeline.predict(TEXTS) ^ [1, 0, 0, 0], sample_weight=[0, 1, 1, 1]) == 1


def test_a_validation_set_is_routed():
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(clone(CLASSIFIER).set_fit_request(validation_data=True))
        assert "held_out_loss" in pipeline.fit(TEXTS, LABELS, validation_data=(TEXTS, LABELS))[0].history_[0]


def test_routing_is_saved(tmp_path):
    with sklearn.config_context(enable_metadata_routing=True):
        model = clone(CLASSIFIER).set_fit_request(sample_weight="weights").fit(TEXTS, LABELS)
    model.save(tmp_path / "model")
    released = object.__new__(rnn.TextClassifier)
    released.__setstate__(CLASSIFIER.__getstate__() | {"_fit_weights": "weights"})  # as 0.2.0 saved it
    for other in (type(model).load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), clone(model), released):
        assert other.get_metadata_routing().fit.requests["sample_weight"] == "weights"


def test_routing_to_predict_is_saved():
    series = np.arange(9.0) ** 2
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(rnn.Forecaster(epochs=1).set_predict_request(steps=True)).fit(series)
        assert len(pickle.loads(pickle.dumps(pipeline)).predict(series, steps=3)) == 3


def test_a_routing_pipeline_scores_a_network_that_takes_no_weights():
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(rnn.Forecaster(epochs=1)).fit(np.arange(9.0) ** 2).score(np.arange(9.0)) < 1


@pytest.mark.parametrize("estimator", [*TRANSFORMERS, CLASSIFIER], ids=type)
def test_a_notebook_shows_the_estimator(estimator):
    for each in (estimator, clone(estimator).fit(TEXTS, LABELS)):
        assert type(each).__name__ in each._repr_html_()


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=type)
def test_output_as_a_table(transformer, tmp_path):
    table = pd.DataFrame({"text": TEXTS}, index=list("wxyz"))
    rows = clone(transformer).fit_transform(TEXTS)
    pipeline = clone(make_pipeline(clone(transformer)).set_output(transform="pandas"))
    for result in (pipeline.fit_transform(table), pipeline.transform(table.text)):
        assert (list(result.index), list(result.columns)) == (list("wxyz"), list(pipeline.get_feature_names_out()))
        np.testing.assert_array_equal(result.to_numpy(), rows.toarray() if hasattr(rows, "nnz") else rows)
    pipeline[0].save(tmp_path / "saved")
    assert isinstance(type(transformer).load(tmp_path / "saved").transform(TEXTS), pd.DataFrame)
    assert make_column_transformer((transformer, ["text"])).fit_transform(table).shape == rows.shape
