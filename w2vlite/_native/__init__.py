"""Cython bindings of csrc. They check every shape, type and index before C sees it."""
