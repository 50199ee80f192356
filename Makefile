PYTHON ?= python3
NOTEBOOKS ?= notebooks
NOTEBOOK ?= $(NOTEBOOKS)/meeting.ipynb
HOWSURE ?= howsure
# On PATH as well, so that notebooks and tests find the same python and howsure.
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: lab present test lint browser notebooks docs pictures bench

lab: .venv/installed
	.venv/bin/jupyter lab --config=notebooks/jupyter_config.py notebooks/00_start.ipynb $(ARGS)

present: .venv/installed
	.venv/bin/voila "$(NOTEBOOK)" --Voila.ip=127.0.0.1 \
		--MappingKernelManager.cull_idle_timeout=300 --MappingKernelManager.cull_interval=60 \
		--Voila.tornado_settings="{'websocket_max_message_size': 1073741824}" $(ARGS)

test: .venv/installed
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 4 $(ARGS)

lint: .venv/installed-ci
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

browser: .venv/installed-ci | build/docs/lessons
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist=worksteal tests/browser/test_*.py $(ARGS)

notebooks: .venv/installed
	.venv/bin/python tests/refresh_notebooks.py $(ARGS)

# From scratch each time: Sphinx does not repeat the warnings of a page that it has cached.
docs: .venv/installed-docs
	rm -rf build/docs
	.venv/bin/sphinx-build -W --keep-going --quiet docs build/docs $(ARGS)
	rm -rf build/docs/.doctrees
	.venv/bin/python docs/lessons.py build/docs/lessons $(HOWSURE)
	@echo "The site is at build/docs/index.html"

build/docs/lessons:
	$(MAKE) docs

pictures: .venv/installed-ci
	.venv/bin/python docs/pictures.py

# The peers pin their own NumPy and SciPy, so they get an environment of their own.
bench: export PATH := $(CURDIR)/build/bench/bin:$(PATH)
bench:
	$(PYTHON) -m venv build/bench
	build/bench/bin/python -m pip install --quiet --editable '.[notebooks,test,bench]'
	for script in tests/benchmarks/bench_*.py; do build/bench/bin/python $$script || exit 1; done

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"howsure needs Python 3.11 or newer. Name one: make lab PYTHON=python3.12")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable '.[notebooks,test]'
	touch $@

.venv/installed-ci: .venv/installed
	.venv/bin/python -m pip install --quiet --editable '.[ci]'
	touch $@

.venv/installed-docs: .venv/installed
	.venv/bin/python -m pip install --quiet --editable '.[docs]'
	touch $@
