"""An answer is computed from the model as it is now."""

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, random_vectors, tagged
from w2vlite import Doc2Vec, FastText, KeyedVectors, Word2Vec

QUERIES = {
    "one": lambda wv, **options: wv.most_similar(1, topn=3, **options),
    "batch": lambda wv, **options: wv.most_similar_batch([1, 2], topn=3, **options)[0],
    "many allowed": lambda wv, **options: wv.most_similar(1, topn=3, exclude=[0], **options),
    "few allowed": lambda wv, **options: wv.most_similar(1, topn=3, allow=range(9), **options),
}


def true_cosines(wv, key):
    units = wv.vectors / np.linalg.norm(np.float64(wv.vectors), axis=1, keepdims=True)
    return units @ units[key]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_cosines_are_true_after_writing_into_the_vectors(query, dtype):
    wv = random_vectors(range(12_000), size=100)
    wv.vectors = alias = wv.vectors.astype(dtype)
    query(wv)
    wv.fill_norms()
    alias[5] = 50 * alias[1]
    assert query(wv)[0] == (5, pytest.approx(1))
    alias += 3
    assert dict(query(wv)) == pytest.approx({key: true_cosines(wv, 1)[key] for key, _ in query(wv)}, abs=1e-5)
    np.testing.assert_allclose(wv.most_similar(1, topn=None), true_cosines(wv, 1), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(wv.get_normed_vectors(), axis=1), 1, atol=1e-5)


def test_an_index_scores_rows_as_they_are_and_refuses_replaced_ones():
    wv = random_vectors(range(20_000))
    index = wv.build_index()
    expected = wv.most_similar(1, topn=1, indexer=index)
    wv.vectors[expected[0][0]] *= 50
    assert dict(wv.most_similar(1, topn=1, indexer=index)) == pytest.approx(dict(expected))
    wv[7] = wv[8]
    with pytest.raises(ValueError, match="stale"):
        wv.most_similar(1, indexer=index)


def test_norms_are_there_for_gensims_programs():
    wv = random_vectors()
    assert wv.norms is None
    wv.most_similar("oak")
    np.testing.assert_allclose(wv.norms, np.linalg.norm(wv.vectors, axis=1), rtol=1e-6)


def test_a_text_of_unknown_words_has_a_vector_of_zeros():
    model = Doc2Vec(tagged(TINY), sample=0, **SMALL)
    assert not model.infer_vector(["larch"]).any()
    assert [score for _, score in model.dv.most_similar([model.infer_vector([])], topn=3)] == [0, 0, 0]
    assert model.similarity_unseen_docs(["larch"], ["larch"]) == 0


@pytest.fixture
def diverged(write):
    return KeyedVectors.load_word2vec_format(write("5 2\nbad -nan -nan\nhuge inf 1\na 1 0\nb 1 1\nc 0 1\n"))


def test_a_diverged_row_is_no_neighbour(diverged, write):
    for answer in (
        diverged.most_similar("a"),
        diverged.most_similar("a", exclude=[]),
        diverged.most_similar_batch(["a"])[0],
        diverged.most_similar_cosmul("a"),
    ):
        assert [key for key, _ in answer] == ["b", "c"]
    assert (diverged.most_similar_to_given("a", ["bad", "c"]), diverged.closer_than("a", "c")) == ("c", ["b"])
    assert diverged.evaluate_word_analogies(write(": all\na b b c\n", "questions"))[0] == 1


@pytest.mark.parametrize("key", ["bad", "huge"])
@pytest.mark.parametrize(
    "query",
    [
        lambda wv, key: wv.most_similar(["a"], [key]),
        lambda wv, key: wv.similar_by_vector(wv[key]),
        lambda wv, key: wv.most_similar_batch(["a", key]),
        lambda wv, key: wv.most_similar_cosmul(key),
        lambda wv, key: wv.similarity("a", key),
        lambda wv, key: wv.n_similarity(["a"], [key]),
        lambda wv, key: wv.doesnt_match(["a", "b", key]),
        lambda wv, key: wv.rank("a", key),
        lambda wv, key: wv.distances(key),
        lambda wv, key: Word2Vec(vector_size=2).start_from(wv),
    ],
)
def test_a_query_by_a_diverged_row_is_an_error(diverged, query, key):
    with pytest.raises(ValueError, match="holds NaN or infinity"):
        query(diverged, key)


@pytest.mark.parametrize(("settings", "least"), [({}, 0.999_99), ({"bucket": 90_000, "max_n": 5}, 0.9)])
def test_starting_from_fasttext_keeps_its_ngrams(lee, settings, least):
    shared = {"vector_size": 16, "bucket": 100_000, "epochs": 10, "workers": 1}
    pretrained = FastText(lee, **shared).wv
    model = FastText(**shared | settings)
    model.build_vocab(lee[:20])
    model.start_from(pretrained, freeze=["government"])
    np.testing.assert_allclose(model.wv[pretrained.index_to_key], pretrained.vectors, atol=1e-4)
    for typo in ("governmnt", "australiaa", "palestinean"):
        assert model.wv.cosine_similarities(pretrained[typo], [model.wv[typo]])[0] > least
    model.train(lee[:20], total_examples=20, epochs=1)
    np.testing.assert_allclose(model.wv["government"], pretrained["government"], atol=1e-4)
    assert not np.shares_memory(model.wv.vectors_ngrams, pretrained.vectors_ngrams)


@pytest.mark.once
def test_score_leaves_no_sentence_out_unless_asked():
    model = Word2Vec(TINY, hs=1, negative=0, sample=0, **SMALL)
    assert len(model.score([[]] * 1_000_001, chunksize=100_000)) == 1_000_001
    assert len(model.score(TINY, total_sentences=3)) == 3
