#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tegula::detail {

/// Sets environment variables, for libraries that take settings no other way, and puts them back.
class ScopedEnvironment {
 public:
  ScopedEnvironment() = default;
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment() {
    for (; !saved_.empty(); saved_.pop_back()) apply(saved_.back().first, saved_.back().second);
  }

  /// Without a value, removes the variable.
  void set(const std::string& name, const std::optional<std::string>& value) {
    const char* old = std::getenv(name.c_str());
    saved_.emplace_back(name, old == nullptr ? std::nullopt : std::optional<std::string>(old));
    apply(name, value);
  }

  /// Leaves the user's own value in place.
  void suggest(const std::string& name, const std::string& value) {
    if (std::getenv(name.c_str()) == nullptr) set(name, value);
  }

 private:
  static void apply(const std::string& name, const std::optional<std::string>& value);

  std::vector<std::pair<std::string, std::optional<std::string>>> saved_;
};

}  // namespace tegula::detail
