import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.peer import gensim
from w2vlite import FrozenPhrases, Phrases

corpora = st.lists(st.lists(st.sampled_from(["a", "b", "c", "d", "a_b", "of", "the"]), max_size=12), max_size=15)
options = st.fixed_dictionaries(
    {
        "min_count": st.integers(1, 3),
        "max_vocab_size": st.sampled_from([6, 15, 1000]),
        "delimiter": st.sampled_from(["_", " "]),
        "connector_words": st.frozensets(st.sampled_from(["of", "the"])),
        "scoring": st.sampled_from(["default", "npmi"]),
        "threshold": st.sampled_from([0.01, 0.3, 0.9]),
    }
)
BANKS = [["bank", "of", "england", word] for word in "abcdef"]


def by_count(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


@given(corpora, corpora, corpora, options)
def test_counts_scores_and_joins_match_gensims(first, second, unseen, options):
    ours, expected = Phrases(first, **options), gensim.models.phrases.Phrases(first, **options)
    ours.add_vocab(second)
    expected.add_vocab(second)
    assert list(ours.vocab.items()) == list(expected.vocab.items())
    assert (ours.corpus_word_count, ours.min_reduce) == (expected.corpus_word_count, expected.min_reduce)
    texts = unseen + first + second
    assert ours.find_phrases(texts) == pytest.approx(expected.find_phrases(texts))
    for model in (ours, ours.freeze()):
        assert [model[sentence] for sentence in texts] == [expected[sentence] for sentence in texts]
    if not any(ours.delimiter in word for sentence in texts for word in sentence):  # or else gensim's freezing errs
        assert ours.export_phrases() == pytest.approx(expected.export_phrases())
        assert ours.freeze().find_phrases(texts) == pytest.approx(expected.freeze().find_phrases(texts))


def test_a_joined_corpus_can_be_read_again():
    joined = Phrases(BANKS, min_count=1, threshold=1, connector_words={"of"})[BANKS]
    assert list(joined) == list(joined) == [["bank_of_england", word] for word in "abcdef"]


def test_gensim_3_spellings():
    phrases = Phrases(BANKS, min_count=1, threshold=1, common_terms=["of"], delimiter=b"-")
    assert phrases[BANKS[0]] == ["bank-of-england", "a"]
    assert [phrase for phrase, _ in phrases.export_phrases(BANKS[:2])] == [b"bank of england"] * 2


@pytest.mark.parametrize("scoring", ["default", "npmi", by_count])
@pytest.mark.parametrize("kind", [Phrases, FrozenPhrases])
def test_saving_keeps_the_scorer(kind, scoring):
    phrases = Phrases(BANKS, min_count=1, threshold=0.9, scoring=scoring)
    (phrases if kind is Phrases else phrases.freeze()).save(file := io.BytesIO())
    loaded = kind.load(io.BytesIO(file.getvalue()))
    assert loaded.scoring is phrases.scoring
    assert loaded.find_phrases(BANKS) == phrases.find_phrases(BANKS) != {}
