#include "drivers/bench/problems/mesh_matrices.hpp"

#include <Eigen/SparseCore>
#include <boost/polygon/voronoi_builder.hpp>
#include <boost/polygon/voronoi_diagram.hpp>
#include <random>
#include <unsupported/Eigen/KroneckerProduct>

#include "core/base/patterns.hpp"
#include "drivers/bench/case.hpp"
#include "tegula/files.hpp"

namespace tegula::detail {
namespace {

using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Triplets = std::vector<Eigen::Triplet<double>>;

ByRows from_triplets(Index n, const Triplets& entries) {
  ByRows a(n, n);
  a.setFromTriplets(entries.begin(), entries.end());
  return a;
}

CsrMatrix as_csr(ByRows a) {
  a.makeCompressed();
  return {{a.outerIndexPtr(), a.outerIndexPtr() + a.rows() + 1},
          {a.innerIndexPtr(), a.innerIndexPtr() + a.nonZeros()},
          {a.valuePtr(), a.valuePtr() + a.nonZeros()}};
}

ByRows toeplitz(int n, int half_bandwidth, double diagonal, double beside, double wind = 0) {
  Triplets entries;
  for (int i = 0; i < n; ++i) {
    for (int j = std::max(0, i - half_bandwidth); j <= std::min(n - 1, i + half_bandwidth); ++j)
      entries.emplace_back(i, j, i == j ? diagonal : beside + (j > i ? wind : -wind));
  }
  return from_triplets(n, entries);
}

ByRows kronecker(const ByRows& outer, const ByRows& inner) { return Eigen::kroneckerProduct(outer, inner); }

// With a wind along each axis.
ByRows diffusion(int side, const std::vector<double>& winds) {
  ByRows sum(1, 1);
  for (const double wind : winds)
    sum = kronecker(toeplitz(side, 0, 1, 0), sum) +
          kronecker(toeplitz(side, 1, 2, -1, wind), toeplitz(static_cast<int>(sum.rows()), 0, 1, 0));
  return sum;
}

// It refuses a size whose making would not fit.
int side_of(Index n, double rows_per_node, double dimensions, double entries_per_row) {
  constexpr double bytes_per_entry = 64;
  if (static_cast<double>(n) * entries_per_row > std::numeric_limits<int>::max())
    throw OutOfResources("the matrix has too many entries for the peers' 32-bit indices");
  require_host_memory(static_cast<double>(n) * entries_per_row * bytes_per_entry);
  return std::max(
      1, static_cast<int>(std::lround(std::pow(static_cast<double>(n) / rows_per_node, 1 / dimensions))));
}

}  // namespace

CsrMatrix grid_2d(Index n) { return as_csr(diffusion(side_of(n, 1, 2, 5), {0, 0})); }

CsrMatrix spde_2d(Index n) {
  const int points = side_of(n, 1, 1, 22);
  std::mt19937 random(5);
  boost::polygon::default_voronoi_builder builder;
  Triplets entries;
  for (int point = 0; point < points; ++point) {
    const auto x = static_cast<int>(random() / 4);
    builder.insert_point(x, static_cast<int>(random() / 4));
    entries.emplace_back(point, point, 0.01);
  }
  // Two points are joined where their Voronoi cells meet.
  boost::polygon::voronoi_diagram<double> diagram;
  builder.construct(&diagram);
  for (const auto& edge : diagram.edges()) {
    const auto point = static_cast<int>(edge.cell()->source_index());
    entries.emplace_back(point, static_cast<int>(edge.twin()->cell()->source_index()), -1);
    entries.emplace_back(point, point, 1);
  }
  const ByRows laplacian = from_triplets(points, entries);
  return as_csr(laplacian * laplacian);
}

CsrMatrix grid_3d(Index n) { return CsrMatrix::stencil(n, 7); }

CsrMatrix solid_3d(Index n) {
  const int side = side_of(n, 3, 3, 81);
  const ByRows line = toeplitz(side, 1, 2, -1);
  const ByRows mass = toeplitz(side, 1, 4, 1);
  const ByRows both = kronecker(mass, mass);
  const ByRows stiffness =
      kronecker(line, both) + kronecker(mass, kronecker(line, mass)) + kronecker(both, line);
  // Neighbours along an axis cancel.
  return as_csr(kronecker(stiffness.pruned(), toeplitz(3, 2, 1.3, 0.3)));
}

CsrMatrix band_10(Index n) { return as_csr(toeplitz(side_of(n, 1, 1, 21), 10, 21, -1)); }

CsrMatrix kkt_2d(Index n) {
  const ByRows laplacian = diffusion(side_of(n, 3, 2, 5), {0, 0});
  const ByRows identity = toeplitz(static_cast<int>(laplacian.rows()), 0, 1, 0);
  return as_csr(kronecker(from_triplets(3, {{0, 0, 1}, {1, 1, 1e-2}, {1, 2, -1}, {2, 1, -1}}), identity) +
                kronecker(from_triplets(3, {{0, 2, 1}, {2, 0, 1}}), laplacian));
}

CsrMatrix wind_2d(Index n) { return as_csr(diffusion(side_of(n, 1, 2, 5), {1.5, 0.5})); }

CsrMatrix wind_3d(Index n) { return as_csr(diffusion(side_of(n, 1, 3, 7), {1.5, 0.5, 0})); }

CsrMatrix list_in_file(const std::string& path) {
  const Matrix<double> a = read_matrix(path).matrix<double>();
  const auto* list = std::get_if<Matrix<double>::Sparse>(&a.form);
  if (list == nullptr) throw InvalidInput(path + ": this is an array, and not a list of entries");
  Triplets entries;
  for_each_entry(list->pattern, [&](Index k, Index i, Index j) {
    const bool is_triangle = a.structure != Structure::general;
    if (is_triangle && (a.structure == Structure::hermitian_upper ? i > j : i < j)) return;
    entries.emplace_back(i, j, list->values[k]);
    if (is_triangle && i != j) entries.emplace_back(j, i, list->values[k]);
  });
  return as_csr(from_triplets(a.n, entries));
}

}  // namespace tegula::detail
