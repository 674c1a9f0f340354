"""Every kind of model, saved on one platform and opened on the others. `.ci/cross-platform` runs this."""

import json
import sys
import sysconfig
from pathlib import Path

import numpy as np

from tests.released.version2 import SAVED, flat
from w2vlite import utils

PLATFORM = sysconfig.get_platform()
KINDS = {name: pair for name, pair in SAVED.items() if name != "tokenizer"}  # which needs jieba, and that has no wheel


def save(folder):
    (own := folder / PLATFORM).mkdir(parents=True)
    for name, (make, fingerprint) in KINDS.items():
        (made := make()).save(own / name)
        (own / f"{name}.json").write_text(json.dumps(flat(fingerprint(made))))


def open_others(folder):
    others = [each for each in folder.iterdir() if each.name != PLATFORM]
    assert others
    for other in others:
        for name, (_, fingerprint) in KINDS.items():
            found = flat(fingerprint(utils.SaveLoad.load(other / name, "c")))
            expected = (other / f"{name}.json").read_text()
            error = 2e-3 if name.startswith("compressed") else 1e-6  # Only some processors round the hidden states.
            np.testing.assert_allclose(found, json.loads(expected), rtol=1e-4, atol=error, err_msg=name)
        print(f"{PLATFORM} has opened the {len(KINDS)} models of {other.name}")  # noqa: T201


if __name__ == "__main__":
    {"save": save, "open": open_others}[sys.argv[1]](Path(sys.argv[2]))
