#include "solvers/given/given_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tegula/error.hpp"

namespace tegula::detail {

std::string about(const std::string& name, const std::string& message) {
  return name.empty() ? message : name + ": " + message;
}

void refuse_entry(const std::string& name, Position place) {
  throw InvalidInput(about(name, fmt::format("the entry in row {}, column {} is not a finite number",
                                             place.first + 1, place.second + 1)));
}

template <class T>
Equilibration GivenMatrix<T>::unit_diagonal_weights() const {
  std::vector<double> weights(n_);
  for (Index i = 0; i < n_; ++i) weights[i] = 1 / std::sqrt(std::abs<double>(std::real(diagonal_[i])));
  return {weights, weights};
}

template <class T>
std::vector<double> GivenMatrix<T>::row_norms(Join join, Op op, const Equilibration* weights) const {
  if (join != Join::sum) return measure(join, op, weights);
  std::optional<std::vector<double>>& sums = sums_.at(op == Op::none ? 0 : 1);
  if (weights == nullptr) return sums ? *sums : sums.emplace(measure(join, op, nullptr));
  const auto& [outer, inner] =
      op == Op::none ? std::tie(weights->rows, weights->columns) : std::tie(weights->columns, weights->rows);
  const auto is_in_range = [](double sum) { return sum > 1e-30 && sum < 1e30; };
  if (!sums || std::ranges::adjacent_find(inner, std::not_equal_to{}) != inner.end() ||
      !std::ranges::all_of(*sums, is_in_range))
    return measure(join, op, weights);
  std::vector<double> norms = *sums;
  for (Index i = 0; i < n_; ++i) norms[i] = outer[i] * norms[i] * inner[0];
  return norms;
}

template <class T>
HostMatrix<T> GivenMatrix<T>::judge(bool hermitian, Op op) const {
  const auto norms = [this, op](Join join, Op side, const Equilibration* weights) {
    if (op == Op::none) return row_norms(join, side, weights);
    const Equilibration swapped =
        weights == nullptr ? Equilibration{} : Equilibration{weights->columns, weights->rows};
    return row_norms(join, side == Op::none ? Op::transpose : Op::none,
                     weights == nullptr ? nullptr : &swapped);
  };
  return {n_, hermitian, norms,
          [this, op](const std::vector<T>& x, std::vector<T> b) { return residual(x, std::move(b), op); }};
}

template <class T>
void GivenMatrix<T>::find_empty_line() {
  const auto first_empty = [&](Op op) {
    const std::vector<double> sums = row_norms(Join::sum, op, nullptr);
    return std::ranges::find(sums, 0) - sums.begin();
  };
  const Index row = first_empty(Op::none);
  const Index column = survey_.symmetry == Op::none ? first_empty(Op::transpose) : row;
  survey_.empty_line.reset();
  if (std::min(row, column) < n_)
    survey_.empty_line = fmt::format("{} {}", row <= column ? "row" : "column", std::min(row, column) + 1);
}

#define TEGULA_INSTANTIATE(T) template class GivenMatrix<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
