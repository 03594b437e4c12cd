PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder
# DVC starts each stage through the shell, which must find this environment's Python.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: all lint test test-full study pretrained benchmark

all: $(INSTALLED)
	$(BIN)/dvc repro

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(PYTEST) -m "not slow"

test-full: lint .peers/python3.13/bin/python3.13
	$(PYTEST)

study: $(INSTALLED)
	$(BIN)/dvc repro pipelines/study/dvc.yaml

pretrained: all
	test -f artifacts/model/manifest.json
	rm -rf alpr/pretrained
	cp -R artifacts/model alpr/pretrained

benchmark: $(INSTALLED) .peers/rapidocr/bin/rapidocr .peers/opencv3/bin/opencv_traincascade
	$(BIN)/python -m benchmarks $(PHOTOS) $(if $(ONLY),--only $(ONLY))

# Peers live apart from the product. Later versions of onnxruntime send telemetry.
.peers/rapidocr/bin/rapidocr:
	$(PYTHON) -m venv .peers/rapidocr
	.peers/rapidocr/bin/pip install --quiet rapidocr==3.10.0 onnxruntime==1.22.1

.peers/opencv3/bin/opencv_traincascade:
	micromamba create --yes --quiet --prefix $(CURDIR)/.peers/opencv3 --channel conda-forge libopencv=3.4.9

.peers/python3.13/bin/python3.13:
	micromamba create --yes --quiet --prefix $(CURDIR)/.peers/python3.13 --channel conda-forge python=3.13

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check --requirement requirements.txt
	touch $@
