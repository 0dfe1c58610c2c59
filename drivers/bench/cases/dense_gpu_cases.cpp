#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "drivers/bench/case.hpp"
#include "drivers/bench/peers/cusolver_peer.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

Trial untraced(Trial trial) {
  trial.trace.clear();
  return trial;
}

Trial without_cores(Trial trial) {
  trial.runtime.cpus = 0;
  return trial;
}

/// The test matrix in a device array, which all contestants factor in turn.
class Resident {
 public:
  explicit Resident(const Trial& trial) : a_(trial.n), peer_(trial.n) {}

  Measurement tegula(const Trial& trial, std::string name = "Tegula") {
    Measurement result = measure_dense(trial, peer_.array(), nullptr, [&] { reset(); });
    result.name = std::move(name);
    result.error = backward_error();
    return result;
  }

  Measurement cusolver(const Trial& trial) {
    const auto factor = [&] {
      peer_.factor();
      peer_.wait();
    };
    return {"cusolverDnXpotrf",
            median_seconds(
                trial, [&] { reset(); }, factor),
            backward_error()};
  }

  Measurement solve_by_tegula(const Trial& trial) {
    TegulaTimer timer(trial);
    const Cholesky<double> factor = factored(timer.runtime(), trial);
    std::optional<TileMatrix<double>> b;
    const auto begin = [&] {
      reset_vector();
      b = copy(TileMatrix<double>::view(timer.runtime(), peer_.vector(), trial.n, 1, trial.n,
                                        {.tile = trial.tile}));
      b->wait();
    };
    Measurement result = timer.measure(begin, [&] {
      factor.solve(*b);
      b->wait();
    });
    b->copy_to(peer_.vector(), trial.n);
    result.error = error_of_vector();
    return result;
  }

  /// With the factor that the array holds.
  Measurement solve_by_cusolver(const Trial& trial) {
    const auto solve = [&] {
      peer_.solve();
      peer_.wait();
    };
    return {"cusolverDnXpotrs",
            median_seconds(
                trial, [&] { reset_vector(); }, solve),
            error_of_vector()};
  }

  Measurement inverse_by_tegula(const Trial& trial) {
    TegulaTimer timer(trial);
    std::optional<Cholesky<double>> factor;
    const auto begin = [&] { factor = factored(timer.runtime(), trial); };
    Measurement result = timer.measure(begin, [&] { inverse(std::move(*factor)).wait(); });
    result.error = backward_error(&CusolverPeer::multiply);
    return result;
  }

  Measurement inverse_by_cusolver(const Trial& trial) {
    const auto begin = [&] {
      reset();
      peer_.factor();
      peer_.wait();
    };
    const auto invert = [&] {
      peer_.invert();
      peer_.wait();
    };
    return {"cusolverDnDpotri", median_seconds(trial, begin, invert),
            backward_error(&CusolverPeer::multiply)};
  }

 private:
  void reset() { a_.fill_on_gpu(peer_.array(), a_.order()); }

  void reset_vector() {
    peer_.copy_vector_in(a_.right_hand_side());
    peer_.wait();
  }

  Cholesky<double> factored(Runtime& runtime, const Trial& trial) {
    reset();
    auto factor = cholesky(TileMatrix<double>::view(runtime, peer_.array(), trial.n, trial.n, trial.n,
                                                    {Structure::hermitian_lower, trial.tile}));
    factor.factor().wait();
    return factor;
  }

  double backward_error(void (CusolverPeer::*apply_inverse)() = &CusolverPeer::solve) {
    reset_vector();
    (peer_.*apply_inverse)();
    return error_of_vector();
  }

  double error_of_vector() {
    std::vector<double> x(a_.order());
    peer_.copy_vector_out(x);
    peer_.wait();
    return a_.backward_error(x);
  }

  TestMatrix a_;
  CusolverPeer peer_;
};

/// The test matrix in a host array, to which the factor returns, as does the answer to a host vector.
class FromHost {
 public:
  explicit FromHost(const Trial& trial)
      : trial_(trial), a_(trial.n), array_(host_array(trial.n, trial.n)), x_(trial.n) {
    reset();
  }

  [[nodiscard]] std::shared_ptr<void> pin() const {
    check(cudaHostRegister(array_.get(), trial_.n * trial_.n * sizeof(double), cudaHostRegisterDefault));
    return {array_.get(), cudaHostUnregister};
  }

  Measurement tegula(std::optional<Index> gpu_memory = std::nullopt) {
    Trial trial = trial_;
    if (gpu_memory) trial.runtime.gpu_memory = gpu_memory;
    Measurement result = measure_dense(trial, array_.get(), x_.data(), [&] { reset(); });
    result.error = backward_error();
    return result;
  }

  Measurement cusolver(std::string name, bool pins_first) {
    CusolverPeer peer(trial_.n);
    const auto solve = [&] {
      const std::shared_ptr<void> pinned = pins_first ? pin() : nullptr;
      peer.copy_triangle_in(array_.get());
      peer.factor();
      peer.copy_vector_in(x_);
      peer.solve();
      peer.copy_vector_out(x_);
      peer.copy_triangle_out(array_.get());
      peer.wait();
    };
    return {std::move(name),
            median_seconds(
                trial_, [&] { reset(); }, solve),
            backward_error()};
  }

 private:
  void reset() {
    a_.fill(array_.get(), a_.order());
    std::ranges::copy(a_.right_hand_side(), x_.begin());
  }

  [[nodiscard]] double backward_error() const {
    const double of_answer = a_.backward_error(x_);
    const double of_factor = a_.backward_error_of_factor(array_.get(), a_.order());
    return of_answer > of_factor || std::isnan(of_answer) ? of_answer : of_factor;
  }

  Trial trial_;
  TestMatrix a_;
  std::shared_ptr<double> array_;
  std::vector<double> x_;
};

std::vector<Measurement> factor_on_gpu(const Trial& trial) {
  Resident matrix(trial);
  std::vector results{matrix.tegula(without_cores(on_one_gpu(trial)))};
  if (trial.with_peers) results.push_back(matrix.cusolver(trial));
  return results;
}

std::vector<Measurement> factor_on_cores_and_gpu(const Trial& trial) {
  Resident matrix(trial);
  std::vector results{matrix.tegula(on_one_gpu(trial))};
  if (trial.with_peers)
    results.push_back(matrix.tegula(untraced(without_cores(on_one_gpu(trial))), "Tegula, GPU alone"));
  return results;
}

std::vector<Measurement> solve_on_gpu(const Trial& trial) {
  Resident matrix(trial);
  std::vector results{matrix.solve_by_tegula(on_one_gpu(trial))};
  if (trial.with_peers) results.push_back(matrix.solve_by_cusolver(trial));
  return results;
}

std::vector<Measurement> invert_on_gpu(const Trial& trial) {
  Resident matrix(trial);
  std::vector results{matrix.inverse_by_tegula(on_one_gpu(trial))};
  if (trial.with_peers) results.push_back(matrix.inverse_by_cusolver(trial));
  return results;
}

std::vector<Measurement> factor_traced(const Trial& trial) {
  const std::filesystem::path scratch =
      std::filesystem::temp_directory_path() / ("tegula-" + std::to_string(getpid()) + ".json");
  Resident matrix(trial);
  Trial traced = on_one_gpu(trial);
  if (traced.trace.empty()) traced.trace = scratch;
  std::vector results{matrix.tegula(traced)};
  std::filesystem::remove(scratch);
  if (trial.with_peers) results.push_back(matrix.tegula(untraced(traced), "Tegula, not traced"));
  return results;
}

std::vector<Measurement> solve_from_pinned(const Trial& trial) {
  FromHost matrix(on_one_gpu(trial));
  const std::shared_ptr<void> pinned = matrix.pin();
  std::vector results{matrix.tegula()};
  if (trial.with_peers) results.push_back(matrix.cusolver("copies and cuSOLVER", false));
  return results;
}

std::vector<Measurement> solve_within_cap(const Trial& trial) {
  FromHost matrix(on_one_gpu(trial));
  const std::shared_ptr<void> pinned = matrix.pin();
  std::vector results{matrix.tegula(part_of_triangle(trial.n, 0.5))};
  if (trial.with_peers) results.emplace_back(matrix.tegula()).name = "Tegula, not capped";
  return results;
}

std::vector<Measurement> solve_from_pageable(const Trial& trial) {
  FromHost matrix(on_one_gpu(trial));
  std::vector results{matrix.tegula()};
  if (!trial.with_peers) return results;
  results.push_back(matrix.cusolver("copies and cuSOLVER", false));
  results.push_back(matrix.cusolver("cudaHostRegister first", true));
  return results;
}

}  // namespace

std::vector<Case> dense_gpu_cases() {
  const std::vector<Index> sizes{8192, 16384, 32768, 65536};
  constexpr Index judged = 32768;
  return {
      {"dense-gpu",
       "factor a device array on the GPU alone",
       sizes,
       true,
       {{8192, 1.0}, {16384, 1.05}, {32768, 1.4}, {65536, 1.7}},
       factor_on_gpu},
      {"dense-hybrid", "the same with cores and GPU", sizes, true, {{judged, 0.97}}, factor_on_cores_and_gpu},
      {"dense-traced",
       "the same while a trace is recorded",
       {8192, judged},
       true,
       {{judged, 0.98}},
       factor_traced},
      {"dense-pinned",
       "factor and solve from, and back to, a pinned host array",
       sizes,
       true,
       {{judged, 1.4}},
       solve_from_pinned},
      {"dense-pageable", "the same with a pageable array", sizes, true, {{judged, 2}}, solve_from_pageable},
      {"dense-capped",
       "dense-pinned with room for half the triangle on the GPU",
       {65536},
       true,
       {{65536, 0.85}},
       solve_within_cap},
      {"dense-solve",
       "solve for a device vector from the factor",
       {8192, 16384, judged},
       true,
       {{judged, 1.5}},
       solve_on_gpu},
      {"dense-inverse",
       "invert a device array from its factor",
       {8192, 16384, judged},
       true,
       {{judged, 1.8}},
       invert_on_gpu}};
}

}  // namespace tegula::detail
