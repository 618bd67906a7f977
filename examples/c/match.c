// Learns how strings vary from example pairs, then finds the best candidates for each query.
//
//   match [--context] [--top K] TRAIN CANDIDATES QUERIES
//
// TRAIN has `original<TAB>variant` lines. A third column is the pair's weight, and the original \N is the null input.
// CANDIDATES and QUERIES have a string in their first column. A second column in CANDIDATES is a weight, such as a word
// count. Prints `query<TAB>candidate<TAB>score` lines, best first; the score is ln p(query | candidate) + ln weight.
// Spaces around a field, and a spreadsheet's quotes, are not part of it.
// --context selects the context model, which is slower and makes fewer errors.
#include <errno.h>
#include <seqlattice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAIL(...) (fprintf(stderr, "match: " __VA_ARGS__), fputc('\n', stderr), exit(1))
#define CHECK(call) ((call) == SEQLATTICE_OK ? (void)0 : FAIL("%s", seqlattice_error_message(error)))
#define TEXT(string) (int)(string).length, (const char *)(string).data

static seqlattice_error *error;

// The first three columns of a file's non-blank lines. A missing column is the null string.
typedef struct {
    const char *path;
    char *text;
    size_t rows, *line;
    seqlattice_string *column[3];
} table;

static void *resize(void *memory, size_t count, size_t size) {
    if (!(memory = realloc(memory, (count + 1) * size))) FAIL("out of memory");
    return memory;
}

// Drops the spaces around a field, and the quotes that a spreadsheet puts around one, inside which "" is a quote.
static char *unwrap(char *field) {
    field += strspn(field, " ");
    char *end = field + strlen(field), *from, *to = field;
    while (end > field && end[-1] == ' ') *--end = '\0';
    if (*field != '"') return field;
    for (from = field + 1; *from && (*from != '"' || from[1] == '"');) from += 1 + (*from == '"');
    if (from != end - 1) return field;
    for (from = field + 1; from < end - 1; from += 1 + (*from == '"')) *to++ = *from;
    *to = '\0';
    return field;
}

static table read_table(const char *path, const edit_model *model) {
    table t = {path, NULL, 0, NULL, {NULL, NULL, NULL}};
    size_t length = 0, lines = 1, number = 0;
    FILE *file = fopen(path, "rb");
    for (size_t room = 1 << 16; file && !feof(file) && !ferror(file); room *= 2) {
        t.text = resize(t.text, room, 1);
        length += fread(t.text + length, 1, room - length, file);
    }
    if (!file || ferror(file)) FAIL("%s: %s", path, strerror(errno));
    fclose(file);
    t.text[length] = '\0';
    if (strlen(t.text) < length) FAIL("%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
    for (size_t k = 0; k < length; k++) lines += t.text[k] == '\n' || t.text[k] == '\r';
    t.line = resize(NULL, lines, sizeof *t.line);
    for (int c = 0; c < 3; c++) t.column[c] = resize(NULL, lines, sizeof *t.column[c]);

    for (char *line = t.text + (strncmp(t.text, "\xEF\xBB\xBF", 3) ? 0 : 3), *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        number++;
        if (!line[strspn(line, " \t")]) continue;
        double unused; // Scoring the line finds bad text while its number is at hand.
        if (edit_model_log_prob(model, seqlattice_text(line), seqlattice_text(""), &unused, &error) != SEQLATTICE_OK)
            FAIL("%s, line %zu: %s", path, number, seqlattice_error_message(error));
        for (int c = 0; c < 3; c++) {
            char *tab = line ? strchr(line, '\t') : NULL;
            if (tab) *tab++ = '\0';
            t.column[c][t.rows] = seqlattice_text(line ? unwrap(line) : NULL);
            line = tab;
        }
        t.line[t.rows++] = number;
    }
    return t;
}

static void free_table(table *t) {
    free(t->text), free(t->line);
    for (int c = 0; c < 3; c++) free(t->column[c]);
}

// The numbers in a column; 1 where it is missing or empty.
static double *read_weights(const table *t, int column) {
    double *weights = resize(NULL, t->rows, sizeof *weights);
    for (size_t k = 0; k < t->rows; k++) {
        char *end = "";
        const char *text = t->column[column][k].data;
        weights[k] = text && *text ? strtod(text, &end) : 1;
        if (*end || !(weights[k] >= 0 && weights[k] <= 1e100))
            FAIL("%s, line %zu: the weight \"%s\" is not a number from 0 to 1e100", t->path, t->line[k], text);
    }
    return weights;
}

// Whether no line has a tab and each ends like `,12` or `;12`, which would make the weights part of the strings.
static int looks_like_csv(const table *t) {
    for (size_t k = 0; k < t->rows; k++) {
        const char *text = t->column[0][k].data, *mark = strrchr(text, strchr(text, ';') ? ';' : ',');
        if (t->column[1][k].data || !mark || !mark[1] || mark[1 + strspn(mark + 1, "0123456789.")]) return 0;
    }
    return 1;
}

static int show_progress(const seqlattice_progress *progress, void *user_data) {
    (void)user_data;
    if (progress->step_ended)
        fprintf(stderr, "step %2u: log-likelihood %.1f\n", (unsigned)progress->iteration, progress->objective);
    return 0;
}

static void train(edit_model *model, table *pairs) {
    if (pairs->rows == 0) FAIL("%s has no pairs", pairs->path);
    for (size_t k = 0; k < pairs->rows; k++) {
        if (!pairs->column[1][k].data) FAIL("%s, line %zu: a pair needs a tab in it", pairs->path, pairs->line[k]);
        if (strcmp(pairs->column[0][k].data, "\\N") == 0) pairs->column[0][k] = seqlattice_text(NULL);
    }
    seqlattice_run_options run;
    seqlattice_run_options_init(&run, sizeof run);
    run.progress = show_progress;
    edit_corpus *corpus;
    double *weights = read_weights(pairs, 2);
    CHECK(edit_corpus_new(model, pairs->column[0], pairs->column[1], weights, pairs->rows, &corpus, &error));
    CHECK(edit_model_train(model, corpus, NULL, NULL, &run, NULL, &error));
    edit_corpus_free(corpus);
    free(weights);
}

static void search(const edit_model *model, const table *candidates, const table *queries, size_t top) {
    edit_search_options options;
    edit_search_options_init(&options, sizeof options);
    options.limit = top;
    edit_index *index;
    double *weights = read_weights(candidates, 1);
    CHECK(edit_index_new(model, candidates->column[0], weights, candidates->rows, NULL, &index, &error));
    // Threads share each batch of queries. Its size keeps the hits in memory to about a million.
    for (size_t first = 0, batch = 1000000 / top + 1, count; first < queries->rows; first += batch) {
        const seqlattice_string *query = queries->column[0] + first;
        if (batch > queries->rows - first) batch = queries->rows - first;
        edit_hits *hits;
        CHECK(edit_index_search_batch(index, query, batch, &options, NULL, &hits, &error));
        for (size_t q = 0; q < batch; q++)
            for (const edit_hit *hit = edit_hits_get(hits, q, &count); count > 0; count--, hit++)
                printf("%.*s\t%.*s\t%.4f\n", TEXT(query[q]), TEXT(candidates->column[0][hit->position]), hit->score);
        edit_hits_free(hits);
    }
    edit_index_free(index), free(weights);
}

int main(int argc, char **argv) {
    long top = 1;
    char *end = "";
    edit_model_options options;
    edit_model_options_init(&options, sizeof options);
    for (; argc > 2 && !*end; argc--, argv++) {
        if (strcmp(argv[1], "--context") == 0)
            options.kind = EDIT_MODEL_CONTEXT;
        else if (strcmp(argv[1], "--top") == 0)
            top = strtol(argv[2], &end, 10), argc--, argv++;
        else
            break;
    }
    if (argc != 4 || top < 1 || *end) {
        fputs("usage: match [--context] [--top K] TRAIN CANDIDATES QUERIES\n", stderr);
        return 2;
    }
    edit_model *model;
    CHECK(edit_model_new(&options, &model, &error));
    table pairs = read_table(argv[1], model), candidates = read_table(argv[2], model);
    table queries = read_table(argv[3], model);
    if (candidates.rows == 0) FAIL("%s has no candidates", candidates.path);
    if (looks_like_csv(&candidates))
        FAIL("%s: put a tab before each weight, or after each line if the numbers are not weights", candidates.path);
    train(model, &pairs);
    search(model, &candidates, &queries, (size_t)top);
    if (fflush(stdout) != 0 || ferror(stdout)) FAIL("cannot write the results: %s", strerror(errno));
    free_table(&pairs), free_table(&candidates), free_table(&queries);
    edit_model_free(model);
    return 0;
}
