import bz2
import gzip
import io
import lzma
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.peer import datapath, gensim
from w2vlite.corpus import BrownCorpus, LineSentence, PathLineSentences, Text8Corpus, TextsCorpus
from w2vlite.corpus._counting import count_words
from w2vlite.corpus._ids import read_blocks

TEXT = "the oak and the elm\n橡树 naïve\nash\n"
SENTENCES = [line.split() for line in TEXT.splitlines()]
LINE_READERS = [LineSentence, PathLineSentences, TextsCorpus]


def read_in_c(reader, threads=2):
    numbers = {}
    blocks = list(read_blocks(reader, numbers, threads, grow=True))
    words = list(numbers)
    return [[words[k] for k in ids] for block in blocks for ids in np.split(block.ids, block.ends[:-1])]


def read(reader):
    """The sentences, on which Python and C must agree."""
    sentences = list(reader)
    assert read_in_c(reader) == sentences
    return sentences


class Trickle(io.BytesIO):
    def read(self, size=-1):
        return super().read(3)


@given(st.text("ab é中\n\r\t\xa0\u3000", max_size=60), st.integers(1, 5), st.none() | st.integers(0, 4))
def test_lines_match_gensims_wherever_reads_end(text, longest, limit):
    expected = list(gensim.models.word2vec.LineSentence(io.BytesIO(text.encode()), longest, limit))
    assert read(LineSentence(Trickle(text.encode()), longest, limit)) == expected


@given(st.text("ab é\n", max_size=60), st.integers(1, 5))
def test_text8_is_one_stream_wherever_reads_end(text, longest):
    words = text.split()
    expected = [words[start : start + longest] for start in range(0, len(words), longest)]
    assert read(Text8Corpus(Trickle(text.encode()), longest)) == expected


@pytest.mark.parametrize("reader", LINE_READERS)
@pytest.mark.parametrize(
    "text",
    ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", " \n\n"), TEXT.replace(" ", "\t"), TEXT.strip()],
    ids=["mark", "crlf", "blank-lines", "tabs", "no-final-newline"],
)
def test_files_as_people_save_them(write, reader, text):
    assert read(reader(write(text))) == SENTENCES


@pytest.mark.parametrize("reader", LINE_READERS)
@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files(write, reader, suffix, module):
    assert read(reader(write(module.compress(TEXT.encode()), "corpus" + suffix))) == SENTENCES


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_damaged_compressed_files_are_named(write, suffix, module):
    packed = module.compress(TEXT.encode() * 100)
    with pytest.raises(EOFError, match=rf"cut{suffix} is cut off"):
        list(LineSentence(write(packed[:-12], "cut" + suffix)))
    with pytest.raises(OSError, match=rf"bad{suffix} is damaged"):
        list(LineSentence(write(packed[:20] + bytes(8) + packed[28:], "bad" + suffix)))


@pytest.mark.parametrize("reader", [*LINE_READERS, Text8Corpus])
@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_other_encodings_work_when_named_and_are_refused_when_not(write, reader, encoding):
    path = write("the big old oak tree\n橡树 榆树\n".encode(encoding))
    assert read(reader(path, encoding=encoding))[-1][-2:] == ["橡树", "榆树"]
    with pytest.raises(ValueError, match=r"file\.txt.*encoding="):
        read_in_c(reader(path))


def test_a_decoding_error_names_its_line(write):
    with pytest.raises(UnicodeDecodeError, match="line 50001;"):
        list(LineSentence(write(b"oak elm\n" * 50_000 + b"caf\xe9 ash\n")))


def test_open_files_are_rewound_in_either_mode():
    for file in (io.BytesIO(TEXT.encode()), io.StringIO(TEXT)):
        assert read(LineSentence(file)) == SENTENCES


def test_folders_and_globs(write, tmp_path):
    for name in ("b.txt", "a.txt", "sub/c.txt", ".hidden", "d[1].md"):
        write(f"{name} end\nsecond", name)

    def firsts(reader):
        return [sentence[0] for sentence in read(reader)]

    assert firsts(TextsCorpus(tmp_path, limit=1)) == ["a.txt", "b.txt", "d[1].md", "sub/c.txt"]
    assert firsts(TextsCorpus(tmp_path / "*.txt")) == ["a.txt", "second", "b.txt", "second"]
    assert firsts(TextsCorpus(tmp_path / "d[1].md", limit=1)) == ["d[1].md"]
    assert firsts(PathLineSentences(tmp_path, limit=1)) == ["a.txt", "b.txt", "d[1].md"]


def test_missing_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nothing"):
        TextsCorpus(tmp_path / "nothing*")
    with pytest.raises(FileNotFoundError, match="nothing"):
        list(LineSentence(tmp_path / "nothing"))
    with pytest.raises(ValueError, match="nothing"):
        PathLineSentences(tmp_path / "nothing")


def test_a_tokenizer_gets_whole_lines():
    corpus = TextsCorpus(Trickle("橡树 和榆\r\n\nab".encode()), tokenizer=list)
    assert read(corpus) == [["橡", "树", "和", "榆"], ["a", "b"]]
    with pytest.raises(TypeError, match="tokenizer must return a list"):
        list(TextsCorpus(io.StringIO("Oak"), tokenizer=str.lower))


def test_a_huge_line_reaches_a_tokenizer_in_pieces_cut_at_punctuation():
    lengths = []

    def tokenizer(line):
        lengths.append(len(line))
        return line.split("。")

    corpus = TextsCorpus(io.StringIO("橡树和榆树木。" * 400_000), tokenizer=tokenizer)
    assert Counter(token for sentence in corpus for token in sentence) == {"橡树和榆树木": 400_000}
    assert max(lengths) < 1_200_000


def test_an_endless_token_is_refused():
    with pytest.raises(ValueError, match="token of more than 1,000,000"):
        list(LineSentence(io.StringIO("a " + "x" * 1_000_001 + " b")))


@pytest.mark.parametrize("reader", [LineSentence, Text8Corpus, TextsCorpus])
def test_one_long_line_streams_in_bounded_memory(write, reader):
    path = write("oak elm ash fir " * 3_000_000)
    tracemalloc.start()
    census = count_words(reader(path), threads=1, progress_per=10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (census.words, census.sentences) == (12_000_000, 1200)
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize("threads", [1, 5])
def test_threads_keep_first_seen_order_past_the_size_of_their_tables(write, threads):
    tokens = np.random.default_rng(0).integers(400_000, size=600_000).astype(str).tolist()
    census = count_words(LineSentence(write(" ".join(tokens))), threads, progress_per=10_000)
    assert list(census.counts.items()) == list(Counter(tokens).items())


@pytest.mark.parametrize("line_end", ["\r", "\r\n", "\n"])
def test_lines_that_end_in_cr_alone_get_a_warning(write, caplog, line_end):
    list(LineSentence(write(TEXT.replace("\n", line_end))))
    assert ("CR alone" in caplog.text) == (line_end == "\r")


def test_real_files_match_gensims():
    folder = datapath("PathLineSentences")
    assert read(PathLineSentences(folder)) == list(gensim.models.word2vec.PathLineSentences(folder))


def test_brown_matches_gensims(write, tmp_path):
    write("\n\tThe/at Fulton/np-tl said/vbd ``/`` 1/2/cd it's/pps+bez ./. bare\n,/,\nNo/rb\n", "ca01")
    assert read(BrownCorpus(tmp_path)) == list(gensim.models.word2vec.BrownCorpus(str(tmp_path))) != []
