// What the C benchmarks share. Each prints `name<TAB>value` lines, which the driver turns into ratios.
#ifndef HARNESS_H
#define HARNESS_H

#define _XOPEN_SOURCE 700
#include <math.h>
#include <seqlattice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static seqlattice_error *error;

#define CHECK(call) \
    ((call) == SEQLATTICE_OK ? (void)0 : (fprintf(stderr, "%s\n", seqlattice_error_message(error)), exit(1)))
#define NEW(type, count) ((type *)allocate((count) * sizeof(type)))

// Prints the best time of a statement, in nanoseconds per item, over at least three runs and `duration` nanoseconds.
// A short statement is repeated within a run, so that reading the clock does not count.
#define TIME_FOR(duration, name, items, ...)                                    \
    do {                                                                        \
        double best = INFINITY, deadline = now() + (duration);                  \
        for (int runs = 0, repeats = 1; runs < 3 || now() < deadline; runs++) { \
            double start = now();                                               \
            for (int repeat = 0; repeat < repeats; repeat++) {                  \
                __VA_ARGS__;                                                    \
            }                                                                   \
            double lap = now() - start;                                         \
            best = fmin(best, lap / repeats);                                   \
            if (lap < 5e4) repeats *= 2;                                        \
        }                                                                       \
        printf("%s\t%.3f\n", name, best / (double)(items));                     \
    } while (0)
#define TIME(name, items, ...) TIME_FOR(1e9, name, items, __VA_ARGS__)

static inline void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory) abort();
    return memory;
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline double peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

static inline seqlattice_run_options on_threads(uint32_t threads) {
    seqlattice_run_options run;
    seqlattice_run_options_init(&run, sizeof run);
    run.threads = threads;
    return run;
}

static inline char *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    if (!file) perror(path), exit(1);
    fseek(file, 0, SEEK_END);
    *length = (size_t)ftell(file);
    rewind(file);
    char *text = NEW(char, *length);
    if (fread(text, 1, *length, file) != *length) perror(path), exit(1);
    fclose(file);
    return text;
}

// The first two columns of a tab-separated file, `copies` times over.
typedef struct {
    size_t count;
    seqlattice_string *first, *second;
} columns;

static inline columns read_columns(const char *path, size_t copies) {
    size_t length, lines = 1;
    char *text = read_file(path, &length), *state;
    for (size_t k = 0; k < length; k++) lines += text[k] == '\n';
    columns read = {0, NEW(seqlattice_string, lines * copies), NEW(seqlattice_string, lines * copies)};
    for (char *line = strtok_r(text, "\n", &state); line; line = strtok_r(NULL, "\n", &state), read.count++) {
        char *tab = strchr(line, '\t');
        if (tab) *tab++ = '\0';
        read.first[read.count] = seqlattice_text(line);
        read.second[read.count] = seqlattice_text(tab);
    }
    for (size_t k = read.count; k < read.count * copies; k++)
        read.first[k] = read.first[k - read.count], read.second[k] = read.second[k - read.count];
    read.count *= copies;
    return read;
}

#endif
