// The edit model as a C program sees it.
#include "check.h"

static const uint32_t SYMBOLS[] = {0, 1, 2};
#define A seqlattice_symbols(SYMBOLS, 1)
#define B seqlattice_symbols(SYMBOLS + 1, 1)

static edit_model *symbol_model(edit_model_kind kind) {
    edit_model_options options;
    edit_model_options_init(&options, sizeof options);
    options.kind = kind;
    options.input_size = options.output_size = 2;
    edit_model *model;
    OK(edit_model_new(&options, &model, &error));
    return model;
}

static edit_corpus *a_to_b(const edit_model *model, double weight) {
    seqlattice_string input = A, output = B;
    edit_corpus *corpus;
    OK(edit_corpus_new(model, &input, &output, &weight, 1, &corpus, &error));
    return corpus;
}

static double score(const edit_model *model, seqlattice_string input, seqlattice_string output) {
    double log_prob;
    OK(edit_model_log_prob(model, input, output, &log_prob, &error));
    return log_prob;
}

static void scores_and_steps_have_the_right_values(void) {
    edit_model *model = symbol_model(EDIT_MODEL_BACKOFF), *baseline = symbol_model(EDIT_MODEL_BASELINE), *copy;
    edit_corpus *corpus = a_to_b(model, 3);
    seqlattice_string inputs[] = {A, seqlattice_text(NULL)}, outputs[] = {B, A};
    double value, batch[2], matrix[4];
    CLOSE(score(model, A, B), -6.508979, 1e-6);
    CLOSE(score(baseline, inputs[1], seqlattice_symbols(NULL, 0)), log(1e-5), 1e-12);
    OK(edit_model_prob(model, A, B, &value, &error));
    CLOSE(value, exp(-6.508979), 1e-9);
    OK(edit_model_log_prob_batch(model, inputs, outputs, 2, NULL, batch, &error));
    OK(edit_model_log_prob_matrix(model, inputs, 2, outputs, 2, NULL, matrix, 4, &error));
    CHECK(batch[0] == matrix[0] && batch[1] == matrix[3] && matrix[1] == score(model, A, A));
    OK(edit_model_log_prob_batch(model, NULL, NULL, 0, NULL, NULL, &error));
    OK(edit_model_log_likelihood(model, corpus, NULL, &value, &error));
    CLOSE(value, -19.526937, 1e-6);
    OK(edit_model_copy(model, &copy, &error));
    OK(edit_model_em_step(model, corpus, NULL, &value, &error));
    CLOSE(value, -19.526937, 1e-6);
    CHECK(score(copy, A, B) == batch[0] && score(model, A, B) > batch[0]);
    edit_corpus_free(corpus), edit_model_free(model), edit_model_free(baseline), edit_model_free(copy);
}

static int cancel_at(const seqlattice_progress *progress, void *iteration) {
    CHECK(progress->step_ended ? progress->objective < 0 : progress->objective == 0);
    return progress->iteration == *(uint32_t *)iteration;
}

static void training_reports_and_cancels(void) {
    edit_model *model = symbol_model(EDIT_MODEL_BACKOFF);
    edit_corpus *corpus = a_to_b(model, 1);
    uint32_t iteration = 0;
    seqlattice_run_options run;
    seqlattice_run_options_init(&run, sizeof run);
    run.progress = cancel_at, run.user_data = &iteration;
    FAILS(edit_model_em_step(model, corpus, &run, NULL, &error), SEQLATTICE_CANCELLED, "cancelled");
    CLOSE(score(model, A, B), -6.508979, 1e-6);

    edit_train_report report = {.size = sizeof report};
    iteration = 2;
    OK(edit_model_train(model, corpus, NULL, NULL, &run, &report, &error));
    CHECK(report.stop_reason == SEQLATTICE_STOP_CANCELLED && report.iterations == 2);
    edit_train_options options;
    edit_train_options_init(&options, sizeof options);
    options.max_iterations = 48, options.tolerance = 0;
    OK(edit_model_train(model, corpus, corpus, &options, NULL, &report, &error));
    CHECK(report.stop_reason == SEQLATTICE_STOP_ITERATION_LIMIT && report.dev_log_likelihood == score(model, A, B));
    CLOSE(report.dev_log_likelihood, -0.2369, 1e-3);
    edit_corpus_free(corpus), edit_model_free(model);
}

static void text_models_and_counts_survive_files_and_bytes(void) {
    edit_model_options options;
    edit_model_options_init(&options, sizeof options);
    options.fold_case = 1, options.characters = "xyz", options.smoothing = 2;
    seqlattice_string input = seqlattice_text("Zo\xC3\xAB"), output = seqlattice_text("zoe");
    edit_model *model, *from_file, *from_bytes;
    edit_corpus *corpus;
    edit_counts *parts[3], *sum;
    seqlattice_bytes *bytes;
    double weight;
    OK(edit_model_new(&options, &model, &error));
    OK(edit_corpus_new(model, &input, &output, NULL, 1, &corpus, &error));
    OK(edit_model_expected_counts(model, corpus, NULL, &parts[0], &error));
    OK(edit_counts_save(parts[0], "counts", &error));
    OK(edit_counts_load("counts", &parts[1], &error));
    OK(edit_counts_to_bytes(parts[0], &bytes, &error));
    OK(edit_counts_from_bytes(seqlattice_bytes_data(bytes), seqlattice_bytes_length(bytes), &parts[2], &error));
    seqlattice_bytes_free(bytes);
    OK(edit_counts_merge(parts, 3, &sum, &error));
    OK(edit_counts_totals(sum, &weight, NULL, &error));
    CHECK(weight == 3);
    OK(edit_model_apply_counts(model, sum, &error));

    OK(edit_model_save(model, "model", &error));
    OK(edit_model_load("model", &from_file, &error));
    OK(edit_model_to_bytes(model, &bytes, &error));
    FAILS(edit_model_from_bytes(seqlattice_bytes_data(bytes), 40, &from_bytes, &error), SEQLATTICE_BAD_FORMAT,
          "truncated");
    CHECK(from_bytes == NULL);
    OK(edit_model_from_bytes(seqlattice_bytes_data(bytes), seqlattice_bytes_length(bytes), &from_bytes, &error));
    CHECK(score(from_file, seqlattice_text("ZOE\xCC\x88"), output) == score(model, input, output));
    edit_model_info info = {.size = sizeof info};
    OK(edit_model_get_info(from_bytes, &info, &error));
    CHECK(info.reads_text && info.normalize && info.fold_case && info.output_size == 6 && info.smoothing == 2);
    for (int k = 0; k < 3; k++) edit_counts_free(parts[k]);
    seqlattice_bytes_free(bytes), edit_counts_free(sum), edit_corpus_free(corpus);
    edit_model_free(model), edit_model_free(from_file), edit_model_free(from_bytes);
}

static void bad_arguments_are_named_and_harm_nothing(void) {
    edit_model *model = symbol_model(EDIT_MODEL_BACKOFF), *other;
    edit_corpus *corpus;
    edit_counts *none = NULL;
    seqlattice_string a = A, unknown = {NULL, 0, 9}, missing = seqlattice_symbols(NULL, 3);
    double value = NAN;
    edit_model_options options = {0};
    REFUSED(edit_model_new(&options, &other, &error), "edit_model_options.size");
    options.size = sizeof options + 8;
    REFUSED(edit_model_new(&options, &other, &error), "newer than the library");
    edit_model_options_init(&options, sizeof options);
    options.kind = 77;
    REFUSED(edit_model_new(&options, &other, &error), "kind is 77");
    REFUSED(edit_model_new(NULL, NULL, &error), "model is NULL");
    REFUSED(edit_corpus_new(model, &a, &a, &value, 1, &corpus, &error), "weights[0] is NaN");
    REFUSED(edit_corpus_new(model, &a, NULL, NULL, 1, &corpus, &error), "outputs is NULL");
    REFUSED(edit_corpus_new(model, &a, &a, NULL, SIZE_MAX, &corpus, &error), "no memory can hold");
    REFUSED(edit_corpus_new(model, &a, &missing, NULL, 1, &corpus, &error), "outputs[0]: data is NULL");
    REFUSED(edit_model_log_prob(NULL, a, a, &value, &error), "model is NULL");
    REFUSED(edit_model_log_prob(model, a, a, NULL, &error), "log_prob is NULL");
    REFUSED(edit_model_log_prob(model, unknown, a, &value, &error), "unknown form 9");
    REFUSED(edit_model_log_prob(model, a, seqlattice_symbols(SYMBOLS, 3), &value, &error), "symbol 2 at position 2");
    REFUSED(edit_model_em_step(model, NULL, NULL, NULL, &error), "corpus is NULL");
    REFUSED(edit_counts_merge(&none, 1, &none, &error), "parts[0]");
    REFUSED(edit_model_save(model, NULL, &error), "path is NULL");
    FAILS(edit_model_load("absent", &other, &error), SEQLATTICE_IO_ERROR, "absent");
    CHECK(edit_model_log_prob(NULL, a, a, &value, NULL) == SEQLATTICE_INVALID_ARGUMENT);
    CLOSE(score(model, A, B), -6.508979, 1e-6);
    edit_model_free(model);
    edit_model_free(NULL), edit_corpus_free(NULL), edit_counts_free(NULL), seqlattice_bytes_free(NULL),
        seqlattice_error_free(NULL);
}

int main(void) {
    CHECK(strchr(seqlattice_version(), '.'));
    scores_and_steps_have_the_right_values();
    training_reports_and_cancels();
    text_models_and_counts_survive_files_and_bytes();
    bad_arguments_are_named_and_harm_nothing();
    return 0;
}
