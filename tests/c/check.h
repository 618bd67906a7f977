// Assertions for the C and C++ tests.
#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <seqlattice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static seqlattice_error *error;

static inline void check(int holds, const char *what, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s [%s]\n", line, what, seqlattice_error_message(error));
    exit(1);
}

#define CHECK(condition) check(!!(condition), #condition, __LINE__)
#define CLOSE(found, expected, tolerance) CHECK(fabs((found) - (expected)) <= (tolerance))
// These two take a call that passes &error.
#define OK(call) CHECK((call) == SEQLATTICE_OK && error == NULL)
#define FAILS(call, status, words)                                                                              \
    (CHECK((call) == (status) && strstr(seqlattice_error_message(error), words)), seqlattice_error_free(error), \
     (void)(error = NULL))
#define REFUSED(call, words) FAILS(call, SEQLATTICE_INVALID_ARGUMENT, words)

#endif
