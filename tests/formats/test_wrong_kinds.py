"""A file of the wrong kind is named by every reader, and the advice works."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import tarfile
import threading
import zipfile

import numpy as np
import pytest

from tests.helpers import TINY, as_text, random_vectors, run_python, skip_on_windows
from w2vlite import KeyedVectors, Phrases, TextsCorpus, Word2Vec
from w2vlite.models.word2vec import BrownCorpus, LineSentence, PathLineSentences

TEXT = as_text(TINY).encode()


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, TEXT)
    return file.getvalue()


KINDS = {
    "zip archive.*unpack": zipped("words.vec"),
    "Excel workbook": zipped("[Content_Types].xml", "xl/workbook.xml"),
    "Word document": zipped("[Content_Types].xml", "word/document.xml"),
    "tar archive": tarfile.TarInfo("text").tobuf(),
    r"add \.gz": gzip.compress(TEXT),
    r"add \.bz2": bz2.compress(TEXT),
    r"add \.xz": lzma.compress(TEXT),
    "fastText model": (793712314).to_bytes(4, "little") + bytes(100),
    "NumPy array": b"\x93NUMPY\x01\x00",
    "Parquet": b"PAR1\x15\x04",
    "RTF": rb"{\rtf1\ansi oak}",
    "macOS": b"\0\0\0\1Bud1\0\0",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
}
READERS = {
    "model": Word2Vec.load,
    "text vectors": KeyedVectors.load_word2vec_format,
    "binary vectors": lambda path: KeyedVectors.load_word2vec_format(path, binary=True),
    "corpus": lambda path: Word2Vec(LineSentence(path, encoding="latin-1")),
    "pairs": random_vectors().evaluate_word_pairs,
    "analogies": random_vectors().evaluate_word_analogies,
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_reader_names_the_kind(write, kind, reader):
    with pytest.raises(ValueError, match=kind):
        READERS[reader](write(KINDS[kind], "file"))


def test_a_model_is_no_corpus(tmp_path, write):
    random_vectors().save(tmp_path / "model")
    for path in (tmp_path / "model", write(pickle.dumps(TINY))):
        with pytest.raises(ValueError, match=r"is a saved model.*KeyedVectors\.load"):
            list(LineSentence(path))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("房间 干净", "gb18030"), ("café crème", "cp1252"), ("oak elm", "utf-16"), ("oak elm", "utf-16-le")],
)
def test_the_encoding_that_an_error_names_works(write, text, encoding):
    with pytest.raises(ValueError, match=f"encoding='{encoding}'"):
        list(LineSentence(path := write(text.encode(encoding))))
    assert list(LineSentence(path, encoding=encoding)) == [text.split()]


@pytest.mark.parametrize("reader", [TextsCorpus, PathLineSentences, BrownCorpus])
def test_a_folders_hidden_files_are_passed_over(write, tmp_path, monkeypatch, reader):
    write("oak/nn")
    for name in (".DS_Store", "._file.txt", "Thumbs.db", "desktop.ini", "~$file.docx"):
        write(b"\xff\0", name)
    monkeypatch.chdir(tmp_path)
    assert list(reader(".")) == [["oak/nn"]]


@pytest.fixture
def pipe(tmp_path):
    def feed(content):
        skip_on_windows("named pipes in its file system")
        os.mkfifo(path := tmp_path / "pipe")
        threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
        return path

    return feed


def test_a_pipe_trains_if_one_pass_is_enough(pipe, write):
    assert Word2Vec(TextsCorpus([write(TEXT), pipe(TEXT)]), sample=0).corpus_count == 2 * len(TINY)


@pytest.mark.parametrize(
    "job",
    [
        lambda corpus: Word2Vec(corpus, sample=0, cache=False),
        lambda corpus: Word2Vec(corpus, sample=0, max_vocab_size=99),
        lambda corpus: list(Phrases(corpus)[corpus]),
    ],
)
def test_a_second_pass_over_a_pipe_is_refused(pipe, write, job):
    with pytest.raises(ValueError, match="pipe is a pipe"):
        job(TextsCorpus([write(TEXT), pipe(TEXT)]))


def test_a_model_loads_from_a_pipe(pipe):
    random_vectors().save(file := io.BytesIO())
    np.testing.assert_array_equal(KeyedVectors.load(pipe(file.getvalue())).vectors, random_vectors().vectors)


def test_a_python_that_was_built_without_some_codecs(write):
    program = """
        sys.modules.update(dict.fromkeys(["lzma", "_lzma", "bz2", "_bz2", "_sqlite3"]))
        import w2vlite
        print(len(list(w2vlite.TextsCorpus(sys.argv[1]))))
    """
    assert run_python(program, write(gzip.compress(TEXT), "text.gz")) == "20\n"
