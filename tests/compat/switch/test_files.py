"""Files pass between patched programs, plain gensim and plain w2vlite."""

import pickle

import numpy as np
import pytest

import w2vlite
from tests.compat.switch.test_styles import NO_GENSIM, PATCH
from tests.helpers import TINY, run_python
from tests.peer import gensim

MAKE = """
from tests.helpers import TINY
m = library.models
words, subwords = m.Word2Vec(TINY, hs=1, workers=1), m.FastText(TINY, bucket=9, workers=1)
documents, phrases = m.Doc2Vec([m.doc2vec.TaggedDocument(TINY[0], [0])] * 9, workers=1), m.Phrases(TINY, 1, 0.01)
things = [words, subwords, documents, words.wv, subwords.wv, phrases, phrases.freeze()]
things.append(words.wv.vectors_for_all(["oak"]))
"""


def assert_same(saved, other):
    if hasattr(saved, "threshold"):
        assert saved[TINY[0]] == other[TINY[0]] != TINY[0]
    else:
        rows, expected = (getattr(each, "dv", getattr(each, "wv", each)).vectors for each in (saved, other))
        np.testing.assert_allclose(rows, expected, atol=1e-7)


def made_by(library):
    exec(MAKE, names := {"library": library})
    return names["things"]


@pytest.mark.parametrize("start", ["", NO_GENSIM], ids=["with gensim", "without"])
def test_each_class_opens_every_file_and_saves_one_for_gensim(tmp_path, start):
    ours, theirs = made_by(w2vlite), made_by(gensim)
    for k, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        our.save(tmp_path / f"ours{k}")
        their.save(str(tmp_path / f"theirs{k}"), sep_limit=10)
        (tmp_path / f"pickled{k}").write_bytes(pickle.dumps(their))
    program = """
import pickle
for k, each in enumerate(things):
    each.save(f"new{k}")
    assert type(type(each).load(f"new{k}")) is type(pickle.loads(pickle.dumps(each))) is type(each)
    type(each).load(f"ours{k}").save(f"ours{k}")
    type(each).load(f"theirs{k}").save(f"theirs{k}")
    pickle.load(open(f"pickled{k}", "rb")).save(f"pickled{k}")
m.fasttext.save_facebook_model(subwords, "model.bin")
m.fasttext.load_facebook_model("model.bin").save("facebook")
"""
    run_python(start + PATCH + "import gensim as library" + MAKE + program, cwd=tmp_path)
    assert gensim.models.FastText.load(str(tmp_path / "facebook")).wv["larch"].any()
    for k, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        for name, source in {"new": our, "ours": our, "theirs": their, "pickled": their}.items():
            loaded = type(their).load(str(path := tmp_path / f"{name}{k}"))
            assert (type(loaded), b"w2vlite." in path.read_bytes()) == (type(their), False)
            assert_same(loaded, source)
            if k == 0:
                assert loaded.train([["oak", "elm"]], total_examples=1, epochs=1)[1] == 2
