// Whole commands on files in the page cache, from the start of a process to its end.

#include <fmt/format.h>

#include <fstream>
#include <numeric>
#include <random>

#include "core/base/threads.hpp"
#include "core/files/output_file.hpp"
#include "drivers/bench/case.hpp"
#include "drivers/bench/peers/python_peer.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

/// exp(−r / 0.1) + 0.01 I for random points in the unit square, in a.npy as NumPy saves it, with a b.npy.
class CovarianceFiles {
 public:
  explicit CovarianceFiles(const Trial& trial)
      : folder(trial.runtime.scratch), n_(trial.n), threads_(cores_for(trial)), points_(2 * n_), b_(n_) {
    require_host_memory(2.0 * static_cast<double>(n_) * static_cast<double>(n_) * sizeof(double));
    std::mt19937 random(1);
    for (std::vector<double>* numbers : {&points_, &b_}) {
      for (double& number : *numbers) number = std::uniform_real_distribution()(random);
    }
    MatrixFile::dense(b_, n_, 1).write(folder / "b.npy");
    std::string header = fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({0}, {0}), }}", n_);
    header.resize(117, ' ');
    std::ofstream file(folder / "a.npy", std::ios::binary);
    file << std::string_view("\x93NUMPY\x01\x00\x76\x00", 10) << header << '\n';
    constexpr Index at_once = 1024;
    std::vector<double> rows(at_once * n_);
    for (Index top = 0; top < n_; top += at_once) {
      const Index count = std::min(at_once, n_ - top);
      in_parallel(threads_, count, [&](Index i) {
        for (Index j = 0; j < n_; ++j) rows[i * n_ + j] = entry(top + i, j);
      });
      file << bytes_of(std::span(rows).first(count * n_));
    }
    if (!file.flush()) throw OutOfResources("cannot write " + folder / "a.npy");
  }

  /// Of the answer in x.npy.
  [[nodiscard]] double backward_error() const {
    const std::vector<double> x = read_vectors(folder / "x.npy", n_).entries<double>();
    std::vector<double> r(n_);
    std::vector<double> sums(n_);
    in_parallel(threads_, n_, [&](Index i) {
      long double left = b_[i];
      double sum = 0;
      for (Index j = 0; j < n_; ++j) {
        const double value = entry(i, j);
        left -= static_cast<long double>(value) * x[j];
        sum += value;
      }
      std::tie(r[i], sums[i]) = std::pair{static_cast<double>(left), sum};
    });
    std::filesystem::remove(folder / "x.npy");
    return largest(r) / (largest(sums) * largest(x) + largest(b_));
  }

  WorkFolder folder;

 private:
  [[nodiscard]] double entry(Index i, Index j) const {
    const double across = points_[2 * i] - points_[2 * j];
    const double down = points_[2 * i + 1] - points_[2 * j + 1];
    return i == j ? 1.01 : std::exp(-10 * std::sqrt(across * across + down * down));
  }

  Index n_;
  int threads_;
  std::vector<double> points_;
  std::vector<double> b_;
};

Measurement by_command(const Trial& trial, const CovarianceFiles& files, const char* name,
                       const std::vector<std::string>& flags) {
  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe").replace_filename("tegula"),
                                   "solve",
                                   files.folder / "a.npy",
                                   "--rhs",
                                   files.folder / "b.npy",
                                   "-o",
                                   files.folder / "x.npy",
                                   "-q"};
  command.insert(command.end(), flags.begin(), flags.end());
  if (trial.runtime.cpus) command.insert(command.end(), {"--cpus", std::to_string(*trial.runtime.cpus)});
  Measurement result{name, median_seconds(
                               trial, [] {}, [&] { run_process(command); })};
  result.error = files.backward_error();
  result.flops = std::pow(trial.n, 3) / 3;
  return result;
}

void add_script(const Trial& trial, const CovarianceFiles& files, const char* name, const char* modules,
                const std::string& script, std::vector<Measurement>& results) {
  if (!trial.with_peers || !python_has(modules)) return;
  const std::vector words{files.folder / "a.npy", files.folder / "b.npy", files.folder / "x.npy"};
  const double seconds = median_seconds(
      trial, [] {}, [&] { run_python(script, cores_for(trial), words); });
  results.push_back({name, seconds, files.backward_error()});
}

std::vector<Measurement> whole_on_gpu(const Trial& trial) {
  const CovarianceFiles files(trial);
  std::vector results{by_command(trial, files, "Tegula", {})};
  add_script(trial, files, "a CuPy script", "cupy", R"(
import sys, numpy, cupy
from cupyx.scipy.linalg import solve_triangular
factor = cupy.linalg.cholesky(cupy.asarray(numpy.load(sys.argv[1], mmap_mode="r")))
y = solve_triangular(factor, cupy.asarray(numpy.load(sys.argv[2])), lower=True)
numpy.save(sys.argv[3], solve_triangular(factor, y, lower=True, trans="T").get()))",
             results);
  return results;
}

std::vector<Measurement> whole_in_mixed(const Trial& trial) {
  const CovarianceFiles files(trial);
  std::vector results{by_command(trial, files, "Tegula", {"--precision", "mixed"})};
  if (trial.with_peers) results.push_back(by_command(trial, files, "Tegula in double", {}));
  return results;
}

std::vector<Measurement> whole_on_cores(const Trial& trial) {
  const CovarianceFiles files(trial);
  std::vector results{by_command(trial, files, "Tegula", {"--gpus", "0"})};
  add_script(trial, files, "a SciPy script", "scipy", R"(
import sys, numpy, scipy.linalg
numpy.save(sys.argv[3], scipy.linalg.solve(numpy.load(sys.argv[1]), numpy.load(sys.argv[2]), assume_a="pos")))",
             results);
  return results;
}

// Each row has 20 entries, in random columns. Both readers sort them, and must find their sum.
std::vector<Measurement> read_list(const Trial& trial) {
  constexpr Index in_a_row = 20;
  const Index n = std::max<Index>(1, trial.n / in_a_row);
  require_host_memory(100.0 * static_cast<double>(trial.n));
  const WorkFolder folder(trial.runtime.scratch);
  OutputFile file(folder / "a.mtx");
  file.write(fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", n, n * in_a_row));
  long double sum = 0;
  for (Index k = 0; k < n * in_a_row; ++k) {
    const double value = static_cast<double>(hashed(2 * k)) * 0x1p-64;
    file.write(fmt::format("{} {} {}\n", k / in_a_row + 1, (hashed(2 * k + 1) >> 32U) % n + 1, value));
    sum += value;
  }
  file.commit();
  const auto error_of = [&](long double found) { return static_cast<double>(std::abs(found / sum - 1)); };

  const Job job({.cpus = trial.runtime.cpus, .gpus = 0, .local = true});
  std::optional<MatrixFile> a;
  std::vector<Measurement> results{
      {"Tegula", median_seconds(
                     trial, [&] { a.reset(); }, [&] { a = read_matrix(folder / "a.mtx", job); })}};
  const double* values = std::get<Matrix<double>::Sparse>(a.value().matrix<double>().form)
                             .values;  // NOLINT(bugprone-unchecked-optional-access): it throws
  results[0].error = error_of(
      std::accumulate(values, values + a->listed(), 0.0L));  // NOLINT(bugprone-unchecked-optional-access)
  if (!trial.with_peers || !python_has("scipy")) return results;
  const auto [seconds, found] =
      timed_in_python(trial, folder, "import scipy.io", "a = scipy.io.mmread(sys.argv[1]).tocsr()",
                      "a.data.sum()", {folder / "a.mtx"});
  results.push_back({"scipy.io.mmread", seconds, error_of(found)});
  return results;
}

// Saving ends with the file on the disk, so the copy is timed both with that and without.
std::vector<Measurement> keep_factor(const Trial& trial, bool loads) {
  require_host_memory(6.0 * static_cast<double>(trial.n) * static_cast<double>(trial.n) * sizeof(double));
  const WorkFolder folder(trial.runtime.scratch);
  const std::string path = folder / "a.factor";
  const TestMatrix a(trial.n);
  const Runtime runtime(trial.runtime);
  std::vector<Measurement> results{{"Tegula"}};
  {
    const auto array = host_array(trial.n, trial.n);
    a.fill(array.get(), trial.n);
    Solver<double> solver(Matrix<double>::dense(array.get(), trial.n), {.tile = trial.tile});
    const auto save = [&] { solver.save(path); };
    loads ? save()
          : void(results[0].seconds = median_seconds(
                     trial, [&] { std::filesystem::remove(path); }, save));
  }
  std::unique_ptr<Solver<double>> loaded;
  const auto load = [&] { loaded = std::make_unique<Solver<double>>(Solver<double>::load(path)); };
  loads ? void(results[0].seconds = median_seconds(
                   trial, [&] { loaded.reset(); }, load))
        : load();
  std::vector<double> x;
  loaded->solve(a.right_hand_side(), x);
  results[0].error = a.backward_error(x);
  results[0].details["bytes"] = std::filesystem::file_size(path);
  if (!trial.with_peers) return results;
  const auto copy = [&](bool syncs) {
    return median_seconds(
        trial, [&] { std::filesystem::remove(folder / "copy"); },
        [&] {
          run_process({"cp", "--reflink=never", path, folder / "copy"});
          if (syncs) run_process({"sync", folder / "copy"});
        });
  };
  if (!loads) results.push_back({"cp and sync", copy(true)});
  results.push_back({"cp", copy(false)});
  return results;
}

}  // namespace

std::vector<Case> command_cases() {
  return {{"whole-gpu",
           "all of tegula solve, for a covariance in a .npy file",
           {8192, 32768},
           true,
           {{8192, 1.3}, {32768, 4}},
           whole_on_gpu},
          {"whole-mixed", "the same with --precision mixed", {32768}, true, {{32768, 0.9}}, whole_in_mixed},
          {"whole-cpu", "the same on the cores alone", {8192}, false, {{8192, 1.4}}, whole_on_cores},
          {"save-factor",
           "save a dense matrix with its Cholesky factor",
           {12288},
           false,
           {{12288, 0.5}},
           [](const Trial& trial) { return keep_factor(trial, false); }},
          {"load-factor",
           "load them",
           {12288},
           false,
           {{12288, 0.5}},
           [](const Trial& trial) { return keep_factor(trial, true); }},
          {"read-list",
           "read a Matrix Market file of n entries",
           {20'000'000},
           false,
           {{20'000'000, 0.7}},
           read_list,
           1e-13}};
}

}  // namespace tegula::detail
