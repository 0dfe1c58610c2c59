#pragma once

// A Gaussian field in space and time with fixed effects, as INLA_DIST fits it.

#include <Eigen/SparseCore>
#include <array>
#include <filesystem>
#include <vector>

#include "tegula/sparse.hpp"

namespace spacetime {

using Sparse = Eigen::SparseMatrix<double>;
/// The logarithms of the noise's precision, and of the field's scale in size, in space and in time.
using Theta = std::array<double, 4>;

struct Model {
  /// Finite element matrices in space, and in time.
  Sparse c0, g1, g2, g3;
  Sparse m0, m1, m2;
  /// Takes the field, step by step, and then the fixed effects, to the observations y.
  Sparse ax;
  Eigen::VectorXd y;

  [[nodiscard]] tegula::Index field_size() const { return c0.rows() * m0.rows(); }
};

/// From INLA_DIST's files c0_*.dat, g1_*.dat and so on.
Model read_model(const std::filesystem::path& folder);
/// On a sphere with 10 f² + 2 nodes, numbered by latitude, and with two random observations for each node and
/// step.
Model model_on_sphere(int frequency, int steps, int fixed_effects);

/// The lower triangles of the precision of the field, Qst, and of all unknowns given y, Qc. Their patterns
/// are the same for every theta.
Sparse prior_precision(const Model& model, const Theta& theta);
Sparse conditional_precision(const Model& model, const Theta& theta, Sparse prior);
/// Qc times the mean.
Eigen::VectorXd information(const Model& model, const Theta& theta);

/// The matrix must be compressed, and outlive the pattern.
tegula::SparsePattern pattern_of(const Sparse& matrix);
std::vector<double> values_of(const Sparse& matrix);

}  // namespace spacetime
