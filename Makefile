# Every target sets up what it needs in .venv. It takes Python 3.10 or later and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard csrc/*.[ch] csrc/*/*.[ch] w2vlite/_native/*.pyx w2vlite/_native/*.pxd)
CORPUS_OPTION := $(if $(CORPUS),--corpus "$(CORPUS)")

.PHONY: demo test lint benchmark benchmark-all clean

demo: .venv/built
	$(BIN)/w2vlite demo $(if $(CORPUS),"$(CORPUS)")

test: .venv/built .venv/dev
	$(BIN)/pytest $(ARGS)

lint: .venv/built .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/built .venv/dev .venv/benchmark
	$(BIN)/pytest benchmarks/test_headline.py $(CORPUS_OPTION) $(ARGS)

benchmark-all: .venv/built .venv/dev .venv/benchmark
	$(BIN)/pytest benchmarks $(CORPUS_OPTION) $(ARGS)

clean:
	rm -rf .venv build dist *.egg-info w2vlite/_native/*.so

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@

.venv/built: .venv/created pyproject.toml setup.py $(NATIVE)
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev .venv/benchmark: .venv/created pyproject.toml
	$(BIN)/pip install --quiet --group $(@F)
	touch $@
