#include "io/containers/scipy_sparse.hpp"

#include <fmt/format.h>

#include "io/matrix/entry_list.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {

Complex ScipySparse::Array::operator[](Index k) const {
  if (values.by_rows || values.columns == 1) return values.at_place(k);
  Index place = 0;
  for (auto size = shape.rbegin(); size != shape.rend(); k /= *size++) place = place * *size + k % *size;
  return values.at_place(place);
}

bool ScipySparse::has_member(const std::string& name) {
  constexpr std::array names{"format.npy", "shape.npy", "data.npy", "indices.npy",
                             "indptr.npy", "row.npy",   "col.npy",  "offsets.npy"};
  return std::ranges::count(names, name) > 0;
}

void ScipySparse::add(const std::string& name, InputFile& member, const ReadOptions& options) {
  NpyHeader header = read_npy_header(member);
  if (name == "format.npy" && header.type.find_first_of("SU") == 1) {
    constexpr std::size_t longest = 32;
    format_ = member.take(longest);
    std::erase(format_, '\0');
    return;
  }
  const std::vector<Index> shape = header.shape;
  // A list of blocks is read as a row for each.
  if (constexpr Index largest_side = 1 << 30;
      shape.size() == 3 && std::max(shape[1], shape[2]) < largest_side)
    header.shape = {shape[0], shape[1] * shape[2]};
  arrays_[name] = {shape, read_npy_values(member, header, options.for_part())};
}

FileMatrix ScipySparse::dense(const InputFile& file, const std::string& name) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end() || found->second.shape.size() > 2)
    file.fail(fmt::format("{} is not a matrix of numbers", name));
  return found->second.values;
}

FileMatrix ScipySparse::matrix(const InputFile& file, const ReadOptions& options) const {
  const auto array = [&](const std::string& name, std::optional<Index> size) -> const Array& {
    const auto found = arrays_.find(name + ".npy");
    if (found == arrays_.end() || found->second.size() != size.value_or(found->second.size()))
      file.fail(
          fmt::format("this is not a sparse matrix of two dimensions, or it is damaged: its {} is missing or "
                      "of the wrong size",
                      name));
    return found->second;
  };
  if (array("shape", std::nullopt).size() == 1)
    file.fail("a sparse vector is not read; write it with numpy.save after toarray()");
  const Array& shape = array("shape", 2);
  const Array& data = array("data", std::nullopt);
  const std::size_t dimensions = format_ == "bsr" ? 3 : format_ == "dia" ? 2 : 1;
  if (data.shape.size() != dimensions)
    file.fail(fmt::format("the file is damaged: its data has {} dimensions", data.shape.size()));
  ListOfNumbers list(file, {shape[0].real(), shape[1].real()}, data.size(), data.values.complex, options);
  const auto [rows, columns] =
      std::pair{static_cast<Index>(shape[0].real()), static_cast<Index>(shape[1].real())};
  const Index count = data.shape[0];

  if (format_ == "coo") {
    const Array& row = array("row", count);
    const Array& column = array("col", count);
    for (Index k = 0; k < count; ++k) list.add(row[k].real(), column[k].real(), data[k]);
  } else if (format_ == "dia") {
    const Array& offsets = array("offsets", count);
    for (Index k = 0; k < data.size(); ++k) {
      const auto column = static_cast<double>(k % data.shape[1]);
      const double row = column - offsets[k / data.shape[1]].real();
      if (row >= 0 && row < static_cast<double>(rows) && column < static_cast<double>(columns) &&
          data[k] != 0.0)
        list.add(row, column, data[k]);
    }
  } else if (format_ == "csr" || format_ == "csc" || format_ == "bsr") {
    const Index height = dimensions == 3 ? std::max<Index>(data.shape[1], 1) : 1;
    const Index width = dimensions == 3 ? data.shape[2] : 1;
    const Index block = data.size() / std::max<Index>(count, 1);
    const bool by_columns = format_ == "csc";
    const Index lines = by_columns ? columns : rows / height;
    const Array& pointers = array("indptr", lines + 1);
    const Array& indices = array("indices", count);
    list.for_each_in(
        lines, [&](Index line) { return pointers[line].real(); }, count,
        [&](Index line, Index k) {
          for (Index e = 0; e < block; ++e) {
            const Index along = line * height + e / width;
            const double across =
                indices[k].real() * static_cast<double>(width) + static_cast<double>(e % width);
            by_columns ? list.add(across, static_cast<double>(along), data[k])
                       : list.add(static_cast<double>(along), across, data[k * block + e]);
          }
        });
  } else {
    file.fail(
        fmt::format("SciPy's sparse format {} is not read; save the matrix after tocsr()", excerpt(format_)));
  }
  return list.finish("SciPy sparse");
}

}  // namespace tegula::detail
