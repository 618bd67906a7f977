// Times the edit model through the C API.
#include "harness.h"

enum { STEPS_PER_CORPUS = 10 };

static edit_model *trained(const edit_model_options *options, columns pairs, int steps) {
    edit_model *model;
    edit_corpus *corpus;
    CHECK(edit_model_new(options, &model, &error));
    CHECK(edit_corpus_new(model, pairs.first, pairs.second, NULL, pairs.count, &corpus, &error));
    for (int step = 0; step < steps; step++) CHECK(edit_model_em_step(model, corpus, NULL, NULL, &error));
    edit_corpus_free(corpus);
    return model;
}

// Each run starts from the same model, and pays for encoding and sorting its corpus.
static void train_copy(const edit_model *model, columns pairs, int steps, const seqlattice_run_options *run) {
    edit_model *copy;
    edit_corpus *corpus;
    CHECK(edit_model_copy(model, &copy, &error));
    CHECK(edit_corpus_new(copy, pairs.first, pairs.second, NULL, pairs.count, &corpus, &error));
    for (int step = 0; step < steps; step++) CHECK(edit_model_em_step(copy, corpus, run, NULL, &error));
    edit_corpus_free(corpus);
    edit_model_free(copy);
}

static void time_calls(const edit_model *model, columns pairs, double items, int steps) {
    seqlattice_run_options run = on_threads(1);
    double *scores = NEW(double, pairs.count);
    TIME("single", items,
         for (size_t k = 0; k < pairs.count; k++)
             CHECK(edit_model_log_prob(model, pairs.first[k], pairs.second[k], scores + k, &error)));
    TIME("batch", items,
         CHECK(edit_model_log_prob_batch(model, pairs.first, pairs.second, pairs.count, &run, scores, &error)));
    TIME("em_step", items * steps, train_copy(model, pairs, steps, &run));
}

static void time_threads(const edit_model *model, columns pairs) {
    double *scores = NEW(double, pairs.count);
    edit_corpus *corpus;
    edit_counts *counts;
    CHECK(edit_corpus_new(model, pairs.first, pairs.second, NULL, pairs.count, &corpus, &error));
    for (uint32_t threads = 1; threads <= 2; threads++) {
        seqlattice_run_options run = on_threads(threads);
        TIME(threads == 1 ? "batch_1" : "batch_2", pairs.count,
             CHECK(edit_model_log_prob_batch(model, pairs.first, pairs.second, pairs.count, &run, scores, &error)));
        TIME(threads == 1 ? "em_step_1" : "em_step_2", pairs.count,
             CHECK(edit_model_expected_counts(model, corpus, &run, &counts, &error)), edit_counts_free(counts));
    }
}

// Joins pairs end to end until inputs reach `length`, keeping about `cells` lattice cells. 0 leaves them as they are.
static columns joined(columns pairs, size_t length, double *cells) {
    const double wanted = *cells;
    columns result = {0, NEW(seqlattice_string, pairs.count), NEW(seqlattice_string, pairs.count)};
    *cells = 0;
    for (size_t k = 0; *cells < wanted && result.count < pairs.count; result.count++) {
        char *input = NEW(char, length + 1000), *output = NEW(char, 2 * length + 1000);
        do {
            strcat(input, pairs.first[k % pairs.count].data);
            strcat(output, pairs.second[k++ % pairs.count].data);
        } while (strlen(input) < length);
        result.first[result.count] = seqlattice_text(input);
        result.second[result.count] = seqlattice_text(output);
        *cells += (double)(strlen(input) + 1) * (double)(strlen(output) + 1);
    }
    return result;
}

// Unrelated strings of 6 to 10 uniform symbols: the worst case, as nearly every pair of symbols is new.
static void time_large_alphabet(uint32_t size, size_t count) {
    columns pairs = {count, NEW(seqlattice_string, count), NEW(seqlattice_string, count)};
    for (size_t k = 0; k < 2 * count; k++) {
        size_t length = 6 + (size_t)lrand48() % 5;
        uint32_t *symbols = NEW(uint32_t, length);
        for (size_t i = 0; i < length; i++) symbols[i] = (uint32_t)lrand48() % size;
        (k % 2 ? pairs.first : pairs.second)[k / 2] = seqlattice_symbols(symbols, length);
    }
    edit_model_options options;
    edit_model_options_init(&options, sizeof options);
    options.input_size = options.output_size = size;
    double start = now();
    trained(&options, pairs, 5);
    printf("em_step\t%.3f\npeak_megabytes\t%.1f\n", (now() - start) / 5 / (double)count, peak_megabytes());
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "pairs") == 0) {
        columns pairs = read_columns(argv[2], 1);
        time_calls(trained(NULL, pairs, 2), pairs, (double)pairs.count, STEPS_PER_CORPUS);
    } else if (argc == 3 && strcmp(argv[1], "threads") == 0) {
        time_threads(trained(NULL, read_columns(argv[2], 1), 2), read_columns(argv[2], 20));
    } else if (argc == 4 && strcmp(argv[1], "cells") == 0) {
        double cells = 2e7;
        columns pairs = read_columns(argv[2], 1), longer = joined(pairs, strtoul(argv[3], NULL, 10), &cells);
        time_calls(trained(NULL, pairs, 2), longer, cells, 3);
    } else if (argc == 4 && strcmp(argv[1], "alphabet") == 0) {
        time_large_alphabet((uint32_t)strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10));
    } else {
        fputs("usage: edit pairs FILE | threads FILE | cells FILE LENGTH | alphabet SIZE PAIRS\n", stderr);
        return 2;
    }
    return 0;
}
