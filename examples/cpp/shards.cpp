// Trains on shards, as separate machines would, with handles that free themselves and errors as exceptions.
#include <seqlattice.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

namespace {

struct Free {
    void operator()(edit_model *model) const { edit_model_free(model); }
    void operator()(edit_corpus *corpus) const { edit_corpus_free(corpus); }
    void operator()(edit_counts *counts) const { edit_counts_free(counts); }
    void operator()(seqlattice_error *error) const { seqlattice_error_free(error); }
};

template <class T>
using Handle = std::unique_ptr<T, Free>;

// Calls a function with its trailing error argument, and throws if it fails.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
    seqlattice_error *error = nullptr;
    if (function(arguments..., &error) != SEQLATTICE_OK)
        throw std::runtime_error(seqlattice_error_message(Handle<seqlattice_error>(error).get()));
}

// Calls a function whose last result is a new handle.
template <class T, class Function, class... Arguments>
Handle<T> make(Function function, Arguments... arguments) {
    T *handle = nullptr;
    call(function, arguments..., &handle);
    return Handle<T>(handle);
}

seqlattice_string text(std::string_view view) { return {view.data(), view.size(), SEQLATTICE_STRING_TEXT}; }

using Pairs = std::vector<std::pair<std::string_view, std::string_view>>;

Handle<edit_corpus> corpus_of(const edit_model *model, const Pairs &pairs) {
    std::vector<seqlattice_string> inputs, outputs;
    for (const auto &[input, output] : pairs) {
        inputs.push_back(text(input));
        outputs.push_back(text(output));
    }
    return make<edit_corpus>(edit_corpus_new, model, inputs.data(), outputs.data(), nullptr, pairs.size());
}

} // namespace

int main() try {
    const auto model = make<edit_model>(edit_model_new, nullptr);
    const auto east = corpus_of(model.get(), {{"organise", "organize"}, {"realise", "realize"}, {"colour", "color"}});
    const auto west = corpus_of(model.get(), {{"analyse", "analyze"}, {"flavour", "flavor"}, {"honour", "honor"}});

    for (int step = 1; step <= 5; step++) {
        const auto east_counts = make<edit_counts>(edit_model_expected_counts, model.get(), east.get(), nullptr);
        const auto west_counts = make<edit_counts>(edit_model_expected_counts, model.get(), west.get(), nullptr);
        const std::vector<edit_counts *> parts{east_counts.get(), west_counts.get()};
        const auto sum = make<edit_counts>(edit_counts_merge, parts.data(), parts.size());
        call(edit_model_apply_counts, model.get(), sum.get());
        double log_likelihood;
        call(edit_counts_totals, sum.get(), nullptr, &log_likelihood);
        std::cout << "step " << step << ": log-likelihood " << log_likelihood << '\n';
    }
    for (const auto output : {"finalize", "finalice"}) {
        double log_prob;
        call(edit_model_log_prob, model.get(), text("finalise"), text(output), &log_prob);
        std::cout << "ln p(" << output << " | finalise) = " << log_prob << '\n';
    }
} catch (const std::exception &failure) {
    std::cerr << "shards: " << failure.what() << '\n';
    return 1;
}
