import numpy as np
import pytest

from tests.native.cases import FACTORS, MATRICES, OBJECTIVES, assert_matches_reference, problem
from tests.native.document_reference import DocumentReference
from w2vlite._native.vectors import Inference, Model, Replica, Trainer, available_kernels

MODES = {
    "dbow": {"documents": "dbow"},
    "dbow-words": {"documents": "dbow", "skip_gram": True},
    "mean": {"documents": "dm"},
    "sum": {"documents": "dm", "cbow_mean": False, "divide_error": True},
    "concatenation": {"documents": "concatenation", "window": (3, 2), "tag_slots": 2, "null_word": (7, 0.5)},
}
OPTIONS = [
    *OBJECTIVES.values(),
    {"window": (0, 3), "shrink_windows": False},
    {"window": (0, 0)},
    {"window": (30, 12), "negative": 30},
    {"words": 8},
    {"tag_count": 2},
    {"tree": True, **FACTORS},
]
each_kernel = pytest.mark.parametrize("kernel", available_kernels())
each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
each_option = pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))


def documents(tag_count=50, dims=21, **options):
    """Return (the arguments of a Model, (ids, ends, rates), tags). Documents have up to three tags."""
    arguments, (ids, _, rates) = problem(dims, **{"skip_gram": False, "tokens": 300} | options)
    rng = np.random.default_rng(0)
    slots = arguments["tag_slots"] + sum(arguments["window"]) if arguments["documents"] == "concatenation" else 1
    for name in ("noise_weights", "tree_weights"):
        if arguments[name] is not None:
            arguments[name] = rng.normal(0, (dims * slots) ** -0.5, (len(arguments[name]), dims * slots)).astype("f")
    arguments["tag_vectors"] = rng.normal(0, 0.4, (tag_count, dims)).astype(np.float32)
    ends = np.append(np.sort(rng.integers(240, size=39)), 300)
    starts = np.append(0, rng.integers(4, size=40).cumsum())
    rows, factors = rng.integers(tag_count, size=starts[-1]), rng.choice([0, 0.5, 1, 3], starts[-1])
    tags = np.column_stack([starts[:-1], starts[1:]]), rows, factors
    return arguments, (ids, ends, np.resize(rates, 40)), tags


def check(kernel, arguments, sentences, tags, group_size=22, **settings):
    def run(arguments, sentences, seed):
        trainer = Trainer(Model(**arguments), kernel, compute_loss=True, group_size=group_size, **settings)
        return trainer.train(*sentences, seed, tags)

    assert_matches_reference(run, arguments, sentences, kind=DocumentReference, tags=[tags], group_size=group_size)


@each_kernel
@each_mode
@each_option
def test_training_matches_reference(kernel, mode, options):
    check(kernel, *documents(**mode | options))


@each_kernel
@each_mode
def test_private_rows_and_small_groups_match_reference(kernel, mode):
    check(kernel, *documents(**mode, tree=True), group_size=4, hot_rows=40, hot_nodes=40, merge_after=2)


@each_mode
def test_a_lone_replica_trains_as_a_thread_does(mode):
    def trained(in_rounds):
        arguments, sentences, tags = documents(**mode, tree=True)
        trainer = Trainer(Model(**arguments), "blas")
        replica = Replica(trainer) if in_rounds else None
        for seed in range(2):
            assert trainer.train(*sentences, seed, tags, replica)[0]
            if in_rounds:
                trainer.merge([replica], 0, 1, 1, 1)
        return [arguments[name] for name in MATRICES if arguments.get(name) is not None]

    for ours, expected in zip(trained(True), trained(False), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


@each_kernel
@each_mode
@each_option
def test_inference_matches_reference_and_writes_nothing(kernel, mode, options):
    arguments, (ids, _, _), _ = documents(**mode | options)
    before = {name: arguments[name].copy() for name in MATRICES if arguments.get(name) is not None}
    ends = np.int64([0, 1, 25])

    inference = Inference(Model(**arguments), kernel, 3, 0.025, 0.005)
    vectors = inference.infer(ids[:25], ends, np.float32([2, 2, 2]), np.uint32([5, 6, 7]))

    reference = DocumentReference(**arguments)
    expected = [reference.infer(own, seed, 3, 0.05, 0.01) for seed, own in enumerate(np.split(ids, ends)[:3], 5)]
    np.testing.assert_allclose(vectors, expected, atol=2e-4 * np.abs(expected).max())
    assert all(np.array_equal(arguments[name], before[name]) for name in before)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda spans, rows, factors: None,
        lambda spans, rows, factors: (spans, rows, factors[1:]),
        lambda spans, rows, factors: (spans[1:], rows, factors),
        lambda spans, rows, factors: (spans[:, ::-1], rows, factors),
        lambda spans, rows, factors: (spans - 1, rows, factors),
        lambda spans, rows, factors: (spans, rows[1:], factors),
        lambda spans, rows, factors: (spans, rows + 50, factors),
        lambda spans, rows, factors: (spans, rows - 50, factors),
    ],
)
def test_tags_that_do_not_fit_are_refused(spoil):
    arguments, sentences, tags = documents(documents="dm")
    trainer = Trainer(Model(**arguments), "blas")
    with pytest.raises(ValueError, match="tags"):
        trainer.train(*sentences, 0, spoil(*tags))


@pytest.mark.parametrize(
    "fault",
    [
        {"tag_slots": 3},
        {"tag_slots": 0},
        {"window": (2**31 - 1, 2**31 - 1)},
        {"null_word": (300, 1)},
        {"tag_vectors": np.zeros((50, 20), np.float32)},
        {"skip_gram": True},
        {"documents": "dm"},
    ],
    ids=str,
)
def test_a_model_that_does_not_fit_is_refused(fault):
    with pytest.raises(ValueError, match=r"must|only"):
        Model(**documents(**MODES["concatenation"])[0] | fault)
