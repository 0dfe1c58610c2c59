#pragma once

#include <vector>

#include "core/base/internals.hpp"
#include "core/tasks/callbacks.hpp"
#include "core/tasks/lineage.hpp"
#include "tegula/future.hpp"

namespace tegula::detail {

/// What stands between a future and its value.
class Pending {
 public:
  std::shared_ptr<Context> context;
  /// Any of them may be null.
  std::vector<std::shared_ptr<Lineage>> calls;
  std::shared_ptr<Callback> callback = nullptr;
};

/// `wait` waits for the calls, and gives the value.
template <class Wait>
auto future_of(Pending pending, Wait wait) {
  return Internals::make<Future<std::invoke_result_t<Wait&>>>(
      std::make_shared<const Pending>(std::move(pending)), std::move(wait));
}

/// A function of the future's value, which whoever gets it computes.
template <class T, class Function>
auto mapped(const Future<T>& future, Function function) {
  return Internals::make<Future<std::invoke_result_t<Function&, T>>>(
      Internals::pending(future), [of = future, function]() mutable { return function(of.get()); });
}

}  // namespace tegula::detail
