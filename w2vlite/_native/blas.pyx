"""SciPy's BLAS as a table of C function pointers. A module of its own, as SciPy is slow to import."""

from cpython.pycapsule cimport PyCapsule_New
from scipy.linalg.cython_blas cimport saxpy, sdot, sgemm

from .model cimport w2v_blas


cdef w2v_blas routines = w2v_blas(sgemm, saxpy, sdot)

table = PyCapsule_New(&routines, "w2v_blas", NULL)
