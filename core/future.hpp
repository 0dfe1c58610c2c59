#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "tegula/core/error.hpp"

namespace tegula {

/// A value that tasks are computing. It may outlive the matrices that it comes from.
template <class T>
class [[nodiscard]] Future {
 public:
  explicit Future(std::function<T()> wait) : wait_(std::move(wait)) {}

  /// Waits for the value, or throws the first failure among the calls that led to it.
  T get() {
    if (!value_) {
      if (!wait_) throw InvalidInput("the future, or the factor that gave it, was moved from");
      value_ = wait_();
      wait_ = nullptr;
    }
    return *value_;
  }

 private:
  std::function<T()> wait_;
  std::optional<T> value_;
};

}  // namespace tegula
