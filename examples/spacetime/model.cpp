#include "examples/spacetime/model.hpp"

#include <cmath>
#include <unsupported/Eigen/KroneckerProduct>

namespace spacetime {
namespace {

constexpr double precision_of_fixed_effects = 0.001;

Sparse lower(const Sparse& matrix) { return matrix.triangularView<Eigen::Lower>(); }

Sparse lower_kronecker(const Sparse& time, const Sparse& space) {
  return lower(Eigen::kroneckerProduct(lower(time), space));
}

}  // namespace

Sparse prior_precision(const Model& model, const Theta& theta) {
  const auto& [c0, g1, g2, g3, m0, m1, m2, ax, y] = model;
  const double e2 = std::exp(2 * theta[1]);
  const double s2 = std::exp(2 * theta[2]);
  const double t = std::exp(theta[3]);
  const Sparse q1 = s2 * c0 + g1;
  const Sparse q2 = s2 * s2 * c0 + 2 * s2 * g1 + g2;
  const Sparse q3 = s2 * s2 * s2 * c0 + 3 * s2 * s2 * g1 + 3 * s2 * g2 + g3;
  return e2 * (lower_kronecker(m0, q3) + t * lower_kronecker(m1, q2) + t * t * lower_kronecker(m2, q1));
}

Sparse conditional_precision(const Model& model, const Theta& theta, Sparse prior) {
  const tegula::Index n = model.ax.cols();
  prior.conservativeResize(n, n);
  for (tegula::Index k = model.field_size(); k < n; ++k) prior.insert(k, k) = precision_of_fixed_effects;
  return prior + std::exp(theta[0]) * lower(Sparse(model.ax.transpose()) * model.ax);
}

Eigen::VectorXd information(const Model& model, const Theta& theta) {
  return std::exp(theta[0]) * (model.ax.transpose() * model.y);
}

tegula::SparsePattern pattern_of(const Sparse& matrix) {
  return {tegula::SparseFormat::compressed_columns,
          matrix.rows(),
          matrix.cols(),
          {matrix.innerIndexPtr(), matrix.nonZeros()},
          {matrix.outerIndexPtr(), matrix.cols() + 1}};
}

std::vector<double> values_of(const Sparse& matrix) {
  return {matrix.valuePtr(), matrix.valuePtr() + matrix.nonZeros()};
}

}  // namespace spacetime
