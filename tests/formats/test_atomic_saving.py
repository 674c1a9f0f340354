"""A save that fails, or is killed, leaves the earlier file whole."""

import errno
import resource
import signal
import subprocess

import pytest

from tests.helpers import python_command, random_vectors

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
def test_a_killed_save(write, way):
    path = write("the earlier file")
    assert subprocess.run(python_command(SAVE_PAST_A_LIMIT, way, path), timeout=120).returncode == -signal.SIGXFSZ
    assert path.read_text() == "the earlier file"


@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
@pytest.mark.parametrize("way", WAYS)
def test_a_save_that_runs_out_of_room(write, tmp_path, way, name):
    path, vectors = write("the earlier file", name), random_vectors(range(2000), size=50)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match=name) as failure:
            getattr(vectors, way)(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.errno == errno.EFBIG
    assert (path.read_text(), list(tmp_path.iterdir())) == ("the earlier file", [path])


def test_saving_keeps_links_and_permissions(write, tmp_path):
    path, link = write("the earlier file"), tmp_path / "link"
    path.chmod(0o640)
    link.symlink_to(path)
    random_vectors().save_word2vec_format(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, path.read_text()[:4]) == (True, 0o640, "5 8\n")
