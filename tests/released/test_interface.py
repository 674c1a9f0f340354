"""A program written against a release keeps working: names may be added to the record, and none may change."""

import io
import json
import pickle
import pkgutil
import re

import pytest

from tests.helpers import TINY, AfterEpoch, random_vectors
from tests.released import interface
from w2vlite import FastText, Phrases, Word2Vec, classic

RELEASED = json.loads(interface.RECORD.read_text())


def still_accepts(released, current):
    """Whether every call that fitted the released parameters fits the current ones, with the same meaning."""
    positional = [each for each in released if not each.startswith("*")]
    added = [each for each in current if each not in released]
    return (
        current[: len(positional)] == positional
        and set(released) <= set(current)
        and all("=" in each or re.match(r"\*+\w", each) for each in added)
    )


@pytest.mark.parametrize(
    ("current", "is_compatible"),
    [
        (["a", "b=1", "*, c=2"], True),
        (["a", "b=1", "d=3", "*, c=2", "*, e=4", "**kwargs"], True),
        (["a", "b=2", "*, c=2"], False),
        (["a", "d=3", "b=1", "*, c=2"], False),
        (["a", "b=1"], False),
        (["a", "b=1", "*, c=2", "*, d"], False),
    ],
)
def test_what_counts_as_compatible(current, is_compatible):
    assert still_accepts(["a", "b=1", "*, c=2"], current) == is_compatible


def test_every_name_argument_default_and_flag_stays():
    current = dict(interface.names()) | dict(interface.flags(interface.main))
    broken = {
        path: (released, current.get(path))
        for path, released in RELEASED["calls"].items()
        if path not in current or not still_accepts(released, current[path])
    }
    assert not broken


@pytest.mark.parametrize(("pickled", "public"), RELEASED["pickled names"].items())
def test_the_names_in_pickles_still_lead_to_their_objects(pickled, public):
    assert pickle.Unpickler(io.BytesIO()).find_class(*pickled.split(":")) is pkgutil.resolve_name(public)


def test_a_trained_model_keeps_its_attributes():
    model = Word2Vec(TINY, hs=1)
    for owner in (model, model.wv):
        assert [name for name in RELEASED["attributes"][type(owner).__name__] if not hasattr(owner, name)] == []


def test_files_keep_their_fields():
    current = dict(interface.saved_fields())
    assert [name for name, fields in RELEASED["saved fields"].items() if not set(fields) <= set(current[name])] == []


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
