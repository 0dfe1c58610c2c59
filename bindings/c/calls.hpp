#pragma once

// What each call of C does around its work.

#include <mutex>
#include <variant>

#include "bindings/c/conversions.hpp"

namespace tegula::detail {

// Noting a failure must not allocate.
inline thread_local std::array<char, 1024> last_message{};

int status_of(const auto& work) noexcept {
  const auto failed = [](int status, const char* cause) {
    std::snprintf(last_message.data(), last_message.size(), "%s", cause);
    return status;
  };
  try {
    work();
    return TEGULA_SUCCESS;
  } catch (const NumericalFailure& error) {
    return failed(TEGULA_NUMERICAL_FAILURE, error.what());
  } catch (const InvalidInput& error) {
    return failed(TEGULA_INVALID_INPUT, error.what());
  } catch (const OutOfResources& error) {
    return failed(TEGULA_OUT_OF_RESOURCES, error.what());
  } catch (const std::bad_alloc&) {
    return failed(TEGULA_OUT_OF_RESOURCES, "out of memory");
  } catch (const std::exception& error) {
    return failed(TEGULA_TASK_FAILED, error.what());
  }
}

void with_type(int type, const auto& use) {
  const int place = place_among(type, TEGULA_FLOAT, TEGULA_COMPLEX_DOUBLE, "type");
  if (place < 2) return place == 0 ? use(float{}) : use(double{});
  place == 2 ? use(std::complex<float>{}) : use(std::complex<double>{});
}

/// A factor of any type. Threads may share it, and take turns.
template <template <class> class Of>
struct SharedFactor {
  mutable std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>> of_any_type;
  mutable std::mutex one_at_a_time = {};
};

int with_factor(const auto* factor, const auto& work) {
  return status_of([&] {
    const std::lock_guard lock(not_null(factor, "factor")->one_at_a_time);
    std::visit(work, factor->of_any_type);
  });
}

}  // namespace tegula::detail
