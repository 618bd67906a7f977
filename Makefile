CARGO ?= cargo
MVN ?= mvn --batch-mode
CFLAGS ?= -O2
CXXFLAGS ?= -O2
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600

include packaging/library.mk

STRICT := -Wall -Wextra -Wpedantic -Werror -Iinclude
LINK := $(STATIC) -lm -lpthread -ldl
EXAMPLES := $(addprefix target/examples/,$(basename $(notdir $(wildcard examples/c/*.c examples/cpp/*.cpp))))
BENCHES := $(patsubst benches/c/%.c,target/benches/%,$(wildcard benches/c/*.c))

.DEFAULT_GOAL := all
.PHONY: all header examples jars dist demo test test-rust test-java test-examples test-install test-dist benches bench
.PHONY: test-memory fuzz format clean

all: $(LIBRARY)

header:
	UPDATE_HEADER=1 $(CARGO) test --test header

examples: $(EXAMPLES)

target/examples/%: examples/c/%.c $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -std=c99 $(STRICT) $(CFLAGS) $< $(LINK) -o $@

target/examples/%: examples/cpp/%.cpp $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(STRICT) $(CXXFLAGS) $< $(LINK) -o $@

target/benches/%: benches/c/%.c benches/c/harness.h $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -std=c99 $(STRICT) $(CFLAGS) $< $(LINK) -o $@

jars:
	$(MVN) --quiet --file java package -DskipTests
	mkdir -p target/jars
	find java/*/target -maxdepth 1 -name '*.jar' ! -name '*-signatures.jar' ! -name '*-benchmarks.jar' \
		-exec cp {} target/jars/ ';'

dist:
	packaging/dist

demo: examples
	@printf '\n== Learn how surnames get respelled, then look some up: query, candidate, ln p(query | candidate)\n\n'
	@target/examples/match --top 2 $(addprefix examples/data/surnames/,train.tsv candidates.txt queries.txt)
	@printf '\n== See why two names match\n\n'
	@target/examples/explain
	@printf '\n== Ask a tagger how sure it is\n\n'
	@target/examples/entropy

test: test-rust test-java test-examples

test-rust:
	$(CARGO) test

test-java:
	$(MVN) --file java test $(MVN_FLAGS)

# Not part of `test`, as it downloads Spark.
.PHONY: test-spark
test-spark:
	$(MVN) --file java --activate-profiles spark --projects spark --also-make test \
		-Dtest='org/seqlattice/spark/*Test' -Dsurefire.failIfNoSpecifiedTests=false $(MVN_FLAGS)

test-examples: jars
	tests/java-examples.sh $(SHARED)

# Rust keeps a handle for the main thread, which Valgrind calls possibly lost.
LEAKS := --leak-check=full --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect
test-memory:
	C_TEST_RUNNER='valgrind --quiet --error-exitcode=9 $(LEAKS) --child-silent-after-fork=yes' \
		$(CARGO) test --test '*_programs'

fuzz:
	mkdir -p fuzz/corpus/load
	cp tests/fixtures/*.seqlattice fuzz/corpus/load
	$(CARGO) +nightly fuzz run --codegen-units 16 load -- -max_total_time=$(FUZZ_SECONDS)
	$(CARGO) +nightly fuzz run --codegen-units 16 calls -- -max_total_time=$(FUZZ_SECONDS) -len_control=0

test-install: $(LIBRARY)
	tests/install/routes.sh

test-dist: dist
	tests/install/dist.sh

benches: jars $(BENCHES)
	$(MVN) --quiet --file java --activate-profiles benchmarks package -DskipTests

bench: benches
	python3 -m benches --data '$(DATA)' --parma '$(PARMA)' $(ONLY)

format:
	$(CARGO) fmt
	$(MVN) --quiet --file java --activate-profiles benchmarks,spark spotless:apply
	clang-format -i $$(git ls-files '*.c' '*.cpp' 'tests/*.h*' 'benches/*.h')
	ruff format benches

clean:
	$(CARGO) clean
	rm -rf java/*/target
