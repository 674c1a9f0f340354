"""Runs the manual's examples."""

import re

import pytest

from tests.helpers import ROOT, run_python


@pytest.mark.parametrize("page", ["docs/shapes.md"])
def test_examples(page, tmp_path):
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert examples
    run_python("\n".join(examples), cwd=tmp_path)
