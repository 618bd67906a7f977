// The library leaves its host alone: it can be forked and unloaded after a threaded call, and keeps the rounding mode.
#define _XOPEN_SOURCE 700
#include <dlfcn.h>
#include <fenv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { PAIRS = 20000 };
static seqlattice_string strings[PAIRS];
static double scores[PAIRS];

// The program is also linked to the static library, so these come from a second copy that really can be unloaded.
#define FIND(name) (memcpy(&name##_, &(void *){dlsym(library, #name)}, sizeof(void *)), CHECK(name##_))

static void score_on_threads(void *library) {
    __typeof__(edit_model_new) *edit_model_new_;
    __typeof__(edit_model_log_prob_batch) *edit_model_log_prob_batch_;
    __typeof__(edit_model_free) *edit_model_free_;
    FIND(edit_model_new), FIND(edit_model_log_prob_batch), FIND(edit_model_free);
    seqlattice_run_options run = {.size = sizeof run, .threads = 4};
    edit_model *model;
    CHECK(edit_model_new_(NULL, &model, NULL) == SEQLATTICE_OK);
    CHECK(edit_model_log_prob_batch_(model, strings, strings, PAIRS, &run, scores, NULL) == SEQLATTICE_OK);
    CHECK(scores[0] < 0 && scores[PAIRS - 1] == scores[0]);
    edit_model_free_(model);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    for (int k = 0; k < PAIRS; k++) strings[k] = seqlattice_text("a dozen bytes");
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        CHECK(library);
        score_on_threads(library);
        pid_t child = fork();
        if (child == 0) score_on_threads(library), _exit(0);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        CHECK(dlclose(library) == 0);
    }
    CHECK(fegetround() == FE_TONEAREST);
    return 0;
}
