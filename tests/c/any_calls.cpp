// Calls every export in any order, with any arguments. No call may crash, leak, report an internal error, fail without
// a message or give NaN. The tests feed this seeded bytes, and the fuzzer its own. It writes to the current folder.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <tuple>

#include "arguments.hpp"

namespace {

struct Export {
    const char *name;
    // Returns whether the library accepted the call.
    std::function<bool(Arguments &)> call;
    bool can_fail;
    size_t accepted = 0, refused = 0;
};

const char *current = "";

void require(bool holds, const char *what) {
    if (holds) return;
    std::fprintf(stderr, "%s: %s\n", current, what);
    std::abort();
}

// `call` takes the place for an error.
template <class Call>
bool checked(Arguments &arguments, Call call) {
    seqlattice_error *error = nullptr;
    bool wants_error = !arguments.rarely();
    seqlattice_status status = call(wants_error ? &error : nullptr);
    require(status != SEQLATTICE_INTERNAL_ERROR, seqlattice_error_message(error));
    require((error != nullptr) == (status != SEQLATTICE_OK && wants_error), "the status and the error disagree");
    require(!error || std::strlen(seqlattice_error_message(error)) > 8, "the message is too short to name a cause");
    seqlattice_error_free(error);
    for (auto adopt : arguments.adoptions) adopt();
    for (double *output : arguments.outputs) require(status != SEQLATTICE_OK || !std::isnan(*output), "gave NaN");
    return status == SEQLATTICE_OK;
}

template <class... T, size_t... Index>
bool call_with_error(seqlattice_status (*function)(T...), Arguments &arguments, std::index_sequence<Index...>) {
    std::tuple values{arguments.get<std::tuple_element_t<Index, std::tuple<T...>>>()...};
    return checked(arguments, [&](seqlattice_error **error) { return function(std::get<Index>(values)..., error); });
}

template <class... T>
Export any_call(const char *name, seqlattice_status (*function)(T...)) {
    auto all_but_error = std::make_index_sequence<sizeof...(T) - 1>{};
    return {name, [=](Arguments &arguments) { return call_with_error(function, arguments, all_but_error); }, true};
}

template <class Result, class... T>
Export any_call(const char *name, Result (*function)(T...)) {
    auto call = [=](Arguments &arguments) {
        Result result = std::apply(function, std::tuple<T...>{arguments.get<T>()...});
        if constexpr (std::is_same_v<Result, size_t>) arguments.learned_length = result;
        if constexpr (std::is_same_v<Result, double>) require(!std::isnan(result), "gave NaN");
        if constexpr (std::is_same_v<Result, const char *>) arguments.learned_length += result && std::strlen(result);
        return (void)result, true;
    };
    return {name, call, false};
}

template <class T>
Export any_call(const char *name, void (*init)(T *, size_t)) {
    auto call = [=](Arguments &arguments) {
        auto options = std::make_unique<T>();
        init(arguments.rarely() ? nullptr : options.get(), sizeof(T) - arguments.below(sizeof(T) + 1));
        return true;
    };
    return {name, call, false};
}

template <class T>
Export any_call(const char *name, seqlattice_status (*from_bytes)(const void *, size_t, T **, seqlattice_error **)) {
    auto call = [=](Arguments &arguments) {
        auto *bytes = arguments.get<const seqlattice_bytes *>();
        size_t length = arguments.rarely() ? SIZE_MAX : seqlattice_bytes_length(bytes) >> arguments.rarely();
        T **made = arguments.get<T **>();
        return checked(arguments,
                       [&](auto error) { return from_bytes(seqlattice_bytes_data(bytes), length, made, error); });
    };
    return {name, call, true};
}

std::vector<std::function<void()>> sweepers;

template <class T>
Export any_call(const char *name, void (*release)(T *)) {
    auto free_oldest = [=] {
        auto &live = live_handles<T>;
        release(live.empty() ? nullptr : live.front());
        if (!live.empty()) live.erase(live.begin());
        return !live.empty();
    };
    sweepers.push_back([=] { while (free_oldest()); });
    return {name, [=](Arguments &arguments) { return arguments.below(4) < 3 || (free_oldest(), true); }, false};
}

#define EXPORT(name) any_call(#name, name),
std::vector<Export> exports = {
#include "../fixtures/exports.inc"
};

} // namespace

extern "C" void make_any_calls(const uint8_t *bytes, size_t length) {
    for (Arguments arguments(bytes, length); !arguments.exhausted();) {
        Export &chosen = exports[arguments.below(exports.size())];
        current = chosen.name;
        arguments.start_call();
        (chosen.call(arguments) ? chosen.accepted : chosen.refused)++;
    }
    for (auto &sweep : sweepers) sweep();
}

#ifndef FUZZING
// Goes on until every export has been both accepted and, if it can be, refused.
int main() {
    std::mt19937 random(1);
    std::vector<uint8_t> bytes(100000);
    auto untested = [](const Export &each) { return !each.accepted || (each.can_fail && !each.refused); };
    for (int round = 1;; round++) {
        std::generate(bytes.begin(), bytes.end(), std::ref(random));
        make_any_calls(bytes.data(), bytes.size());
        auto left = std::find_if(exports.begin(), exports.end(), untested);
        if (left == exports.end() && round >= 5) return 0;
        if (left != exports.end()) current = left->name, require(round < 200, "was never accepted, or never refused");
    }
}
#endif
