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
