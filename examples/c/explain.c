// Learns from a few respellings, then shows why two names match and how else the first might be written.
#include <seqlattice.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) \
    ((call) == SEQLATTICE_OK ? (void)0 : (fprintf(stderr, "%s\n", seqlattice_error_message(error)), exit(1)))

static const char *const PAIRS[][2] = {
    {"philip", "filip"},   {"sophia", "sofia"},  {"stephan", "stefan"}, {"joseph", "josef"},   {"carl", "karl"},
    {"conrad", "konrad"},  {"marcus", "markus"}, {"oscar", "oskar"},    {"christa", "krista"}, {"thomas", "tomas"},
    {"raphael", "rafael"}, {"peter", "peter"},   {"victor", "viktor"},  {"martin", "martin"},
};
enum { COUNT = sizeof PAIRS / sizeof *PAIRS, BEST = 3 };

int main(void) {
    seqlattice_string inputs[COUNT], outputs[COUNT], name = seqlattice_text("christoph");
    for (int k = 0; k < COUNT; k++) inputs[k] = seqlattice_text(PAIRS[k][0]), outputs[k] = seqlattice_text(PAIRS[k][1]);
    seqlattice_error *error;
    edit_model *model;
    edit_corpus *corpus;
    CHECK(edit_model_new(NULL, &model, &error));
    CHECK(edit_corpus_new(model, inputs, outputs, NULL, COUNT, &corpus, &error));
    CHECK(edit_model_train(model, corpus, NULL, NULL, NULL, NULL, &error));

    edit_alignment *alignment;
    size_t count;
    CHECK(edit_model_align(model, name, seqlattice_text("kristof"), NULL, &alignment, &error));
    puts(edit_alignment_text(alignment));
    const edit_action *step = edit_alignment_get(alignment, &count);
    for (; step->kind != EDIT_END; step++) {
        int input = (int)step->input, output = (int)step->output; // Code points, and here all ASCII.
        if (step->kind == EDIT_SUBSTITUTE) printf("%c becomes %c   p = %.3f\n", input, output, step->probability);
        if (step->kind == EDIT_DELETE) printf("%c is dropped  p = %.3f\n", input, step->probability);
        if (step->kind == EDIT_INSERT) printf("%c is added    p = %.3f\n", output, step->probability);
    }

    edit_outputs *best;
    double log_probs[BEST];
    CHECK(edit_model_best_outputs(model, name, BEST, 0, NULL, log_probs, &best, &error));
    const seqlattice_string *spellings = edit_outputs_get(best, &count);
    puts("\nlikeliest spellings:");
    for (size_t k = 0; k < count; k++) printf("%-12s ln p = %.2f\n", (const char *)spellings[k].data, log_probs[k]);

    edit_outputs_free(best), edit_alignment_free(alignment), edit_corpus_free(corpus), edit_model_free(model);
    return 0;
}
