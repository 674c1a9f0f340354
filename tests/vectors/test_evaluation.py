import pytest

from tests.helpers import random_vectors
from tests.peer import datapath, gensim
from w2vlite import KeyedVectors, Word2Vec

QUESTIONS = ": trees\noak elm ash fir\nelm oak fir ash\n: more\nyew oak elm ash\nyew oak elm larch\n"
PAIRS = "oak\telm\t7.5\nash\tfir\t2\nyew\toak\t4\nlarch\toak\t1\n"
AS_SAVED = [
    lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\n" + text.replace("\n", " \t\n\n"),
    lambda text: text.replace(" ", "\t").strip(),
]


@pytest.fixture(scope="module")
def both():
    """Trained vectors in which some words differ only in case."""
    trained = Word2Vec(corpus_file=datapath("lee_background.cor"), vector_size=24, min_count=2, epochs=20, workers=1).wv
    theirs = gensim.models.KeyedVectors(24)
    theirs.add_vectors(trained.index_to_key, trained.vectors)
    return trained, theirs


@pytest.mark.parametrize(
    "options", [{}, {"case_insensitive": False}, {"restrict_vocab": 1500}, {"dummy4unknown": True}], ids=str
)
def test_scores_match_gensims(both, options):
    ours, theirs = (kv.evaluate_word_analogies(datapath("questions-words.txt"), **options) for kv in both)
    assert ours == theirs
    assert ours[1][-1]["incorrect"]
    ours, theirs = (kv.evaluate_word_pairs(datapath("wordsim353.tsv"), **options) for kv in both)
    assert (*ours[0], *ours[1], ours[2]) == pytest.approx((*theirs[0], *theirs[1], theirs[2]), abs=1e-4)


@pytest.mark.parametrize("method", ["most_similar", "most_similar_cosmul"])
def test_the_answer_is_the_one_that_the_named_query_gives(write, method):
    keys = [f"w{k}" for k in range(200)]
    vectors = random_vectors(keys)
    triples = list(zip(keys, keys[1:], keys[2:], strict=False))
    lines = [f"{a} {b} {c} {getattr(vectors, method)([b, c], [a])[0][0]}" for a, b, c in triples]
    path = write("\n".join([": all", *lines]))
    other = "most_similar" if method != "most_similar" else "most_similar_cosmul"
    assert vectors.evaluate_word_analogies(path, similarity_function=method)[0] == 1
    assert vectors.evaluate_word_analogies(path, similarity_function=other)[0] < 1


def test_another_spelling_of_a_question_word_is_no_answer(write):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["a", "b", "c", "C", "d"], [[1, 0], [1, 0], [0, 1], [0, 1], [0.1, 1]])
    assert vectors.evaluate_word_analogies(write(": s\na b c d"))[0] == 1


@pytest.mark.parametrize("resave", AS_SAVED)
def test_files_as_people_save_them(write, resave):
    vectors = random_vectors()
    assert vectors.evaluate_word_analogies(write(resave(QUESTIONS))) == vectors.evaluate_word_analogies(
        write(QUESTIONS)
    )
    assert vectors.evaluate_word_pairs(write(resave(PAIRS))) == vectors.evaluate_word_pairs(write(PAIRS))


def test_pairs_from_a_spreadsheet(write):
    vectors = random_vectors()
    quoted = "Word 1,Word 2,Mean\n" + "".join('"' + '","'.join(line.split()) + '"\n' for line in PAIRS.splitlines())
    assert vectors.evaluate_word_pairs(write(quoted), delimiter=",") == vectors.evaluate_word_pairs(write(PAIRS))
    assert vectors.evaluate_word_pairs(write(quoted.replace(",", "\t"))) == vectors.evaluate_word_pairs(write(PAIRS))
    with pytest.raises(ValueError, match="delimiter="):
        vectors.evaluate_word_pairs(write(quoted))


def test_bad_files_name_the_cause(write, caplog):
    vectors = random_vectors()
    with pytest.raises(ValueError, match="line 1: expected a section header"):
        vectors.evaluate_word_analogies(write("oak elm ash fir"))
    with pytest.raises(ValueError, match="0 of the 1 pairs"):
        vectors.evaluate_word_pairs(write("larch\tbeech\t3"))
    with pytest.raises(UnicodeDecodeError, match="encoding="):
        vectors.evaluate_word_analogies(write(QUESTIONS.encode("utf-16")))
    vectors.evaluate_word_analogies(write(""))
    assert "holds no questions" in caplog.text


@pytest.mark.parametrize("rating", ["7,5", "NaN", "inf", "n/a"])
def test_a_rating_that_is_no_number_is_skipped_with_a_warning(write, caplog, rating):
    vectors = random_vectors()
    assert vectors.evaluate_word_pairs(write(f"{PAIRS}oak\telm\t{rating}")) == vectors.evaluate_word_pairs(write(PAIRS))
    assert "line 5: skipped" in caplog.text


def test_a_bad_first_pair_is_not_taken_for_a_header(write, caplog):
    random_vectors().evaluate_word_pairs(write(f"word\tword\trating\n{PAIRS}"))
    assert not caplog.text
    random_vectors().evaluate_word_pairs(write(f"oak\telm\t7,5\n{PAIRS}"))
    assert "line 1: skipped" in caplog.text


def test_the_wrong_delimiter_is_one_error(write, caplog):
    with pytest.raises(ValueError, match="line 4 is 'larch;oak;1'"):
        random_vectors().evaluate_word_pairs(write(PAIRS.replace("\t", ";")))
    assert not caplog.text
