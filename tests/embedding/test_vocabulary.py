import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.peer import gensim
from w2vlite import Word2Vec, utils

corpora = st.lists(st.lists(st.sampled_from("abcdefghijklmnopqrst"), max_size=15), min_size=1, max_size=25)


def favour_a_shun_b(word, count, min_count):
    return {"a": utils.RULE_KEEP, "b": utils.RULE_DISCARD}.get(word, utils.RULE_DEFAULT)


settings = st.fixed_dictionaries(
    {
        "min_count": st.integers(0, 4),
        "max_vocab_size": st.none() | st.integers(1, 15),
        "max_final_vocab": st.none() | st.integers(1, 15),
        "sorted_vocab": st.integers(0, 1),
        "null_word": st.integers(0, 1),
        "sample": st.sampled_from([0, 1e-3, 0.05, 1, 3]),
        "ns_exponent": st.sampled_from([0.75, 0, 1, -0.5]),
        "seed": st.integers(0, 9),
    }
)


def assert_same_vocabulary(ours, theirs):
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.wv.key_to_index == theirs.wv.key_to_index
    for name in ("corpus_count", "corpus_total_words", "effective_min_count"):
        assert getattr(ours, name) == getattr(theirs, name)
    for attr in ("count", "sample_int"):
        np.testing.assert_array_equal(ours.wv.expandos[attr], theirs.wv.expandos[attr], strict=True)
    for attr in ("code", "point"):
        assert [list(path) for path in ours.wv.expandos[attr]] == [list(path) for path in theirs.wv.expandos[attr]]
    for name in ("cum_table", "syn1", "syn1neg"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    np.testing.assert_array_equal(ours.wv.vectors, theirs.wv.vectors, strict=True)


@given(corpora, settings, st.none() | st.just(favour_a_shun_b))
def test_vocabulary_tables_tree_and_weights_match_gensims(corpus, options, rule):
    ours, theirs = (kind(vector_size=4, hs=1, **options) for kind in (Word2Vec, gensim.models.Word2Vec))
    ours.build_vocab(corpus, trim_rule=rule)
    if len(ours.wv) > options["null_word"]:  # gensim fails on an empty vocabulary
        theirs.build_vocab(corpus, trim_rule=rule)
        assert_same_vocabulary(ours, theirs)


@given(corpora, settings)
def test_scan_and_report_match_gensims(corpus, options):
    ours, theirs = (kind(vector_size=4, **options) for kind in (Word2Vec, gensim.models.Word2Vec))
    assert ours.scan_vocab(corpus) == theirs.scan_vocab(corpus)
    assert list(ours.raw_vocab.items()) == list(theirs.raw_vocab.items())
    report = ours.prepare_vocab(dry_run=True)
    assert not ours.wv.index_to_key
    if report["num_retained_words"]:
        assert report == theirs.prepare_vocab()


@pytest.mark.parametrize("options", [{}, {"max_vocab_size": 2000}, {"min_count": 1, "sorted_vocab": 0}])
def test_a_real_file_matches_gensims(options):
    path = gensim.test.utils.datapath("head500.noblanks.cor")
    ours, theirs = (kind(vector_size=4, hs=1, **options) for kind in (Word2Vec, gensim.models.Word2Vec))
    for model in (ours, theirs):
        model.build_vocab(corpus_file=path)
    assert_same_vocabulary(ours, theirs)
    assert ours.estimate_memory() == theirs.estimate_memory()


def test_counts_past_32_bits():
    model = Word2Vec(vector_size=4, hs=1)
    model.build_vocab_from_freq({"oak": 2**40, "elm": 2**39, "ash": 2**33, "fir": 5})
    assert model.wv.get_vecattr("oak", "count") == 2**40
    assert [len(code) for code in model.wv.expandos["code"]] == [1, 2, 3, 3]


def test_building_again_starts_from_scratch():
    model, fresh = Word2Vec([["oak", "elm"]] * 9, vector_size=4, hs=1), Word2Vec(vector_size=4, hs=1)
    for each in (model, fresh):
        each.build_vocab([["ash", "fir", "oak", "oak"]] * 9)
    assert_same_vocabulary(model, fresh)
