from tests.helpers import TINY, as_text, run_python
from w2vlite import classic, rnn


def test_import_loads_only_what_word_vectors_need():
    run_python("""
        import sys, w2vlite
        heavy = "click dask gensim matplotlib pandas regex scipy sklearn smart_open tqdm".split()
        assert not {*heavy, "w2vlite.distributed", "w2vlite.plot", "w2vlite.rnn"} & set(sys.modules)
        assert {"distributed", "plot", "rnn"} <= set(dir(w2vlite))
        assert w2vlite.rnn.LSTM and w2vlite.plot.word_map and w2vlite.distributed.train
    """)


def test_a_network_loads_before_its_package_is_imported(tmp_path):
    rnn.GRU(2, 3).save(tmp_path / "layer")
    run_python("import w2vlite; assert w2vlite.utils.SaveLoad.load('layer').hidden_size == 3", cwd=tmp_path)


def test_a_classic_method_loads_before_its_class_is_imported(tmp_path):
    classic.OneHot().fit(TINY).save(tmp_path / "words")
    run_python("import w2vlite; assert len(w2vlite.utils.SaveLoad.load('words').words_) == 6", cwd=tmp_path)


def test_word_vectors_and_their_commands_need_no_scikit_learn(write, tmp_path):
    write(as_text(TINY), "text.txt")
    program = """
        import sys, w2vlite
        from w2vlite.cli import main
        w2vlite.Word2Vec(corpus_file="text.txt", sample=0).save("saved")
        for command in ("--help", "run --help", "train text.txt -o model --sample 0", "similar saved oak"):
            main(command.split(), standalone_mode=False)
        heavy = {"sklearn", "scipy.optimize", "scipy.sparse.linalg", "scipy.special", "scipy.stats", "w2vlite.rnn"}
        assert not heavy & set(sys.modules), heavy & set(sys.modules)
    """
    run_python(program, cwd=tmp_path)


def test_a_wordnet_tree_needs_no_scikit_learn(wordnet):
    run_python("""
        import sys, w2vlite
        from tests.helpers import TINY
        sys.modules["sklearn"] = None  # NLTK imports it if it can, so here it cannot.
        w2vlite.Word2Vec(TINY, hs=1, tree="wordnet", sample=0)
    """)
