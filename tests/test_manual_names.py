"""Every name, argument and flag that the manual shows exists. Nothing else is promised to programs."""

import ast
import builtins
import functools
import inspect
import keyword
import pkgutil
import re
import shlex
import warnings

import click
import pytest

import w2vlite
from tests.helpers import ROOT, TINY, tagged
from tools.reference import ENTRY
from w2vlite.cli import main

PAGES = {
    path.relative_to(ROOT).as_posix(): ENTRY.sub(r"\1", path.read_text("utf-8"))  # without the docstrings
    for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    if path.name not in ("development.md", "kernels.md")  # these two describe the internals
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# What the manual calls its objects, where it does not show how they were made.
VARIABLES = {
    "model": ["Word2Vec", "FastText", "Doc2Vec"],
    "wv": ["KeyedVectors", "FastTextKeyedVectors"],
    "clf": ["TextClassifier"],
    "index": ["VectorIndex"],
    "phraser": ["FrozenPhrases"],
    "layer": ["LSTM"],
}
# What is set in code type, but is no name of ours.
FOREIGN = {
    "gensim's": "LdaModel STOPWORDS common_texts corpora downloader sklearn_api train_batch_sg word2vec_standalone",
    "Python's": "collections copy.deepcopy python str.split",
    "scikit-learn's": "GridSearchCV LinearSVC Pipeline cross_val_score n_jobs",
    "jieba's": "jieba.add_word jieba.cut jieba.lcut jieba.load_userdict",
    "other programs'": "DiGraph conlleval export_model implicit joblib maximum neg partial_fit reset_index sep=",
    "PyTorch's and fastText's": "state_dict epoch epoch= lr= wordNgrams=",
    "in the environment": "ARGS= LABELLED OMP_NUM_THREADS WNSEARCHDIR",
    "files": "NAME.interrupted NAME.test.SUFFIX NAME.train.SUFFIX NAME.unfinished model.safetensors w2vlite.json",
    "data": "cmudict conll2000 english.txt polarity questions.csv test.csv trec",
    "more data": "NAME.target.csv facebook lastfm lastfm.txt sports.txt",
    "in files": "A I __label__a a bank_of_england new_york new_york_times probability weight",
    "in ONNX graphs": "multi_label probabilities spelling_features spelling_ids time transitions",
}


@functools.cache
def modules():
    names = [each.name for each in pkgutil.walk_packages(w2vlite.__path__, "w2vlite.") if "._" not in each.name]
    return [w2vlite, *map(pkgutil.resolve_name, names)]


@functools.cache
def members():
    """Return the attributes of each public class by its name, with those that only its objects have."""
    public = [getattr(module, name) for module in modules() for name in dir(module) if not name.startswith("_")]
    found = {each.__name__: set(dir(each)) for each in public if inspect.isclass(each) and is_ours(each)}
    files = [path for path in (ROOT / "tests/released/fixtures").iterdir() if path.suffix not in (".json", ".pickle")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of unfinished checkpoints
        objects = [w2vlite.utils.SaveLoad.load(path) for path in files]
        objects += [w2vlite.Word2Vec(TINY), w2vlite.FastText(TINY, bucket=9), w2vlite.Doc2Vec(tagged(TINY))]
    for each in [*objects, w2vlite.rnn.GRU(1, 1), w2vlite.rnn.GRU(1, 1)([[[0.0]]])[0]]:
        found[type(each).__name__] |= set(dir(each))
    for each in filter(inspect.isclass, public):
        if is_ours(each):
            found[each.__name__] |= {name for base in each.__mro__ for name in inspect.get_annotations(base)}
    return found


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("w2vlite")


def routines(owner):
    """Yield a function itself, or a class's constructor and public methods."""
    yield owner
    for name in dir(owner) if inspect.isclass(owner) else ():
        member = getattr(owner, name, None)
        if not name.startswith("_") and (inspect.isfunction(member) or inspect.ismethod(member)) and is_ours(member):
            yield member


def parameters(function):
    """Return the keywords that a function takes, with their second names and those that it passes to its base."""
    if inspect.isclass(function):
        names = parameters(function.__init__) if inspect.isfunction(function.__init__) else set()
        names |= set(getattr(function, "_fields", ()))
        return names | parameters(function.__base__) if "**" in names else names
    signature = inspect.signature(function, follow_wrapped=True).parameters.values()
    names = {"**" if each.kind is each.VAR_KEYWORD else each.name for each in signature}
    while hasattr(function, "__wrapped__") and inspect.isfunction(function := getattr(function, "__func__", function)):
        names |= set(inspect.getclosurevars(function).nonlocals.get("new_names", ()))  # see `also_accepts`
        function = function.__wrapped__
    return names


@functools.cache
def keywords():
    """Return the keywords of the public functions, classes and methods of each name."""
    found = {}
    for module in modules():
        for name in dir(module):
            if not name.startswith("_") and callable(value := getattr(module, name)) and is_ours(value):
                for routine in routines(value) if not isinstance(value, click.Command) else ():
                    found.setdefault(routine.__name__, set()).update(parameters(routine))
    return found


def commands(command=main):
    yield command
    for subcommand in getattr(command, "commands", {}).values():
        yield from commands(subcommand)


def takes_flag(command, flag):
    """`train` also takes the flags of the original word2vec tool, which only its parser knows."""
    if flag == "--help" or any(flag in (*each.opts, *each.secondary_opts) for each in command.params):
        return True
    if command.name != "train" or flag.startswith("--") or len(flag) == 2:
        return False
    try:
        command.make_context("train", [flag, "1"])
    except click.UsageError as error:  # anything else is about the value, or about what else the command needs
        return not isinstance(error, click.NoSuchOption)
    return True


def missing_from_command(line):
    command, words = main, shlex.split(line, comments=True)[1:]
    while isinstance(command, click.Group) and words and words[0].islower() and not words[0].startswith("-"):
        if (command := command.commands.get(words.pop(0))) is None:
            return [line]
    if command.name == "run":  # whose arguments are the program's
        return []
    return [word for word in words if re.match(r"--?[a-z]", word) and not takes_flag(command, word)]


def is_found(path):
    """Whether a dotted name exists, if it starts with a module, a class or a variable that we know."""
    first, *rest = path.split(".")
    for owner in modules():
        if first == "w2vlite" or (inspect.ismodule(getattr(owner, first, None)) and first in dir(owner)):
            try:
                return pkgutil.resolve_name(path if first == "w2vlite" else f"{owner.__name__}.{path}") is not None
            except (AttributeError, ImportError):
                continue
    kinds = VARIABLES.get(first, [first])
    if not rest or not all(kind in members() for kind in kinds):
        return not rest and first in every_name()
    return any(rest[0] in members()[kind] for kind in kinds) and set(rest) <= every_name()


@functools.cache
def every_name():
    extras = re.findall(r"^(\w+) = \[\"", (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    groups = [*map(dir, modules()), *members().values(), *keywords().values(), extras, VARIABLES]
    return {name for group in groups for name in group} | {command.name for command in commands()}


def missing_from_span(span):
    """Return what does not exist in a piece of code within a sentence."""
    if span.startswith(("python ", "w2vlite trained ")):  # another program, and a message of ours
        return []
    if span.startswith("w2vlite "):
        return missing_from_command(span)
    span = re.sub(r"\"[^\"]*\"|'[^']*'", '""', span)
    flags = re.findall(r"(?:^| )(--?[a-z][\w-]*)", span)
    lacking = [flag for flag in flags if not any(takes_flag(each, flag) for each in commands())]
    call = re.match(r"[\w.]*?(\w+)\(", span)
    if "**" in (accepted := keywords().get(call and call[1], {"**"})):
        accepted = set().union(*keywords().values())
    lacking += [f"{name}=" for name in re.findall(r"(\w+)=(?!=)", span) if name not in accepted]
    if (name := re.match(r"[A-Za-z_][\w.]*(?=$|[(\[])", span)) and not is_found(name[0]):
        lacking.append(name[0])
    return lacking


def missing_from_program(code):
    """Return the imports, the dotted names and the keywords that do not exist in a page's examples."""
    lacking, paths = [], {"w2vlite": "w2vlite"}
    nodes = list(ast.walk(ast.parse(code)))
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("w2vlite"):
            paths |= {alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    lacking += [path for path in paths.values() if not is_found(path)]
    for node in nodes:
        if isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", path := ast.unparse(node)):
            if path.partition(".")[0] in (*paths, *VARIABLES) and not is_found(path):
                lacking.append(path)
        elif isinstance(node, ast.Call) and (accepted := keywords().get(ast.unparse(node.func).rpartition(".")[2])):
            lacking += [f"{each.arg}=" for each in node.keywords if each.arg and not accepted & {each.arg, "**"}]
    return lacking


def missing_from(text):
    blocks = BLOCK.findall(text)
    lacking = missing_from_program("\n".join(code for language, code in blocks if language == "python"))
    for line in re.findall(r"(?:^|\| )(w2vlite .*)", "".join(code for _, code in blocks), re.MULTILINE):
        lacking += missing_from_command(line)
    for span in re.findall(r"`+([^`]+)`+", BLOCK.sub("", text)):
        lacking += missing_from_span(" ".join(span.split()))
    return sorted(set(lacking) - {*" ".join(FOREIGN.values()).split(), *dir(builtins), *keyword.kwlist})


@pytest.mark.parametrize("page", sorted(PAGES))
def test_what_a_page_shows_exists(page):
    assert missing_from(PAGES[page]) == []


@pytest.mark.parametrize("path", re.findall(r"<!-- api: (\S+)", "".join(PAGES.values())))
def test_the_arguments_that_the_reference_explains_exist(path):
    for routine in routines(pkgutil.resolve_name(path)):
        for section in re.findall(r"^Args:\n((?: .*\n?)+)", inspect.getdoc(routine) or "", re.MULTILINE):
            accepted = parameters(routine)
            assert "**" in accepted or set(re.findall(r"^    (\w+):", section, re.MULTILINE)) <= accepted


@pytest.mark.parametrize(
    ("text", "lacking"),
    [
        ("`wv.most_similar`, `size=`, `--quiet`, `utils.tokenize` and `load(path, mmap=None)`", []),
        ("`most_alike`, `wv.train` and `utils.split`", ["most_alike", "utils.split", "wv.train"]),
        ("`speed=2`, `load(path, sg=1)` and `--fast`", ["--fast", "sg=", "speed="]),
        ("```sh\nw2vlite info a --sg\nw2vlite tag fit\n```", ["--sg", "w2vlite tag fit"]),
        ("```python\nfrom w2vlite import Glove, Phrases\nPhrases(sg=1)\n```", ["sg=", "w2vlite.Glove"]),
    ],
)
def test_that_those_checks_find_what_is_missing(text, lacking):
    assert missing_from(text) == lacking
