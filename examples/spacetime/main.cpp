// One evaluation of a space-time model: spacetime FOLDER THETA1 THETA2 THETA3 THETA4

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "examples/spacetime/model.hpp"
#include "tegula/tegula.hpp"

namespace {

using namespace spacetime;
using tegula::Index;
using Matrix = tegula::TileMatrix<double>;

void evaluate(tegula::Runtime& runtime, const Model& model, const Theta& theta) {
  const Sparse prior = prior_precision(model, theta);
  const Sparse conditional = conditional_precision(model, theta, prior);
  Eigen::VectorXd mean = information(model, theta);
  const Index n = mean.size();

  // A fit would keep these two for all its values of theta.
  const tegula::SparseAnalysis prior_analysis(runtime, pattern_of(prior));
  const tegula::SparseAnalysis conditional_analysis(runtime, pattern_of(conditional));

  // None of these calls waits, so the two factorizations overlap.
  tegula::Future<double> prior_logdet = log_determinant(Matrix::sparse(prior_analysis, values_of(prior)));
  tegula::Cholesky<double> factor = cholesky(Matrix::sparse(conditional_analysis, values_of(conditional)));
  tegula::Future<double> conditional_logdet = factor.log_determinant();
  Matrix mean_tiles = Matrix::view(runtime, mean.data(), n, 1, n);
  factor.solve(mean_tiles);
  const tegula::SelectedInverse<double> covariance = selected_inverse(std::move(factor));

  const std::array logdets{prior_logdet.get(), conditional_logdet.get()};
  mean_tiles.wait();
  const std::vector<double> variance = covariance.diagonal();
  if (runtime.rank() != 0) return;

  fmt::print("log det Qst {:.12g}\nlog det Qc {:.12g}\n{:>6} {:>6} {:>17} {:>17}\n", logdets[0], logdets[1],
             "step", "node", "mean", "sd");
  const Index nodes = model.c0.rows();
  for (Index k = 0; k < n; ++k) {
    const bool fixed = k >= model.field_size();
    fmt::print("{:>6} {:>6} {:>17.10g} {:>17.10g}\n", fixed ? "fixed" : fmt::to_string(k / nodes + 1),
               (fixed ? k - model.field_size() : k % nodes) + 1, mean[k], std::sqrt(variance[k]));
  }
}

Theta parse_theta(std::span<char*> words) {
  Theta theta{};
  for (std::size_t k = 0; k < theta.size(); ++k) {
    char* end = nullptr;
    theta.at(k) = std::strtod(words[k], &end);
    if (end == words[k] || *end != '\0' || !std::isfinite(theta.at(k)))
      throw tegula::InvalidInput(fmt::format("theta {} is not a finite number", k + 1));
  }
  return theta;
}

int fail(int status, const std::exception& error) {
  std::fprintf(stderr, "spacetime: %s\n", error.what());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::span words(argv, argc);
    if (words.size() != 2 + Theta().size())
      throw tegula::InvalidInput(
          "the arguments are a folder of INLA_DIST's files, and the four numbers of theta");
    const Theta theta = parse_theta(words.subspan(2));
    const Model model = read_model(words[1]);
    tegula::Runtime runtime;
    evaluate(runtime, model, theta);
    return 0;
  } catch (const tegula::NumericalFailure& error) {
    return fail(1, error);
  } catch (const tegula::InvalidInput& error) {
    return fail(2, error);
  } catch (const std::exception& error) {
    return fail(3, error);
  }
}
