#include <Eigen/IterativeLinearSolvers>

#include "drivers/bench/peers/sparse_peers.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {

PeerRun cg_by_eigen(const Trial& trial, const CsrMatrix& a, const std::vector<double>& b, int steps) {
  // Eigen's product has threads only for rows, and both triangles.
  using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  const Index n = a.order();
  const Eigen::Map<const Matrix> matrix(n, n, std::ssize(a.values), a.starts.data(), a.columns.data(),
                                        a.values.data());
  Eigen::setNbThreads(cores_for(trial));
  Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner> solver(matrix);
  solver.setMaxIterations(steps).setTolerance(0);
  std::vector<double> x(n);
  const double seconds = median_seconds(
      trial, [] {},
      [&] {
        Eigen::Map<Eigen::VectorXd>(x.data(), n) =
            solver.solve(Eigen::Map<const Eigen::VectorXd>(b.data(), n));
      });
  return {"Eigen, " + format_count(Eigen::nbThreads(), "thread"), seconds / steps, std::move(x)};
}

}  // namespace tegula::detail
