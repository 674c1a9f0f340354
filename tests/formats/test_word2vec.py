import gzip
import io
import tracemalloc

import numpy as np
import pytest

from tests.helpers import random_vectors
from tests.peer import datapath, gensim
from w2vlite import KeyedVectors

load = KeyedVectors.load_word2vec_format
TEXT = "2 3\noak 1.0 -2.5 3e-05\n橡树 4.0 5.0 6.0\n"
ROW = np.float32([1, 2, 3]).tobytes()


def assert_same(ours, theirs):
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_array_equal(ours.vectors, theirs.vectors, strict=True)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"prefix": "*", "total_vec": 9}, {"write_header": False, "sort_attr": "other"}], ids=str
)
def test_we_write_gensims_bytes(tmp_path, binary, options):
    files = []
    for kind in (KeyedVectors, gensim.models.KeyedVectors):
        vectors = random_vectors(["oak", "橡树", "ash", "a\xa0b"], kind=kind)
        vectors.vectors[0] = [0, -0.0, 1e-5, 12345678, 1e-30, np.inf, np.nan, 100]
        vectors.expandos.update(count=np.array([2, 7, 2, 9]), other=np.array([1, 1, 5, 1]))
        vectors.save_word2vec_format(str(tmp_path / "v"), str(tmp_path / "counts"), binary=binary, **options)
        files.append([(tmp_path / name).read_bytes() for name in ("v", "counts")])
    assert files[0] == files[1]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("euclidean_vectors.bin", {"binary": True, "limit": 7, "datatype": np.float16}),
        ("word2vec_pre_kv_c", {}),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {"limit": 5, "datatype": np.float64}),
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
    ],
)
def test_we_read_what_gensim_reads(name, options):
    ours, theirs = (
        load(datapath(name), **options),
        gensim.models.KeyedVectors.load_word2vec_format(datapath(name), **options),
    )
    assert_same(ours, theirs)
    np.testing.assert_array_equal(ours.expandos["count"], theirs.expandos["count"])


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["v", "v.gz", None])
def test_a_large_file_survives_a_round_trip(tmp_path, binary, name):
    vectors = random_vectors([f"w{k}" for k in range(3000)], size=100)
    target = tmp_path / name if name else io.BytesIO()
    vectors.save_word2vec_format(target, binary=binary)
    assert_same(load(target if name else io.BytesIO(target.getvalue()), binary=binary), vectors)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\n" + TEXT.replace("\n", "  \n\n"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "  "),
        TEXT.strip(),
        TEXT.replace("4.0", "+4"),
        TEXT.partition("\n")[2] + "\n",
    ],
    ids=["mark", "crlf", "cr", "blank-lines", "tabs", "two-spaces", "no-final-newline", "plus", "glove"],
)
def test_files_as_people_save_them(write, text):
    assert_same(load(write(text)), load(write(TEXT)))


def test_binary_rows_may_end_with_a_line_feed(write):
    assert load(write(b"2 3\noak " + ROW + b"\nelm " + ROW + b"\n"), binary=True).index_to_key == ["oak", "elm"]


def test_keys_with_spaces_survive_as_text_and_are_refused_in_binary(tmp_path):
    vectors = random_vectors(["new york", "route 66", "\u3000", " ", "", "oak"])
    vectors.save_word2vec_format(tmp_path / "v")
    with pytest.raises(ValueError, match="'new york'"):
        vectors.save_word2vec_format(tmp_path / "v", binary=True)
    with pytest.raises(ValueError, match="cannot hold the key"):
        random_vectors(["oak\n"]).save_word2vec_format(tmp_path / "v")
    with pytest.raises(ValueError, match="'user 1' and only others like it"):
        random_vectors(["user 1", "user 2"]).save_word2vec_format(tmp_path / "v")
    assert_same(load(tmp_path / "v"), vectors)


def test_integer_keys_are_written_once(tmp_path):
    random_vectors([0, 1, 30]).save_word2vec_format(tmp_path / "v")
    assert load(tmp_path / "v").index_to_key == ["0", "1", "30"]


def test_the_first_of_a_duplicate_wins(write, caplog):
    vectors = load(write("3 1\noak 1\noak 2\nelm 3\n"))
    assert (vectors.index_to_key, vectors.vectors.tolist()) == (["oak", "elm"], [[1], [3]])
    assert "duplicate" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "error", "message"),
    [
        ("", {}, EOFError, "is empty"),
        ("1 3\noak 7\n", {}, ValueError, "line 2: expected a word and 3 numbers"),
        ("1 2\noak 1 x\n", {}, ValueError, "line 2.*'x' is not a number"),
        ("1 1\noak 1\n\nelm 2\n", {}, ValueError, "line 4: there are more rows"),
        ("3 1\noak 1\n", {}, EOFError, "1 of the 3 rows"),
        ("2 2\noak 1 2 3\nelm 4 5 6\n", {}, ValueError, "line 2.*header is wrong"),
        (TEXT, {"no_header": True}, ValueError, "is that a header"),
        ("just some words\n", {}, ValueError, "line 1: expected a header"),
        (TEXT, {"binary": True}, ValueError, "binary=False"),
        (b"1 3\noak " + ROW, {}, ValueError, "binary=True"),
        (b"2 3\noak " + ROW + b"elm " + ROW[:5], {"binary": True}, EOFError, "1 of the 2 rows"),
        (b"1 3\noak " + ROW + b"elm " + ROW, {"binary": True}, ValueError, "row 2: there is more data"),
        (b"1 3\n\xff " + ROW, {"binary": True}, UnicodeDecodeError, "row 1"),
        (TEXT.encode("gbk"), {}, UnicodeDecodeError, "line 3.*encoding="),
        ("1 9999999999\n", {}, ValueError, "limits"),
        ("-1 3\n", {"binary": True}, ValueError, "limits"),
    ],
)
def test_a_bad_file_names_itself_the_place_and_the_cause(write, content, options, error, message):
    with pytest.raises(error, match=message) as caught:
        load(write(content), **options)
    assert "file.txt" in str(caught.value)


def test_saved_models_and_vector_files_point_to_each_others_call(tmp_path, write):
    random_vectors().save(tmp_path / "saved")
    for path in (tmp_path / "saved", datapath("word2vec_3.3")):
        with pytest.raises(ValueError, match=r"KeyedVectors\.load"):
            load(path)
    with pytest.raises(ValueError, match="load_word2vec_format"):
        KeyedVectors.load(write(TEXT))


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["v", "v.gz"])
def test_a_header_alone_allocates_nothing(write, binary, name):
    content = b"1000000000 300\noak "
    path = write(gzip.compress(content) if name.endswith("gz") else content, name)
    tracemalloc.start()
    with pytest.raises((EOFError, ValueError)):
        load(path, binary=binary)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_counts_come_from_the_vocabulary_file(write):
    assert load(write(TEXT), write("\ufeff橡树\t7\r\n\r\noak 9 ", "counts")).expandos["count"].tolist() == [9, 7]
    with pytest.raises(TypeError, match="no count for 1 words"):
        load(write(TEXT), write("oak 9", "counts"))
