// seqlattice: trainable string edit models (edit_*), CRF entropy lattices (entropy_*) and CRFs (crf_*).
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

// The number of a label that is not known.
#define CRF_UNKNOWN_LABEL 4294967295

// As the size of a weight set: it has a weight for every feature, and lists none.
#define CRF_DENSE_SET 4294967295

// Stands where an action reads or writes nothing.
#define EDIT_NO_SYMBOL 4294967295

// Sequences that have been checked and matched to a model's weights, so that each pass pays only for arithmetic.
//
// A corpus never changes, so any number of threads may use it. It suits every model with the structure and names of
// the one that it was made for, such as a copy or a saved one.
typedef struct crf_corpus crf_corpus;

// A linear-chain conditional random field. Its structure and names are fixed; its parameters change.
//
// Any number of threads may use one model. An update commits whole or not at all, and each call sees one version.
typedef struct crf_model crf_model;

// The likeliest way to turn one string into another. It never changes, so any thread may read it.
typedef struct edit_alignment edit_alignment;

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

// The hits of one search, as a list for each query. They never change, so any thread may read them.
typedef struct edit_hits edit_hits;

// Finds the candidates that a query most likely came from, by ln p(query | candidate) + ln weight. Results are exactly
// those of scoring every candidate, with ties in input order.
//
// An index never changes, so any number of threads may search it. It keeps the model as it was when the index was
// built, even if that model is trained or freed.
typedef struct edit_index edit_index;

// The edits that a model has learned. The list never changes, so any thread may read it.
typedef struct edit_list edit_list;

// A trainable model of p(output string | input string).
//
// Any number of threads may use one model, also while it is trained. An update commits whole or not at all, updates
// take turns, and each call sees one version.
typedef struct edit_model edit_model;

// Strings that a model wrote. They never change, so any thread may read them.
typedef struct edit_outputs edit_outputs;

// Answers questions about spans of one lattice's positions. A span's entropy is that of the joint distribution of
// its states and the arcs between them. It never changes, so any number of threads may use it.
typedef struct entropy_spans entropy_spans;

// Bytes that the library made. They never change, so any thread may read them.
typedef struct seqlattice_bytes seqlattice_bytes;

// Why a call failed. It never changes, so any thread may read it.
typedef struct seqlattice_error seqlattice_error;

// The outcome of a call: `SEQLATTICE_OK`, which is 0, or one of the failures below.
typedef int32_t seqlattice_status;

// Sequences of tokens, each with features and perhaps a label. Every array runs on from one sequence to the next.
// Start from all zeros, and set `size`. Give features and labels either by name or by number.
typedef struct crf_sequences {
    // The size of this struct.
    size_t size;
    // The number of sequences.
    size_t count;
    // For each sequence, how many tokens it has.
    const uint32_t *lengths;
    // For each token, how many features it has.
    const uint32_t *feature_counts;
    // Those features, as NUL-terminated UTF-8. Composed and decomposed accents are the same. A feature that the
    // model has no weight for is ignored, and one that is repeated counts each time.
    const char *const *feature_names;
    // Or their numbers, which may be any below 2^32 - 1, such as hashes.
    const uint32_t *features;
    // For each of those features, its value, at most 1e100 in magnitude. NULL is 1 each.
    const double *values;
    // For each token, its label; NULL or "" leaves that token unlabelled. No path has a label that the model lacks.
    const char *const *label_names;
    // Or its number, or `CRF_UNKNOWN_LABEL`. Leave both NULL for data without labels.
    const uint32_t *labels;
    // For each sequence, its weight, from 0 to 1e100. NULL is 1 each.
    const double *weights;
} crf_sequences;

// Which weights a first-order model has.
typedef uint32_t crf_support;

// An arc that a token may take.
typedef struct crf_arc {
    // The state before the token.
    uint32_t source;
    // The state after it.
    uint32_t target;
    // The label that the token then has.
    uint32_t label;
} crf_arc;

// States, labelled arcs and weight sets, which can describe any MALLET CRF. Start from all zeros, and set `size`.
//
// An arc's score sums, over its sets, the set's bias and the dot product of its weights with the token's features.
// A path's score adds the initial weight of its first state and the final weight of its last. Parameters are in
// MALLET's order: each state's initial and final weight, then each set's bias and weights.
typedef struct crf_structure {
    // The size of this struct.
    size_t size;
    // From 1 to 2^20.
    uint32_t state_count;
    // From 1 to 2^20.
    uint32_t label_count;
    // One more than the largest feature. Only those that have a weight take memory, so numbers may be hashes.
    uint32_t feature_count;
    // From 1 to 2^28.
    size_t arc_count;
    // The arcs, which may be sparse or parallel.
    const struct crf_arc *arcs;
    // For each arc, how many weight sets it has.
    const uint32_t *arc_set_counts;
    // Those sets, one arc after another. Any arcs may share a set.
    const uint32_t *arc_sets;
    // The number of weight sets.
    size_t set_count;
    // For each set, how many features it has a weight for, or `CRF_DENSE_SET`.
    const uint32_t *set_sizes;
    // Those features, one set after another, and increasing within each.
    const uint32_t *set_features;
    // NULL, or a distinct name for each feature.
    const char *const *feature_names;
    // NULL, or a distinct name for each label.
    const char *const *label_names;
} crf_structure;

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
    // When a step has ended: what training maximises. For an edit model that is the log-likelihood before the step,
    // and for a CRF the objective after it, with the prior and the penalties. Otherwise 0.
    double objective;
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

// The same for indices.
typedef struct seqlattice_index_buffer {
    // The first index.
    uint32_t *data;
    // How many indices. It must be exactly what the result needs.
    size_t length;
} seqlattice_index_buffer;

// The caller's array of doubles, which a call fills. `{NULL, 0}` is not wanted.
typedef struct seqlattice_buffer {
    // The first value.
    double *data;
    // How many values. It must be exactly what the result needs.
    size_t length;
} seqlattice_buffer;

// Buffers for the results that are wanted; the rest is not computed. Start from all zeros, and set `size`. Tokens run
// on from one sequence to the next, and each length must be exact.
typedef struct crf_predictions {
    // The size of this struct.
    size_t size;
    // By token: the labels of the best path.
    struct seqlattice_index_buffer labels;
    // Tokens by labels: probabilities.
    struct seqlattice_buffer marginals;
    // By token: the entropy of its label.
    struct seqlattice_buffer token_entropies;
    // By sequence: the entropy of its paths.
    struct seqlattice_buffer sequence_entropies;
    // By token: the joint entropy of the `span_length` tokens from it, or of as many as its sequence has left. It
    // covers their labels and the state after each, which in a first-order model is the label again.
    struct seqlattice_buffer span_entropies;
    // At least 1, if there are `span_entropies`.
    size_t span_length;
} crf_predictions;

// The caller's array of doubles, which a call reads. `{NULL, 0}` is absent.
typedef struct seqlattice_values {
    // The first value.
    const double *data;
    // How many values.
    size_t length;
} seqlattice_values;

// log-likelihood(labelled) - entropy_weight * entropy(unlabelled) - inverse_variance * sum(w * w) / 2.
// Sequences count by their weights. Start from all zeros, and set `size`.
typedef struct crf_objective {
    // The size of this struct.
    size_t size;
    // Sequences whose labels, which may be partial, should be likely. May be NULL.
    const struct crf_corpus *labelled;
    // Sequences that the model should be sure of. Any labels are ignored. May be NULL, or the same corpus.
    const struct crf_corpus *unlabelled;
    // How much their entropy counts. -1 alone gives the entropy's own gradient.
    double entropy_weight;
    // 1 over the variance of the Gaussian prior on every finite parameter, from 0, which is no prior, to 1e100.
    double inverse_variance;
    // Optional: parameters that stand in for the model's own, as an outside optimiser needs.
    struct seqlattice_values parameters;
} crf_objective;

// An objective's value, its parts and its gradient. Start from all zeros, and set `size`.
typedef struct crf_evaluation {
    // The size of this struct.
    size_t size;
    // The whole objective. Higher is better.
    double value;
    // Of the labelled sequences.
    double log_likelihood;
    // Of the unlabelled sequences, in nats, before the entropy weight.
    double entropy;
    // How many labelled sequences have no possible path. They are left out of the value and the gradient.
    size_t skipped;
    // Optional, and set by the caller: room for the value's gradient. It is 0 for frozen and infinite parameters.
    struct seqlattice_buffer gradient;
} crf_evaluation;

// What `crf_model_train` maximises, and when it stops. docs/crf.md lists the defaults.
typedef struct crf_train_options {
    // The size of this struct.
    size_t size;
    // Of the Gaussian prior, which is L2 regularisation: at least 1e-100, or INFINITY for none.
    double variance;
    // Takes this times each parameter's magnitude off the objective, which makes many of them exactly 0.
    double l1;
    // How much the entropy of the unlabelled data counts, from 0.
    double entropy_weight;
    // 1 fits the labelled data alone before it adds the entropy, which is not concave. 0 starts with
    // both, for a model that is already trained.
    uint8_t supervised_first;
    // The most steps in each phase, at least 1.
    uint32_t max_iterations;
    // With dev data: end a phase after this many steps in a row without a new best dev log-likelihood.
    uint32_t patience;
    // A phase has converged when its last five steps gain less than this share of the objective on average, and
    // the length of the gradient, as a share of the objective, is below the square root of this. From 0 to 1.
    double tolerance;
} crf_train_options;

// Why training stopped.
typedef uint32_t seqlattice_stop_reason;

// What `crf_model_train` did.
typedef struct crf_train_report {
    // The size of this struct. The caller sets it.
    size_t size;
    // Why its last phase stopped.
    seqlattice_stop_reason stop_reason;
    // Steps completed, in both phases.
    uint32_t iterations;
    // The step whose parameters were kept: the best on the dev data, or else the last. 0 is the start.
    uint32_t kept_iteration;
    // The objective of that step's phase there, with the prior and the L1 penalty.
    double objective;
    // The kept parameters' dev log-likelihood; 0 without dev data.
    double dev_log_likelihood;
    // How many labelled sequences have no possible path, and were left out.
    size_t skipped;
} crf_train_report;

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

// What an action does.
typedef uint32_t edit_kind;

// One action with its symbols, which are code points for a text model.
typedef struct edit_action {
    // What it does.
    edit_kind kind;
    // The symbol that it reads, or `EDIT_NO_SYMBOL`.
    uint32_t input;
    // The symbol that it writes, or `EDIT_NO_SYMBOL`.
    uint32_t output;
    // In an alignment, the probability of this step after those before it. Otherwise see `edit_model_edit_prob`.
    double probability;
} edit_action;

// Which hits a search gives.
typedef struct edit_search_options {
    // The size of this struct.
    size_t size;
    // The most hits for each query, from 1. `SIZE_MAX` gives all that reach `min_score`. Default 10.
    size_t limit;
    // The least score of a hit. Default minus infinity.
    double min_score;
} edit_search_options;

// A candidate that a search found.
typedef struct edit_hit {
    // Its place in the array that the index was built from.
    size_t position;
    // `log_prob` plus the logarithm of the candidate's weight.
    double score;
    // ln p(query | candidate), exactly as `edit_model_log_prob` gives it.
    double log_prob;
    // From 0 to 1: how well this candidate explains the query. Threshold it to say "no match". It is b / (b + c),
    // where c is `-log_prob`, and b is minus the log-probability of the query under a model of queries in general. So
    // 0.5 means that the candidate is no help. It is not a probability, and ignores weights.
    double confidence;
} edit_hit;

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
    // How many observations each backoff distribution is worth, from 1e-30 to 1e30. A context model fits its own, and
    // uses this only for the averages that it lists. Default 3.
    double smoothing;
    // For text: characters that the alphabet starts with, as NUL-terminated UTF-8. Default NULL, for none.
    const char *characters;
} edit_model_options;

// What a model reads, and how it smooths.
typedef struct edit_model_info {
    // The size of this struct. The caller sets it.
    size_t size;
    // Its kind. A backoff model with the baseline's smoothing counts as the baseline, which only starts elsewhere.
    edit_model_kind kind;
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

// A weight for each feature and label that are seen together.
#define CRF_SUPPORT_SEEN 0

// A weight for every label with every feature that is seen. It is larger and slower, and often a little more accurate.
#define CRF_SUPPORT_ALL 1

// Reads a symbol and writes the same one.
#define EDIT_COPY 0

// Reads a symbol and writes another.
#define EDIT_SUBSTITUTE 1

// Writes a symbol without reading one.
#define EDIT_INSERT 2

// Reads a symbol and writes nothing.
#define EDIT_DELETE 3

// Stops, once the whole input has been read.
#define EDIT_END 4

// The model of Parma's `BackoffConditionalEditModel`.
#define EDIT_MODEL_BACKOFF 0

// That class's baseline. It starts almost always editing and ignores `smoothing`, which is 1e10 for it, so it learns
// how often to edit but next to nothing about particular symbols.
#define EDIT_MODEL_BASELINE 1

// Edits depend on the last action, the neighbouring input symbols and the last symbols written. It makes far fewer
// errors where spelling follows rules, at a few times the cost. It fits its own smoothing, and tells the null input
// from an empty one. The calls that list edits give its averages over contexts.
#define EDIT_MODEL_CONTEXT 2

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

// No step along the gradient improved the objective, although it should have. The completed steps are kept.
#define SEQLATTICE_STOP_LINE_SEARCH_FAILED 5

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

// Copies sequences. The model is not changed. Free the corpus with `crf_corpus_free`.
seqlattice_status crf_corpus_new(const struct crf_model *model,
                                 const struct crf_sequences *sequences,
                                 struct crf_corpus **corpus,
                                 struct seqlattice_error **error);

// The number of tokens in all of its sequences. NULL gives 0.
size_t crf_corpus_token_count(const struct crf_corpus *corpus);

// Frees a corpus.
void crf_corpus_free(struct crf_corpus *corpus);

// Makes an untrained model with the labels and features of labelled sequences. Names are numbered in order of
// appearance, and there may be 2,000 labels. Free the model with `crf_model_free`.
//
// State k is label k, and one more state starts every path. Set k has label k's bias and weights; then each arc has a
// set with a bias alone.
seqlattice_status crf_model_new_first_order(const struct crf_sequences *sequences,
                                            crf_support support,
                                            struct crf_model **model,
                                            struct seqlattice_error **error);

// Makes a model of any structure, with every parameter 0. Free it with `crf_model_free`.
seqlattice_status crf_model_new(const struct crf_structure *structure,
                                struct crf_model **model,
                                struct seqlattice_error **error);

// Makes a copy that is trained apart from then on. It costs almost nothing. Free it with `crf_model_free`.
seqlattice_status crf_model_copy(const struct crf_model *model,
                                 struct crf_model **copy,
                                 struct seqlattice_error **error);

// Frees a model. Its corpora stay valid.
void crf_model_free(struct crf_model *model);

// Fills a struct whose `size` is set. The arrays live as long as the model. The names are left NULL; ask for them
// with `crf_model_label_name` and `crf_model_feature_name`.
seqlattice_status crf_model_get_structure(const struct crf_model *model,
                                          struct crf_structure *structure,
                                          struct seqlattice_error **error);

// A label's name, which lives as long as the model. NULL if there is no such label, or labels have no names.
const char *crf_model_label_name(const struct crf_model *model, uint32_t label);

// The same for a feature.
const char *crf_model_feature_name(const struct crf_model *model, uint32_t feature);

// The number of the label with this name, or `CRF_UNKNOWN_LABEL` if there is none.
uint32_t crf_model_find_label(const struct crf_model *model, const char *name);

// The number of labels. NULL gives 0.
size_t crf_model_label_count(const struct crf_model *model);

// The number of parameters. NULL gives 0.
size_t crf_model_parameter_count(const struct crf_model *model);

// Copies out the parameters. `length` must be their number.
seqlattice_status crf_model_get_parameters(const struct crf_model *model,
                                           double *parameters,
                                           size_t length,
                                           struct seqlattice_error **error);

// Replaces the parameters. Each is at most 1e100 in magnitude, or minus infinity, which forbids and stays so.
seqlattice_status crf_model_set_parameters(struct crf_model *model,
                                           const double *parameters,
                                           size_t length,
                                           struct seqlattice_error **error);

// Takes 0 or 1 for each weight set. A frozen set's gradient is 0, and training leaves it as it is.
seqlattice_status crf_model_set_frozen(struct crf_model *model,
                                       const uint8_t *frozen,
                                       size_t set_count,
                                       struct seqlattice_error **error);

// Writes the model and its names to a file, replacing any old one atomically: a failure leaves the old file whole.
seqlattice_status crf_model_save(const struct crf_model *model, const char *file, struct seqlattice_error **error);

// Reads a model from a file. Free it with `crf_model_free`.
seqlattice_status crf_model_load(const char *file, struct crf_model **model, struct seqlattice_error **error);

// Gives the bytes that `crf_model_save` would write. Free them with `seqlattice_bytes_free`.
seqlattice_status crf_model_to_bytes(const struct crf_model *model,
                                     struct seqlattice_bytes **bytes,
                                     struct seqlattice_error **error);

// Reads a model from bytes. Free it with `crf_model_free`.
seqlattice_status crf_model_from_bytes(const void *data,
                                       size_t length,
                                       struct crf_model **model,
                                       struct seqlattice_error **error);

// Tags a corpus, or scores its uncertainty for active learning, or both. Its labels and weights play no part.
seqlattice_status crf_model_predict(const struct crf_model *model,
                                    const struct crf_corpus *corpus,
                                    const struct seqlattice_run_options *run,
                                    const struct crf_predictions *predictions,
                                    struct seqlattice_error **error);

// Finds up to `count` distinct label sequences for one sequence of a corpus, in order of their best paths. `count`
// is from 1 to 10,000.
//
// `labels` gets a row for each, and `labels_length` must be `count` times the sequence's length. `log_probs` has room
// for `count` values, and gets the log-probability of each one's best path; with one start state, that is usually its
// only path. `found` gets the number of rows that were filled.
seqlattice_status crf_model_n_best(const struct crf_model *model,
                                   const struct crf_corpus *corpus,
                                   size_t sequence,
                                   size_t count,
                                   const struct seqlattice_run_options *run,
                                   uint32_t *labels,
                                   size_t labels_length,
                                   double *log_probs,
                                   size_t *found,
                                   struct seqlattice_error **error);

// Evaluates an objective in one pass. The model is not changed.
seqlattice_status crf_model_evaluate(const struct crf_model *model,
                                     const struct crf_objective *objective,
                                     const struct seqlattice_run_options *run,
                                     struct crf_evaluation *evaluation,
                                     struct seqlattice_error **error);

// Sets the defaults. `size` is `sizeof *options`.
void crf_train_options_init(struct crf_train_options *options, size_t size);

// Takes L-BFGS steps from the current parameters: on `labelled`, and then with the entropy of `unlabelled` too. With
// `dev`, keeps the step that scores it best. `unlabelled`, `dev` and `report` may be NULL.
//
// The model changes once, at the end. Cancelling is a way to stop, not a failure: the completed steps are kept, and
// the status is `SEQLATTICE_OK`.
seqlattice_status crf_model_train(struct crf_model *model,
                                  const struct crf_corpus *labelled,
                                  const struct crf_corpus *unlabelled,
                                  const struct crf_corpus *dev,
                                  const struct crf_train_options *options,
                                  const struct seqlattice_run_options *run,
                                  struct crf_train_report *report,
                                  struct seqlattice_error **error);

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

// Finds the likeliest alignment of a pair with at most 2^32 cells. Its symbols are those that the model sees, after
// normalisation and case folding. A pair of probability 0 gives `SEQLATTICE_NO_PATH`. Free the result with
// `edit_alignment_free`.
seqlattice_status edit_model_align(const struct edit_model *model,
                                   struct seqlattice_string input,
                                   struct seqlattice_string output,
                                   const struct seqlattice_run_options *run,
                                   struct edit_alignment **alignment,
                                   struct seqlattice_error **error);

// The steps in order, and in `*count` how many there are. The last is `EDIT_END`. They live as long as `alignment`.
// NULL gives NULL and 0.
const struct edit_action *edit_alignment_get(const struct edit_alignment *alignment, size_t *count);

// The sum of the logarithms of the steps' probabilities. It is at most `edit_model_log_prob`, which sums over every
// alignment. NULL gives minus infinity.
double edit_alignment_log_prob(const struct edit_alignment *alignment);

// Three lines of UTF-8: the input, a mark for each step (`|` for a copy, `S`, `I` or `D`), and the output. The text
// lives as long as `alignment`. NULL gives "".
const char *edit_alignment_text(const struct edit_alignment *alignment);

// Frees an alignment.
void edit_alignment_free(struct edit_alignment *alignment);

// Gives the probability of one edit, given that the model edits and that `input` is the next input symbol. For a copy
// or a deletion, `output` is `EDIT_NO_SYMBOL`. As `input`, that gives the average that the model uses for symbols
// that it has not seen. Code points are taken as they are, without normalisation or case folding.
seqlattice_status edit_model_edit_prob(const struct edit_model *model,
                                       edit_kind kind,
                                       uint32_t input,
                                       uint32_t output,
                                       double *prob,
                                       struct seqlattice_error **error);

// Gives the probability that the model edits at all, rather than keeping the next symbol as it is or ending: at the
// start or after a kept symbol, and after an edit.
seqlattice_status edit_model_edit_rates(const struct edit_model *model,
                                        double *after_keep,
                                        double *after_edit,
                                        struct seqlattice_error **error);

// Lists every edit that training has seen, likeliest first, with the probabilities of `edit_model_edit_prob`.
// Insertions have no input. Free the list with `edit_list_free`.
seqlattice_status edit_model_edits(const struct edit_model *model,
                                   struct edit_list **edits,
                                   struct seqlattice_error **error);

// The edits, and in `*count` how many there are. They live as long as `edits`. NULL gives NULL and 0.
const struct edit_action *edit_list_get(const struct edit_list *edits, size_t *count);

// Frees a list of edits.
void edit_list_free(struct edit_list *edits);

// Gives every parameter as UTF-8 JSON with no terminator, likeliest edits first. It is for reading; a model cannot be
// loaded from it. Free it with `seqlattice_bytes_free`.
seqlattice_status edit_model_to_json(const struct edit_model *model,
                                     struct seqlattice_bytes **json,
                                     struct seqlattice_error **error);

// Draws `count` outputs independently from p(output | input); the input may be null. A seed gives the same outputs on
// any machine and with any number of threads, and a larger `count` only adds to them. The model must have an
// alphabet. Free the result with `edit_outputs_free`.
seqlattice_status edit_model_sample(const struct edit_model *model,
                                    struct seqlattice_string input,
                                    size_t count,
                                    uint64_t seed,
                                    const struct seqlattice_run_options *run,
                                    struct edit_outputs **outputs,
                                    struct seqlattice_error **error);

// Finds up to `count` of the likeliest distinct outputs, best first. `log_probs` is NULL or has `count` places, and
// gets what `edit_model_log_prob` gives for each output found.
//
// The search keeps the `beam` likeliest prefixes of each length, so it can miss an output whose prefix was not among
// them. A `beam` of 0 means 64 + 4 * `count`. Free the result with `edit_outputs_free`.
seqlattice_status edit_model_best_outputs(const struct edit_model *model,
                                          struct seqlattice_string input,
                                          size_t count,
                                          size_t beam,
                                          const struct seqlattice_run_options *run,
                                          double *log_probs,
                                          struct edit_outputs **outputs,
                                          struct seqlattice_error **error);

// The strings, and in `*count` how many there are. Text is also NUL-terminated. They live as long as `outputs`. NULL
// gives NULL and 0.
const struct seqlattice_string *edit_outputs_get(const struct edit_outputs *outputs, size_t *count);

// Frees outputs.
void edit_outputs_free(struct edit_outputs *outputs);

// Sets the defaults. `size` is `sizeof *options`.
void edit_search_options_init(struct edit_search_options *options, size_t size);

// Copies `count` candidates. `weights` is NULL for 1 each, or has `count` priors from 0 to 1e100, such as word
// counts; they need not sum to 1. A candidate of weight 0 is never a hit. Free the index with `edit_index_free`.
seqlattice_status edit_index_new(const struct edit_model *model,
                                 const struct seqlattice_string *candidates,
                                 const double *weights,
                                 size_t count,
                                 const struct seqlattice_run_options *run,
                                 struct edit_index **index,
                                 struct seqlattice_error **error);

// Frees an index. Its hits stay valid.
void edit_index_free(struct edit_index *index);

// Searches for one query, on the calling thread. Read the result as query 0 with `edit_hits_get`, and free it with
// `edit_hits_free`.
seqlattice_status edit_index_search(const struct edit_index *index,
                                    struct seqlattice_string query,
                                    const struct edit_search_options *options,
                                    struct edit_hits **hits,
                                    struct seqlattice_error **error);

// Searches for `count` queries, which threads share. Free the result with `edit_hits_free`.
seqlattice_status edit_index_search_batch(const struct edit_index *index,
                                          const struct seqlattice_string *queries,
                                          size_t count,
                                          const struct edit_search_options *options,
                                          const struct seqlattice_run_options *run,
                                          struct edit_hits **hits,
                                          struct seqlattice_error **error);

// One query's hits, best first, and in `*count` how many there are. They live as long as `hits`. NULL, or a query
// past the last, gives NULL and 0.
const struct edit_hit *edit_hits_get(const struct edit_hits *hits, size_t query, size_t *count);

// Frees hits.
void edit_hits_free(struct edit_hits *hits);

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
seqlattice_status edit_model_get_info(const struct edit_model *model,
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
