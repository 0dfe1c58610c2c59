#pragma once

/// \file
/// Results that tasks are still computing.

#include <functional>
#include <future>
#include <memory>
#include <type_traits>
#include <utility>

#include "tegula/error.hpp"

namespace tegula {

namespace detail {
struct Internals;
class Pending;
TEGULA_EXPORT bool has_ended(const Pending& pending);
TEGULA_EXPORT std::shared_ptr<const Pending> continued(const std::shared_ptr<const Pending>& pending,
                                                       std::function<void()> callback);
TEGULA_EXPORT void run_callback(const Pending& pending);
}  // namespace detail

/// A value that tasks are computing. It may outlive the matrices that it comes from. Each thread needs its
/// own copy.
template <class T>
class [[nodiscard]] Future {
 public:
  /// Whether the work has ended or failed, on all ranks. It does not wait for tasks. On several ranks it is
  /// collective.
  [[nodiscard]] bool ready() const {
    require_value();
    return !pending_ || has_ended(*pending_);
  }

  /// Waits, and gives the value or throws the first failure among the calls that led to it. It may be called
  /// again.
  T get() {
    require_value();
    if (pending_) {
      run_callback(*pending_);
      if constexpr (std::is_void_v<T>) {
        wait_();
        wait_ = [] {};
      } else {
        wait_ = [value = wait_()] { return value; };
      }
      pending_ = nullptr;
    }
    return wait_();
  }

  /// Calls `callback` with a copy of this future once that is ready. Gives a future of what the callback
  /// returns, which must be copyable, or throws. If you drop that future, what the callback throws is lost.
  /// The callback may call Tegula and wait, but must not destroy the runtime.
  ///
  /// On one rank, callbacks run in turn on a thread of the runtime, or on a thread that asks for their result
  /// first. On several ranks, a callback runs in ready() or get() of the new future, or else in the runtime's
  /// destructor. After get() on this future, or once the runtime is gone, it runs in this call.
  template <class Callback>
  Future<std::invoke_result_t<Callback&, Future>> then(Callback callback) const {
    using Result = std::invoke_result_t<Callback&, Future>;
    require_value();
    const auto call = std::make_shared<std::packaged_task<Result()>>(
        [self = *this, callback = std::move(callback)]() mutable { return callback(std::move(self)); });
    const std::shared_future<Result> result = call->get_future();
    return {continued(pending_, [call] { (*call)(); }), [result] { return result.get(); }};
  }

 private:
  friend struct detail::Internals;
  template <class>
  friend class Future;

  Future(std::shared_ptr<const detail::Pending> pending, std::function<T()> wait)
      : pending_(std::move(pending)), wait_(std::move(wait)) {}
  void require_value() const {
    if (!wait_) throw InvalidInput("the future, or the factor that gave it, was moved from");
  }

  /// Null once the value is known.
  std::shared_ptr<const detail::Pending> pending_;
  std::function<T()> wait_;
};

}  // namespace tegula
