"""Builds the extensions. Everything else about the package is in pyproject.toml."""

import os
import shutil
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

C_SOURCES = {
    "batch": [],
    "blas": [],
    "changes": ["csrc/changes.c"],
    "cooccurrence": ["csrc/cooccurrence.c"],
    "decimals": ["csrc/decimal.c"],
    "dropout": ["csrc/dropout.c"],
    "huffman": ["csrc/huffman.c"],
    "model": [],
    "ngrams": ["csrc/ngrams.c"],
    "optimizer": ["csrc/optimizer.c"],
    "ranking": [],
    "records": [],
    "recurrent": sorted(glob("csrc/rnn/*.c")),
    "replay": ["csrc/replay.c"],
    "strings": [],
    "text": ["csrc/words.c"],
    "train": sorted(glob("csrc/train/*.c") + glob("csrc/kernel/*.c")),
}

# No -march: each tile names its own instruction set, and the choice among them is made at run time.
GCC_FLAGS = ["-std=c11", "-O3", "-ffp-contract=fast", "-fno-math-errno", "-Wno-psabi", "-g0"]

# Cython's support for typed arrays takes longer to compile than any binding, so all the bindings share one copy.
# Cython also registers it under the last part of its name, so that part must clash with no module of the user's.
SHARED_MODULE = "w2vlite._native._w2vlite_shared"


class BuildWithFlags(build_ext):
    """Builds the extensions in parallel, with the flags that suit the compiler."""

    def build_extensions(self) -> None:
        """Set the flags and the number of jobs, and then compile."""
        self.parallel = self.parallel or os.cpu_count()
        flags = self._set_up_for_windows() if self.compiler.compiler_type == "msvc" else GCC_FLAGS
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()

    def _set_up_for_windows(self) -> list[str]:
        """Microsoft's compiler has no vector types, so with it only the slower BLAS kernels are built."""
        if not (clang := shutil.which("clang-cl")):
            self.warn("clang-cl is not on the PATH, so training will be several times slower")
            return ["/std:c11", "/experimental:c11atomics"]
        self.compiler.initialize()
        self.compiler.cc = clang
        return [f"/clang:{flag}" for flag in GCC_FLAGS]


extensions = [
    Extension(
        f"w2vlite._native.{name}",
        [f"w2vlite/_native/{name}.pyx", *sources],
        include_dirs=["csrc"],
        depends=sorted(glob("csrc/**/*.h", recursive=True)),
    )
    for name, sources in C_SOURCES.items()
]

extensions.append(Extension(SHARED_MODULE, []))

setup(
    cmdclass={"build_ext": BuildWithFlags},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={"language_level": 3, "wraparound": False},
        shared_utility_qualified_name=SHARED_MODULE,
    ),
)
