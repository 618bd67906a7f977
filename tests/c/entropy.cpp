// The entropy lattice as a C++ program sees it.
#include <vector>

#include "check.h"

namespace {

using Doubles = std::vector<double>;
const double LN_2 = log(2.0);

seqlattice_values values(const Doubles &from) { return {from.data(), from.size()}; }
seqlattice_buffer buffer(Doubles &into) { return {into.data(), into.size()}; }

template <class Struct>
Struct sized() {
    Struct value{};
    value.size = sizeof value;
    return value;
}

entropy_lattice lattice_of(size_t length, size_t states) {
    auto lattice = sized<entropy_lattice>();
    lattice.length = length, lattice.state_count = states;
    return lattice;
}

void raw_scores_give_marginals_that_give_the_same_results() {
    const Doubles scores(4, 0.0), ends{1, 0};
    Doubles gammas(4), xis(4), initial(2), last(2), forward(4), backward(4), arc_gradient(4);
    std::vector<uint32_t> states(2), arcs(1);
    auto raw = lattice_of(1, 2), posteriors = raw;
    raw.arc_scores = values(scores), raw.initial_scores = raw.final_scores = values(ends);
    auto first = sized<entropy_results>(), second = first;
    first.state_marginals = buffer(gammas), first.arc_marginals = buffer(xis);
    OK(entropy_lattice_run(&raw, 1, &first, &error));
    CLOSE(first.log_z, 2 * log(1 + exp(1)), 1e-12);

    for (auto *table : {&gammas, &xis})
        for (double &p : *table) p = log(p);
    posteriors.gammas = values(gammas), posteriors.xis = values(xis);
    second.initial_gradient = buffer(initial), second.final_gradient = buffer(last),
    second.arc_gradient = buffer(arc_gradient);
    second.forward_entropies = buffer(forward), second.backward_entropies = buffer(backward);
    second.best_states = {states.data(), 2}, second.best_arcs = {arcs.data(), 1};
    OK(entropy_lattice_run(&posteriors, -1, &second, &error));
    CLOSE(second.entropy, first.entropy, 1e-12);
    CLOSE(initial[0], 0.196612, 1e-6), CLOSE(last[1], -0.196612, 1e-6);
    CLOSE(arc_gradient[0] + arc_gradient[1], initial[0], 1e-12);
    CHECK(forward[0] == 0 && backward[2] == 0 && states[1] == 0 && arcs[0] == 0);
    CLOSE(forward[2], first.entropy / 2, 1e-12), CLOSE(backward[0], first.entropy / 2, 1e-12);
    CLOSE(second.best_log_prob, xis[0], 1e-12);
}

void a_batch_mixes_forms_and_returns_spans() {
    const Doubles emissions{0, -INFINITY, 0, 0, 0, 0}, zeros(4, 0.0), two_arcs(2, 0.0);
    const entropy_arc loops[] = {{0, 0}, {0, 0}};
    entropy_lattice lattices[] = {lattice_of(3, 2), lattice_of(1, 1)};
    lattices[0].emissions = values(emissions), lattices[0].transitions = values(zeros);
    lattices[1].arcs = loops, lattices[1].arc_count = 2, lattices[1].arc_scores = values(two_arcs);
    entropy_results results[] = {sized<entropy_results>(), sized<entropy_results>()};
    results[0].want_spans = 1;
    OK(entropy_lattice_run_batch(lattices, 2, 1, nullptr, results, &error));
    CLOSE(results[0].entropy, 2 * LN_2, 1e-12), CLOSE(results[1].entropy, LN_2, 1e-12);
    CHECK(results[1].spans == nullptr);
    size_t start;
    double entropy;
    OK(entropy_spans_most_uncertain(results[0].spans, 2, &start, &entropy, &error));
    CHECK(start == 1), CLOSE(entropy, 2 * LN_2, 1e-12);
    OK(entropy_spans_entropy(results[0].spans, 0, 2, &entropy, &error));
    CLOSE(entropy, LN_2, 1e-12);
    REFUSED(entropy_spans_entropy(results[0].spans, SIZE_MAX, 2, &entropy, &error), "does not fit");
    entropy_spans_free(results[0].spans);
    REFUSED(entropy_lattice_run(nullptr, 1, results, &error), "lattice is NULL");
    CHECK(results[0].spans == nullptr);
    OK(entropy_lattice_run_batch(nullptr, 0, 1, nullptr, nullptr, &error));
}

void bad_arguments_are_named() {
    const Doubles forbidden{-INFINITY};
    auto lattice = lattice_of(1, 1);
    auto results = sized<entropy_results>();
    REFUSED(entropy_lattice_run(nullptr, 1, &results, &error), "lattice is NULL");
    REFUSED(entropy_lattice_run(&lattice, 1, nullptr, &error), "results is NULL");
    REFUSED(entropy_lattice_run(&lattice, 1, &results, &error), "arc_scores has 0 values");
    REFUSED(entropy_lattice_run_batch(nullptr, 1, 1, nullptr, &results, &error), "lattices is NULL");
    lattice.arc_scores = values(forbidden);
    FAILS(entropy_lattice_run(&lattice, 1, &results, &error), SEQLATTICE_NO_PATH, "position 1");
    results.arc_gradient = {nullptr, 1};
    REFUSED(entropy_lattice_run(&lattice, 1, &results, &error), "arc_gradient is NULL");
    lattice.gammas = values(forbidden);
    REFUSED(entropy_lattice_run(&lattice, 1, &results, &error), "forms are mixed");
}

} // namespace

int main() {
    raw_scores_give_marginals_that_give_the_same_results();
    a_batch_mixes_forms_and_returns_spans();
    bad_arguments_are_named();
}
