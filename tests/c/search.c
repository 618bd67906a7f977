// Search, explanation and generation as a C program sees them.
#include "check.h"

#define T seqlattice_text

static edit_model *trained(void) {
    seqlattice_string inputs[] = {T("cat"), T("cottoa"), T("tatoac")}, outputs[] = {T("kat"), T("kottoa"), T("tatoak")};
    double weights[] = {20, 20, 20};
    edit_model *model;
    edit_corpus *corpus;
    OK(edit_model_new(NULL, &model, &error));
    OK(edit_corpus_new(model, inputs, outputs, weights, 3, &corpus, &error));
    OK(edit_model_train(model, corpus, NULL, NULL, NULL, NULL, &error));
    edit_corpus_free(corpus);
    return model;
}

static void an_index_ranks_and_outlives_its_model(void) {
    seqlattice_string words[] = {T("tot"), T("coat"), T("coat"), T("taco")}, queries[] = {T("koat"), T("tako")};
    double weights[] = {1, 2, 2, 1}, log_prob;
    edit_model *model = trained();
    edit_index *index, *none;
    edit_hits *hits;
    size_t count;
    OK(edit_index_new(model, words, weights, 4, NULL, &index, &error));
    OK(edit_model_log_prob(model, words[1], queries[0], &log_prob, &error));
    weights[3] = -1;
    REFUSED(edit_index_new(model, words, weights, 4, NULL, &none, &error), "weights[3]");
    CHECK(none == NULL);
    edit_model_free(model);

    OK(edit_index_search(index, queries[0], NULL, &hits, &error));
    const edit_hit *hit = edit_hits_get(hits, 0, &count);
    CHECK(count == 4 && hit[0].position == 1 && hit[1].position == 2 && hit[0].log_prob == log_prob);
    CHECK(hit[0].score == log_prob + log(2) && hit[0].confidence > 0.7 && hit[3].confidence < 0.6);
    CHECK(edit_hits_get(hits, 1, &count) == NULL && count == 0);
    edit_hits_free(hits);

    edit_search_options options;
    edit_search_options_init(&options, sizeof options);
    options.limit = SIZE_MAX;
    options.min_score = -5;
    OK(edit_index_search_batch(index, queries, 2, &options, NULL, &hits, &error));
    CHECK(edit_hits_get(hits, 1, &count)->position == 3 && count == 1);
    edit_hits_free(hits);
    REFUSED(edit_index_search(NULL, queries[0], NULL, &hits, &error), "index is NULL");
    REFUSED(edit_index_search(index, T(NULL), NULL, &hits, &error), "query");
    edit_index_free(index);
}

static void a_model_explains_itself(const edit_model *model) {
    edit_alignment *alignment;
    size_t count;
    OK(edit_model_align(model, T("cat"), T("kat"), NULL, &alignment, &error));
    const edit_action *steps = edit_alignment_get(alignment, &count);
    CHECK(count == 4 && steps[0].kind == EDIT_SUBSTITUTE && steps[0].input == 'c' && steps[0].output == 'k');
    CHECK(steps[3].kind == EDIT_END && steps[3].input == EDIT_NO_SYMBOL && edit_alignment_log_prob(alignment) < 0);
    CHECK(strcmp(edit_alignment_text(alignment), "c a t\nS | |\nk a t\n") == 0);

    double prob, after_keep, after_edit;
    OK(edit_model_edit_prob(model, EDIT_SUBSTITUTE, 'c', 'k', &prob, &error));
    OK(edit_model_edit_rates(model, &after_keep, &after_edit, &error));
    CLOSE(steps[0].probability, after_keep * prob, 1e-15);
    REFUSED(edit_model_edit_prob(model, 9, 'c', 'k', &prob, &error), "not an edit_kind");
    edit_alignment_free(alignment);

    edit_list *edits;
    seqlattice_bytes *json;
    OK(edit_model_edits(model, &edits, &error));
    steps = edit_list_get(edits, &count);
    CHECK(count > 8 && steps[0].probability >= prob);
    OK(edit_model_to_json(model, &json, &error));
    CHECK(seqlattice_bytes_data(json)[seqlattice_bytes_length(json) - 1] == '}');
    edit_list_free(edits), seqlattice_bytes_free(json);
}

static void a_model_generates(const edit_model *model) {
    edit_outputs *outputs;
    double log_probs[3], log_prob;
    size_t count;
    OK(edit_model_best_outputs(model, T("coat"), 3, 0, NULL, log_probs, &outputs, &error));
    const seqlattice_string *strings = edit_outputs_get(outputs, &count);
    OK(edit_model_log_prob(model, T("coat"), strings[2], &log_prob, &error));
    CHECK(count == 3 && strncmp(strings[0].data, "koat", 4) == 0 && log_probs[2] == log_prob);
    edit_outputs_free(outputs);

    OK(edit_model_sample(model, T(NULL), 50, 1, NULL, &outputs, &error));
    strings = edit_outputs_get(outputs, &count);
    CHECK(count == 50 && strlen(strings[49].data) == strings[49].length);
    edit_outputs_free(outputs);
}

int main(void) {
    edit_model *model = trained();
    an_index_ranks_and_outlives_its_model();
    a_model_explains_itself(model);
    a_model_generates(model);
    edit_model_free(model);
    return 0;
}
