#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/json.hpp"
#include "core/mpi/communicator.hpp"
#include "tegula/cholesky.hpp"
#include "tegula/lu.hpp"

namespace tegula::detail {

/// How a case is to be run.
struct Trial {
  Index n = 0;
  int repeats = 0;
  bool with_peers = true;
  RuntimeOptions runtime;
  Index tile = 0;
  /// For the cases that are free to reorder.
  Ordering ordering = Ordering::automatic;
  /// If not empty, where each of Tegula's runs records its tasks, so that the last one's remain.
  std::string trace;
  /// For the case that takes any.
  double condition = 0;
  /// If not empty, the file for the cases that take one.
  std::string matrix;
  const Communicator* ranks = nullptr;
  Arithmetic arithmetic = Arithmetic::automatic;
};

/// One contestant's result.
struct Measurement {
  std::string name;
  double seconds = 0;
  /// A backward error, or a relative difference from a checked answer.
  double error = 0;
  /// For one that does not refine, or stops by a rule of its own.
  double tolerance = 0;
  /// For Tegula: the memory taken besides the caller's arrays, the flops of its tasks, and whatever else is
  /// of note.
  double host_bytes = 0;
  double gpu_bytes = 0;
  double flops = 0;
  Json details = Json::object();
};

struct Case {
  std::string name;
  std::string description;
  std::vector<Index> sizes;
  bool needs_gpu = false;
  /// How many times as fast as the first peer Tegula is to be, at some sizes.
  std::map<Index, double> targets;
  /// Gives Tegula's measurement, and then its peers'.
  std::function<std::vector<Measurement>(const Trial&)> run;
  double largest_error = 1e-14;
  /// It takes several, and the others take one.
  bool needs_ranks = false;
  /// Trial::matrix replaces its own, and then sets the size.
  bool takes_matrix = false;
};

std::vector<Case> cpu_cases();
std::vector<Case> checked_cases();
std::vector<Case> command_cases();
std::vector<Case> sparse_cases();
std::vector<Case> front_cases();
std::vector<Case> rank_cases();
std::vector<Case> kernel_cases();
std::vector<Case> lstsq_cases();
/// Only in a build with CUDA.
std::vector<Case> dense_gpu_cases();
Case complex_gpu_case();
std::vector<Case> lu_gpu_cases();
std::vector<Case> mixed_gpu_cases();
std::vector<Case> structured_gpu_cases();
std::vector<Case> front_gpu_cases();
std::vector<Case> lstsq_gpu_cases();

/// In flops a second, of cuBLAS's product of random matrices over some tenths of a second.
struct GemmRates {
  double fp64 = 0;
  double fp16 = 0;
};
GemmRates measure_gemm_rates();

Trial on_one_gpu(Trial trial);
/// This part of the bytes in a triangle, or enough for tiles that are worth a task.
Index part_of_triangle(Index n, double part);
int cores_for(const Trial& trial);

/// Sets OpenBLAS's for as long as it lasts.
class BlasThreads {
 public:
  explicit BlasThreads(int threads);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  int before_;
};

double median_after_first(std::vector<double> times);
/// The median time of `work` after one warm-up. `reset` runs before each, untimed.
double median_seconds(const Trial& trial, const std::function<void()>& reset,
                      const std::function<void()>& work);

/// A runtime whose time and memory are measured. The caller's arrays must be filled before it starts.
class TegulaTimer {
 public:
  explicit TegulaTimer(Trial trial);

  Runtime& runtime() { return runtime_; }
  Measurement measure(const std::function<void()>& reset, const std::function<void()>& work);

 private:
  [[nodiscard]] double free_on_gpu() const;

  Trial trial_;
  double resident_before_;
  double free_before_;
  Runtime runtime_;
};

/// Times Tegula's factorization of a dense array in place, and its solve for `x` if that is not null.
Measurement measure_dense(const Trial& trial, double* array, double* x, const std::function<void()>& reset);

/// The same for LU, which leaves LAPACK's pivots.
Measurement measure_lu(const Trial& trial, double* array, std::vector<Index>& pivots,
                       const std::function<void()>& reset);
/// With partial pivoting on a random matrix, and not refined.
inline constexpr double largest_error_of_lu = 1e-13;

/// The first rank measures with all the cores that it may run on, while the others sleep.
Measurement as_one_process(Trial trial, Measurement (*measure)(Trial));

std::vector<double> solved(Runtime& runtime, const Factorization<double>& factor, std::vector<double> b);
/// The largest over the entries; infinite if one is NaN.
double relative_difference(const std::vector<double>& found, const std::vector<double>& expected);

/// Both throw OutOfResources if it does not fit. The array is pageable.
void require_host_memory(double bytes);
std::shared_ptr<double> host_array(Index rows, Index columns);

}  // namespace tegula::detail
