"""`w2vlite run` puts this folder on PYTHONPATH, so every Python process of the program imports this as it starts.

It imports next to nothing until the program asks for gensim, so that the program's own set-up comes first.
"""

import atexit
import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class _PatchOnImport:
    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name != "gensim":
            return None
        spec = PathFinder.find_spec(name) or ModuleSpec(name, None)
        spec.loader = cls  # type: ignore[assignment]
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @classmethod
    def exec_module(cls, placeholder: object) -> None:
        """Import and patch gensim. The import statement gives whatever `sys.modules` holds afterwards."""
        del sys.modules["gensim"]
        sys.meta_path.remove(cls)
        _patch()
        importlib.import_module("gensim")


def _patch() -> None:
    try:
        patch_gensim = importlib.import_module("w2vlite").patch_gensim
    except ModuleNotFoundError as error:  # the program has started some other Python
        sys.stderr.write(f"w2vlite: {sys.executable} goes on with gensim itself: {error}\n")
    else:
        patch_gensim()


def _summarize(report: str, main_process: int) -> None:
    if os.getpid() != main_process:
        return
    try:
        with open(report) as file:
            names = file.read().split()
        os.remove(report)
        counts = ", ".join(f"{names.count(name)} {name}" for name in dict.fromkeys(names))
        summary = f"trained {counts} model{'s' * (len(names) > 1)}" if names else "trained no model"
        os.write(2, f"w2vlite {summary}\n".encode())
    except OSError:  # the program has closed standard error, or has cleared the temporary folder
        pass


def _run_the_usual_sitecustomize() -> None:
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    if PathFinder.find_spec(__name__):
        del sys.modules[__name__]
        importlib.import_module(__name__)


if os.environ.pop("W2VLITE_RUN_MAIN", None):
    atexit.register(_summarize, os.environ["W2VLITE_RUN_REPORT"], os.getpid())
try:
    _run_the_usual_sitecustomize()
finally:
    if "gensim" in sys.modules:
        _patch()
    else:
        sys.meta_path.insert(0, _PatchOnImport)
