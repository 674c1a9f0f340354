"""Compatibility with gensim: converting objects, and replacing its classes."""

from . import _moved  # imported for the names that it gives to old pickles
from ._not_included import explain_missing
from ._patch import load_ipython_extension, patch_gensim, run_patched
from ._stand_ins import from_gensim, to_gensim
