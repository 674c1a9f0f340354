"""The flags of the original word2vec tool, as options of `w2vlite train`."""

import os

import click

_RENAMED = {
    **{f"-{name}": f"--{name}" for name in ("window", "sample", "negative", "alpha", "min-count")},
    **{"-size": "--vector-size", "-threads": "--workers", "-iter": "--epochs", "-min_count": "--min-count"},
    **{"-output": "--output", "-accuracy": "--analogies", "-save-vocab": "--save-tool-vocab"},
}
_SWITCHES = {
    "-cbow": {"0": ["--sg"], "1": []},
    "-hs": {"0": [], "1": ["--hs"]},
    "-binary": {"0": ["--format=word2vec"], "1": ["--format=word2vec-binary"]},
    "-debug": {"0": ["--quiet"], "1": [], "2": []},
}
_REFUSED = {
    "-classes": "cluster the saved vectors, as with scikit-learn's KMeans",
    "-read-vocab": "the words are counted while the text is read",
}
_CBOW_ALPHA = "0.05"


def translate(arguments: list[str]) -> list[str]:
    """Translate the original tool's flags into our options, and add that tool's defaults where they differ."""
    given: dict[str, str] = {}
    translated, rest = [], iter(arguments)
    for flag in rest:
        if flag not in (*_RENAMED, *_SWITCHES, *_REFUSED, "-train"):
            translated += [flag, *rest] if flag == "--" else [flag]
            continue
        if (value := next(rest, None)) is None:
            raise click.UsageError(f"{flag} needs a value")
        given[flag] = value
        translated += _options_for(flag, value)
    defaults = ["--format=word2vec"] if "-output" in given else []
    if "-train" in given and not {"--sg", "--cbow-corrected"} & set(translated):
        defaults.append(f"--alpha={_CBOW_ALPHA}")
    if "-train" in given and not any(argument.startswith(("--output", "-o")) for argument in translated):
        if "-save-vocab" not in given:
            raise click.UsageError("name the file to write with -output")
        defaults += ["--count-only", f"--output={os.devnull}"]
    return defaults + translated


def _options_for(flag: str, value: str) -> list[str]:
    if flag == "-train":
        return [value]
    if flag in _RENAMED:
        return [f"{_RENAMED[flag]}={value}"]
    if flag in _REFUSED:
        if (flag, value) == ("-classes", "0"):
            return []
        raise click.UsageError(f"{flag} is not supported; {_REFUSED[flag]}")
    if value not in _SWITCHES[flag]:
        raise click.UsageError(f"{flag} takes {' or '.join(_SWITCHES[flag])}, not {value!r}")
    return _SWITCHES[flag][value]


class TakesOriginalFlags(click.Command):
    """A command whose arguments are translated first."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Translate the arguments, and then parse them as usual."""
        return super().parse_args(ctx, translate(args))
