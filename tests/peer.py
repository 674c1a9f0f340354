"""gensim, for modules whose other tests can run on a Python that it does not install on."""

import pytest


class _SkipsWhenMissing:
    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # collection looks at every global
            raise AttributeError(name)
        pytest.importorskip("gensim.test.utils")
        return getattr(pytest.importorskip("gensim"), name)


gensim = _SkipsWhenMissing()


def datapath(name):
    return gensim.test.utils.datapath(name)
