// The C side of benches/corners.py: `corners GROUP INPUT...`. ChainCorner.java writes the lattices' and CRFs' files.
#include "harness.h"

static const char *input;

#define JOB(name, ...)                       \
    do {                                     \
        printf("%s ", input);                \
        TIME_FOR(1e8, name, 1, __VA_ARGS__); \
    } while (0)
#define SAVE_AND_LOAD(type, model)                                                                   \
    do {                                                                                             \
        seqlattice_bytes *saved, *again;                                                             \
        type *loaded;                                                                                \
        CHECK(type##_to_bytes(model, &saved, &error));                                               \
        const uint8_t *data = seqlattice_bytes_data(saved);                                          \
        JOB("save", CHECK(type##_to_bytes(model, &again, &error)), seqlattice_bytes_free(again));    \
        JOB("load", CHECK(type##_from_bytes(data, seqlattice_bytes_length(saved), &loaded, &error)), \
            type##_free(loaded));                                                                    \
    } while (0)

typedef struct {
    uint64_t count, length, width;
} header;

static void *read_beside_input(const char *suffix, size_t *length) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", input, suffix);
    return read_file(path, length);
}

static void time_edit_model(edit_model_kind kind) {
    columns pairs = read_columns(input, 1);
    edit_model_options options;
    edit_model_options_init(&options, sizeof options);
    options.kind = kind;
    edit_model *model;
    edit_corpus *corpus;
    double *scores = NEW(double, pairs.count);
    CHECK(edit_model_new(&options, &model, &error));
    CHECK(edit_corpus_new(model, pairs.first, pairs.second, NULL, pairs.count, &corpus, &error));
    for (int step = 0; step < 2; step++) CHECK(edit_model_em_step(model, corpus, NULL, NULL, &error));
    JOB("single", for (size_t k = 0; k < pairs.count; k++)
                      CHECK(edit_model_log_prob(model, pairs.first[k], pairs.second[k], scores, &error)));
    JOB("batch", CHECK(edit_model_log_prob_batch(model, pairs.first, pairs.second, pairs.count, NULL, scores, &error)));
    SAVE_AND_LOAD(edit_model, model);
    JOB("em_step", CHECK(edit_model_em_step(model, corpus, NULL, NULL, &error)));
}

static void time_lattices(void) {
    size_t bytes;
    const header *shape = read_beside_input("lattice", &bytes);
    size_t gammas = (shape->length + 1) * shape->width, xis = shape->length * shape->width * shape->width;
    entropy_lattice lattice = {.size = sizeof lattice, .length = shape->length, .state_count = shape->width};
    for (int gradient = 0; gradient < 2; gradient++) {
        entropy_results results = {.size = sizeof results};
        if (gradient) results.arc_gradient = (seqlattice_buffer){NEW(double, xis), xis};
        JOB(
            gradient ? "gradient" : "entropy", for (size_t k = 0; k < shape->count; k++) {
                lattice.gammas = (seqlattice_values){(const double *)(shape + 1) + k * (gammas + xis), gammas};
                lattice.xis = (seqlattice_values){lattice.gammas.data + gammas, xis};
                CHECK(entropy_lattice_run(&lattice, 1, &results, &error));
            });
    }
}

static void time_crf(void) {
    size_t bytes;
    const header *shape = read_beside_input("crf", &bytes);
    const void *file = read_beside_input("model", &bytes);
    size_t tokens = shape->count * shape->length;
    crf_sequences sequences = {
        .size = sizeof sequences, .count = shape->count, .lengths = (const uint32_t *)(shape + 1)};
    sequences.feature_counts = sequences.lengths + shape->count;
    sequences.labels = sequences.feature_counts + tokens;
    sequences.features = sequences.labels + tokens;
    crf_model *model;
    crf_corpus *corpus;
    CHECK(crf_model_from_bytes(file, bytes, &model, &error));
    CHECK(crf_corpus_new(model, &sequences, &corpus, &error));
    size_t parameters = crf_model_parameter_count(model);
    crf_objective likelihood = {.size = sizeof likelihood, .labelled = corpus, .inverse_variance = 1};
    crf_objective entropy = {.size = sizeof entropy, .unlabelled = corpus, .entropy_weight = 1};
    crf_evaluation found = {.size = sizeof found, .gradient = {NEW(double, parameters), parameters}};
    crf_predictions tags = {.size = sizeof tags, .labels = {NEW(uint32_t, tokens), tokens}};
    JOB("likelihood", CHECK(crf_model_evaluate(model, &likelihood, NULL, &found, &error)));
    JOB("entropy", CHECK(crf_model_evaluate(model, &entropy, NULL, &found, &error)));
    JOB("tag", CHECK(crf_model_predict(model, corpus, NULL, &tags, &error)));
    SAVE_AND_LOAD(crf_model, model);
}

int main(int argc, char **argv) {
    for (int k = 2; k < argc; k++) {
        input = argv[k];
        if (strcmp(argv[1], "lattice") == 0)
            time_lattices();
        else if (strcmp(argv[1], "crf") == 0)
            time_crf();
        else
            time_edit_model(strcmp(argv[1], "context") == 0 ? EDIT_MODEL_CONTEXT : EDIT_MODEL_BACKOFF);
    }
    return 0;
}
