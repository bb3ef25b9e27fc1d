# Each target installs the Debian packages that it lacks, and keeps Python's in its own environment.
#
#   make              build/winnow
#   make demo         imports and searches Fashion-MNIST
#   make install      the program, its manual and the CMake package, under PREFIX (/usr/local)
#   make deb          build/winnow_*.deb and build/libwinnow-dev_*.deb
#   make test         the tests
#   make test-long    large cases, 100,000 simulated faults, other processors, and real PostgreSQL
#   make soak         30 minutes of load through every door, with 50 kills
#   make fuzz         each parser under libFuzzer for ten minutes; FUZZ=--help lists the options
#   make sanitize     the tests under ASan and UBSan, and the threaded ones under TSan
#   make lint         formats, types and clang-tidy, on every file
#   make format       rewrites files in the project's format
#   make bench        the benchmarks; BENCH=--help lists their options

# Outside the checkout, so that a new clone finds them warm.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/winnow
export CCACHE_DIR ?= $(CACHE)/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export PYTHONDONTWRITEBYTECODE := 1

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
TEST_ENV := $(CACHE)/venv-test
PYTEST := $(TEST_ENV)/bin/python -m pytest -q -p no:cacheprovider -m "not reference"
# Not for tests/bench, some of which take most of the machine's memory.
PYTEST_IN_PARALLEL := $(PYTEST) -n $(JOBS)
CTEST := ctest -j $(JOBS) --output-on-failure --no-tests=error --progress --timeout 600
PROGRAM_TESTS := tests/cli tests/doors tests/server
# The frameworks need older versions of what the other tests use.
export WINNOW_FRAMEWORKS_ENV := $(CACHE)/venv-frameworks
export PROMTOOL := $(CACHE)/bin/promtool
LINT_ENV := $(CACHE)/venv-lint
BENCH_ENV := $(CACHE)/venv-bench

# $(call build,PRESET,FOLDER,TARGETS)
build = cmake --preset $1 --log-level=WARNING >/dev/null && cmake --build $2 -j $(JOBS) --target $3

.PHONY: all demo install deb test test-tools test-long soak fuzz sanitize lint lint-tools format bench clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	@$(call build,release,build,winnow)

demo:
	@scripts/install-packages build demo
	@$(call build,release,build,winnow)
	build/winnow demo --data-dir build/demo

install: all
	@cmake --build build --target winnow_manual
	cmake --install build --prefix $(PREFIX)

deb: all
	@scripts/install-packages deb
	@cmake --build build --target winnow_manual
	cpack --config build/CPackConfig.cmake

test-tools:
	@scripts/install-packages build demo test
	@scripts/python-env $(TEST_ENV) scripts/test-requirements.txt
	@scripts/python-env $(WINNOW_FRAMEWORKS_ENV) scripts/frameworks-requirements.txt
	@scripts/unpack-program prometheus $(PROMTOOL)

test: test-tools
	@$(call build,test,build,winnow winnow_tests winnow_probe)
	$(CTEST) --test-dir build
	$(PYTEST_IN_PARALLEL) tests --ignore=tests/long --ignore=tests/bench
	$(PYTEST) tests/bench

test-long: test-tools
	@scripts/install-packages long deb
	@$(call build,test,build,winnow winnow_tests winnow_long_tests)
	build/winnow_long_tests
	$(PYTEST) tests/long
	$(PYTEST) tests -m reference

soak: test-tools
	@$(call build,test,build,winnow)
	SOAK_MINUTES=30 $(PYTEST) -s tests/long/test_soak.py

fuzz:
	@scripts/install-packages build test fuzz
	@$(call build,fuzz,build/fuzz,winnow_fuzz)
	python3 scripts/fuzz.py --cache $(CACHE)/fuzz $(FUZZ)

sanitize: test-tools
	@$(call build,asan,build/asan,winnow winnow_tests)
	$(CTEST) --test-dir build/asan
	WINNOW=build/asan/winnow $(PYTEST_IN_PARALLEL) $(PROGRAM_TESTS) --ignore=tests/cli/test_demo.py \
	  --ignore=tests/server/test_console.py
	@$(call build,tsan,build/tsan,winnow winnow_tests)
	setarch -R $(CTEST) --test-dir build/tsan -R Threaded
	WINNOW=build/tsan/winnow setarch -R $(PYTEST) $(PROGRAM_TESTS) -k threads

lint-tools:
	@scripts/install-packages build test lint
	@scripts/python-env $(LINT_ENV) scripts/lint-requirements.txt

lint: lint-tools
	@cmake --preset lint --log-level=WARNING >/dev/null
	@$(LINT_ENV)/bin/python scripts/lint.py --cache $(CACHE)/lint

format: lint-tools
	@$(LINT_ENV)/bin/python scripts/lint.py --cache $(CACHE)/lint --fix

bench:
	@scripts/install-packages build demo bench
	@scripts/python-env $(BENCH_ENV) bench/requirements.txt
	@$(call build,release,build,winnow winnow_probe)
	PYTHONPATH=bench $(BENCH_ENV)/bin/python -m winnow_bench --cache $(CACHE) $(BENCH)

clean:
	rm -rf build
