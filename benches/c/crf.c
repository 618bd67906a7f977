// Times a first-order CRF from C.
//
//   crf TRAIN TEST VARIANCE ITERATIONS
//
// The files are in SimpleTagger's format, with single spaces. Times are in nanoseconds per token.
#include "harness.h"

typedef struct {
    crf_sequences view;
    size_t tokens;
} data;

static data read_data(const char *path, size_t copies) {
    FILE *file = fopen(path, "rb");
    if (!file) perror(path), exit(1);
    fseek(file, 0, SEEK_END);
    size_t length = (size_t)ftell(file), lines = 1, words = 0, sequences = 0, tokens = 0, uses = 0;
    rewind(file);
    char *text = NEW(char, length);
    if (fread(text, 1, length, file) != length) perror(path), exit(1);
    fclose(file);
    for (size_t k = 0; k < length; k++) lines += text[k] == '\n', words += text[k] == ' ';
    uint32_t *lengths = NEW(uint32_t, lines *copies), *counts = NEW(uint32_t, lines *copies);
    const char **features = NEW(const char *, words *copies), **labels = NEW(const char *, lines *copies);
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!*line) {
            sequences++;
            continue;
        }
        for (char *space; (space = strchr(line, ' ')); line = space + 1)
            *space = '\0', features[uses++] = line, counts[tokens]++;
        labels[tokens++] = line, lengths[sequences]++;
    }
    sequences += lengths[sequences] > 0;
    for (size_t k = sequences; k < sequences * copies; k++) lengths[k] = lengths[k - sequences];
    for (size_t k = tokens; k < tokens * copies; k++) counts[k] = counts[k - tokens], labels[k] = labels[k - tokens];
    for (size_t k = uses; k < uses * copies; k++) features[k] = features[k - uses];
    data d = {{.size = sizeof d.view, .count = sequences * copies, .lengths = lengths, .feature_counts = counts},
              tokens * copies};
    d.view.feature_names = features, d.view.label_names = labels;
    return d;
}

static crf_corpus *corpus_of(const crf_model *model, const data *d) {
    crf_corpus *corpus;
    CHECK(crf_corpus_new(model, &d->view, &corpus, &error));
    return corpus;
}

int main(int argc, char **argv) {
    if (argc != 5) return fputs("usage: crf TRAIN TEST VARIANCE ITERATIONS\n", stderr), 2;
    data train = read_data(argv[1], 1), test = read_data(argv[2], 1);
    seqlattice_run_options one = on_threads(1), two = on_threads(2);
    crf_model *untrained, *model = NULL;
    CHECK(crf_model_new_first_order(&train.view, CRF_SUPPORT_SEEN, &untrained, &error));
    crf_corpus *corpus = corpus_of(untrained, &train), *pool = corpus_of(untrained, &test);

    crf_train_options options;
    crf_train_options_init(&options, sizeof options);
    options.variance = atof(argv[3]), options.max_iterations = (uint32_t)atoi(argv[4]);
    crf_train_report report = {.size = sizeof report};
    for (uint32_t threads = 1; threads <= 2; threads++)
        TIME(threads == 1 ? "iteration" : "iteration_two_threads", train.tokens * report.iterations, {
            crf_model_free(model);
            CHECK(crf_model_copy(untrained, &model, &error));
            CHECK(crf_model_train(model, corpus, NULL, NULL, &options, threads == 1 ? &one : &two, &report, &error));
        });

    uint32_t *labels = NEW(uint32_t, test.tokens);
    crf_predictions tags = {.size = sizeof tags, .labels = {labels, test.tokens}};
    TIME("tag", test.tokens, CHECK(crf_model_predict(model, pool, &one, &tags, &error)));
    TIME("tag_strings", test.tokens, {
        crf_corpus *fresh = corpus_of(model, &test);
        CHECK(crf_model_predict(model, fresh, &one, &tags, &error));
        crf_corpus_free(fresh);
    });
    crf_predictions spans = {
        .size = sizeof spans, .span_entropies = {NEW(double, test.tokens), test.tokens}, .span_length = 3};
    TIME("spans", test.tokens, CHECK(crf_model_predict(model, pool, &one, &spans, &error)));
    size_t right = 0, count = crf_model_parameter_count(model);
    for (size_t k = 0; k < test.tokens; k++)
        right += labels[k] == crf_model_find_label(model, test.view.label_names[k]);
    printf("accuracy\t%.3f\n", 100.0 * (double)right / (double)test.tokens);

    crf_evaluation result = {.size = sizeof result, .gradient = {NEW(double, count), count}};
    crf_objective likelihood = {.size = sizeof likelihood, .labelled = corpus};
    crf_objective entropy = {.size = sizeof entropy, .unlabelled = corpus, .entropy_weight = 1};
    TIME("likelihood", train.tokens, CHECK(crf_model_evaluate(model, &likelihood, &one, &result, &error)));
    TIME("likelihood_two_threads", train.tokens, CHECK(crf_model_evaluate(model, &likelihood, &two, &result, &error)));
    TIME("entropy", train.tokens, CHECK(crf_model_evaluate(model, &entropy, &one, &result, &error)));
    TIME("entropy_two_threads", train.tokens, CHECK(crf_model_evaluate(model, &entropy, &two, &result, &error)));

    data tenfold = read_data(argv[1], 10);
    likelihood.labelled = corpus_of(model, &tenfold);
    TIME("likelihood_tenfold", tenfold.tokens, CHECK(crf_model_evaluate(model, &likelihood, &one, &result, &error)));
    return 0;
}
