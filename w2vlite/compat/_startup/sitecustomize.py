"""`w2vlite run` puts this folder on PYTHONPATH, so every Python process of the program imports this as it starts.

It imports next to nothing until the program asks for gensim, so that the program's own set-up comes first.
"""

import atexit
import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False  # without importing `typing`
if TYPE_CHECKING:
    from typing import Any


class _PatchOnImport:
    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name != "gensim":
            return None
        specs = (finder.find_spec(name, None) for finder in sys.meta_path if finder is not cls)
        spec = next(filter(None, specs), None) or ModuleSpec(name, None)
        spec.loader = _PatchingLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _PatchingLoader:
    """Does all that gensim's own loader does, if gensim is installed, and then patches the module."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: object) -> None:
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not _PatchOnImport]
        if self._loader:
            self._loader.exec_module(module)
            _patch()
        else:  # the patch makes a package of that name, and the module that the program holds has to become it
            del sys.modules["gensim"]
            _patch()
            vars(module).update(vars(importlib.import_module("gensim")))
            sys.modules["gensim"] = module  # type: ignore[assignment]


def _patch() -> None:
    try:
        patch_gensim = importlib.import_module("w2vlite").patch_gensim
    except ModuleNotFoundError as error:  # the program has started some other Python
        sys.stderr.write(f"w2vlite: {sys.executable} goes on with gensim itself: {error}\n")
    else:
        patch_gensim(adaptive=os.environ.get("W2VLITE_RUN_ADAPTIVE") != "0")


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
