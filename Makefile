PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# Without cached bytecode, every process that a test starts would compile the arena again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -q -n auto --dist loadfile --no-loadscope-reorder

# BOT and MATCH reach the shell as variables, so that no file name is ever read as a command.
override BOT := $(value BOT)
override MATCH := $(value MATCH)
export BOT MATCH

.PHONY: help install tournament submit leaderboard replay serve test test-long lint bench
.SILENT:

help: ## List these targets. Each passes ARGS="..." on to its command.
	sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-12s %s\n", $$1, $$2}'

install: .venv/.installed ## Install the arena into .venv.

tournament: install ## Play a rated round-robin and show the leaderboard.
	$(BIN)/arena tournament $(ARGS)

submit: install ## Enrol a bot: make submit BOT=my_bot.py
	test -n "$$BOT" || { echo 'Name the bot: make submit BOT=my_bot.py' >&2; exit 2; }
	$(BIN)/arena submit $(ARGS) -- "$$BOT"

leaderboard: install ## Show the leaderboard.
	$(BIN)/arena leaderboard $(ARGS)

replay: install ## Show the latest match, or MATCH=id.
	$(BIN)/arena replay $(ARGS) $${MATCH:+"$$MATCH"}

serve: .venv/.server ## Run a live contest at http://127.0.0.1:8000.
	$(BIN)/arena serve $(ARGS)

test: .venv/.dev ## Run the tests.
	$(PYTEST) -m 'not long' $(ARGS)

test-long: .venv/.dev ## Run the slow tests: a whole contest, many kills, large simulations.
	$(PYTEST) -m long $(ARGS)

lint: .venv/.dev ## Check format, style, types and the direction of imports.
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev ## Measure speed beside the peers, which it installs into .venv-bench.
	$(BIN)/python -m benchmarks.speed $(ARGS)

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The arena needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	echo 'Installing the arena into .venv, which takes a minute the first time.' >&2
	# Debian leaves ensurepip out of its base Python; the system's pip can then fill in.
	$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv .venv >&2 || \
		{ $(PYTHON) -m venv --without-pip .venv && $(PYTHON) -m pip --python $(BIN)/python install --quiet pip; } >&2
	$(PIP) -e . >&2
	$(BIN)/python -m compileall -q arena protocol leaderboard >&2
	touch $@

.venv/.server: .venv/.installed
	echo 'Installing the web server.' >&2
	$(PIP) -e '.[server]' >&2
	touch $@

.venv/.dev: .venv/.installed
	echo 'Installing the test tools.' >&2
	$(PIP) --no-compile -e '.[dev]' >&2
	touch $@
