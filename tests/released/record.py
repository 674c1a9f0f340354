"""What saved files rely on. At a release, `python -m tests.released.record` adds that release's share to record.json.

"pickled names" maps each name under which pickles know a class or a function to its public name. A private class that
pickles of public objects can hold has null there, and is added by hand. "saved fields" lists what is written when each
released file is saved again.
"""

import inspect
import json
import pkgutil
import tempfile
import warnings
import zipfile
from pathlib import Path

import w2vlite

RECORD = Path(__file__).with_name("record.json")
FIXTURES = Path(__file__).with_name("fixtures")
SAVED_FILES = sorted(path.name for path in FIXTURES.iterdir() if path.suffix not in (".json", ".pickle"))


def pickled_names():
    for path in ["w2vlite", *(each.name for each in pkgutil.walk_packages(w2vlite.__path__, "w2vlite."))]:
        for name in getattr(pkgutil.resolve_name(path), "__all__", ()) if "._" not in path else ():
            value = pkgutil.resolve_name(f"{path}:{name}")
            if (inspect.isclass(value) or inspect.isfunction(value)) and value.__module__.startswith("w2vlite"):
                yield f"{value.__module__}:{value.__qualname__}", f"{path}:{name}"


def saved_fields(name):
    with warnings.catch_warnings(), tempfile.TemporaryFile() as file:
        warnings.simplefilter("ignore")  # of unfinished checkpoints
        w2vlite.utils.SaveLoad.load(FIXTURES / name).save(file)
        _, _, state = json.loads(zipfile.ZipFile(file).read("w2vlite.json"))["content"]["object"]
    return set(state["dict"][0])


if __name__ == "__main__":
    record = json.loads(RECORD.read_text())
    record["pickled names"] = dict(pickled_names()) | record["pickled names"]
    for name in SAVED_FILES:
        earlier = record["saved fields"].get(name, "").split()
        record["saved fields"][name] = " ".join(sorted(saved_fields(name).union(earlier)))
    RECORD.write_text(json.dumps(record, indent=0, sort_keys=True) + "\n")
