"""A Doc2Vec's tags, and their store."""

import copy

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, random_vectors, tagged, train
from w2vlite import Doc2Vec, KeyedVectors
from w2vlite.models.doc2vec import TaggedBrownCorpus, TaggedDocument, TaggedLineDocument

SETTINGS = SMALL | {"sample": 0}
MIXED = [TaggedDocument(words, [np.int64(k), words[0] + "s"]) for k, words in enumerate(TINY)]


@pytest.fixture
def model():
    return Doc2Vec(MIXED, **SETTINGS)


def test_integers_are_rows_and_other_tags_follow(model):
    dv = model.dv
    assert dv.index_to_key == [*range(20), "oaks", "firs", "ashs", "pines"]
    assert dv.key_to_index == {"oaks": 20, "firs": 21, "ashs": 22, "pines": 23}
    assert (dv.get_vecattr("ashs", "doc_count"), dv.get_vecattr("ashs", "word_count")) == (5, 25)
    np.testing.assert_array_equal(model[[0, "oak", "oaks"]], [dv.vectors[0], model.wv["oak"], dv.vectors[20]])
    np.testing.assert_array_equal(list(dv), dv.vectors)
    assert (19 in model, "oak" in model, 24 in model) == (True, True, False)


@pytest.mark.parametrize("tag", ["n0", 20, 500_000, ("a", 1)], ids=str)
def test_an_update_adds_documents(model, tag):
    model.dv.vectors_lockf = np.arange(24, dtype=np.float32)
    before, more = copy.deepcopy(model.dv), [TaggedDocument(["oak", "larch"], [tag, "firs"])]
    model.build_vocab(more, update=True)
    old, start = before.index_to_key, model.dv[tag].copy()
    np.testing.assert_array_equal(model.dv[old], before.vectors)
    assert model.dv.vectors_lockf[list(map(model.dv.get_index, old))].tolist() == list(range(24))
    assert model.dv.get_vecattr("firs", "doc_count") == 6
    train(model, more)
    assert start.any()
    assert not np.array_equal(model.dv[tag], start)
    assert len(model.dv.most_similar(tag, topn=100)) == 24


def test_a_failed_update_leaves_words_and_tags_as_they_were(model, monkeypatch):
    before = copy.deepcopy(model)
    monkeypatch.setattr("w2vlite.embedding._tags.fill_randomly", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.build_vocab([TaggedDocument(["larch"], [30])], update=True)
    monkeypatch.undo()
    model.build_vocab_from_freq({"oak": 1}, update=True)
    assert (model.wv.index_to_key, model.dv.index_to_key) == (before.wv.index_to_key, before.dv.index_to_key)


def test_unused_rows_are_never_neighbours(tmp_path):
    model, used = Doc2Vec(tagged(TINY, lambda k: k + 1000), **SETTINGS), set(range(1001, 1020))
    model.dv.save(tmp_path / "tags")
    for dv in (model.dv, KeyedVectors.load(tmp_path / "tags")):
        assert len(dv) == 1020
        answers = (
            dv.most_similar(1000, topn=99),
            dv.most_similar_cosmul(1000, topn=99),
            *dv.most_similar_batch([1000], topn=99),
        )
        assert [{tag for tag, _ in answer} for answer in answers] == [used] * 3
        assert {dv.rank(1000, tag) for tag in used} == set(range(1, 20))
        assert dv.most_similar(1000, clip_start=5, clip_end=1003, topn=9)[-1][0] in (1001, 1002)
    train(model, [TaggedDocument(TINY[0], [7])])
    assert {tag for tag, _ in model.dv.most_similar(1000, topn=99)} == used | {7}


def test_tags_keep_their_meaning_when_the_store_is_edited(model):
    dv, before = model.dv, copy.deepcopy(model.dv)
    dv[3], dv[70] = np.ones(16), np.full(16, 2)
    assert (len(dv), dv.add_vector(4, np.ones(16)), dv[3][0], dv[70][0]) == (25, 4, 1, 2)
    dv.remove_words([0, "firs"])
    with pytest.warns(UserWarning, match="have no vector"):
        train(model, MIXED[:1])
    model.build_vocab(MIXED[:1], update=True)
    np.testing.assert_array_equal(dv[[5, 19, "pines"]], before[[5, 19, "pines"]])
    assert (dv.index_to_key[70:], dv[70][0], dv[0].any()) == ([70, "oaks", "ashs", "pines"], 2, True)


@pytest.mark.parametrize("tag", ["new", 21, -1])
def test_an_unknown_tag_trains_no_other(model, tag):
    before = model.dv.vectors.copy()
    with pytest.warns(UserWarning, match="update=True"):
        train(model, [TaggedDocument(TINY[0], [tag])])
    np.testing.assert_array_equal(model.dv.vectors, before)


def test_a_string_is_one_tag_but_many_words():
    with pytest.warns(UserWarning, match="characters are taken as the words"):
        model = Doc2Vec([TaggedDocument("oak elm", str(number)) for number in range(200)], **SETTINGS)
    assert model.dv.index_to_key == list(map(str, range(200)))


def test_a_given_store_keeps_its_vectors_until_the_vocabulary_starts_again():
    given = random_vectors(["firs", "other"], 16)
    model, expected = Doc2Vec(dv=given, **SETTINGS), given["firs"].copy()
    model.build_vocab(MIXED)
    assert model.dv is given
    np.testing.assert_array_equal(given["firs"], expected)
    model.build_vocab(tagged(TINY[:2]))
    assert given.index_to_key == [0, 1]


def test_the_steps_of_build_vocab_and_reset_from_give_the_same_start(model, tmp_path):
    whole, stepwise, reset = (Doc2Vec(**SETTINGS) for _ in range(3))
    whole.build_vocab(MIXED)
    stepwise.scan_vocab(MIXED)
    stepwise.save(tmp_path / "counted")
    stepwise = Doc2Vec.load(tmp_path / "counted")
    stepwise.prepare_vocab()
    assert stepwise.estimate_memory() == whole.estimate_memory()
    stepwise.prepare_weights()
    reset.reset_from(model)
    model.trainables.reset_weights(model.hs, model.negative, model.wv)
    for other in (stepwise, reset, model):
        assert other.dv.doctags == whole.dv.doctags
        np.testing.assert_array_equal(other.dv.vectors, whole.dv.vectors)


def test_gensim_38s_spellings(model):
    dv = model.docvecs
    assert dv.vectors_docs is dv.doctag_syn0 is model.dv.vectors
    assert (dv.count, dv.max_rawint, dv.offset2doctag[1], dv.index_to_doctag(21)) == (24, 19, "firs", "firs")
    assert dv.doctags["firs"]._asdict() == {"offset": 1, "word_count": 15, "doc_count": 5}
    assert dv.similarity_unseen_docs(model, ["oak"], ["oak"], steps=3) == pytest.approx(1)
    assert model.trainables.vectors_docs_lockf.shape == (24,)
    expected = model.infer_vector(["oak"])
    model.delete_temporary_training_data(keep_doctags_vectors=False)
    assert (len(dv), model.infer_vector(["oak"]).tolist()) == (0, expected.tolist())
    model.delete_temporary_training_data(keep_inference=False)
    with pytest.raises(RuntimeError, match="output weights"):
        model.infer_vector(["oak"])


@pytest.mark.parametrize(
    ("text", "lines"),
    [("", []), ("\n", [""]), ("a b", ["a b"]), ("\ufeffa\r\n\r\nb \r\n", ["a", "", "b"]), ("a\n ", ["a", ""])],
)
def test_every_line_is_a_document(write, text, lines):
    assert list(TaggedLineDocument(write(text))) == tagged(map(str.split, lines))
    model = Doc2Vec(min_count=1)
    assert model.scan_vocab(corpus_file=write(text)) == (len(" ".join(lines).split()), len(lines))


def test_a_line_may_span_many_pieces_of_the_file(write):
    texts = [["oak"] * 300_000, [], ["elm"] * 200_000]
    path = write("\n".join(map(" ".join, texts)))
    assert list(TaggedLineDocument(path)) == tagged(texts)
    assert Doc2Vec().scan_vocab(corpus_file=path) == (500_000, 3)


def test_brown_documents_are_tagged_by_file_and_line(write):
    path = write("\nThe/at jury/nn ./.\n./.\n", "brown/ca01")
    (document,) = TaggedBrownCorpus(path.parent)
    assert str(document) == f"TaggedDocument<['the/at', 'jury/nn'], {[f'{path}_SENT_1']}>"
