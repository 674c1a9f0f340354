"""What differs between systems: the build, names of files, mapped files, new processes, encodings and Ctrl-C."""

import multiprocessing
import os
import subprocess
import sys

import pytest

from tests.helpers import SMALL, TINY, as_text, python_command, random_vectors, tagged, topic_purity
from w2vlite import Doc2Vec, FastText, KeyedVectors, Word2Vec, node2vec
from w2vlite._native import networks, vectors
from w2vlite._support import usable_variants

W2VLITE = [sys.executable, "-m", "w2vlite"]


def test_the_build_has_the_fast_kernels():
    for extension in (networks, vectors):
        assert next(iter(extension.available_kernels())) in ("avx512", "avx2", "baseline", "neon")


def test_a_build_without_them_says_so(monkeypatch):
    monkeypatch.delenv("W2VLITE_VARIANT", raising=False)
    with pytest.warns(RuntimeWarning, match="without its fast kernels"):
        assert usable_variants(["blas"]) == ["blas"]


@pytest.mark.parametrize(("kind", "settings"), [(Word2Vec, {"sg": 1}), (FastText, {"bucket": 999}), (Doc2Vec, {})])
def test_each_model_learns_on_threads(topics, kind, settings):
    corpus = tagged(topics[:2000]) if kind is Doc2Vec else topics[:2000]
    assert topic_purity(kind(corpus, vector_size=20, workers=2, **settings).wv) > 0.95


def test_a_graph_is_learned():
    edges = [(f"{part}{a}", f"{part}{b}") for part in "ab" for a in range(9) for b in range(a)]
    assert topic_purity(node2vec(edges, vector_size=8)) == 1


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path.as_uri(), lambda path: path.as_posix()])
def test_a_path_with_its_drive_and_letters_of_any_script(write, spell):
    text = write(as_text(TINY), "данные 数据/café.txt")
    model = Word2Vec(corpus_file=spell(text), **SMALL)
    model.save(path := spell(text.with_name("模型.model")))
    assert Word2Vec.load(path, mmap="r").wv.most_similar("oak") == model.wv.most_similar("oak")
    assert sorted(os.listdir(text.parent)) == ["café.txt", "模型.model"]


def test_saving_over_a_mapped_file_loses_nothing(tmp_path):
    random_vectors().save(path := tmp_path / "vectors")
    mapped, new = KeyedVectors.load(path, mmap="r"), random_vectors(["new"])
    if os.name == "nt":
        with pytest.raises(PermissionError, match="open or memory-mapped"):
            new.save(path)
    else:
        new.save(path)
    assert (mapped.vectors == random_vectors().vectors).all()
    del mapped
    new.save(path)
    assert (KeyedVectors.load(path).index_to_key, os.listdir(tmp_path)) == (["new"], ["vectors"])


def test_a_spawned_worker_gets_a_model():
    model = Word2Vec(TINY, **SMALL)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(model.wv.most_similar, ["oak"]) == model.wv.most_similar("oak")


def test_a_narrow_code_page_loses_no_word(tmp_path):
    random_vectors(["木", "林"]).save(tmp_path / "vectors")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "林" in subprocess.check_output([*W2VLITE, "similar", tmp_path / "vectors", "木"], env=environment).decode()


def test_run_lets_its_program_finish_after_ctrl_c():
    """Windows sends Ctrl-C to both processes, and here it comes while the first one waits."""
    program = """
    import signal, subprocess, sys, types
    from w2vlite.compat import _patch

    def wait(process, timeout=None, wait=subprocess.Popen.wait):
        signal.raise_signal(signal.SIGINT)
        return wait(process, timeout)

    subprocess.Popen.wait = wait
    _patch.os = types.SimpleNamespace(**vars(_patch.os) | {"name": "nt"})
    _patch.run_patched(["-c", "import time; time.sleep(1); print('saved'); raise SystemExit(3)"], True)
    """
    done = subprocess.run(python_command(program), capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stdout) == (3, "saved\n")
