"""The names that released pickles hold still lead to their objects, and saved files keep their fields."""

import io
import json
import pickle
import pkgutil

import pytest

from tests.helpers import TINY, AfterEpoch, random_vectors
from tests.released.record import RECORD, SAVED_FILES, saved_fields
from w2vlite import FastText, Phrases, Word2Vec, classic

RELEASED = json.loads(RECORD.read_text())


@pytest.mark.parametrize(("pickled", "public"), RELEASED["pickled names"].items())
def test_the_names_in_pickles_still_lead_to_their_objects(pickled, public):
    found = pickle.Unpickler(io.BytesIO()).find_class(*pickled.split(":"))
    assert public is None or found is pkgutil.resolve_name(public)


@pytest.mark.parametrize("name", SAVED_FILES)
def test_files_keep_their_fields(name):
    assert set(RELEASED["saved fields"][name].split()) - saved_fields(name) == set()


@pytest.mark.parametrize(
    "make",
    [
        lambda: Word2Vec(TINY, hs=1, callbacks=[AfterEpoch(lambda model: model.wv.most_similar(0))]),
        lambda: Word2Vec(TINY).wv,
        lambda: FastText(TINY, bucket=9),
        lambda: FastText(TINY, bucket=9).wv,
        lambda: Phrases(TINY),
        lambda: Phrases(TINY).freeze(),
        lambda: classic.OneHot().fit(TINY),
        lambda: classic.Tfidf().fit(TINY),
        lambda: classic.Cooccurrence().fit(TINY),
        lambda: classic.DocumentVectors(random_vectors()).fit(TINY),
    ],
)
def test_each_attribute_is_declared_as_saved_or_unsaved(make):
    made = make()
    assert vars(made).keys() <= {*made._saved_fields.values(), *made._unsaved_fields}
