#include "drivers/bench/peers/scalapack_peer.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/stopwatch.hpp"
#include "drivers/bench/problems/test_matrix.hpp"

// ScaLAPACK has no header.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridexit(int context);
void pdpotrf_(const char* triangle, const int* n, double* a, const int* row, const int* column,
              const int* layout, int* info, std::size_t letters);
void pdpotrs_(const char* triangle, const int* n, const int* sides, const double* a, const int* row,
              const int* column, const int* layout, double* b, const int* b_row, const int* b_column,
              const int* b_layout, int* info, std::size_t letters);
}
// NOLINTEND(readability-identifier-naming)

namespace tegula::detail {
namespace {

struct SetUp {
  Grid grid;
  char triangle = 'L';
  int block = 256;
};

/// The test matrix, block-cyclic.
class CyclicMatrix {
 public:
  CyclicMatrix(const Communicator& ranks, Index n, SetUp set_up)
      : ranks_(ranks),
        a_(n),
        n_(static_cast<int>(n)),
        set_up_(set_up),
        rows_(own_lines(set_up.grid.rows, ranks.rank() / set_up.grid.columns)),
        columns_(own_lines(set_up.grid.columns, ranks.rank() % set_up.grid.columns)) {
    ranks.together([&] { array_ = host_array(ld(), std::ssize(columns_) + 1); });
    Cblacs_get(0, 0, &context_);
    Cblacs_gridinit(&context_, "Row", set_up.grid.rows, set_up.grid.columns);
  }
  CyclicMatrix(const CyclicMatrix&) = delete;
  CyclicMatrix& operator=(const CyclicMatrix&) = delete;
  ~CyclicMatrix() { Cblacs_gridexit(context_); }

  void reset() {
    double* entry = array_.get();
    for (const Index j : columns_) {
      for (const Index i : rows_) *entry++ = a_(i, j);
    }
    ranks_.wait_for_all();
  }

  void factor() {
    int info = 0;
    pdpotrf_(&set_up_.triangle, &n_, array_.get(), &one, &one, layout(n_).data(), &info, 1);
    ranks_.wait_for_all();
  }

  [[nodiscard]] double backward_error() const {
    const std::vector<double> b = a_.right_hand_side();
    std::vector<double> own(ld());
    std::ranges::transform(rows_, own.begin(), [&](Index i) { return b[i]; });
    int info = 0;
    pdpotrs_(&set_up_.triangle, &n_, &one, array_.get(), &one, &one, layout(n_).data(), own.data(), &one,
             &one, layout(1).data(), &info, 1);
    std::vector<double> x(n_);
    for (std::size_t k = 0; ranks_.rank() % set_up_.grid.columns == 0 && k < rows_.size(); ++k)
      x[rows_[k]] = own[k];
    ranks_.sum(x);
    return a_.backward_error(x);
  }

 private:
  static constexpr int one = 1;

  [[nodiscard]] std::vector<Index> own_lines(int count, int position) const {
    std::vector<Index> lines;
    for (Index k = 0; k < n_; ++k) {
      if (k / set_up_.block % count == position) lines.push_back(k);
    }
    return lines;
  }
  [[nodiscard]] int ld() const { return std::max(1, static_cast<int>(rows_.size())); }
  [[nodiscard]] std::array<int, 9> layout(int columns) const {
    return {1, context_, n_, columns, set_up_.block, set_up_.block, 0, 0, ld()};
  }

  const Communicator& ranks_;
  TestMatrix a_;
  int n_;
  SetUp set_up_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  std::shared_ptr<double> array_;
  int context_ = 0;
};

// The first of them takes the least time.
void sort_by_time(const Communicator& ranks, Index n, std::vector<SetUp>& set_ups) {
  std::multimap<double, SetUp> by_time;
  for (const SetUp& set_up : set_ups) {
    CyclicMatrix a(ranks, n, set_up);
    a.reset();
    const Stopwatch watch;
    a.factor();
    double seconds = watch.seconds();
    ranks.sum({&seconds, 1});
    by_time.emplace(seconds, set_up);
  }
  std::ranges::transform(by_time, set_ups.begin(), [](const auto& timed) { return timed.second; });
}

// At half the size, for the grid and the triangle and then for the block; the three best blocks at the full
// size.
SetUp best_set_up(const Communicator& ranks, Index n) {
  std::vector<SetUp> set_ups;
  for (int rows = 1; rows <= ranks.size(); ++rows) {
    if (ranks.size() % rows != 0) continue;
    for (const char triangle : {'L', 'U'}) set_ups.push_back({{rows, ranks.size() / rows}, triangle});
  }
  sort_by_time(ranks, (n + 1) / 2, set_ups);
  constexpr std::array blocks{96, 128, 192, 256, 384, 512, 768};
  set_ups = std::vector(blocks.size(), set_ups.front());
  for (std::size_t k = 0; k < blocks.size(); ++k) set_ups[k].block = blocks.at(k);
  sort_by_time(ranks, (n + 1) / 2, set_ups);
  set_ups.erase(set_ups.begin() + 3, set_ups.end());
  sort_by_time(ranks, n, set_ups);
  return set_ups.front();
}

}  // namespace

Measurement measure_scalapack(const Trial& trial, int threads) {
  const BlasThreads blas(threads);
  const SetUp best = best_set_up(*trial.ranks, trial.n);
  CyclicMatrix a(*trial.ranks, trial.n, best);
  return {fmt::format("pdpotrf {}x{} {} {}", best.grid.rows, best.grid.columns, best.triangle, best.block),
          median_seconds(
              trial, [&] { a.reset(); }, [&] { a.factor(); }),
          a.backward_error()};
}

}  // namespace tegula::detail
