// Trains a first-order CRF, and tags a file with it.
//
//   tag [--variance V] [--iterations N] [--unlabelled FILE] [--entropy-weight W] TRAIN TEST
//
// Files are in the format of MALLET's SimpleTagger: a token a line, with its features and then its label, and a blank
// line between sequences. FILE may have labels or not: a line's last word is dropped if it is one of TRAIN's labels.
// Prints TEST's predicted labels one a line. Accuracy and progress go to stderr.
#include <errno.h>
#include <math.h>
#include <seqlattice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAIL(...) (fprintf(stderr, "tag: " __VA_ARGS__), fputc('\n', stderr), exit(1))
#define CHECK(call, path) ((call) == SEQLATTICE_OK ? (void)0 : FAIL("%s: %s", path, seqlattice_error_message(error)))

static seqlattice_error *error;

typedef struct {
    const char *path;
    char *text;
    size_t sequences, tokens, uses;
    uint32_t *lengths, *feature_counts;
    const char **features, **labels;
} data;

static void *resize(void *memory, size_t count, size_t size) {
    if (!(memory = realloc(memory, (count + 1) * size))) FAIL("out of memory");
    return memory;
}

static char *read_text(const char *path) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = fopen(path, "rb");
    for (size_t room = 1 << 16; file && !feof(file) && !ferror(file); room *= 2) {
        text = resize(text, room, 1);
        length += fread(text + length, 1, room - length, file);
    }
    if (!file || ferror(file)) FAIL("%s: %s", path, strerror(errno));
    fclose(file);
    text[length] = '\0';
    if (strlen(text) < length) FAIL("%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
    return text;
}

// Lets the library judge a line that is not plain ASCII, while its number is at hand.
static void check_encoding(const char *path, size_t number, const char *line) {
    const char *rest = line;
    while (*rest && !(*rest & 0x80)) rest++;
    if (!*rest) return;
    uint32_t one = 1, none = 0;
    crf_sequences token = {.size = sizeof token, .count = 1, .lengths = &one, .feature_counts = &none};
    token.label_names = &line;
    crf_model *model;
    if (crf_model_new_first_order(&token, CRF_SUPPORT_SEEN, &model, NULL) == SEQLATTICE_INVALID_ARGUMENT)
        FAIL("%s, line %zu is not UTF-8; save the file as UTF-8", path, number);
    crf_model_free(model);
}

static int by_spelling(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// As in SimpleTagger, a feature is there or not, however often the line repeats it.
static size_t drop_repeats(const char **features, size_t count) {
    size_t kept = 0;
    qsort(features, count, sizeof *features, by_spelling);
    for (size_t k = 0; k < count; k++)
        if (kept == 0 || strcmp(features[k], features[kept - 1]) != 0) features[kept++] = features[k];
    return kept;
}

// Given a model, reads the file as unlabelled data for it.
static data read_data(const char *path, const crf_model *model) {
    data d = {.path = path, .text = read_text(path)};
    size_t lines = 1, gaps = 0, number = 0;
    for (const char *c = d.text; *c; c++) lines += *c == '\n' || *c == '\r', gaps += *c == ' ' || *c == '\t';
    d.lengths = resize(NULL, lines, sizeof *d.lengths);
    d.feature_counts = resize(NULL, lines, sizeof *d.feature_counts);
    d.features = resize(NULL, lines + gaps, sizeof *d.features);
    d.labels = model ? NULL : resize(NULL, lines, sizeof *d.labels);

    int in_sequence = 0;
    for (char *line = d.text + (strncmp(d.text, "\xEF\xBB\xBF", 3) ? 0 : 3), *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        check_encoding(path, ++number, line);
        size_t count = 0;
        for (char *word = strtok(line, " \t"); word; word = strtok(NULL, " \t")) d.features[d.uses + count++] = word;
        if (count > 0 && !in_sequence) d.lengths[d.sequences++] = 0;
        if (!(in_sequence = count > 0)) continue;
        const char *last = d.features[d.uses + count - 1];
        if (!model) d.labels[d.tokens] = last;
        if (!model || (count > 1 && crf_model_find_label(model, last) != CRF_UNKNOWN_LABEL)) count--;
        d.uses += d.feature_counts[d.tokens++] = (uint32_t)drop_repeats(d.features + d.uses, count);
        d.lengths[d.sequences - 1]++;
    }
    if (d.tokens == 0) FAIL("%s has no tokens", path);
    if (d.uses == 0) FAIL("%s has no features; put spaces between a token's features and before its label", path);
    return d;
}

static void free_data(data *d) {
    free(d->text), free(d->lengths), free(d->feature_counts), free(d->features), free(d->labels);
}

static crf_sequences sequences_of(const data *d) {
    crf_sequences view = {.size = sizeof view, .count = d->sequences, .lengths = d->lengths};
    view.feature_counts = d->feature_counts, view.feature_names = d->features, view.label_names = d->labels;
    return view;
}

static crf_corpus *corpus_of(const crf_model *model, const data *d) {
    crf_sequences view = sequences_of(d);
    crf_corpus *corpus;
    CHECK(crf_corpus_new(model, &view, &corpus, &error), d->path);
    return corpus;
}

static int show_progress(const seqlattice_progress *progress, void *user_data) {
    (void)user_data;
    if (progress->step_ended && progress->iteration % 10 == 0)
        fprintf(stderr, "step %3u: objective %.2f\n", (unsigned)progress->iteration, progress->objective);
    return 0;
}

static crf_model *train(const data *labelled, const char *unlabelled_path, const crf_train_options *options) {
    crf_sequences view = sequences_of(labelled);
    crf_model *model;
    CHECK(crf_model_new_first_order(&view, CRF_SUPPORT_SEEN, &model, &error), labelled->path);
    crf_corpus *corpus = corpus_of(model, labelled), *pool = NULL;
    if (unlabelled_path) {
        data unlabelled = read_data(unlabelled_path, model);
        pool = corpus_of(model, &unlabelled);
        free_data(&unlabelled);
    }
    seqlattice_run_options run;
    seqlattice_run_options_init(&run, sizeof run);
    run.progress = show_progress;
    crf_train_report report = {.size = sizeof report};
    CHECK(crf_model_train(model, corpus, pool, NULL, options, &run, &report, &error), "training");
    const char *reason = report.stop_reason == SEQLATTICE_STOP_CONVERGED         ? "converged"
                         : report.stop_reason == SEQLATTICE_STOP_ITERATION_LIMIT ? "reached the limit"
                                                                                 : "could not go on";
    fprintf(stderr, "%s after %u steps: objective %.2f\n", reason, (unsigned)report.iterations, report.objective);
    crf_corpus_free(corpus), crf_corpus_free(pool);
    return model;
}

static void tag(const crf_model *model, const data *test) {
    crf_corpus *corpus = corpus_of(model, test);
    uint32_t *labels = resize(NULL, test->tokens, sizeof *labels);
    crf_predictions wanted = {.size = sizeof wanted, .labels = {labels, test->tokens}};
    CHECK(crf_model_predict(model, corpus, NULL, &wanted, &error), test->path);
    size_t token, right = 0;
    for (token = 0; token < test->tokens; token++) {
        puts(crf_model_label_name(model, labels[token]));
        right += crf_model_find_label(model, test->labels[token]) == labels[token];
    }
    if (fflush(stdout) != 0 || ferror(stdout)) FAIL("cannot write the labels: %s", strerror(errno));
    fprintf(stderr, "accuracy %.2f%% (%zu of %zu tokens)\n", 100.0 * (double)right / (double)token, right, token);
    free(labels), crf_corpus_free(corpus);
}

static int usage(void) {
    fputs("usage: tag [--variance V] [--iterations N] [--unlabelled FILE] [--entropy-weight W] TRAIN TEST\n", stderr);
    return 2;
}

int main(int argc, char **argv) {
    crf_train_options options;
    crf_train_options_init(&options, sizeof options);
    const char *unlabelled = NULL;
    for (argc--, argv++; argc > 2; argc -= 2, argv += 2) {
        char *end;
        double number = strtod(argv[1], &end);
        if (*end || end == argv[1]) number = NAN;
        if (strcmp(argv[0], "--unlabelled") == 0)
            unlabelled = argv[1];
        else if (strcmp(argv[0], "--variance") == 0 && number > 0)
            options.variance = number;
        else if (strcmp(argv[0], "--entropy-weight") == 0 && number >= 0)
            options.entropy_weight = number;
        else if (strcmp(argv[0], "--iterations") == 0 && number >= 1 && number <= 1e9 && number == floor(number))
            options.max_iterations = (uint32_t)number;
        else
            return fprintf(stderr, "tag: cannot use %s %s\n", argv[0], argv[1]), usage();
    }
    if (argc != 2 || strncmp(argv[0], "--", 2) == 0) return usage();
    data labelled = read_data(argv[0], NULL), test = read_data(argv[1], NULL);
    crf_model *model = train(&labelled, unlabelled, &options);
    tag(model, &test);
    free_data(&labelled), free_data(&test), crf_model_free(model);
    return 0;
}
