#include "solvers/given/sparse_matrix.hpp"

#include <mutex>
#include <numeric>

#include "core/base/threads.hpp"
#include "core/runtime/context.hpp"
#include "solvers/given/by_entries.hpp"
#include "solvers/given/host_pattern.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/given/survey.hpp"
#include "solvers/operations/arguments.hpp"
#include "tiles/sparse/distributed_pattern.hpp"
#include "tiles/sparse/sparse_plan.hpp"

namespace tegula::detail {
namespace {

int owner_of_pair(Index i, Index j, int ranks) {
  const auto [low, high] = std::minmax(i, j);
  return ranks == 1 ? 0 : static_cast<int>((hashed(low << 32U | high) >> 32U) % ranks);
}

bool is_in(std::optional<Triangle> triangle, Index i, Index j) {
  return !triangle || (triangle == Triangle::lower ? i >= j : i <= j);
}

}  // namespace

template <class T>
std::optional<std::string> line_left_empty(const Communicator& ranks, const Matrix<T>& a, Cpu& cpu) {
  const auto& list = std::get<typename Matrix<T>::Sparse>(a.form);
  const SparsePattern& given = list.pattern;
  const Index listed =
      (given.format == SparseFormat::compressed_rows ? given.column_indices : given.row_indices).size();
  const Index most =
      (given.dealt ? ranks.total(listed) : ranks.minimum(listed)) * (is_hermitian(a.structure) ? 2 : 1);
  if (most < 0 || most >= ranks.minimum(a.n)) return std::nullopt;
  enum : std::uint8_t { in_row = 1, in_column = 2 };
  std::vector<std::uint8_t> seen(most + 1);
  ranks.together([&] {
    const HostPattern host(cpu, given);
    const HostArray<T> own = on_host(cpu, list.values, host.entries(), "values");
    const int more = is_hermitian(a.structure) ? in_row | in_column : 0;
    for_each_entry(host.pattern(), [&](Index k, Index i, Index j) {
      if (own[k] != T{} && i <= most) seen[i] |= in_row | more;
      if (own[k] != T{} && j <= most) seen[j] |= in_column | more;
    });
  });
  ranks.merge(seen);
  const auto empty =
      std::ranges::find_if(seen, [](std::uint8_t marks) { return marks != (in_row | in_column); });
  return fmt::format("{} {}", (*empty & in_row) == 0 ? "row" : "column", empty - seen.begin() + 1);
}

template <class T>
const Communicator& SparseMatrix<T>::ranks() const {
  return this->context_->communicator();
}

template <class T>
int SparseMatrix<T>::threads() const {
  return this->context_->resources().threads();
}

template <class T>
void SparseMatrix<T>::visit_by_columns(const auto& visit) const {
  for_each_in_parallel(threads(), this->n_, [&](Index j) {
    for (Index k = starts_[j]; k < starts_[j + 1]; ++k) visit(Index{rows_[k]}, j, values_[k]);
  });
}

template <class T>
void SparseMatrix<T>::visit_by_rows_of(Op op, const auto& visit) const {
  if (op != Op::none) return visit_by_columns(visit);
  if (!equals_adjoint_) return for_each_entry(visit);
  visit_by_columns([&](Index i, Index j, T value) { visit(j, i, conjugate(value)); });
}

template <class T>
SparseMatrix<T>::SparseMatrix(const std::shared_ptr<Context>& context, const Matrix<T>& a, Cpu& cpu)
    : TiledMatrix<T>(context, a.n), name_(a.name), triangle_(stored_triangle(a.structure)) {
  const auto& list = std::get<typename Matrix<T>::Sparse>(a.form);
  const SparsePattern& given = list.pattern;
  const bool distributed = is_distributed(ranks(), given);
  std::optional<HostPattern> host;
  ranks().together([&] { listed_ = host.emplace(cpu, given).entries(); });
  // Its starts, diagonal and sums.
  constexpr double bytes_per_row = 48;
  context->budget().require_room(bytes_per_row * static_cast<double>(a.n));
  if (a.n > std::numeric_limits<std::int32_t>::max())
    throw InvalidInput(about(name_, "a sparse matrix can have at most 2147483647 rows"));
  if (distributed) {
    OwnPlaces own(ranks(), host->pattern(),
                  [count = ranks().size()](Index i, Index j) { return owner_of_pair(i, j, count); });
    ranks().together([&] { compress(own.pattern(), true); });
    routing_ = std::move(own.routing());
  } else {
    require_same_pattern(ranks(), host->pattern());
    ranks().together([&] { compress(host->pattern(), ranks().size() == 1); });
  }
  load(list.values, cpu);
}

template <class T>
Index SparseMatrix<T>::find(Index row, Index column) const {
  const auto end = rows_.begin() + starts_[column + 1];
  const auto found = std::lower_bound(rows_.begin() + starts_[column], end, row);
  return found != end && *found == row ? found - rows_.begin() : -1;
}

template <class T>
void SparseMatrix<T>::compress(const SparsePattern& listed, bool takes_all) {
  const Index n = this->n_;
  places_.assign(check_outline(listed), -1);
  const auto for_each_own = [&, rank = ranks().rank(), count = ranks().size()](Index first, Index end,
                                                                               const auto& visit) {
    detail::for_each_entry(listed, first, end, [&](Index k, Index i, Index j) {
      if (takes_all || owner_of_pair(i, j, count) == rank) visit(k, i, j);
    });
  };
  const auto for_each_place = [&](const auto& visit) {
    for_each_own(0, std::ssize(places_), [&](Index /*k*/, Index i, Index j) {
      if (!is_in(triangle_, i, j)) return;
      visit(i, j);
      if (triangle_ && i != j) visit(j, i);
    });
  };
  starts_.assign(n + 2, 0);
  for_each_place([&](Index /*i*/, Index j) { ++starts_[j + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  rows_.resize(starts_.back());
  for_each_place([&](Index i, Index j) { rows_[starts_[j + 1]++] = static_cast<std::int32_t>(i); });
  starts_.pop_back();
  for_each_in_parallel(threads(), n, [&](Index j) {
    const std::span column(rows_.begin() + starts_[j], rows_.begin() + starts_[j + 1]);
    if (!std::ranges::is_sorted(column)) std::ranges::sort(column);
  });
  auto kept = rows_.begin();
  for (Index j = 0; j < n; ++j) {
    const auto first = rows_.begin() + std::exchange(starts_[j], kept - rows_.begin());
    const auto last = std::unique(first, rows_.begin() + starts_[j + 1]);
    kept = kept == first ? last : std::copy(first, last, kept);
  }
  rows_.erase(kept, rows_.end());
  starts_[n] = std::ssize(rows_);

  const auto find_place = [&](Index k, Index i, Index j) {
    // A list that is in order has its entry k in place k.
    const bool is_in_order = k >= starts_[j] && k < starts_[j + 1] && rows_[k] == i;
    const Index place = is_in_order ? k : find(i, j);
    if (place < 0)
      throw InvalidInput(about(name_, fmt::format("an entry is at ({0}, {1}), outside the triangle that the "
                                                  "structure names, and ({1}, {0}) is not listed",
                                                  i + 1, j + 1)));
    if (is_in(triangle_, i, j)) places_[k] = place;
  };
  in_stretches(threads(), std::ssize(places_),
               [&](Index first, Index end) { for_each_own(first, end, find_place); });
}

template <class T>
void SparseMatrix<T>::load(const T* values, Cpu& cpu) {
  std::optional<HostArray<T>> listed;
  ranks().together([&] { listed.emplace(on_host(cpu, values, listed_, "values")); });
  if (routing_) {
    const std::vector<T> own = own_values(ranks(), *routing_, listed->data());
    ranks().together([&] { add_up(own.data()); });
  } else {
    require_same_values(ranks(), std::span(listed->data(), listed_), "values");
    ranks().together([&] { add_up(listed->data()); });
  }
  this->sums_ = {};
  take_survey();
}

template <class T>
void SparseMatrix<T>::add_up(const T* values) {
  values_.assign(rows_.size(), T{});
  for (std::size_t k = 0; k < places_.size(); ++k) {
    if (places_[k] >= 0) values_[places_[k]] += values[k];
  }
  this->diagonal_.assign(this->n_, T{});
  for_each_in_parallel(threads(), this->n_, [&](Index j) {
    for (Index k = starts_[j]; k < starts_[j + 1]; ++k) {
      const Index i = rows_[k];
      if (!is_in(triangle_, i, j)) continue;
      if (!is_finite_number(values_[k])) refuse_entry(name_, {i, j});
      if (triangle_) values_[find(j, i)] = i == j ? std::real(values_[k]) : conjugate(values_[k]);
      if (i == j) this->diagonal_[i] = values_[k];
    }
  });
}

template <class T>
void SparseMatrix<T>::take_survey() {
  const Index n = this->n_;
  ranks().merge(this->diagonal_);
  const std::vector<double> roots = roots_of(this->diagonal_);
  // Of the places that differ from the adjoint, and from the transpose.
  std::array<Index, 2> firsts{n * n, n * n};
  has_symmetric_pattern_ = equals_adjoint_ = true;
  std::mutex one_at_a_time;
  const auto compare_columns = [&](Index first, Index end) {
    std::array<Index, 2> own{n * n, n * n};
    bool is_paired = true;
    bool is_equal = true;
    for (Index j = first; j < end; ++j) {
      for (Index k = starts_[j]; k < starts_[j + 1]; ++k) {
        const Index i = rows_[k];
        const Index place = find(j, i);
        const T across = place < 0 ? T{} : values_[place];
        is_paired = is_paired && place >= 0;
        is_equal = is_equal && values_[k] == conjugate(across);
        for (const int kind : {0, 1}) {
          const T image = kind == 0 ? conjugate(across) : across;
          // Two roots, since the product could overflow or vanish.
          if (values_[k] != image && std::abs(values_[k] - image) > asymmetry_tolerance * roots[i] * roots[j])
            own.at(kind) = std::min(own.at(kind), std::min(i, j) * n + std::max(i, j));
        }
      }
    }
    const std::lock_guard lock(one_at_a_time);
    firsts = {std::min(firsts[0], own[0]), std::min(firsts[1], own[1])};
    has_symmetric_pattern_ = has_symmetric_pattern_ && is_paired;
    equals_adjoint_ = equals_adjoint_ && is_equal;
  };
  if (!triangle_) in_stretches(threads(), n, compare_columns);
  for (Index& first : firsts) first = ranks().minimum(first);
  this->survey_ = {.entries = static_cast<double>(ranks().total(std::ssize(rows_)))};
  if (firsts[0] < n * n) {
    this->survey_.symmetry = firsts[1] < n * n ? Op::none : Op::transpose;
    this->survey_.asymmetry = {firsts[0] % n, firsts[0] / n};
  }
  this->find_empty_line();
}

template <class T>
T SparseMatrix<T>::entry(Position place) const {
  const Index own = find(place.first, place.second);
  std::vector<T> value{own < 0 ? T{} : values_[own]};
  ranks().merge(value);
  return value[0];
}

template <class T>
std::vector<double> SparseMatrix<T>::measure(Join join, Op op, const Equilibration* weights) const {
  return measure_by_entries(
      this->n_, [&](const auto& visit) { visit_by_rows_of(op, visit); }, ranks(), join, op, weights);
}

template <class T>
std::vector<T> SparseMatrix<T>::wide_residual(const std::vector<T>& x, std::vector<T> b, Op op) const {
  return residual_by_entries(
      this->n_, [&](const auto& visit) { visit_by_rows_of(op, visit); }, &ranks(), x, std::move(b), op);
}

#define TEGULA_INSTANTIATE(T)     \
  template class SparseMatrix<T>; \
  template std::optional<std::string> line_left_empty(const Communicator&, const Matrix<T>&, Cpu&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
