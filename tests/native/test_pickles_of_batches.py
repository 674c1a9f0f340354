from tests.helpers import run_python


def test_a_batch_from_a_released_pickle_opens():
    """Pickles of `rnn.Sequences` hold one. Only a new process shows that the old name works before any import."""
    program = r"""
        import pickle
        print(pickle.loads(b"cw2vlite._native.batch\nBatch\n((lI1\naI2\natR.").lengths)
    """
    assert run_python(program) == "[1, 2]\n"
