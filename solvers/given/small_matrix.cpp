#include "solvers/given/small_matrix.hpp"

#include "codelets/checked/survey.hpp"
#include "solvers/given/by_entries.hpp"
#include "solvers/given/survey.hpp"
#include "solvers/operations/arguments.hpp"
#include "tiles/sources/users_arrays.hpp"

namespace tegula::detail {

template <class T>
SmallMatrix<T>::SmallMatrix(const Matrix<T>& a, Cpu& cpu)
    : GivenMatrix<T>(nullptr, a.n), entries_(a.n * a.n) {
  const Index n = a.n;
  const auto& [data, ld, order] = std::get<typename Matrix<T>::Dense>(a.form);
  const std::optional<Triangle> triangle = stored_triangle(a.structure);
  cpu.copy(users_array(data, n, n, ld, sizeof(T)), {column_of(entries_).data, n, n, n, sizeof(T), {}},
           Diagonals::of(triangle), {.transposed = order == MemoryOrder::by_rows});
  const Block<T> whole = block_of(entries_.data(), n, n * n);
  if (triangle) Entrywise<Cpu, T>::add(cpu, 1, whole.read_only(), {false, *triangle, true}, 0, whole);
  if (!std::ranges::all_of(this->row_norms(Join::sum, Op::none, nullptr), is_finite_number<double>)) {
    for (Index k = 0; k < n * n; ++k) {
      const Position place = order == MemoryOrder::by_rows ? Position{k / n, k % n} : Position{k % n, k / n};
      if (!is_finite_number(entry(place))) refuse_entry(a.name, place);
    }
  }
  this->diagonal_.resize(n);
  for (Index i = 0; i < n; ++i) this->diagonal_[i] = entry({i, i});
  find_symmetry(cpu);
  this->find_empty_line();
}

template <class T>
void SmallMatrix<T>::find_symmetry(Cpu& cpu) {
  const Index n = this->n_;
  const std::vector<double> roots = roots_of(this->diagonal_);
  const Block<const T> whole = block_of(std::as_const(entries_).data(), n, n * n);
  Findings findings;
  Surveying<Cpu, T>::compare(cpu, {0, 0, n}, whole, whole, {roots.data(), roots.data()}, &findings);
  this->survey_ = survey_from(findings, n, static_cast<double>(n * n));
}

template <class T>
std::vector<double> SmallMatrix<T>::measure(Join join, Op op, const Equilibration* weights) const {
  const Index n = this->n_;
  const std::vector<double> ones(weights == nullptr ? n : 0, 1);
  const double* of_rows = (weights == nullptr ? ones : weights->rows).data();
  const double* of_columns = (weights == nullptr ? ones : weights->columns).data();
  std::vector<double> norms(n);
  const auto pass = [&](const auto& joined_to) {
    for (Index j = 0; j < n; ++j) {
      const auto size = [&](Index i) { return of_rows[i] * std::abs(entries_[i + j * n]) * of_columns[j]; };
      if (op == Op::none) {
        for (Index i = 0; i < n; ++i) norms[i] = joined_to(norms[i], size(i));
      } else {
        for (Index i = 0; i < n; ++i) norms[j] = joined_to(norms[j], size(i));
      }
    }
  };
  join == Join::sum ? pass(std::plus{}) : pass(greatest<double>);
  return norms;
}

template <class T>
std::vector<T> SmallMatrix<T>::residual(const std::vector<T>& x, std::vector<T> b, Op op) const {
  if (b.empty()) return b;
  const Index n = this->n_;
  Cpu cpu;
  (std::ssize(b) == n ? Blas<Cpu, T>::gemv : Blas<Cpu, T>::gemm)(
      cpu, -1, block_of(entries_.data(), n, n * n).seen(orientation_of<T>(op)),
      block_of(x.data(), n, std::ssize(x)), 1, block_of(b.data(), n, std::ssize(b)));
  return b;
}

template <class T>
std::vector<T> SmallMatrix<T>::wide_residual(const std::vector<T>& x, std::vector<T> b, Op op) const {
  const Index n = this->n_;
  const auto for_each_entry = [&](const auto& visit) {
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) visit(i, j, entry({i, j}));
    }
  };
  return residual_by_entries(n, for_each_entry, nullptr, x, std::move(b), op);
}

#define TEGULA_INSTANTIATE(T) template class SmallMatrix<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
