"""Each import style, with each way to switch. A process takes long to start, so one runs all the styles in turn."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.compat.switch.programs import MIXED_STYLES, STYLES
from tests.helpers import TINY, as_text

# Reports whose class each style gave, and whether any of gensim's model code ran meanwhile.
DRIVER = """
import json, sys, traceback
results = {}
for name, program in json.load(sys.stdin).items():
    names, files = {"TINY": TINY, "__name__": "style"}, set()
    sys.setprofile(lambda at, *_: at.f_code.co_name in ("train", "add_vocab") and files.add(at.f_code.co_filename))
    try:
        exec(program, names)
        results[name] = type(names["made"]).__mro__[name == "subclass"].__module__.partition(".")[0], sorted(files)
    except Exception:
        results[name] = traceback.format_exc(), []
    sys.setprofile(None)
print(json.dumps(results))
"""
NO_GENSIM = "import sys; sys.modules['gensim'] = None\n"
PATCH = "import w2vlite; w2vlite.patch_gensim()\n"
WAYS = {
    "run": (["-m", "w2vlite", "run"], ""),
    "patch": ([], PATCH),
    "renamed": ([], ""),
    "patch, without gensim": ([], NO_GENSIM + PATCH),
    "renamed, without gensim": ([], NO_GENSIM),
}


@pytest.fixture(scope="module", params=WAYS)
def results(request, tmp_path_factory):
    (command, start), folder = WAYS[request.param], tmp_path_factory.mktemp("styles")
    (folder / "text.txt").write_text(as_text(TINY))
    (folder / "glove.txt").write_text("oak 1 2 3\nelm 4 5 6\n")
    (folder / "driver.py").write_text(f"{start}TINY = {TINY}\n{DRIVER}")
    package = "w2vlite" if request.param.startswith("renamed") else "gensim"
    programs = {name: program.replace("gensim", package) for name, program in (STYLES | MIXED_STYLES).items()}
    options = {"input": json.dumps(programs), "cwd": folder, "text": True, "timeout": 120}
    has_gensim = find_spec("gensim") and "without" not in request.param
    return json.loads(subprocess.check_output([sys.executable, *command, "driver.py"], **options)), has_gensim


@pytest.mark.parametrize("style", STYLES | MIXED_STYLES)
def test_w2vlite_does_the_work(results, style):
    (library, files), has_gensim = results[0][style], results[1]
    if style == "annoy" and not find_spec("annoy"):
        assert 'the extra "annoy"' in library or "Annoy not installed" in library  # the latter is gensim's
    elif style in STYLES or style == "annoy" or has_gensim:
        assert library == "w2vlite"
        assert files or style == "vectors"
        assert not [file for file in files if "gensim/models" in file.replace("\\", "/")]
    else:
        assert "gensim is not installed" in library or "w2vlite does not include gensim" in library
