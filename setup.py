"""Builds the extensions. Everything else about the package is in pyproject.toml."""

import os
import shutil
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The C that each extension binds. They are built in this order, so the slowest come first.
C_SOURCES = {
    "vectors": ["train/*.c", "kernel/*.c", "changes.c", "huffman.c", "ngrams.c", "replay.c"],
    "networks": ["rnn/*.c", "dropout.c", "optimizer.c"],
    "text": ["cooccurrence.c", "counts.c", "decimal.c", "spacing.c", "walks.c", "words.c"],
}

# No -march: each tile names its own instruction set, and the choice among them is made at run time.
GCC_FLAGS = ["-std=c11", "-O3", "-ffp-contract=fast", "-fno-math-errno", "-Wno-psabi", "-g0"]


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
        [f"w2vlite/_native/{name}.pyx", *(path for pattern in patterns for path in sorted(glob(f"csrc/{pattern}")))],
        include_dirs=["csrc"],
        depends=sorted(glob("csrc/**/*.h", recursive=True)),
    )
    for name, patterns in C_SOURCES.items()
]

setup(
    cmdclass={"build_ext": BuildWithFlags},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={"language_level": 3, "wraparound": False, "auto_pickle": False},
    ),
)
