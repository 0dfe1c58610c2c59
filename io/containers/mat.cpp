// MATLAB's files, through matio.

#include "io/formats/formats.hpp"

#ifdef TEGULA_LIBMATIO

#include <matio.h>

#include <map>
#include <mutex>
#include <utility>

#include "core/base/optional_library.hpp"
#include "io/containers/array_choice.hpp"
#include "io/containers/mat_frame.hpp"
#include "io/containers/plain_file.hpp"
#include "io/matrix/entry_list.hpp"
#include "io/matrix/stored_array.hpp"
#include "io/matrix/value_list.hpp"
#include "io/text/text.hpp"

namespace tegula::detail {
namespace {

// Neither matio nor HDF5 may be called by two threads at once. matio tells of many faults only by its log.
std::mutex one_mat_file;
std::string first_complaint;

void note_complaint(int level, char* message) {  // NOLINT(readability-non-const-parameter): matio's type
  if (level <= MATIO_LOG_LEVEL_WARNING && first_complaint.empty())
    first_complaint = std::string_view(message).substr(0, std::string_view(message).find('\n'));
}

/// The numbers that matio has read for an array.
class MatValues {
 public:
  MatValues(const InputFile& file, const matvar_t& array, const void* data)
      : real_(static_cast<const char*>(data)) {
    static const std::map<matio_types, NumberType> types{
        {MAT_T_DOUBLE, {8, decode<double>}},      {MAT_T_SINGLE, {4, decode<float>}},
        {MAT_T_INT8, {1, decode<std::int8_t>}},   {MAT_T_UINT8, {1, decode<std::uint8_t>}},
        {MAT_T_INT16, {2, decode<std::int16_t>}}, {MAT_T_UINT16, {2, decode<std::uint16_t>}},
        {MAT_T_INT32, {4, decode<std::int32_t>}}, {MAT_T_UINT32, {4, decode<std::uint32_t>}},
        {MAT_T_INT64, {8, decode<std::int64_t>}}, {MAT_T_UINT64, {8, decode<std::uint64_t>}}};
    if (const auto* parts = static_cast<const mat_complex_split_t*>(data);
        array.isComplex != 0 && parts != nullptr) {
      real_ = static_cast<const char*>(parts->Re);
      imaginary_ = static_cast<const char*>(parts->Im);
    }
    if (!types.contains(array.data_type) || real_ == nullptr ||
        (array.isComplex != 0 && imaginary_ == nullptr))
      file.fail("the array is empty, or the file is damaged");
    type_ = types.at(array.data_type);
  }

  [[nodiscard]] std::size_t bytes() const { return type_.bytes; }
  Complex operator[](Index k) const {
    return {type_.decode(real_ + k * type_.bytes),
            imaginary_ == nullptr ? 0 : type_.decode(imaginary_ + k * type_.bytes)};
  }

 private:
  const char* real_;
  const char* imaginary_ = nullptr;
  NumberType type_;
};

class MatReader {
 public:
  MatReader(InputFile& file, const ReadOptions& options) : file_(file), options_(options) {
    check_mat_frame(file, plain_, options);
    first_complaint.clear();
    TEGULA_FROM(library_, Mat_LogInitFunc)("tegula", note_complaint);
    mat_.reset(TEGULA_FROM(library_, Mat_Open)(plain_.path().c_str(), MAT_ACC_RDONLY),
               TEGULA_FROM(library_, Mat_Close));
    require(mat_ != nullptr);
  }

  FileMatrix read() {
    while (matvar_t* variable = TEGULA_FROM(library_, Mat_VarReadNextInfo)(mat_.get())) {
      variables_.emplace_back(variable, TEGULA_FROM(library_, Mat_VarFree));
      list(*variable, variable->name == nullptr ? "" : variable->name);
    }
    // A variable that matio cannot read need not stop us, but then no other is known to be the only one.
    if (arrays_.empty()) require(true);
    if (!std::exchange(first_complaint, "").empty()) choice_.offer("and more that cannot be read");
    const std::size_t chosen = choice_.chosen();
    require(chosen < arrays_.size());
    matvar_t& array = *arrays_[chosen];
    if (array.rank != 2)
      file_.fail(fmt::format("the array has {} dimensions, and a matrix has 2", array.rank));
    return array.class_type == MAT_C_SPARSE ? read_sparse(array) : read_dense(array);
  }

 private:
  void require(bool has_worked) const {
    if (!has_worked || !first_complaint.empty())
      file_.fail(fmt::format("this MATLAB file is truncated or damaged{}{}",
                             first_complaint.empty() ? "" : ": ", first_complaint));
  }

  void list(matvar_t& variable, const std::string& name) {
    if (variable.dims == nullptr || variable.rank < 2) return;
    if (variable.class_type >= MAT_C_SPARSE && variable.class_type <= MAT_C_UINT64) {
      // The SuiteSparse collection's.
      const Role role = options_.role;
      choice_.offer(name, name == (role == Role::vectors  ? "Problem.b"
                                   : role == Role::points ? "Problem.aux.coord"
                                                          : "Problem.A"));
      arrays_.push_back(&variable);
    }
    if (variable.class_type != MAT_C_STRUCT || variable.dims[0] != 1 || variable.dims[1] != 1 ||
        variable.data == nullptr)
      return;
    char* const* names = TEGULA_FROM(library_, Mat_VarGetStructFieldnames)(&variable);
    for (unsigned k = 0; names != nullptr && k < TEGULA_FROM(library_, Mat_VarGetNumberOfFields)(&variable);
         ++k) {
      matvar_t* field = TEGULA_FROM(library_, Mat_VarGetStructFieldByIndex)(&variable, k, 0);
      if (field != nullptr && names[k] != nullptr) list(*field, name + '.' + names[k]);
    }
  }

  void load(matvar_t& array, double bytes) {
    // No more can come out of zlib.
    constexpr double most_compression = 1032;
    require_memory(file_, bytes, options_);
    require(array.class_type == MAT_C_SPARSE ||
            bytes / 2 / sizeof(Complex) <= most_compression * static_cast<double>(plain_.size()));
    require(TEGULA_FROM(library_, Mat_VarReadDataAll)(mat_.get(), &array) == 0);
  }

  FileMatrix read_dense(matvar_t& array) {
    const double count = static_cast<double>(array.dims[0]) * static_cast<double>(array.dims[1]);
    const int parts = array.isComplex != 0 ? 2 : 1;
    load(array, 2 * count * parts * sizeof(double));
    const MatValues values(file_, array, array.data);
    require(count > 0 && static_cast<double>(array.nbytes) >= count * static_cast<double>(values.bytes()));
    FileMatrix matrix{static_cast<Index>(array.dims[0]), static_cast<Index>(array.dims[1]), parts == 2,
                      "MATLAB"};
    ValueList list(file_, matrix, options_);
    list.expect(count * parts, true);
    for (Index k = 0; k < matrix.rows * matrix.columns; ++k) list.add(values[k], k);
    list.finish();
    return matrix;
  }

  FileMatrix read_sparse(matvar_t& array) {
    // Until the entries are read, matio keeps the count that the file announces in place of their bytes.
    constexpr double bytes_per_entry = 44;
    load(array, bytes_per_entry * static_cast<double>(array.nbytes) + 4 * static_cast<double>(array.dims[1]));
    const auto* sparse = static_cast<const mat_sparse_t*>(array.data);
    require(sparse != nullptr && sparse->jc != nullptr && sparse->njc == array.dims[1] + 1);
    const Index count = sparse->ir == nullptr ? 0 : std::min(sparse->nir, sparse->ndata);
    ListOfNumbers list(file_, {array.dims[0], array.dims[1]}, count, array.isComplex != 0, options_);
    std::optional<MatValues> values;
    if (count > 0) values.emplace(file_, array, sparse->data);
    list.for_each_in(
        static_cast<Index>(array.dims[1]), [&](Index j) { return sparse->jc[j]; }, count,
        [&](Index j, Index k) { list.add(sparse->ir[k], static_cast<double>(j), values.value()[k]); });
    return list.finish("MATLAB");
  }

  InputFile& file_;
  const ReadOptions& options_;
  OptionalLibrary library_{TEGULA_LIBMATIO, file_};
  PlainFile plain_{file_, options_};
  std::lock_guard<std::mutex> lock_{one_mat_file};
  std::shared_ptr<mat_t> mat_;
  std::vector<std::shared_ptr<matvar_t>> variables_;
  ArrayChoice choice_{file_, options_};
  std::vector<matvar_t*> arrays_;
};

}  // namespace

FileMatrix read_mat(InputFile& file, const ReadOptions& options) { return MatReader(file, options).read(); }

}  // namespace tegula::detail

#else

tegula::detail::FileMatrix tegula::detail::read_mat(InputFile& file, const ReadOptions& /*options*/) {
  file.fail(
      "this is a MATLAB file, and this build has no matio; write the matrix with writematrix, or build with "
      "matio");
}

#endif
