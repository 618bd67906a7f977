// Asks how sure a tagger is of a sentence, where it is least sure, and which way training would push its scores.
#include <math.h>
#include <seqlattice.h>
#include <stdio.h>

enum { WORDS = 5, TAGS = 4, SPAN = 2 };
static const char *const words[WORDS] = {"time", "flies", "like", "an", "arrow"};
static const char *const tags[TAGS] = {"NOUN", "VERB", "PREP", "DET"};

// How well each tag suits each word, and each tag the one before it. -INFINITY forbids.
static const double emissions[WORDS][TAGS] = {
    {3.0, 1.0, -INFINITY, -INFINITY},  {2.0, 2.0, -INFINITY, -INFINITY}, {-1.0, 2.0, 2.2, -INFINITY},
    {-3.0, -INFINITY, -INFINITY, 4.0}, {4.0, 0.0, -INFINITY, -INFINITY},
};
static const double transitions[TAGS][TAGS] = {
    {0.3, 1.0, 0.2, -1.0},
    {0.4, -2.0, 0.8, 1.0},
    {0.5, -2.0, -2.0, 1.0},
    {2.0, -2.0, -INFINITY, -INFINITY},
};

int main(void) {
    double marginals[WORDS * TAGS], gradient[WORDS * TAGS], word_entropies[WORDS], span_entropy;
    uint32_t best[WORDS];
    size_t start;
    entropy_lattice lattice = {
        .size = sizeof lattice,
        .length = WORDS,
        .state_count = TAGS,
        .emissions = {&emissions[0][0], WORDS * TAGS},
        .transitions = {&transitions[0][0], TAGS * TAGS},
    };
    entropy_results results = {
        .size = sizeof results,
        .state_marginals = {marginals, WORDS * TAGS},
        .state_gradient = {gradient, WORDS * TAGS},
        .position_entropies = {word_entropies, WORDS},
        .best_states = {best, WORDS},
        .want_spans = 1,
    };
    seqlattice_error *error;
    if (entropy_lattice_run(&lattice, 1.0, &results, &error) != SEQLATTICE_OK ||
        entropy_spans_most_uncertain(results.spans, SPAN, &start, &span_entropy, &error) != SEQLATTICE_OK) {
        fprintf(stderr, "entropy: %s\n", seqlattice_error_message(error));
        seqlattice_error_free(error);
        entropy_spans_free(results.spans);
        return 1;
    }

    printf("word   best tag  probability  entropy  d(entropy)/d(score)\n");
    for (int t = 0; t < WORDS; t++) {
        size_t cell = t * TAGS + best[t];
        printf("%-6s %-9s %11.3f %8.3f %20.3f\n", words[t], tags[best[t]], marginals[cell], word_entropies[t],
               gradient[cell]);
    }
    printf("\nThe best tagging has probability %.3f.\n", exp(results.best_log_prob));
    printf("The entropy over all taggings is %.3f nats, as if %.1f were equally likely.\n", results.entropy,
           exp(results.entropy));
    printf("The words most worth labelling are \"%s %s\", with %.3f nats.\n", words[start], words[start + 1],
           span_entropy);
    entropy_spans_free(results.spans);
    return 0;
}
