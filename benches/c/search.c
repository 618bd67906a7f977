// Times the index, alignment and generation through the C API, and measures how well confidence says "no match".
#include "harness.h"

static const double BRIEFLY = 3e8;

static edit_model *trained(const char *path) {
    columns pairs = read_columns(path, 1);
    edit_model *model;
    edit_corpus *corpus;
    CHECK(edit_model_new(NULL, &model, &error));
    CHECK(edit_corpus_new(model, pairs.first, pairs.second, NULL, pairs.count, &corpus, &error));
    CHECK(edit_model_train(model, corpus, NULL, NULL, NULL, NULL, &error));
    edit_corpus_free(corpus);
    return model;
}

static edit_hits *search(const edit_index *index, columns queries, size_t limit, uint32_t threads) {
    seqlattice_run_options run = on_threads(threads);
    edit_search_options options;
    edit_search_options_init(&options, sizeof options);
    options.limit = limit;
    edit_hits *hits;
    CHECK(edit_index_search_batch(index, queries.first, queries.count, &options, &run, &hits, &error));
    return hits;
}

static columns first_of(columns rows, size_t count) {
    rows.count = rows.count < count ? rows.count : count;
    return rows;
}

// Random letters, or else random characters that no model has seen, as many as each query has bytes.
static columns gibberish(columns queries, int unseen) {
    columns made = {queries.count, NEW(seqlattice_string, queries.count), NULL};
    for (size_t k = 0; k < queries.count; k++) {
        char *text = NEW(char, 3 * queries.first[k].length), *end = text;
        for (size_t i = 0; i < queries.first[k].length; i++) {
            if (unseen) *end++ = '\xE1', *end++ = '\x9A';
            *end++ = (char)((unseen ? 0xA0 : 'a') + lrand48() % 26);
        }
        made.first[k] = seqlattice_text(text);
    }
    return made;
}

static int descending(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static void scan(const edit_model *model, columns list, columns queries, int sorted) {
    seqlattice_run_options run = on_threads(1);
    double *scores = NEW(double, list.count);
    for (const seqlattice_string *query = queries.first; query < queries.first + queries.count; query++) {
        CHECK(edit_model_log_prob_matrix(model, list.first, list.count, query, 1, &run, scores, list.count, &error));
        if (sorted) qsort(scores, list.count, sizeof *scores, descending);
    }
    free(scores);
}

static void time_records(const edit_model *model, columns list, columns queries) {
    edit_index *index;
    CHECK(edit_index_new(model, list.first, NULL, list.count, NULL, &index, &error));
    TIME_FOR(BRIEFLY, "top_10", queries.count, edit_hits_free(search(index, queries, 10, 1)));
    TIME_FOR(BRIEFLY, "scan", queries.count, scan(model, list, queries, 0));
}

static void time_words(const edit_model *model, columns list, columns queries) {
    edit_index *index;
    columns few = first_of(queries, 5), random = gibberish(first_of(queries, 20), 0), unseen = gibberish(few, 1);
    double *numbers = NEW(double, list.count);
    CHECK(edit_index_new(model, list.first, NULL, list.count, NULL, &index, &error));
    TIME_FOR(BRIEFLY, "top_1", queries.count, edit_hits_free(search(index, queries, 1, 1)));
    TIME_FOR(BRIEFLY, "top_10", queries.count, edit_hits_free(search(index, queries, 10, 1)));
    TIME_FOR(BRIEFLY, "top_10_two_threads", queries.count, edit_hits_free(search(index, queries, 10, 2)));
    TIME_FOR(BRIEFLY, "random", random.count, edit_hits_free(search(index, random, 10, 1)));
    TIME_FOR(BRIEFLY, "scan_random", random.count, scan(model, list, random, 0));
    TIME_FOR(BRIEFLY, "unseen", unseen.count, edit_hits_free(search(index, unseen, 10, 1)));
    TIME_FOR(BRIEFLY, "scan_unseen", unseen.count, scan(model, list, unseen, 0));
    TIME_FOR(BRIEFLY, "all", few.count, edit_hits_free(search(index, few, SIZE_MAX, 1)));
    TIME_FOR(BRIEFLY, "sorted_scan", few.count, scan(model, list, few, 1));
    if (!list.second[0].data) return;
    for (size_t k = 0; k < list.count; k++) numbers[k] = atof(list.second[k].data);
    CHECK(edit_index_new(model, list.first, numbers, list.count, NULL, &index, &error));
    TIME_FOR(BRIEFLY, "weighted_top_1", queries.count, edit_hits_free(search(index, queries, 1, 1)));
    TIME_FOR(BRIEFLY, "weighted_top_10", queries.count, edit_hits_free(search(index, queries, 10, 1)));
}

// A million full names, each of two words from the list.
static void time_build(const edit_model *model, columns words, columns queries) {
    enum { COUNT = 1000000 };
    seqlattice_string *names = NEW(seqlattice_string, COUNT);
    for (size_t k = 0; k < COUNT; k++) {
        seqlattice_string a = words.first[(size_t)lrand48() % words.count];
        seqlattice_string b = words.first[(size_t)lrand48() % words.count];
        char *name = NEW(char, a.length + b.length + 1);
        names[k] = seqlattice_text(strcat(strcat(strcpy(name, a.data), " "), b.data));
    }
    edit_index *index;
    double before = peak_megabytes(), start = now();
    CHECK(edit_index_new(model, names, NULL, COUNT, NULL, &index, &error));
    printf("seconds\t%.3f\n", (now() - start) / 1e9);
    edit_hits_free(search(index, first_of(queries, 10), 10, 1));
    printf("megabytes\t%.1f\n", peak_megabytes() - before);
}

static void time_explaining(const edit_model *model, columns pairs) {
    seqlattice_run_options run = on_threads(1);
    edit_alignment *alignment;
    edit_outputs *outputs;
    TIME_FOR(
        BRIEFLY, "align", pairs.count, for (size_t k = 0; k < pairs.count; k++) {
            CHECK(edit_model_align(model, pairs.second[k], pairs.first[k], NULL, &alignment, &error));
            edit_alignment_free(alignment);
        });
    TIME_FOR(
        BRIEFLY, "sample", pairs.count * 100, for (size_t k = 0; k < pairs.count; k++) {
            CHECK(edit_model_sample(model, pairs.second[k], 100, k, &run, &outputs, &error));
            edit_outputs_free(outputs);
        });
    double usual[10], wide[10], same = 0;
    pairs = first_of(pairs, 100);
    TIME_FOR(
        BRIEFLY, "best_10", pairs.count, for (size_t k = 0; k < pairs.count; k++) {
            CHECK(edit_model_best_outputs(model, pairs.second[k], 10, 0, &run, usual, &outputs, &error));
            edit_outputs_free(outputs);
        });
    for (size_t k = 0; k < pairs.count; k++) {
        for (size_t beam = 0; beam <= 5000; beam += 5000) {
            CHECK(
                edit_model_best_outputs(model, pairs.second[k], 10, beam, &run, beam ? wide : usual, &outputs, &error));
            edit_outputs_free(outputs);
        }
        same += memcmp(usual, wide, sizeof usual) == 0;
    }
    printf("same_as_wide_beam\t%.3f\n", same / (double)pairs.count);
}

// The chance that a query scores higher with its answer in the list than another does without: the area under ROC.
static double separation(const double *present, const double *absent, size_t count) {
    double wins = 0;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++) wins += present[a] > absent[b] ? 1 : present[a] == absent[b] ? 0.5 : 0;
    return wins / (double)count / (double)count;
}

static int fold_of(seqlattice_string answer) {
    uint32_t hash = 0;
    for (const char *c = answer.data; *c; c++) hash = (hash + (unsigned char)*c) * 2654435761u;
    return (int)(hash >> 31);
}

// Each of two lists lacks half of the answers, so each query is asked once with its answer and once without.
static void measure_confidence(const edit_model *model, columns list, columns queries) {
    double *measures[3][2], accepted[2] = {0, 0};
    for (int k = 0; k < 6; k++) measures[k / 2][k % 2] = NEW(double, queries.count);
    for (int fold = 0; fold < 2; fold++) {
        seqlattice_string *kept = NEW(seqlattice_string, list.count);
        size_t count = 0;
        for (size_t k = 0; k < list.count; k++) {
            int removed = 0;
            for (size_t q = 0; q < queries.count && !removed; q++)
                removed = strcmp(list.first[k].data, queries.second[q].data) == 0 && fold_of(list.first[k]) == fold;
            if (!removed) kept[count++] = list.first[k];
        }
        edit_index *index;
        CHECK(edit_index_new(model, kept, NULL, count, NULL, &index, &error));
        edit_hits *hits = search(index, queries, 1, 0);
        for (size_t q = 0; q < queries.count; q++) {
            const edit_hit *hit = edit_hits_get(hits, q, NULL);
            int absent = fold_of(queries.second[q]) == fold;
            measures[0][absent][q] = hit->confidence;
            measures[1][absent][q] = hit->score;
            measures[2][absent][q] = hit->score / (double)(queries.first[q].length + 1);
            accepted[absent] += (hit->confidence >= 0.7) / (double)queries.count;
        }
    }
    const char *names[] = {"confidence", "score", "score_per_byte"};
    for (int k = 0; k < 3; k++)
        printf("%s\t%.4f\n", names[k], separation(measures[k][0], measures[k][1], queries.count));
    printf("accepted_present\t%.3f\naccepted_absent\t%.3f\n", accepted[0], accepted[1]);
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: search words|records|build|explain|confidence TRAIN CANDIDATES QUERIES\n", stderr);
        return 2;
    }
    edit_model *model = trained(argv[2]);
    columns list = read_columns(argv[3], 1), queries = read_columns(argv[4], 1);
    if (strcmp(argv[1], "words") == 0) time_words(model, list, queries);
    if (strcmp(argv[1], "records") == 0) time_records(model, list, first_of(queries, 200));
    if (strcmp(argv[1], "build") == 0) time_build(model, list, queries);
    if (strcmp(argv[1], "explain") == 0) time_explaining(model, queries);
    if (strcmp(argv[1], "confidence") == 0) measure_confidence(model, list, queries);
    return 0;
}
