// seqlattice: trainable string edit models (edit_*) and CRF entropy lattices (entropy_*).
// Generated from src/ffi by `make header`. MIT OR Apache-2.0.
//
// These conventions hold for every function.
//
// Errors.    A call that can fail returns a seqlattice_status and takes a last argument `error`, which may be NULL.
//            *error is set to NULL on success, or to a handle that you free with seqlattice_error_free. After a
//            failure every handle is as it was, a new handle is NULL, and output buffers hold nothing of use.
// Ownership. Inputs are borrowed for the call and never kept. Outputs must not overlap inputs or each other. A NULL
//            array of length 0 is valid. Each handle has a _free function, which accepts NULL, and must not run
//            while another call is using the handle.
// Structs.   A struct that starts with `size` only ever grows at the end, so programs keep working with later
//            libraries. Set `size` to its sizeof; for options, the _init function does that and sets the defaults.
//            A NULL pointer to options means the defaults.
// Threads.   Any thread may make any call. Large jobs use worker threads, which end before the call returns.
//            On one kind of processor, the same input gives the same bits for any number of threads.
// Units.     Logarithms are natural, and entropies are in nats. Text is UTF-8.

#ifndef SEQLATTICE_H
#define SEQLATTICE_H

#include <stddef.h>
#include <stdint.h>

// Weighted pairs that have been checked, encoded and sorted, so that each pass over them pays only for arithmetic.
//
// A corpus never changes, so any number of threads may use it. It suits any model that reads strings the same way as
// the one that it was made for.
typedef struct edit_corpus edit_corpus;

// How often a corpus is expected to use each parameter of a model.
//
// Gathering counts on shards with copies of one model, merging them and applying the sum is one EM step on the whole
// corpus, even when the shards have different characters. Counts never change, so any number of threads may use them.
typedef struct edit_counts edit_counts;

// A trainable model of p(output string | input string).
//
// Any number of threads may use one model, also while it is trained. An update commits whole or not at all, updates
// take turns, and each call sees one version.
typedef struct edit_model edit_model;

// Answers questions about spans of one lattice's positions. A span's entropy is that of the joint distribution of
// its states and the arcs between them. It never changes, so any number of threads may use it.
typedef struct entropy_spans entropy_spans;

// Bytes that the library made. They never change, so any thread may read them.
typedef struct seqlattice_bytes seqlattice_bytes;

// Why a call failed. It never changes, so any thread may read it.
typedef struct seqlattice_error seqlattice_error;

// The outcome of a call: `SEQLATTICE_OK`, which is 0, or one of the failures below.
typedef int32_t seqlattice_status;

// What a `seqlattice_string` points to.
typedef uint32_t seqlattice_string_form;

// A view of one string. It borrows `data` for the length of a call.
typedef struct seqlattice_string {
    // The first byte or symbol.
    const void *data;
    // How many bytes or symbols.
    size_t length;
    // Which of the two, or the null input.
    seqlattice_string_form form;
} seqlattice_string;

// What a long call has done so far. It is valid only during the callback.
typedef struct seqlattice_progress {
    // The size of this struct.
    size_t size;
    // The share of the current pass over the data that is done, from 0 to 1.
    double fraction;
    // Training steps completed; 0 outside training.
    uint32_t iteration;
    // 1 on the one report that ends each training step, and 0 on the others.
    uint8_t step_ended;
    // When a step has ended: the training log-likelihood before it. Otherwise 0.
    double log_likelihood;
    // When a step has ended and there is dev data: its log-likelihood after the step. Otherwise 0.
    double dev_log_likelihood;
} seqlattice_progress;

// Runs on the calling thread: as each pass over the data starts, every few milliseconds during it, and after each
// training step. Return 0 to go on, or anything else to cancel. It may read any handle. It must not throw, jump out,
// or free a handle that the call is using.
typedef int (*seqlattice_progress_callback)(const struct seqlattice_progress *progress, void *user_data);

// How to run a long call.
typedef struct seqlattice_run_options {
    // The size of this struct.
    size_t size;
    // The most threads to use, the caller's included. 0, the default, means the environment variable
    // `SEQLATTICE_THREADS`, or else one per core. Small jobs use one. Results do not depend on it.
    uint32_t threads;
    // May be NULL, the default.
    seqlattice_progress_callback progress;
    // Passed to `progress`.
    void *user_data;
} seqlattice_run_options;

// Which model `edit_model_new` builds.
typedef uint32_t edit_model_kind;

// How to build a model. It reads text unless the alphabet sizes are set.
typedef struct edit_model_options {
    // The size of this struct.
    size_t size;
    // Default `EDIT_MODEL_BACKOFF`.
    edit_model_kind kind;
    // For a symbol model: input symbols are below this. Default 0, for text.
    uint32_t input_size;
    // For a symbol model: output symbols are below this. If `input_size` is larger, the symbols in between may be
    // outputs too, but only a copy can write them. Default 0, for text.
    uint32_t output_size;
    // For a symbol model: if not 0, larger symbols are not refused. They are scored as unseen, and training adds
    // them to the alphabet, as it always does for text. A symbol past both sizes makes them equal. Default 0.
    uint8_t grows;
    // For text: if not 0, normalise to NFC. Default 1.
    uint8_t normalize;
    // For text: if not 0, apply full Unicode case folding. Default 0.
    uint8_t fold_case;
    // How many observations each backoff distribution is worth, from 1e-30 to 1e30. Default 3.
    double smoothing;
    // For text: characters that the alphabet starts with, as NUL-terminated UTF-8. Default NULL, for none.
    const char *characters;
} edit_model_options;

// What a model reads, and how it smooths.
typedef struct edit_model_info {
    // The size of this struct. The caller sets it.
    size_t size;
    // The size of the input alphabet now.
    uint32_t input_size;
    // The size of the output alphabet now.
    uint32_t output_size;
    // 1 for a text model, 0 for a symbol model.
    uint8_t reads_text;
    // 1 if training can add to the alphabet.
    uint8_t grows;
    // 1 if text is normalised to NFC.
    uint8_t normalize;
    // 1 if text is case-folded.
    uint8_t fold_case;
    // The smoothing strength.
    double smoothing;
} edit_model_info;

// When `edit_model_train` stops.
typedef struct edit_train_options {
    // The size of this struct.
    size_t size;
    // Stop when a step improves the training log-likelihood by less than this share of it. From 0, which never
    // stops for that, to 1. Default 1e-4.
    double tolerance;
    // The most EM steps, at least 1. Default 50.
    uint32_t max_iterations;
    // With dev data: stop after this many steps in a row without a new best dev log-likelihood. Default 5.
    uint32_t patience;
} edit_train_options;

// Why training stopped.
typedef uint32_t seqlattice_stop_reason;

// What `edit_model_train` did.
typedef struct edit_train_report {
    // The size of this struct. The caller sets it.
    size_t size;
    // Why it stopped.
    seqlattice_stop_reason stop_reason;
    // EM steps completed.
    uint32_t iterations;
    // The step whose model was kept: the best on the dev data, or else the last. 0 if the model is unchanged.
    uint32_t kept_iteration;
    // The training log-likelihood that the kept step measured, before its update.
    double log_likelihood;
    // The kept model's dev log-likelihood; 0 without dev data.
    double dev_log_likelihood;
} edit_train_report;

// An arc from a state at one position to a state at the next.
typedef struct entropy_arc {
    // The state that the arc leaves.
    uint32_t source;
    // The state that the arc enters.
    uint32_t target;
} entropy_arc;

// The caller's array of doubles, which a call reads. `{NULL, 0}` is absent.
typedef struct seqlattice_values {
    // The first value.
    const double *data;
    // How many values.
    size_t length;
} seqlattice_values;

// Describes a distribution over paths through states. Zero it, then set `size` and the fields of one form:
//
// | Form       | Fields                       | Positions    | An item of the sequence is |
// |------------|------------------------------|--------------|----------------------------|
// | posteriors | `gammas`, `xis`              | `length + 1` | an arc, as in MALLET       |
// | arcs       | `arc_scores`                 | `length + 1` | an arc                     |
// | emissions  | `emissions`, `transitions`   | `length`     | a state                    |
//
// A path has a state at each position and an arc at each step from one position to the next. Its probability is
// proportional to exp(the sum of its scores). A score is at most 1e100, and -INFINITY forbids. Tables are row-major.
typedef struct entropy_lattice {
    // The size of this struct.
    size_t size;
    // The number of items in the sequence. It may be 0.
    size_t length;
    // The number of states.
    size_t state_count;
    // The arcs, which may be sparse or parallel. NULL means one for each pair of states, numbered
    // `source * state_count + target`.
    const struct entropy_arc *arcs;
    // How many items `arcs` has.
    size_t arc_count;
    // Positions by states: log marginals, as from MALLET's `getGammas`.
    struct seqlattice_values gammas;
    // Steps by arcs: log marginals, as from MALLET's `getXis`. Its extra last row may be there, and is ignored.
    struct seqlattice_values xis;
    // Steps by arcs.
    struct seqlattice_values arc_scores;
    // Positions by states.
    struct seqlattice_values emissions;
    // By arc, the same at every step. The emissions form needs them even when the length is 0.
    struct seqlattice_values transitions;
    // By state, at the first position. Absent means all 0. Not for posteriors.
    struct seqlattice_values initial_scores;
    // By state, at the last position. Absent means all 0. Not for posteriors.
    struct seqlattice_values final_scores;
} entropy_lattice;

// The caller's array of doubles, which a call fills. `{NULL, 0}` is not wanted.
typedef struct seqlattice_buffer {
    // The first value.
    double *data;
    // How many values. It must be exactly what the result needs.
    size_t length;
} seqlattice_buffer;

// The same for indices.
typedef struct seqlattice_index_buffer {
    // The first index.
    uint32_t *data;
    // How many indices. It must be exactly what the result needs.
    size_t length;
} seqlattice_index_buffer;

// What to compute, and the answers. Zero it, then set `size` and a buffer for each result that you want.
//
// Entropies are in nats and never negative; MALLET's `EntropyLattice` gives minus these. A gradient is that of the
// entropy with respect to a score, times `gradient_scale`, so a scale of -s gives MALLET's increments for factor s.
typedef struct entropy_results {
    // The size of this struct.
    size_t size;
    // Always set: the entropy of the whole path.
    double entropy;
    // Always set: ln of the sum of exp(score) over paths. 0 for posteriors.
    double log_z;
    // Set with `best_states` or `best_arcs`: the log-probability of the best path.
    double best_log_prob;
    // Positions by states: the entropy of the path before the position, given the state. 0 if that is impossible.
    struct seqlattice_buffer forward_entropies;
    // Positions by states: the same for the path after the position.
    struct seqlattice_buffer backward_entropies;
    // Steps by arcs.
    struct seqlattice_buffer arc_gradient;
    // By arc: `arc_gradient` summed over the steps, which is the gradient for `transitions`.
    struct seqlattice_buffer transition_gradient;
    // Positions by states: the gradient for `emissions`.
    struct seqlattice_buffer state_gradient;
    // By state: the gradient for initial scores.
    struct seqlattice_buffer initial_gradient;
    // By state: the gradient for final scores.
    struct seqlattice_buffer final_gradient;
    // Positions by states: probabilities, not their logs.
    struct seqlattice_buffer state_marginals;
    // Steps by arcs: probabilities.
    struct seqlattice_buffer arc_marginals;
    // By position: the entropy of the state there.
    struct seqlattice_buffer position_entropies;
    // By position: the states of the best path.
    struct seqlattice_index_buffer best_states;
    // By step: the arcs of the best path.
    struct seqlattice_index_buffer best_arcs;
    // If not 0, a call that succeeds sets `spans`.
    uint8_t want_spans;
    // A new handle each time. Free it with `entropy_spans_free`.
    struct entropy_spans *spans;
} entropy_results;

// The model of Parma's `BackoffConditionalEditModel`.
#define EDIT_MODEL_BACKOFF 0

// That class's baseline. It starts almost always editing and ignores `smoothing`, which is 1e10 for it, so it learns
// how often to edit but next to nothing about particular symbols.
#define EDIT_MODEL_BASELINE 1

// The objective improved by less than the tolerance.
#define SEQLATTICE_STOP_CONVERGED 0

// The iteration limit was reached.
#define SEQLATTICE_STOP_ITERATION_LIMIT 1

// The dev data ran out of patience.
#define SEQLATTICE_STOP_DEV_STALLED 2

// The progress callback cancelled. The completed steps are kept.
#define SEQLATTICE_STOP_CANCELLED 3

// The training data is empty, or its weights are all 0. The model is unchanged.
#define SEQLATTICE_STOP_NO_DATA 4

// The call succeeded.
#define SEQLATTICE_OK 0

// An argument is malformed, out of range or past a limit.
#define SEQLATTICE_INVALID_ARGUMENT 1

// A lattice has no path of positive probability.
#define SEQLATTICE_NO_PATH 2

// Memory ran out.
#define SEQLATTICE_OUT_OF_MEMORY 3

// A file could not be read or written.
#define SEQLATTICE_IO_ERROR 4

// Saved data is damaged, truncated, of another kind or from a newer release.
#define SEQLATTICE_BAD_FORMAT 5

// The progress callback cancelled the call.
#define SEQLATTICE_CANCELLED 6

// A bug in the library. The handles involved are unchanged.
#define SEQLATTICE_INTERNAL_ERROR 7

// UTF-8 bytes, for text models. They need no terminator, and may hold NUL.
#define SEQLATTICE_STRING_TEXT 0

// `uint32_t` symbols, for symbol models.
#define SEQLATTICE_STRING_SYMBOLS 1

// The null input, for either. It makes an edit model a language model of its outputs.
#define SEQLATTICE_STRING_NULL 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0". The string is static.
const char *seqlattice_version(void);

// The first byte. It lives as long as `bytes`. NULL gives NULL.
const uint8_t *seqlattice_bytes_data(const struct seqlattice_bytes *bytes);

// How many bytes there are. NULL gives 0.
size_t seqlattice_bytes_length(const struct seqlattice_bytes *bytes);

// Frees bytes.
void seqlattice_bytes_free(struct seqlattice_bytes *bytes);

// Copies `count` pairs. `weights` is NULL for 1 each, or has `count` values from 0 to 1e100. The model is not
// changed. Free the corpus with `edit_corpus_free`.
seqlattice_status edit_corpus_new(const struct edit_model *model,
                                  const struct seqlattice_string *inputs,
                                  const struct seqlattice_string *outputs,
                                  const double *weights,
                                  size_t count,
                                  struct edit_corpus **corpus,
                                  struct seqlattice_error **error);

// Frees a corpus.
void edit_corpus_free(struct edit_corpus *corpus);

// The E-step. The model is not changed. Free the counts with `edit_counts_free`.
seqlattice_status edit_model_expected_counts(const struct edit_model *model,
                                             const struct edit_corpus *corpus,
                                             const struct seqlattice_run_options *run,
                                             struct edit_counts **counts,
                                             struct seqlattice_error **error);

// The M-step. Counts of total weight 0 leave the model as it is.
seqlattice_status edit_model_apply_counts(struct edit_model *model,
                                          const struct edit_counts *counts,
                                          struct seqlattice_error **error);

// Makes the sum of `count` sets of counts, which must be at least one. Free it with `edit_counts_free`.
seqlattice_status edit_counts_merge(struct edit_counts *const *parts,
                                    size_t count,
                                    struct edit_counts **sum,
                                    struct seqlattice_error **error);

// Gives the sum of the weights of the pairs counted, and their weighted log-likelihood under the model that counted
// them. Either output may be NULL.
seqlattice_status edit_counts_totals(const struct edit_counts *counts,
                                     double *total_weight,
                                     double *log_likelihood,
                                     struct seqlattice_error **error);

// Writes counts to a file. Any old file is replaced atomically.
seqlattice_status edit_counts_save(const struct edit_counts *counts, const char *file, struct seqlattice_error **error);

// Reads counts from a file. Free them with `edit_counts_free`.
seqlattice_status edit_counts_load(const char *file, struct edit_counts **counts, struct seqlattice_error **error);

// Gives the bytes that `edit_counts_save` would write. Free them with `seqlattice_bytes_free`.
seqlattice_status edit_counts_to_bytes(const struct edit_counts *counts,
                                       struct seqlattice_bytes **bytes,
                                       struct seqlattice_error **error);

// Reads counts from bytes. Free them with `edit_counts_free`.
seqlattice_status edit_counts_from_bytes(const void *data,
                                         size_t length,
                                         struct edit_counts **counts,
                                         struct seqlattice_error **error);

// Frees counts.
void edit_counts_free(struct edit_counts *counts);

// Sets the defaults. `size` is `sizeof *options`.
void edit_model_options_init(struct edit_model_options *options, size_t size);

// Makes an untrained model. Free it with `edit_model_free`.
seqlattice_status edit_model_new(const struct edit_model_options *options,
                                 struct edit_model **model,
                                 struct seqlattice_error **error);

// Makes a model that starts as `model` is now, and is trained apart from it. It costs next to nothing.
seqlattice_status edit_model_copy(const struct edit_model *model,
                                  struct edit_model **copy,
                                  struct seqlattice_error **error);

// Frees a model. Its corpora and counts stay valid.
void edit_model_free(struct edit_model *model);

// Describes a model as it is now.
seqlattice_status edit_model_describe(const struct edit_model *model,
                                      struct edit_model_info *info,
                                      struct seqlattice_error **error);

// Gives ln p(output | input), at any length, in memory linear in the strings. It is finite unless the output has a
// symbol that only a copy can write and the input cannot supply; then it is minus infinity.
seqlattice_status edit_model_log_prob(const struct edit_model *model,
                                      struct seqlattice_string input,
                                      struct seqlattice_string output,
                                      double *log_prob,
                                      struct seqlattice_error **error);

// Gives p(output | input). It rounds to 0 for long pairs, so rank by `edit_model_log_prob`.
seqlattice_status edit_model_prob(const struct edit_model *model,
                                  struct seqlattice_string input,
                                  struct seqlattice_string output,
                                  double *prob,
                                  struct seqlattice_error **error);

// Sets `log_probs[k]` to ln p(outputs[k] | inputs[k]). All three arrays have `count` items. The scores are those of
// `edit_model_log_prob`, several times sooner.
seqlattice_status edit_model_log_prob_batch(const struct edit_model *model,
                                            const struct seqlattice_string *inputs,
                                            const struct seqlattice_string *outputs,
                                            size_t count,
                                            const struct seqlattice_run_options *run,
                                            double *log_probs,
                                            struct seqlattice_error **error);

// Sets `log_probs[i * output_count + j]` to ln p(outputs[j] | inputs[i]). `log_prob_count` must be
// `input_count * output_count`.
seqlattice_status edit_model_log_prob_matrix(const struct edit_model *model,
                                             const struct seqlattice_string *inputs,
                                             size_t input_count,
                                             const struct seqlattice_string *outputs,
                                             size_t output_count,
                                             const struct seqlattice_run_options *run,
                                             double *log_probs,
                                             size_t log_prob_count,
                                             struct seqlattice_error **error);

// Writes a model, with its alphabet and text options, to a file. Any old file is replaced atomically.
seqlattice_status edit_model_save(const struct edit_model *model, const char *file, struct seqlattice_error **error);

// Reads a model from a file. Free it with `edit_model_free`.
seqlattice_status edit_model_load(const char *file, struct edit_model **model, struct seqlattice_error **error);

// Gives the bytes that `edit_model_save` would write. Free them with `seqlattice_bytes_free`.
seqlattice_status edit_model_to_bytes(const struct edit_model *model,
                                      struct seqlattice_bytes **bytes,
                                      struct seqlattice_error **error);

// Reads a model from bytes. Free it with `edit_model_free`.
seqlattice_status edit_model_from_bytes(const void *data,
                                        size_t length,
                                        struct edit_model **model,
                                        struct seqlattice_error **error);

// Sets the defaults. `size` is `sizeof *options`.
void edit_train_options_init(struct edit_train_options *options, size_t size);

// Gives the sum, over the corpus, of each pair's weight times ln p(output | input).
seqlattice_status edit_model_log_likelihood(const struct edit_model *model,
                                            const struct edit_corpus *corpus,
                                            const struct seqlattice_run_options *run,
                                            double *log_likelihood,
                                            struct seqlattice_error **error);

// Takes one EM step. `log_likelihood`, which may be NULL, gets the corpus's log-likelihood before the step.
//
// The new parameters come from this corpus alone, so pass all of the data each time. A corpus of total weight 0
// leaves the model as it is, and so does any failure or cancellation.
seqlattice_status edit_model_em_step(struct edit_model *model,
                                     const struct edit_corpus *corpus,
                                     const struct seqlattice_run_options *run,
                                     double *log_likelihood,
                                     struct seqlattice_error **error);

// Takes EM steps from the current parameters until `options` says to stop. With `dev`, keeps the step that scores it
// best, or a trained model as it was if no step beats that. `dev` and `report` may be NULL.
//
// The model changes once, at the end. Cancelling is a way to stop, not a failure: the completed steps are kept, and
// the status is `SEQLATTICE_OK`.
seqlattice_status edit_model_train(struct edit_model *model,
                                   const struct edit_corpus *corpus,
                                   const struct edit_corpus *dev,
                                   const struct edit_train_options *options,
                                   const struct seqlattice_run_options *run,
                                   struct edit_train_report *report,
                                   struct seqlattice_error **error);

// Computes a lattice's entropy, and whatever else `results` has a buffer for.
//
// The entropy alone takes memory that does not grow with the length; anything more takes positions by states.
// A lattice with no possible path is `SEQLATTICE_NO_PATH`. NaN, +INFINITY, and gammas that are not the sums of the xis
// that enter them are `SEQLATTICE_INVALID_ARGUMENT`.
seqlattice_status entropy_lattice_run(const struct entropy_lattice *lattice,
                                      double gradient_scale,
                                      struct entropy_results *results,
                                      struct seqlattice_error **error);

// Runs `count` lattices on threads, each with the results of the same index. They may differ in every way.
seqlattice_status entropy_lattice_run_batch(const struct entropy_lattice *lattices,
                                            size_t count,
                                            double gradient_scale,
                                            const struct seqlattice_run_options *run,
                                            struct entropy_results *results,
                                            struct seqlattice_error **error);

// Gives the entropy of the `length` positions from `start`, in constant time.
seqlattice_status entropy_spans_entropy(const struct entropy_spans *spans,
                                        size_t start,
                                        size_t length,
                                        double *entropy,
                                        struct seqlattice_error **error);

// Finds the first span of `length` positions that has the most entropy. Either output may be NULL.
seqlattice_status entropy_spans_most_uncertain(const struct entropy_spans *spans,
                                               size_t length,
                                               size_t *start,
                                               double *entropy,
                                               struct seqlattice_error **error);

// Frees spans.
void entropy_spans_free(struct entropy_spans *spans);

// One line of UTF-8 that names the cause. It lives as long as `error`. NULL gives "".
const char *seqlattice_error_message(const struct seqlattice_error *error);

// Frees an error.
void seqlattice_error_free(struct seqlattice_error *error);

// Sets the defaults. `size` is `sizeof *options`.
void seqlattice_run_options_init(struct seqlattice_run_options *options, size_t size);

// A view of NUL-terminated UTF-8. NULL gives the null input.
struct seqlattice_string seqlattice_text(const char *text);

// A view of `length` integer symbols.
struct seqlattice_string seqlattice_symbols(const uint32_t *symbols, size_t length);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SEQLATTICE_H */
