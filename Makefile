CARGO ?= cargo
CFLAGS ?= -O2
CXXFLAGS ?= -O2

STRICT := -Wall -Wextra -Wpedantic -Werror -Iinclude
LIBRARY := target/release/libseqlattice.a
LINK := $(LIBRARY) -lm -lpthread -ldl
EXAMPLES := $(addprefix target/examples/,$(basename $(notdir $(wildcard examples/c/*.c examples/cpp/*.cpp))))
BENCHES := $(patsubst benches/c/%.c,target/benches/%,$(wildcard benches/c/*.c))

.PHONY: all header examples demo test bench clean FORCE

all: $(LIBRARY)

# Cargo knows when the library is out of date.
$(LIBRARY): FORCE
	$(CARGO) build --release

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

demo: examples
	@printf '\n== Learn how surnames get respelled, then look some up: query, candidate, ln p(query | candidate)\n\n'
	@target/examples/match --top 2 $(addprefix examples/data/surnames/,train.tsv candidates.txt queries.txt)
	@printf '\n== Ask a tagger how sure it is\n\n'
	@target/examples/entropy

test:
	$(CARGO) test

clean:
	$(CARGO) clean
