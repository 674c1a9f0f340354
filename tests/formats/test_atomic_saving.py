"""A save that fails, or is killed, leaves the earlier file whole."""

import errno
import gzip
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from tests.helpers import TINY, not_on_windows, python_command, random_vectors
from w2vlite import KeyedVectors, Word2Vec
from w2vlite._support import writing

WAYS = ["save", "save_word2vec_format"]
SAVE_PAST_A_LIMIT = """
    import resource, signal
    from tests.helpers import random_vectors
    vectors = random_vectors(range(2000), size=50)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # which kills the process in mid-write
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    getattr(vectors, sys.argv[1])(sys.argv[2])
"""


@pytest.mark.parametrize("way", WAYS)
@not_on_windows("limit on the size of files")
def test_a_killed_save(write, way):
    path = write("the earlier file")
    assert subprocess.run(python_command(SAVE_PAST_A_LIMIT, way, path), timeout=120).returncode == -signal.SIGXFSZ
    assert path.read_text() == "the earlier file"


@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
@pytest.mark.parametrize("way", WAYS)
def test_a_save_that_runs_out_of_room(write, tmp_path, way, name):
    path, vectors = write("the earlier file", name), random_vectors(range(2000), size=50)
    resource = pytest.importorskip("resource", reason="Windows has no limit on the size of files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match=name) as failure:
            getattr(vectors, way)(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.errno == errno.EFBIG
    assert (path.read_text(), list(tmp_path.iterdir())) == ("the earlier file", [path])


@not_on_windows("modes of files")
def test_saving_keeps_links_and_permissions(write, tmp_path):
    path, link = write("the earlier file"), tmp_path / "link"
    path.chmod(0o640)
    link.symlink_to(path)
    random_vectors().save_word2vec_format(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, path.read_text()[:4]) == (True, 0o640, "5 8\n")


@not_on_windows("way to replace a mapped file")
def test_a_mapped_model_saves_over_its_own_url(tmp_path):
    path, vectors = tmp_path / "my vectors, 100%", random_vectors(range(2000))
    vectors.save(path)
    mapped = KeyedVectors.load(path.as_uri(), mmap="r")
    mapped.save(path.as_uri())
    for copy in (mapped, KeyedVectors.load(path)):
        np.testing.assert_array_equal(copy.vectors, vectors.vectors)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("way", WAYS)
def test_a_read_only_file_stays(write, way):
    (path := write("the earlier file")).chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        getattr(random_vectors(), way)(path)
    assert path.read_text() == "the earlier file"


@not_on_windows("modes of files")
def test_a_draft_is_no_more_open_than_its_target(write, tmp_path):
    (path := write("secret")).chmod(0o600)
    with writing(path):
        assert [each.stat().st_mode & 0o777 for each in tmp_path.iterdir()] == [0o600] * 2


def test_gzip_records_the_files_own_name(tmp_path):
    random_vectors().save_word2vec_format(tmp_path / "v.txt.gz")
    random_vectors().save_word2vec_format(tmp_path / "V.GZ")
    assert (tmp_path / "v.txt.gz").read_bytes()[10:16] == b"v.txt\0"
    assert gzip.decompress((tmp_path / "V.GZ").read_bytes()).startswith(b"5 8\n")


def test_a_failed_append_adds_nothing(write):
    def fail_halfway():
        with writing(path, append=True) as file:
            file.write(b"half a row" * 10_000)
            raise KeyboardInterrupt

    path = write("rows\n")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert path.read_text() == "rows\n"


@not_on_windows("/dev/fd")
def test_a_descriptor_is_written_where_it_stands(write):
    with (path := write("log\n")).open("ab") as log:
        random_vectors().save_word2vec_format(f"/dev/fd/{log.fileno()}")
    assert path.read_text().startswith("log\n5 8\n")


def test_vectors_and_counts_cannot_share_a_file(tmp_path):
    with pytest.raises(ValueError, match="two outputs"):
        Word2Vec(TINY).wv.save_word2vec_format(tmp_path / "v", (tmp_path / "v").as_uri())


def test_a_checkpoint_that_cannot_be_written_is_refused_before_any_reading(write, monkeypatch):
    (path := write("")).chmod(0o444)
    monkeypatch.setitem(sys.modules, "lz4", None)
    for target, error in ((path, PermissionError), (path.with_suffix(".lz4"), ImportError), (os.devnull, ValueError)):
        with pytest.raises(error):
            Word2Vec([None], checkpoint=target)
