"""Brings what earlier releases saved, in files and in pickles, up to today's fields."""

from typing import Any

State = dict[str, Any]

# These values of the fields that were added later make an object behave as it did when it was saved.
_NETWORK: State = {"monitor": None, "checkpoint": None, "progress": False}
_LABELLER = _NETWORK | {"class_weight": None, "warm_start": False}
_DEFAULTS: dict[str, State] = {
    "Captioner": _NETWORK | {"_columns": None},
    "DocumentVectors": {"_splitting_version": 1, "_aliases": {}},
    "Forecaster": _NETWORK | {"_columns": None, "_timeline": None},
    "LanguageModel": _NETWORK | {"_splitting_version": 1},
    "Seq2Seq": _NETWORK,
    "SequenceTagger": _LABELLER,
    "TextClassifier": _LABELLER | {"_splitting_version": 1, "threshold": 0.5, "_label_form": "one label for each text"},
}
_RUN_OF_VERSION_1 = {
    "softmax": False,
    "tree": "huffman",
    "deterministic": False,
    "n-grams": [None] * 3,
    "documents": None,
}


def upgrade(saved_name: str, state: State) -> None:
    """Give a saved state today's fields, in place. A state that has them already stays as it is."""
    state.update(_DEFAULTS.get(saved_name, {}) | state)
    _add_counters_tokenizer(saved_name, state)
    _keep_course_of_fit(state)
    _join_routing_fields(saved_name, state)
    _add_taggers_spans(saved_name, state)
    _drop_private_state(state)
    _count_steps(state)


def _add_counters_tokenizer(saved_name: str, state: State) -> None:
    """The counting methods of 0.1.0 split at white space, and normalised nothing."""
    if saved_name in ("Cooccurrence", "OneHot", "Tfidf"):
        state.setdefault("tokenizer", None)
        if "words_" in state:
            state.setdefault("tokenizer_", None)


def _keep_course_of_fit(state: State) -> None:
    """A network's fit that 0.2.0 began must resume with its own order of words, and its own validation set."""
    if "network" in state and (run := state.get("_unfinished_run")):
        state["_unfinished_run"] = {"sorts_words": False, "avoids_learned": False} | run


def _join_routing_fields(saved_name: str, state: State) -> None:
    """A classifier of 0.2.0 had two fields of its own for scikit-learn's metadata routing."""
    if saved_name == "TextClassifier" and state.keys() & {"_fit_weights", "_score_weights"}:
        aliases = {method: state.pop(f"_{method}_weights", None) for method in ("fit", "score")}
        state["_metadata_request"] = {method: {"sample_weight": alias} for method, alias in aliases.items()}


def _add_taggers_spans(saved_name: str, state: State) -> None:
    """A tagger of 0.1.0 has no CRF. Its spans are taken to start with a "B" label if every type has one."""
    if saved_name == "SequenceTagger" and "network" in state:
        state["network"] = {"transitions": None} | state["network"]
        names = set(map(str, state["classes_"]))
        state.setdefault("_begins_spans", names >= {f"B{name[1:]}" for name in names - {"O"}})


def _drop_private_state(state: State) -> None:
    """A subclass whose `__getstate__` returned its `__dict__` has pickled the private state of a word model."""
    if layers := state.pop("_output_layers", None):
        tree, flat = layers.objectives
        arrays = {"syn1": tree.weights, "syn1neg": flat.weights, "cum_table": flat.cum_table}
        state.update({name: each for name, each in arrays.items() if each is not None})
        state["_aligned_keys"] = layers.frozen_keys
    if state.pop("_store_guard", None):
        for name in ("_keys_version_number", "_integer_keys", "_unit_vectors", "_packed_rows", "_search_facts"):
            state.pop(name, None)


def _count_steps(state: State) -> None:
    """A word model's checkpoint counted "units". If those differ from today's steps, its epoch starts again."""
    for name in ("_unfinished_run", "_finished_run"):
        if "wv" in state and (run := state.get(name)) and "unit" in run[1]:
            position, carried = dict(run[1]), dict(run[1].get("carried", {}))
            position.update(steps=position.pop("unit"), carried=carried)
            has_same_rounds = "replicas" not in carried or carried.pop("plan", 1) == 2
            if carried.pop("unit_tokens", 100_000) != 100_000 or not has_same_rounds:
                position.update(steps=0, epoch_words=0, epoch_loss=0.0)
            state[name] = (_RUN_OF_VERSION_1 | run[0], position, *run[2:])
