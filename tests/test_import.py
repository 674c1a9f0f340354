from tests.helpers import run_python
from w2vlite import rnn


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
