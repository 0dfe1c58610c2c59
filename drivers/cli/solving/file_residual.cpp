#include "drivers/cli/solving/file_residual.hpp"

namespace tegula::detail {

RowMeasure measure_by_entries(const FileMatrix& a, const Communicator& ranks) {
  return [&a, &ranks](Join join, Op op, const Equilibration* weights) {
    std::vector<double> norms;
    ranks.together([&] {
      norms.resize(a.rows);
      a.for_each_entry([&](Index i, Index j, Complex value) {
        const double size = a.complex ? std::abs(value) : std::abs(value.real());
        double& norm = norms[op == Op::none ? i : j];
        norm = joined(join, norm, weights == nullptr ? size : weights->rows[i] * size * weights->columns[j]);
      });
    });
    join == Join::sum ? ranks.sum(norms) : ranks.maximum(norms);
    return norms;
  };
}

Equilibration unit_diagonal_weights(const FileMatrix& a) {
  std::vector<double> weights(a.rows);
  for (Index i = 0; i < a.rows; ++i) weights[i] = 1 / std::sqrt(std::abs(a(i, i).real()));
  return {weights, weights};
}

}  // namespace tegula::detail
