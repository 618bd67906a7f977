// Makes an argument of any type in the C API from a stream of bytes. Most are sensible and some are bad in a way that
// the library can see. None lies: every array is longer than any length that could be true of it.
#pragma once

#include <seqlattice.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <vector>

template <class T>
struct Type {};

template <class T, class = void>
constexpr bool is_handle = std::is_class_v<T>;
template <class T>
constexpr bool is_handle<T, std::void_t<decltype(sizeof(T))>> = false;

template <class T>
inline std::vector<T *> live_handles;

class Arguments {
   public:
    // A sequence has up to three tokens of three features.
    static constexpr size_t longest = 56, capacity = 9 * longest;
    // The length that most arrays of a call share.
    size_t usual_length = 0;
    // The last size that the library returned, which a later call may need.
    size_t learned_length = 0;
    std::vector<double *> outputs;
    std::vector<void (*)()> adoptions;

    Arguments(const uint8_t *bytes, size_t length) : next(bytes), end(bytes + length) {}
    bool exhausted() const { return next == end; }
    unsigned below(unsigned bound) { return exhausted() ? 0 : *next++ % bound; }
    bool rarely() { return below(32) == 31; }

    void start_call() {
        storage.clear(), outputs.clear(), adoptions.clear();
        usual_length = below(5);
    }

    template <class T>
    T get() {
        return make(Type<T>{});
    }

   private:
    const uint8_t *next, *end;
    std::vector<std::shared_ptr<void>> storage;

    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

    template <class T>
    T *keep(std::vector<T> items) {
        auto kept = std::make_shared<std::vector<T>>(std::move(items));
        storage.push_back(kept);
        return kept->data();
    }

    // A few items, repeated to fill the capacity.
    template <class Make>
    auto array(Make item) {
        std::vector<decltype(item())> items;
        for (size_t period = 1 + below(7); items.size() < capacity;) {
            items.push_back(items.size() < period ? item() : items[items.size() - period]);
        }
        return rarely() ? nullptr : keep(std::move(items));
    }

    const uint32_t *counts() {
        return array([&] { return uint32_t{below(4)}; });
    }

    template <class... T>
    void fill(T &...fields) {
        ((fields = get<T>()), ...);
    }

    template <class... T>
    void fill_some(T &...fields) {
        ((fields = below(4) == 3 ? get<T>() : fields), ...);
    }

    template <class T>
    T sized(void (*init)(T *, size_t) = nullptr) {
        T value{};
        if (init) init(&value, sizeof value);
        value.size = rarely() ? pick<size_t>({0, 1, 8}) : sizeof value;
        return value;
    }

    uint8_t make(Type<uint8_t>) { return rarely() ? 255 : below(2); }
    uint32_t make(Type<uint32_t>) { return rarely() ? pick<uint32_t>({9, 77, 1u << 31, UINT32_MAX}) : below(3); }

    size_t make(Type<size_t>) {
        if (rarely()) return pick<size_t>({SIZE_MAX, SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 2});
        return pick<size_t>({usual_length, usual_length, usual_length, below(17), learned_length % longest});
    }

    double make(Type<double>) {
        if (rarely()) return pick<double>({NAN, INFINITY, -INFINITY, 1e308, -1e308});
        if (rarely()) return pick<double>({1e100, -1e100, 1e30, -1e30, 1e-30, 5e-324, 800, -800});
        return rarely() ? -1.5 : below(9) / 4.0;
    }

    // Also a file's name, so each is relative.
    const char *make(Type<const char *>) {
        if (rarely()) return pick<const char *>({nullptr, "", "\xff", "a\xc3", "\xed\xa0\x80", "absent/file"});
        return pick<const char *>({"a", "ab", "ba", "e\u0301", "\u00e9", "\u5361\U0001F600", "\"\\\n", "abracadabra"});
    }

    seqlattice_string make(Type<seqlattice_string>) {
        seqlattice_string string = seqlattice_text(get<const char *>());
        if (usual_length == 3) string = seqlattice_symbols(get<const uint32_t *>(), get<size_t>());
        if (rarely()) string.form = pick<uint32_t>({SEQLATTICE_STRING_NULL, 3, UINT32_MAX});
        if (rarely()) string.length = SIZE_MAX;
        return string;
    }

    seqlattice_values values(size_t length) { return {get<const double *>(), rarely() ? get<size_t>() : length}; }
    seqlattice_buffer make(Type<seqlattice_buffer>) { return {get<double *>(), get<size_t>()}; }
    seqlattice_index_buffer make(Type<seqlattice_index_buffer>) { return {get<uint32_t *>(), get<size_t>()}; }
    entropy_arc make(Type<entropy_arc>) { return {get<uint32_t>(), get<uint32_t>()}; }
    crf_arc make(Type<crf_arc>) { return {get<uint32_t>(), get<uint32_t>(), get<uint32_t>()}; }

    seqlattice_run_options make(Type<seqlattice_run_options>) {
        auto run = sized(seqlattice_run_options_init);
        fill(run.threads);
        if (below(4) == 3) run.progress = [](const seqlattice_progress *at, void *) { return int{at->iteration > 1}; };
        return run;
    }

    edit_model_options make(Type<edit_model_options>) {
        auto options = sized(edit_model_options_init);
        if (below(3) == 2) fill(options.input_size, options.output_size);
        fill_some(options.kind, options.grows, options.normalize, options.fold_case, options.smoothing);
        fill_some(options.characters);
        return options;
    }

    edit_train_options make(Type<edit_train_options>) {
        auto options = sized(edit_train_options_init);
        options.max_iterations = below(6);
        fill_some(options.tolerance, options.patience);
        return options;
    }

    edit_search_options make(Type<edit_search_options>) {
        auto options = sized(edit_search_options_init);
        fill_some(options.limit, options.min_score);
        return options;
    }

    entropy_lattice make(Type<entropy_lattice>) {
        auto lattice = sized<entropy_lattice>();
        fill(lattice.length, lattice.state_count);
        if (below(2)) fill(lattice.arcs, lattice.arc_count);
        size_t states = lattice.state_count % 9, length = lattice.length % 7;
        size_t arcs = lattice.arcs ? lattice.arc_count % 17 : states * states;
        unsigned form = below(3);
        if (form == 0 || rarely()) lattice.arc_scores = values(length * arcs);
        if (form == 1) lattice.emissions = values(length * states), lattice.transitions = values(arcs);
        if (form == 2) lattice.gammas = values((length + 1) * states), lattice.xis = values(length * arcs);
        if (below(4) == 3) lattice.initial_scores = values(states), lattice.final_scores = values(states);
        return lattice;
    }

    crf_sequences make(Type<crf_sequences>) {
        auto data = sized<crf_sequences>();
        data.count = get<size_t>(), data.lengths = counts(), data.feature_counts = counts();
        if (usual_length != 3 || rarely()) fill(data.feature_names, data.label_names);
        if (usual_length == 3 || rarely()) fill(data.features, data.labels);
        fill_some(data.values, data.weights);
        return data;
    }

    crf_structure make(Type<crf_structure>) {
        auto structure = sized<crf_structure>();
        for (uint32_t *count : {&structure.state_count, &structure.label_count, &structure.feature_count}) {
            *count = rarely() ? pick<uint32_t>({0, UINT32_MAX}) : 3;
        }
        fill(structure.arc_count, structure.arcs, structure.arc_sets, structure.set_count, structure.set_features);
        structure.arc_set_counts = counts();
        structure.set_sizes = array([&] { return pick<uint32_t>({CRF_DENSE_SET, CRF_DENSE_SET, 0, 1, 2}); });
        fill_some(structure.feature_names, structure.label_names);
        return structure;
    }

    crf_objective make(Type<crf_objective>) {
        auto objective = sized<crf_objective>();
        fill(objective.labelled, objective.inverse_variance);
        fill_some(objective.unlabelled, objective.entropy_weight);
        if (below(4) == 3) objective.parameters = values(learned_length % longest);
        return objective;
    }

    crf_train_options make(Type<crf_train_options>) {
        auto options = sized(crf_train_options_init);
        options.max_iterations = below(6);
        fill_some(options.variance, options.l1, options.entropy_weight, options.tolerance, options.patience);
        fill_some(options.supervised_first);
        return options;
    }

    crf_predictions make(Type<crf_predictions>) {
        auto wanted = sized<crf_predictions>();
        fill_some(wanted.labels, wanted.marginals, wanted.token_entropies, wanted.sequence_entropies);
        fill_some(wanted.span_entropies, wanted.span_length);
        return wanted;
    }

    // Its buffers differ from item to item, since outputs must not overlap.
    entropy_results *make(Type<entropy_results *>) {
        static entropy_results *made;
        made = keep(std::vector<entropy_results>(capacity));
        for (size_t k = 0; k < std::min<size_t>(usual_length + 1, 4); k++) {
            auto &wanted = made[k] = sized<entropy_results>();
            fill(wanted.want_spans);
            auto *buffer = pick({&wanted.arc_gradient, &wanted.transition_gradient, &wanted.state_gradient,
                                 &wanted.initial_gradient, &wanted.final_gradient, &wanted.forward_entropies,
                                 &wanted.backward_entropies, &wanted.state_marginals, &wanted.arc_marginals,
                                 &wanted.position_entropies});
            fill_some(*buffer, *pick({&wanted.best_states, &wanted.best_arcs}));
        }
        adoptions.push_back([] {
            for (size_t k = 0; k < capacity; k++) {
                if (made[k].spans) live_handles<entropy_spans>.push_back(made[k].spans);
            }
        });
        return rarely() ? nullptr : made;
    }

    crf_evaluation *make(Type<crf_evaluation *>) {
        crf_evaluation *evaluation = keep(std::vector{sized<crf_evaluation>()});
        fill_some(evaluation->gradient);
        outputs.push_back(&evaluation->value);
        return rarely() ? nullptr : evaluation;
    }

    // An input array, or a handle.
    template <class T>
    const T *make(Type<const T *>) {
        if constexpr (is_handle<T>) {
            return get<T *>();
        } else if constexpr (sizeof(T) > sizeof(seqlattice_string) && !std::is_same_v<T, entropy_lattice>) {
            return below(8) == 7 ? nullptr : keep(std::vector{get<T>()});
        } else {
            return array([&] { return get<T>(); });
        }
    }

    template <class T>
    T *const *make(Type<T *const *>) {
        return array([&] { return get<T *>(); });
    }

    // An output, or a handle.
    template <class T>
    T *make(Type<T *>) {
        if (rarely()) return nullptr;
        if constexpr (is_handle<T>) {
            auto &live = live_handles<T>;
            return live.empty() ? nullptr : live[live.size() - 1 - below(2) * below(std::min<size_t>(live.size(), 9))];
        } else if constexpr (std::is_class_v<T>) {
            return keep(std::vector{sized<T>()});
        } else {
            T *output = keep(std::vector<T>(longest * longest));
            if constexpr (std::is_same_v<T, double>) {
                for (size_t k = 0; k < 64; k++) outputs.push_back(output + k);
            }
            return output;
        }
    }

    // Where a new handle goes.
    template <class T>
    T **make(Type<T **>) {
        static T *made;
        made = nullptr;
        adoptions.push_back([] {
            if (made) live_handles<T>.push_back(made);
        });
        return rarely() ? nullptr : &made;
    }
};
