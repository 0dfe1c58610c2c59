// The readers.

#include "bindings/python/native/calls.hpp"
#include "bindings/python/native/module.hpp"

namespace tegula::python {
namespace {

void make_form(FileForm* self, std::string_view format, std::optional<bool> header,
               std::vector<std::string> columns, std::optional<std::string_view> decimal) {
  new (self) FileForm{chosen("format", format, words::format_names), header, std::move(columns),
                      decimal ? chosen("decimal", *decimal, words::decimal_names) : DecimalMark::automatic};
}

/// The shape and the reader's notes; and all entries by columns, or a list's values, rows and columns.
template <class T>
nb::tuple contents_of(const MatrixFile& file, bool keeps_list) {
  std::vector<T> values;
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  const bool is_list = keeps_list && file.is_sparse();
  call([&] {
    if (!is_list) {
      values = file.entries<T>();
      return;
    }
    const Matrix<T> a = file.matrix<T>();
    const auto& [pattern, listed] = std::get<typename Matrix<T>::Sparse>(a.form);
    values.assign(listed, listed + pattern.row_indices.size());
    rows.resize(values.size());
    columns.resize(values.size());
    for (Index k = 0; k < std::ssize(values); ++k) {
      rows[k] = static_cast<std::int32_t>(pattern.row_indices[k]);
      columns[k] = static_cast<std::int32_t>(pattern.column_indices[k]);
    }
  });
  nb::list notes;
  for (const std::string& note : file.notes()) notes.append(text_of(note));
  nb::object places = nb::none();
  if (is_list) places = nb::make_tuple(array_from(std::move(rows)), array_from(std::move(columns)));
  return nb::make_tuple(std::pair{file.rows(), file.columns()}, notes, array_from(std::move(values)), places);
}

nb::tuple read_by(const std::function<MatrixFile()>& reader, bool keeps_list = false) {
  std::optional<MatrixFile> read;
  call([&] { read = reader(); });
  const MatrixFile& file = read.value();
  return file.is_complex() ? contents_of<std::complex<double>>(file, keeps_list)
                           : contents_of<double>(file, keeps_list);
}

}  // namespace

void define_files(nb::module_& module) {
  nb::class_<FileForm>(module, "FileForm")
      .def("__init__", make_form, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("read_matrix", [](const Path& path, const FileForm& form) {
    return read_by([&] { return read_matrix(path, Job(), form); }, true);
  });
  module.def("read_rectangular", [](const Path& path, const FileForm& form) {
    return read_by([&] { return read_rectangular(path, Job(), form); }, true);
  });
  module.def("read_vectors", [](const Path& path, Index rows, const FileForm& form) {
    return read_by([&] { return read_vectors(path, rows, Job(), form); });
  });
  module.def("read_points", [](const Path& path, const FileForm& form) {
    return read_by([&] { return read_points(path, Job(), form); });
  });
}

}  // namespace tegula::python
