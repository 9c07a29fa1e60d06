# Short ways to CMake. Each target first installs the Debian packages that it lacks.
BUILD ?= build
VENV ?= .venv
PREFIX ?= /usr/local
# Read when $(BUILD) is first configured, such as OPTIONS=-DNADIR_CUDA=OFF.
OPTIONS ?=
NADIR_SHARED ?= $(abspath ../shared)
export NADIR_SHARED

.PHONY: nadir configure demo test lint bench install deb bundle clean
.NOTPARALLEL:

nadir: configure
	cmake --build $(BUILD) --target nadir

configure:
	@cmake/install-packages.sh build linked
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja -DCMAKE_UNITY_BUILD=ON $(OPTIONS)

demo: nadir
	$(BUILD)/nadir simulate biexponential --size 229 --out $(BUILD)/demo/cohort --force
	$(BUILD)/nadir fit biexponential $(BUILD)/demo/cohort/measurements.csv --out $(BUILD)/demo/fit --force

$(VENV)/requirements.txt: tests/oracles/requirements.txt
	@cmake/install-packages.sh test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@

test: configure $(VENV)/requirements.txt
	@cmake/install-packages.sh test package
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)
	NADIR=$(abspath $(BUILD))/nadir $(VENV)/bin/pytest

lint: configure $(VENV)/requirements.txt
	@cmake/install-packages.sh lint
	.ci/lint $(BUILD) $(VENV)

# Adds the kernel benchmarks and the scalar back end.
bench: configure
	@cmake/install-packages.sh bench
	cmake -B $(BUILD) -DNADIR_BENCHMARKS=ON
	cmake --build $(BUILD) --target nadir bench_kernels

install: nadir
	cmake --install $(BUILD) --strip --prefix $(PREFIX)

deb: nadir
	@cmake/install-packages.sh package
	cpack --config $(BUILD)/CPackConfig.cmake -B dist

# TESTS=1 adds the tests and benchmarks.
bundle: $(if $(TESTS),bench,nadir)
	cmake --build $(BUILD) --target $(if $(TESTS),bundle_with_tests,bundle)

clean:
	$(RM) -r $(BUILD) dist
