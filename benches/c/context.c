// Measures each kind of edit model's accuracy, and the context model's speed, through the C API.
#include "harness.h"

static const double BRIEFLY = 3e8;

static edit_model *trained(edit_model_kind kind, columns pairs) {
    edit_model_options options;
    edit_model_options_init(&options, sizeof options);
    options.kind = kind;
    edit_model *model;
    edit_corpus *corpus;
    CHECK(edit_model_new(&options, &model, &error));
    CHECK(edit_corpus_new(model, pairs.first, pairs.second, NULL, pairs.count, &corpus, &error));
    CHECK(edit_model_train(model, corpus, NULL, NULL, NULL, NULL, &error));
    edit_corpus_free(corpus);
    return model;
}

static int same(seqlattice_string a, seqlattice_string b) {
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

static edit_hits *search(const edit_index *index, columns queries, size_t limit) {
    edit_search_options options;
    edit_search_options_init(&options, sizeof options);
    options.limit = limit;
    edit_hits *hits;
    CHECK(edit_index_search_batch(index, queries.first, queries.count, &options, NULL, &hits, &error));
    return hits;
}

static void measure_top_1(const char *name, edit_model_kind kind, columns pairs, columns list, columns queries) {
    edit_index *index;
    CHECK(edit_index_new(trained(kind, pairs), list.first, NULL, list.count, NULL, &index, &error));
    edit_hits *hits = search(index, queries, 1);
    double right = 0;
    for (size_t q = 0; q < queries.count; q++)
        right += same(list.first[edit_hits_get(hits, q, NULL)->position], queries.second[q]);
    printf("%s\t%.3f\n", name, 100 * right / (double)queries.count);
}

// Trains the other way round, and writes each query's answer without a list.
static void measure_generation(const char *name, edit_model_kind kind, columns pairs, columns queries) {
    edit_model *model = trained(kind, (columns){pairs.count, pairs.second, pairs.first});
    double first = 0, listed = 0;
    for (size_t q = 0; q < queries.count; q++) {
        edit_outputs *outputs;
        double log_probs[5];
        size_t count;
        CHECK(edit_model_best_outputs(model, queries.first[q], 5, 0, NULL, log_probs, &outputs, &error));
        const seqlattice_string *found = edit_outputs_get(outputs, &count);
        for (size_t k = 0; k < count; k++)
            if (same(found[k], queries.second[q])) first += k == 0, listed++;
        edit_outputs_free(outputs);
    }
    printf("%s_1\t%.3f\n", name, 100 * first / (double)queries.count);
    printf("%s_5\t%.3f\n", name, 100 * listed / (double)queries.count);
}

static void step_copy(const edit_model *model, const edit_corpus *corpus) {
    edit_model *copy;
    CHECK(edit_model_copy(model, &copy, &error));
    CHECK(edit_model_em_step(copy, corpus, NULL, NULL, &error));
    edit_model_free(copy);
}

static void time_calls(columns pairs) {
    edit_model *model = trained(EDIT_MODEL_CONTEXT, pairs);
    edit_corpus *corpus;
    double *scores = NEW(double, pairs.count);
    CHECK(edit_corpus_new(model, pairs.first, pairs.second, NULL, pairs.count, &corpus, &error));
    TIME_FOR(BRIEFLY, "single", pairs.count,
             for (size_t k = 0; k < pairs.count; k++)
                 CHECK(edit_model_log_prob(model, pairs.first[k], pairs.second[k], scores + k, &error)));
    TIME_FOR(BRIEFLY, "batch", pairs.count,
             CHECK(edit_model_log_prob_batch(model, pairs.first, pairs.second, pairs.count, NULL, scores, &error)));
    TIME_FOR(BRIEFLY, "em_step", pairs.count, step_copy(model, corpus));
    seqlattice_bytes *bytes;
    CHECK(edit_model_to_bytes(model, &bytes, &error));
    printf("megabytes\t%.3f\n", (double)seqlattice_bytes_length(bytes) / 1e6);
}

static void time_search(columns pairs, columns list, columns queries) {
    edit_index *index;
    CHECK(edit_index_new(trained(EDIT_MODEL_CONTEXT, pairs), list.first, NULL, list.count, NULL, &index, &error));
    if (queries.count > 100) queries.count = 100;
    TIME_FOR(BRIEFLY, "top_10", queries.count, edit_hits_free(search(index, queries, 10)));
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: context accuracy|few|generate|calls|search TRAIN CANDIDATES QUERIES\n", stderr);
        return 2;
    }
    columns pairs = read_columns(argv[2], 1), list = read_columns(argv[3], 1), queries = read_columns(argv[4], 1);
    if (strcmp(argv[1], "few") == 0 && pairs.count > 300) pairs.count = 300;
    if (strcmp(argv[1], "accuracy") == 0 || strcmp(argv[1], "few") == 0) {
        measure_top_1("backoff", EDIT_MODEL_BACKOFF, pairs, list, queries);
        measure_top_1("context", EDIT_MODEL_CONTEXT, pairs, list, queries);
    }
    if (strcmp(argv[1], "generate") == 0) {
        measure_generation("backoff", EDIT_MODEL_BACKOFF, pairs, queries);
        measure_generation("context", EDIT_MODEL_CONTEXT, pairs, queries);
    }
    if (strcmp(argv[1], "calls") == 0) time_calls(pairs);
    if (strcmp(argv[1], "search") == 0) time_search(pairs, list, queries);
    return 0;
}
