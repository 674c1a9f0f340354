import ctypes
import logging
import os
import signal
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from tests.peer import datapath
from w2vlite.classic import WordNet

if not find_spec("gensim"):  # as on a Python that is newer than it
    collect_ignore_glob = ["compat/test_*", "gensim_suites", "formats/test_gensim_files.py"]

settings.register_profile("repeatable", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
settings.register_profile("explore", settings.get_profile("repeatable"), derandomize=False, max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "repeatable"))

# A shell starts a background job with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Dask abandons tasks when a gather is cancelled, and each logs its AllExit when the garbage collector finds it.
# Formatting that calls ast.parse. If another test is in the middle of a parse, Python 3.11.7 raises SystemError there.
logging.getLogger("asyncio").addFilter(lambda record: "exception=AllExit()" not in record.getMessage())


@pytest.fixture(scope="session", autouse=True)
def no_cluster_under_wine():
    """Dask waits for a clock that ticks as coarsely as Windows' own, so under Wine a cluster never starts."""
    with pytest.MonkeyPatch.context() as patch:
        if os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
            patch.setattr("distributed.LocalCluster.__init__", lambda *_, **__: pytest.skip("Wine's clock hangs Dask"))
        yield


@pytest.fixture(scope="session")
def lee():
    """60,000 tokens of news."""
    with open(datapath("lee_background.cor"), encoding="utf-8") as lines:
        return [line.lower().split() for line in lines]


@pytest.fixture(scope="session")
def topics():
    """240,000 tokens, several units of work, in which the words "a0" to "a19" meet only each other, and so on."""
    rng = np.random.default_rng(0)
    return [[f"{topic}{k}" for k in rng.integers(20, size=12)] for topic in rng.choice(list("abcde"), 20_000)]


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="file.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(scope="session")
def wordnet():
    try:
        return WordNet()
    except FileNotFoundError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
