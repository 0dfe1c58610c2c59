#include <fmt/format.h>

#include "examples/spacetime/model.hpp"
#include "io/formats/matrix_file.hpp"
#include "tegula/error.hpp"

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

// It must have this many rows, if any are named.
Sparse read(const std::string& path, const tegula::detail::ReadOptions& options, std::optional<Index> rows) {
  const tegula::detail::FileMatrix file = tegula::detail::read_matrix_file(path, options);
  const Index columns = options.square ? file.rows : options.may_be_vector ? 1 : file.columns;
  if (file.complex || file.rows != rows.value_or(file.rows) || file.columns != columns) {
    throw InvalidInput(fmt::format(
        "{}: expected a real {} x {} matrix, but found one of {} x {}", path, rows.value_or(file.rows),
        options.square ? rows.value_or(columns) : columns, file.rows, file.columns));
  }
  std::vector<Eigen::Triplet<double>> entries;
  file.for_each_entry(
      [&](Index i, Index j, std::complex<double> value) { entries.emplace_back(i, j, value.real()); });
  Sparse matrix(file.rows, file.columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

}  // namespace

Model read_model(const std::filesystem::path& folder) {
  const auto symmetric = [&](const std::string& name, std::optional<Index> rows = std::nullopt) {
    return read(file_for(folder, name), {.square = true, .may_be_vector = false}, rows);
  };
  Model model;
  model.c0 = symmetric("c0");
  model.g1 = symmetric("g1", model.c0.rows());
  model.g2 = symmetric("g2", model.c0.rows());
  model.g3 = symmetric("g3", model.c0.rows());
  model.m0 = symmetric("M0");
  model.m1 = symmetric("M1", model.m0.rows());
  model.m2 = symmetric("M2", model.m0.rows());
  model.ax = read(file_for(folder, "Ax"), {.may_be_vector = false}, std::nullopt);
  model.y = read(file_for(folder, "y"), {}, model.ax.rows()).toDense();
  if (model.ax.cols() < model.field_size()) {
    throw InvalidInput(fmt::format("{}: there are {} columns, but the field has {} unknowns",
                                   file_for(folder, "Ax"), model.ax.cols(), model.field_size()));
  }
  return model;
}

}  // namespace spacetime
