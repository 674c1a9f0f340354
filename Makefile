# Every target sets up what it needs in .venv. It takes Python 3.10 or later and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
# Without cached bytecode, each of the many processes that tests and benchmarks start would compile the package.
unexport PYTHONDONTWRITEBYTECODE
export PIP_DISABLE_PIP_VERSION_CHECK := 1
NATIVE := $(wildcard csrc/*.[ch] csrc/*/*.[ch] w2vlite/_native/*.pxi w2vlite/_native/*.pyx)
CORPUS_OPTION := $(if $(CORPUS),--corpus "$(CORPUS)")
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
NO_HANGS := -o faulthandler_timeout=300 -o faulthandler_exit_on_timeout=true

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
NATIVE_TESTS := tests/native tests/classic/test_cooccurrence.py tests/formats/test_word2vec.py \
	tests/formats/test_fasttext_files.py $(addprefix tests/corpus/test_,arrays.py fast_phrases.py fast_tokenizers.py walks.py) \
	$(addprefix tests/embedding/test_,replay.py any_order.py deterministic.py doc2vec.py fasttext.py vocabulary.py) \
	tests/rnn/layers tests/rnn/training tests/rnn/estimators/test_scores.py
# Under Wine all tests would take a quarter of an hour. These are the ones that depend most on the system.
WINDOWS_TESTS ?= @tests/wheel.txt tests/formats tests/recommending tests/released tests/vectors tests/safety/test_writes.py \
	$(addprefix tests/cli/test_,classify.py files.py train.py vectors.py) tests/compat/switch/test_run.py \
	$(addprefix tests/embedding/test_,doc2vec.py survival.py) $(addprefix tests/rnn/estimators/test_,classifier.py compression.py)
FUZZ_SECONDS ?= 600
FUZZ_OPTIONS = -max_total_time=$(FUZZ_SECONDS) -max_len=600 -timeout=10 -artifact_prefix=build/fuzz/

.PHONY: demo test test-slow test-torch test-arm test-sanitized test-windows test-install test-pythons docs
.PHONY: fuzz fuzz-vector-files fuzz-fasttext-files lint benchmark benchmark-all figures clean

demo: .venv/built
	$(BIN)/w2vlite demo $(if $(CORPUS),"$(CORPUS)")

test: .venv/built .venv/dev
	$(BIN)/pytest $(PARALLEL) $(NO_HANGS) $(ARGS)

test-slow: .venv/built .venv/dev
	$(BIN)/pytest $(PARALLEL) $(NO_HANGS) -m slow $(ARGS)

test-torch: .venv/built .venv/dev .venv/torch
	$(BIN)/pytest -m torch tests/rnn/layers/test_torch.py $(ARGS)

# The interpreter itself is not instrumented, so the sanitizer is preloaded, and its leaks are not ours.
test-sanitized: .venv/built .venv/dev
	CC=gcc CFLAGS="$(SANITIZE)" $(BIN)/python setup.py --quiet build --build-base build/sanitized --build-lib build/sanitized/lib
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc $(BIN)/pytest $(PARALLEL) --dist worksteal --capture=sys \
		-o "pythonpath=build/sanitized/lib ." -m "not torch" $(NATIVE_TESTS) $(ARGS)

test-windows: .venv/built .venv/dev
	.ci/check-windows $(NO_HANGS) -m "not (once or slow or torch)" -k "not (lanes16 or finite_differences)" $(WINDOWS_TESTS) $(ARGS)

test-arm: .venv/built .venv/dev
	.ci/check-arm @tests/wheel.txt -k "not (lanes16 or blas or finite_differences)" $(ARGS)

test-install: .venv/packaging
	.ci/check-install

test-pythons:
	.ci/check-python 3.10 "numpy==1.26.*"
	.ci/check-python 3.13
	.ci/check-python 3.14
	.ci/check-python 3.14t
	.ci/check-lowest 3.11

docs: .venv/built .venv/dev .venv/docs
	$(BIN)/python -m tools.reference
	$(BIN)/mkdocs build

fuzz: fuzz-words fuzz-counts fuzz-spacing fuzz-decimal fuzz-vector-files fuzz-fasttext-files

fuzz-%: tests/fuzz/%.c
	mkdir -p build/fuzz/$*-inputs
	clang -g -O1 $(SANITIZE) -fsanitize=fuzzer -Icsrc $< csrc/$*.c -lm -o build/fuzz/$*
	build/fuzz/$* $(FUZZ_OPTIONS) build/fuzz/$*-inputs

fuzz-vector-files fuzz-fasttext-files: fuzz-%-files: .venv/built .venv/fuzz
	mkdir -p build/fuzz/$*-files-inputs
	$(BIN)/python tests/fuzz/$*_files.py $(FUZZ_OPTIONS) build/fuzz/$*-files-inputs

lint: .venv/built .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/built .venv/dev .venv/benchmark
	$(BIN)/pytest benchmarks/test_headline.py $(CORPUS_OPTION) $(ARGS)

benchmark-all: .venv/built .venv/dev .venv/benchmark .venv/torch
	$(BIN)/pytest benchmarks $(CORPUS_OPTION) $(ARGS)

# Measures every figure in the manual, and writes its tables and chart.
figures: .venv/built .venv/dev .venv/benchmark .venv/torch build/clients/installed
	$(BIN)/pytest benchmarks -m table --processor "$(or $(PROCESSOR),$(error name the processor: PROCESSOR="..."))" \
		$(CORPUS_OPTION) $(if $(LABELLED),--labelled "$(LABELLED)") $(ARGS)
	$(BIN)/python -m benchmarks.tables

build/clients/installed: pyproject.toml | .venv/created
	$(PYTHON) -m venv build/clients
	$(BIN)/pip --python build/clients install --quiet --group client-imports
	$(BIN)/pip --python build/clients install --quiet --group clients --no-deps
	touch $@

clean:
	rm -rf .venv build dist *.egg-info w2vlite/_native/*.so

.venv/created:
	@echo "Creating a virtual environment in .venv ..."
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet "pip>=25.1"
	@touch $@

.venv/built: .venv/created pyproject.toml setup.py $(NATIVE)
	@echo "Installing the dependencies and compiling the C kernels, which takes about a minute ..."
	@$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev .venv/benchmark .venv/docs .venv/fuzz .venv/packaging .venv/torch: .venv/created pyproject.toml
	$(BIN)/pip install --quiet --group $(@F)
	touch $@
