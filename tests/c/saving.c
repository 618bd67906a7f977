// A save that is killed halfway, or that runs out of room, leaves the old file whole.
#define _XOPEN_SOURCE 700
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static double score_of(const edit_model *model) {
    double score;
    OK(edit_model_log_prob(model, seqlattice_text("ab"), seqlattice_text("ba"), &score, &error));
    return score;
}

// Writing past the limit raises SIGXFSZ, which kills by default. Ignored, it fails the write as a full disk does.
static int save_with_little_room(const edit_model *model, void (*on_signal)(int)) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, on_signal);
        CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){60, 60}) == 0);
        FAILS(edit_model_save(model, "model", &error), SEQLATTICE_IO_ERROR, "model");
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

int main(void) {
    edit_model *model, *loaded;
    edit_corpus *corpus;
    seqlattice_string input = seqlattice_text("ab"), output = seqlattice_text("ba");
    OK(edit_model_new(NULL, &model, &error));
    OK(edit_model_save(model, "model", &error));
    double old_score = score_of(model);
    OK(edit_corpus_new(model, &input, &output, NULL, 1, &corpus, &error));
    OK(edit_model_train(model, corpus, NULL, NULL, NULL, NULL, &error));

    CHECK(save_with_little_room(model, SIG_IGN) == 0);
    int killed = save_with_little_room(model, SIG_DFL);
    CHECK(WIFSIGNALED(killed) && WTERMSIG(killed) == SIGXFSZ);
    OK(edit_model_load("model", &loaded, &error));
    CHECK(score_of(loaded) == old_score && score_of(model) != old_score);
    edit_model_free(loaded), edit_corpus_free(corpus), edit_model_free(model);
}
