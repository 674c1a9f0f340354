"""gensim's text filters."""

from ..compat import explain_missing
from . import preprocessing
from .preprocessing import *  # noqa: F403 - gensim offers the filters here too

__all__ = ["preprocessing", *preprocessing.__all__]
__getattr__ = explain_missing(__name__)
