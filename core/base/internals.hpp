#pragma once

#include <utility>

namespace tegula::detail {

/// The one friend of the public classes, through which the library reaches what users cannot.
struct Internals {
  static const auto& context(const auto& runtime) { return runtime.context_; }
  static const auto& pending(const auto& future) { return future.pending_; }
  static const auto& plan(const auto& analysis) { return analysis.plan_; }
  static auto arrays(const auto& indices) { return std::pair{indices.narrow_, indices.wide_}; }
  static decltype(auto) storage(const auto& matrix) { return matrix.storage(); }
  static const auto& form(const auto& matrix) { return matrix.form(); }
  static const auto& tiles(const auto& matrix) { return matrix.tiles(); }

  template <class Public>
  static Public make(auto&&... arguments) {
    return Public(std::forward<decltype(arguments)>(arguments)...);
  }
};

}  // namespace tegula::detail
