// CRFs through the C API.
#include "check.h"

static const char *const words[] = {"the", "dog", "a", "cat", "the", "cat"};
static const char *const tags[] = {"DET", "NOUN", "DET", "NOUN", "DET", NULL};
static const uint32_t lengths[] = {2, 2, 2}, ones[] = {1, 1, 1, 1, 1, 1};

static crf_sequences sentences(void) {
    crf_sequences data = {.size = sizeof data, .count = 3, .lengths = lengths, .feature_counts = ones};
    data.feature_names = words, data.label_names = tags;
    return data;
}

static int stop_after_two(const seqlattice_progress *progress, void *user_data) {
    (void)user_data;
    return progress->step_ended && progress->iteration == 2;
}

static void trains_tags_and_saves(void) {
    crf_sequences data = sentences();
    crf_model *model, *loaded, *copy;
    crf_corpus *corpus;
    OK(crf_model_new_first_order(&data, CRF_SUPPORT_SEEN, &model, &error));
    OK(crf_corpus_new(model, &data, &corpus, &error));
    OK(crf_model_copy(model, &copy, &error));
    CHECK(crf_model_label_count(model) == 2 && crf_corpus_token_count(corpus) == 6);
    CHECK(strcmp(crf_model_feature_name(model, 3), "cat") == 0 && !crf_model_label_name(model, 2));
    CHECK(crf_model_find_label(model, "NOUN") == 1 && crf_model_find_label(model, "VERB") == CRF_UNKNOWN_LABEL);

    crf_train_report report = {.size = sizeof report};
    OK(crf_model_train(model, corpus, corpus, NULL, NULL, NULL, &report, &error));
    CHECK(report.stop_reason == SEQLATTICE_STOP_CONVERGED && report.kept_iteration == report.iterations);
    crf_objective objective = {.size = sizeof objective, .labelled = corpus, .unlabelled = corpus};
    crf_train_options defaults;
    crf_train_options_init(&defaults, sizeof defaults);
    objective.entropy_weight = defaults.entropy_weight, objective.inverse_variance = 1 / defaults.variance;
    crf_evaluation result = {.size = sizeof result};
    OK(crf_model_evaluate(model, &objective, NULL, &result, &error));
    CHECK(result.value == report.objective);

    seqlattice_run_options run;
    seqlattice_run_options_init(&run, sizeof run);
    run.progress = stop_after_two;
    OK(crf_model_train(copy, corpus, NULL, NULL, NULL, &run, &report, &error));
    CHECK(report.stop_reason == SEQLATTICE_STOP_CANCELLED && report.iterations == 2);

    OK(crf_model_save(model, "tagger.seqlattice", &error));
    crf_model_free(model);
    OK(crf_model_load("tagger.seqlattice", &loaded, &error));
    uint32_t labels[6], best[5 * 2];
    double marginals[12], sequence[3], spans[6], log_probs[5], total = 0;
    crf_predictions wanted = {.size = sizeof wanted, .labels = {labels, 6}, .marginals = {marginals, 12}};
    wanted.sequence_entropies = (seqlattice_buffer){sequence, 3}, wanted.span_entropies = (seqlattice_buffer){spans, 6};
    REFUSED(crf_model_predict(loaded, corpus, NULL, &wanted, &error), "span_length");
    wanted.span_length = 2;
    OK(crf_model_predict(loaded, corpus, NULL, &wanted, &error));
    CHECK(labels[4] == 0 && labels[5] == 1 && marginals[11] > 0.8);
    CLOSE(sequence[0] + sequence[1] + sequence[2], result.entropy, 1e-12);
    CLOSE(spans[2], sequence[1], 1e-12);
    size_t found;
    OK(crf_model_n_best(loaded, corpus, 2, 5, NULL, best, 10, log_probs, &found, &error));
    for (size_t k = 0; k < found; k++) total += exp(log_probs[k]);
    CHECK(found == 4 && best[0] == 0 && best[1] == 1);
    CLOSE(total, 1, 1e-12);
    REFUSED(crf_model_n_best(loaded, corpus, 2, 5, NULL, best, 9, log_probs, &found, &error), "labels_length");

    seqlattice_bytes *bytes;
    OK(crf_model_to_bytes(loaded, &bytes, &error));
    FAILS(crf_model_from_bytes(seqlattice_bytes_data(bytes), 40, &model, &error), SEQLATTICE_BAD_FORMAT, "truncated");
    seqlattice_bytes_free(bytes), crf_corpus_free(corpus), crf_model_free(loaded), crf_model_free(copy);
}

// One state, with a parallel arc for each of two labels.
static void takes_any_structure(void) {
    const crf_arc arcs[] = {{0, 0, 0}, {0, 0, 1}};
    const uint32_t set_counts[] = {0, 1}, sets[] = {0}, sizes[] = {CRF_DENSE_SET}, zero = 0, one = 1;
    crf_structure structure = {.size = sizeof structure, .state_count = 1, .label_count = 2, .feature_count = 1};
    structure.arc_count = 2, structure.arcs = arcs, structure.arc_set_counts = set_counts, structure.arc_sets = sets;
    structure.set_count = 1, structure.set_sizes = sizes;
    crf_model *model;
    const char *const name = "a";
    crf_structure overstated = structure;
    overstated.feature_count = UINT32_MAX, overstated.feature_names = &name;
    REFUSED(crf_model_new(&overstated, &model, &error), "4294967295 feature_names; the limit is");
    OK(crf_model_new(&structure, &model, &error));
    crf_structure own = {.size = sizeof own};
    OK(crf_model_get_structure(model, &own, &error));
    CHECK(own.arc_count == 2 && own.arcs[1].label == 1 && crf_model_parameter_count(model) == 4);

    const double value = 3, weight = 2;
    crf_sequences data = {.size = sizeof data, .count = 1, .lengths = &one, .feature_counts = &one};
    data.features = &zero, data.values = &value, data.labels = &one, data.weights = &weight;
    crf_corpus *corpus;
    OK(crf_corpus_new(model, &data, &corpus, &error));
    double gradient[4], parameters[4] = {0, 0, 0, log(3) / 3}, copy[4];
    crf_objective objective = {.size = sizeof objective, .labelled = corpus, .unlabelled = corpus};
    crf_evaluation result = {.size = sizeof result, .gradient = {gradient, 4}};
    OK(crf_model_evaluate(model, &objective, NULL, &result, &error));
    CLOSE(result.entropy, 2 * log(2), 1e-12);
    objective.parameters = (seqlattice_values){parameters, 4};
    OK(crf_model_evaluate(model, &objective, NULL, &result, &error));
    CLOSE(result.value, 2 * log(0.75), 1e-12);
    CLOSE(gradient[3], 2 * 3 * 0.25, 1e-12);

    const uint8_t frozen = 1;
    OK(crf_model_set_parameters(model, parameters, 4, &error));
    OK(crf_model_set_frozen(model, &frozen, 1, &error));
    OK(crf_model_train(model, corpus, NULL, NULL, NULL, NULL, NULL, &error));
    OK(crf_model_get_parameters(model, copy, 4, &error));
    CHECK(copy[3] == parameters[3]);
    REFUSED(crf_model_get_parameters(model, copy, 3, &error), "4 parameters");
    crf_corpus_free(corpus), crf_model_free(model);
}

static void refuses_bad_arguments(void) {
    crf_model *model;
    crf_sequences data = sentences();
    REFUSED(crf_model_new_first_order(NULL, CRF_SUPPORT_SEEN, &model, &error), "sequences is NULL");
    REFUSED(crf_model_new_first_order(&data, 7, &model, &error), "support is 7");
    data.features = ones;
    REFUSED(crf_model_new_first_order(&data, CRF_SUPPORT_ALL, &model, &error), "not both");
    data.features = NULL, data.feature_names = tags;
    REFUSED(crf_model_new_first_order(&data, CRF_SUPPORT_ALL, &model, &error), "feature_names[5]");
    data.feature_names = NULL;
    REFUSED(crf_model_new_first_order(&data, CRF_SUPPORT_ALL, &model, &error), "features is NULL");
    REFUSED(crf_model_train(NULL, NULL, NULL, NULL, NULL, NULL, NULL, &error), "model is NULL");
    CHECK(!model && crf_model_parameter_count(NULL) == 0 && !crf_model_label_name(NULL, 0));
    crf_model_free(NULL), crf_corpus_free(NULL);
}

int main(void) {
    trains_tags_and_saves();
    takes_any_structure();
    refuses_bad_arguments();
    return 0;
}
