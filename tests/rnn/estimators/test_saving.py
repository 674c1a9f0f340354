"""A saved classifier needs nothing but its file."""

import copy
import pickle
import subprocess
import sys

import jieba
import numpy as np
import pytest

from tests.rnn.cases import SMALL, pet_vectors
from w2vlite import KeyedVectors
from w2vlite.rnn import TextClassifier

TEXTS, LABELS, NEW = ["my cat", "my dog"] * 20, ["猫", "狗"] * 20, ["my kitten", "Puppy,我的", "unheard of"]


def reopened(model, path, **options):
    model.save(path)
    return TextClassifier.load(path, **options)


@pytest.mark.parametrize("way", ["read", "mapped", "compressed", "pickled", "copied"])
@pytest.mark.parametrize("kind", ["none", "ours", "gensim's"])
def test_round_trip(tmp_path, way, kind):
    vectors = None if kind == "none" else pet_vectors()
    if kind == "gensim's":
        pytest.importorskip("gensim")
        vectors = vectors.to_gensim()
    model = TextClassifier(vectors, **SMALL, cell="gru", num_layers=2, pooling="last").fit(TEXTS, LABELS)
    other = {
        "read": lambda: reopened(model, tmp_path / "model"),
        "mapped": lambda: reopened(model, tmp_path / "model", mmap="r"),
        "compressed": lambda: reopened(model, tmp_path / "model.gz"),
        "pickled": lambda: pickle.loads(pickle.dumps(model)),
        "copied": lambda: copy.deepcopy(model),
    }[way]()
    expected = model.predict_proba(NEW)
    np.testing.assert_array_equal(other.predict_proba(NEW), expected)
    assert (other.history_, other.classes_.tolist(), repr(other)) == (model.history_, ["狗", "猫"], repr(model))
    np.testing.assert_array_equal(other.fit(TEXTS, LABELS).predict_proba(NEW), expected)


@pytest.mark.parametrize(
    "tokenizer", ["chinese", "characters", str.split, jieba.lcut], ids=["chinese", "characters", "split", "lcut"]
)
def test_the_tokenizer_comes_along_to_a_new_process(tmp_path, tokenizer):
    vectors = pet_vectors()
    vectors.add_vectors(list("mycatdog"), np.tile(np.eye(4), (2, 1)))  # for the tokenizer "characters"
    model = TextClassifier(vectors, **SMALL, tokenizer=tokenizer).fit([*TEXTS, ["cat"]], [*LABELS, "猫"])
    model.save(tmp_path / "model")
    program = f"import jieba, w2vlite; print(w2vlite.rnn.TextClassifier.load('model').predict_proba({NEW!a}).tolist())"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output.strip() == str(model.predict_proba(NEW).tolist())


def test_given_vectors_are_stored_once_unless_they_have_changed(tmp_path):
    vectors = KeyedVectors(50)
    vectors.add_vectors(["my", "cat", *map(str, range(9998))], np.random.default_rng(0).normal(size=(10_000, 50)))
    model, path = TextClassifier(vectors, **SMALL).fit(TEXTS, LABELS), tmp_path / "model"
    model.save(path)
    assert 1 < path.stat().st_size / vectors.vectors.nbytes < 1.2
    vectors.vectors[:] = 1
    other = reopened(model, path)
    assert other.embeddings.vectors.min() == 1
    np.testing.assert_array_equal(other.predict_proba(["7"]), model.predict_proba(["7"]))


def test_before_fit(tmp_path):
    assert (
        reopened(TextClassifier(pet_vectors(), **SMALL), tmp_path / "model").fit(TEXTS, LABELS).score(TEXTS, LABELS)
        == 1
    )


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds a KeyedVectors, not a TextClassifier"):
        reopened(pet_vectors(), tmp_path / "vectors")


@pytest.mark.parametrize("name", ["rnn._layers._losses softmax", "plot._explanation explanation"])
def test_a_function_that_a_release_pickled_by_its_private_module(name):
    module, function = name.split()
    program = f"import pickle; assert pickle.loads(b'cw2vlite.{module}\\n{function}\\n.').__name__ == {function!r}"
    subprocess.run([sys.executable, "-c", program], check=True)
