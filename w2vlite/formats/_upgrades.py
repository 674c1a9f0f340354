"""Brings what earlier releases saved, in files and in pickles, up to today's fields.

Each upgrade takes a class's saved name and its saved state, and changes that state in place.
"""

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


def upgraded(saved_name: str, state: State) -> State:
    """Return a copy of a saved state, with today's fields."""
    state = _DEFAULTS.get(saved_name, {}) | state
    for upgrade in (_add_counters_tokenizer, _keep_order_of_words, _join_routing_fields, _add_taggers_spans):
        upgrade(saved_name, state)
    return state


def _add_counters_tokenizer(saved_name: str, state: State) -> None:
    """The counting methods of 0.1.0 split at white space, and normalised nothing."""
    if saved_name in ("Cooccurrence", "OneHot", "Tfidf"):
        state.setdefault("tokenizer", None)
        if "words_" in state:
            state.setdefault("tokenizer_", None)


def _keep_order_of_words(saved_name: str, state: State) -> None:
    """A network's fit that 0.2.0 began numbered the words as they came, and must resume in the same way."""
    if "network" in state and (run := state.get("_unfinished_run")):
        state["_unfinished_run"] = {"sorts_words": False} | run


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
