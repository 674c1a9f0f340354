"""`w2vlite run`, and the notebook's extension."""

import os
import signal
import subprocess
import sys

import pytest

from tests.helpers import run_python

TRAINS = """
def train(_):
    from gensim.models import Word2Vec
    model = Word2Vec([["oak", "elm"]] * 9, sample=0)
    model.train([["oak", "elm"]], total_examples=1, epochs=1)
    return type(model).__module__
"""


@pytest.fixture
def python(tmp_path):
    def run(*arguments, environment=(), **options):
        options |= {"cwd": tmp_path, "env": os.environ | dict(environment), "timeout": 120}
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize("target", [["tools/main.py"], ["-m", "tools.main"]], ids=["script", "module"])
@pytest.mark.parametrize("end", ["sys.exit(7)", "1 / 0"])
def test_the_program_sees_and_shows_what_it_would_under_python(python, write, target, end):
    write(f"import sys\nprint(sys.argv, __name__, sys.path, input(), 'numpy' in sys.modules)\n{end}", "tools/main.py")
    arguments = [*target, "--help", "-m", "--", "two words", "-h", ""]
    status, output, errors = python(*arguments, input="typed\n")
    assert status
    assert python("-m", "w2vlite", "run", *arguments, input="typed\n") == (
        status,
        output,
        errors + "w2vlite trained no model\n",
    )


@pytest.mark.parametrize(("flags", "expected"), [([], "True True"), (["--no-adaptive"], "False True")])
def test_adaptive_steps_can_be_turned_off(python, flags, expected):
    program = "from gensim.models import Doc2Vec, Word2Vec; print(Doc2Vec().adaptive, Word2Vec(adaptive=True).adaptive)"
    assert python("-m", "w2vlite", "run", *flags, "-c", program)[1].strip() == expected


def test_workers_are_reached_and_counted(python, write):
    program = """
if __name__ == "__main__":
    import joblib, multiprocessing, os
    found = joblib.Parallel(2)(map(joblib.delayed(train), [0, 1]))
    for method in {"fork", "forkserver", "spawn"} & {*multiprocessing.get_all_start_methods()}:  # joblib adds others
        with multiprocessing.get_context(method).Pool(1) as pool:
            found += pool.map(train, [0])
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument
    Doc2Vec([TaggedDocument(["oak"] * 9, [0])], sample=0)
    assert all(name.startswith("w2vlite.") for name in found), found
    print(len(found), os.environ["W2VLITE_RUN_REPORT"], sep="\\n")
"""
    status, output, errors = python("-m", "w2vlite", "run", write(TRAINS + program, "main.py"))
    assert status == 0, errors
    count, report = output.splitlines()
    assert errors.endswith(f"w2vlite trained {count} Word2Vec, 1 Doc2Vec models\n")
    assert errors.count("w2vlite trained") == 1
    assert not os.path.exists(report)


def test_the_users_own_start_up_code_still_runs(python, write):
    folder = write("import builtins; builtins.greeting = 'hello'", "site/sitecustomize.py").parent
    done = python(
        "-m", "w2vlite", "run", "-c", TRAINS + "print(greeting, train(0))", environment={"PYTHONPATH": str(folder)}
    )
    assert done[:2] == (0, "hello w2vlite.compat._stand_ins\n")


@pytest.mark.skipif(os.name == "nt", reason="it has no such signals")
def test_a_signal_goes_to_the_program():
    # Python misses a signal that arrives just before it blocks, so the program waits in short sleeps.
    program = "import time\nprint(flush=True)\nfor _ in range(6000): time.sleep(0.01)"
    command = [sys.executable, "-m", "w2vlite", "run", "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
        assert process.stderr.read().endswith(b"KeyboardInterrupt\nw2vlite trained no model\n")


def test_an_option_that_would_turn_the_patch_off_is_refused(python):
    status, _, errors = python("-m", "w2vlite", "run", "-I", "main.py")
    assert (status, "-I is no script" in errors) == (2, True)


def test_a_notebook_loads_the_extension(tmp_path):
    program = f"""
    import os
    os.environ["IPYTHONDIR"] = "."
    from IPython import InteractiveShell
    for cell in ("%load_ext w2vlite", {TRAINS!r}, "print(train(0))"):
        InteractiveShell.instance().run_cell(cell).raise_error()
    """
    assert run_python(program, cwd=tmp_path) == "w2vlite.compat._stand_ins\n"
