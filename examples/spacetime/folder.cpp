#include <fmt/format.h>

#include "examples/spacetime/model.hpp"
#include "tegula/tegula.hpp"

namespace spacetime {
namespace {

using tegula::Index;
using tegula::InvalidInput;

std::string file_for(const std::filesystem::path& folder, const std::string& name) {
  std::vector<std::string> found;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder, error)) {
    const std::string own = file.path().filename();
    if (own.starts_with(name + '_') && (own.ends_with(".dat") || own.ends_with(".dat.gz")))
      found.push_back(file.path());
  }
  if (error) throw InvalidInput(fmt::format("{}: {}", folder.string(), error.message()));
  if (found.size() != 1)
    throw InvalidInput(fmt::format("{}: expected one file named {}_*.dat, but found {}", folder.string(),
                                   name, found.size()));
  return found[0];
}

Sparse read_list(const std::string& path) {
  const tegula::MatrixFile file =
      tegula::read_array(path, tegula::Job(), {.format = tegula::FileFormat::inla});
  const auto [rows, columns] = file.places();
  std::vector<Eigen::Triplet<double>> entries;
  for (std::size_t k = 0; k < rows.size(); ++k)
    entries.emplace_back(rows[k], columns[k], file(rows[k], columns[k]).real());
  Sparse matrix(file.rows(), file.columns());
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

// The file may have only its lower triangle.
Sparse read_symmetric(const std::string& path, std::optional<Index> order) {
  const Sparse listed = read_list(path);
  const Index n = order.value_or(listed.rows());
  if (listed.rows() != n || listed.cols() != n)
    throw InvalidInput(fmt::format("{0}: expected a real {1} x {1} matrix, but found one of {2} x {3}", path,
                                   n, listed.rows(), listed.cols()));
  return Sparse(listed.triangularView<Eigen::StrictlyUpper>()).nonZeros() > 0
             ? listed
             : Sparse(listed.selfadjointView<Eigen::Lower>());
}

}  // namespace

Model read_model(const std::filesystem::path& folder) {
  const auto symmetric = [&](const std::string& name, std::optional<Index> rows = std::nullopt) {
    return read_symmetric(file_for(folder, name), rows);
  };
  Model model;
  model.c0 = symmetric("c0");
  model.g1 = symmetric("g1", model.c0.rows());
  model.g2 = symmetric("g2", model.c0.rows());
  model.g3 = symmetric("g3", model.c0.rows());
  model.m0 = symmetric("M0");
  model.m1 = symmetric("M1", model.m0.rows());
  model.m2 = symmetric("M2", model.m0.rows());
  model.ax = read_list(file_for(folder, "Ax"));
  const std::vector<double> y =
      tegula::read_vectors(file_for(folder, "y"), model.ax.rows(), tegula::Job(), {}, "list of observations")
          .entries<double>();
  if (std::ssize(y) != model.ax.rows()) throw InvalidInput(file_for(folder, "y") + ": expected one column");
  model.y = Eigen::VectorXd::Map(y.data(), model.ax.rows());
  if (model.ax.cols() < model.field_size()) {
    throw InvalidInput(fmt::format("{}: there are {} columns, but the field has {} unknowns",
                                   file_for(folder, "Ax"), model.ax.cols(), model.field_size()));
  }
  return model;
}

}  // namespace spacetime
