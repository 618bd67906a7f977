// Times the entropy lattice through the C API, in nanoseconds per token, on random scores.
#include "harness.h"

static double *random_scores(size_t count) {
    double *scores = NEW(double, count);
    for (size_t k = 0; k < count; k++) scores[k] = 4 * drand48() - 2;
    return scores;
}

static entropy_lattice posteriors_of(const entropy_lattice *raw) {
    size_t gamma_count = (raw->length + 1) * raw->state_count, xi_count = raw->arc_scores.length;
    double *gammas = NEW(double, gamma_count), *xis = NEW(double, xi_count);
    entropy_results results = {
        .size = sizeof results, .state_marginals = {gammas, gamma_count}, .arc_marginals = {xis, xi_count}};
    CHECK(entropy_lattice_run(raw, 1, &results, &error));
    for (size_t k = 0; k < gamma_count; k++) gammas[k] = log(gammas[k]);
    for (size_t k = 0; k < xi_count; k++) xis[k] = log(xis[k]);
    return (entropy_lattice){.size = sizeof *raw,
                             .length = raw->length,
                             .state_count = raw->state_count,
                             .gammas = {gammas, gamma_count},
                             .xis = {xis, xi_count}};
}

int main(int argc, char **argv) {
    if (argc != 4) return fputs("usage: entropy STATES LENGTH SEQUENCES\n", stderr), 2;
    size_t states = strtoul(argv[1], NULL, 10), length = strtoul(argv[2], NULL, 10), count = strtoul(argv[3], NULL, 10);
    size_t arcs = states * states, tokens = length * count;
    entropy_lattice *posteriors = NEW(entropy_lattice, count), *factored = NEW(entropy_lattice, count);
    entropy_results *plain = NEW(entropy_results, count);
    const double *transitions = random_scores(arcs);
    for (size_t k = 0; k < count; k++) {
        entropy_lattice raw = {.size = sizeof raw, .length = length, .state_count = states};
        factored[k] = raw;
        factored[k].emissions = (seqlattice_values){random_scores(length * states), length * states};
        factored[k].transitions = (seqlattice_values){transitions, arcs};
        raw.arc_scores = (seqlattice_values){random_scores(length * arcs), length * arcs};
        posteriors[k] = posteriors_of(&raw);
        plain[k].size = sizeof *plain;
    }
    entropy_results by_arc = {.size = sizeof by_arc, .arc_gradient = {NEW(double, length *arcs), length * arcs}};
    entropy_results by_state = {.size = sizeof by_state,
                                .state_gradient = {NEW(double, length *states), length * states},
                                .transition_gradient = {NEW(double, arcs), arcs}};
#define EACH(lattices, results) \
    for (size_t k = 0; k < count; k++) CHECK(entropy_lattice_run(lattices + k, 1, results, &error))
    TIME("entropy", tokens, EACH(posteriors, plain));
    TIME("gradient", tokens, EACH(posteriors, &by_arc));
    TIME("emissions_entropy", tokens, EACH(factored, plain));
    TIME("emissions_gradient", tokens, EACH(factored, &by_state));
    for (uint32_t threads = 1; threads <= 2; threads++) {
        seqlattice_run_options run = on_threads(threads);
        TIME(threads == 1 ? "batch_1" : "batch_2", tokens,
             CHECK(entropy_lattice_run_batch(posteriors, count, 1, &run, plain, &error)));
    }
    return 0;
}
