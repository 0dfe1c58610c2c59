// A MatrixFile's contents, on their way to a solver and back.

#include "core/base/internals.hpp"
#include "core/base/patterns.hpp"
#include "core/base/scalar.hpp"
#include "core/files/output_file.hpp"
#include "core/runtime/job_state.hpp"
#include "io/files/shares.hpp"
#include "io/formats/matrix_file.hpp"
#include "io/matrix/value_list.hpp"
#include "tegula/error.hpp"
#include "tegula/files.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
std::span<const double> parts_of(const T* entries, Index count) {
  return {reinterpret_cast<const double*>(entries), static_cast<std::size_t>(count * parts_in<T>)};
}

template <class T>
void require_fitting_type(const FileMatrix& file, const std::string& path) {
  if (file.complex && !is_complex<T>) throw InvalidInput(path + ": the entries are complex, and not real");
}

MatrixFile shared_by(const Job& job, FileMatrix&& own) {
  const std::shared_ptr<FileMatrix> file(new FileMatrix(std::move(own)),
                                         [job](const FileMatrix* done) { delete done; });
  join_shares(*file, Internals::storage(job)->ranks);
  return Internals::make<MatrixFile>(file, "");
}

template <class T>
Matrix<T> as_list(const std::shared_ptr<const FileMatrix>& file) {
  const EntryList& list = file->entries;
  const SparsePattern pattern{
      SparseFormat::coordinate,           file->rows, file->columns, {list.rows.data(), list.size()},
      {list.columns.data(), list.size()}, 0,          true};
  if (file->complex == is_complex<T>) {
    Matrix<T> a = Matrix<T>::sparse(pattern, reinterpret_cast<const T*>(list.values.data()));
    a.owner = file;
    return a;
  }
  const auto widened = std::make_shared<std::pair<std::shared_ptr<const FileMatrix>, std::vector<T>>>(
      file, std::vector<T>(list.values.begin(), list.values.end()));
  Matrix<T> a = Matrix<T>::sparse(pattern, widened->second.data());
  a.owner = widened;
  return a;
}

template <class T>
Matrix<T> as_array(const std::shared_ptr<const FileMatrix>& file) {
  const MemoryOrder order = file->by_rows ? MemoryOrder::by_rows : MemoryOrder::by_columns;
  const double* at_hand = file->elsewhere ? file->mapped.get() : file->values.data();
  const auto fill = [&contents = *file](const BlockArray<T>& block) {
    contents.copy_stored({block.row, block.column, block.rows, block.columns}, block.data, block.ld);
  };
  Matrix<T> a =
      (at_hand != nullptr || file->rows == 0) && file->complex == is_complex<T>
          ? Matrix<T>::rectangular(reinterpret_cast<const T*>(at_hand), file->rows, file->columns, order)
          : Matrix<T>::generated(file->rows, file->columns, fill, order);
  a.owner = file;
  return a;
}

}  // namespace

template <DoubleScalar T>
MatrixFile MatrixFile::dense(const std::vector<T>& entries, Index rows, Index columns) {
  if (rows < 0 || columns < 0 ||
      static_cast<double>(rows) * static_cast<double>(columns) != static_cast<double>(entries.size()))
    throw InvalidInput("the number of entries is not that of the rows times that of the columns");
  const std::span<const double> parts = parts_of(entries.data(), std::ssize(entries));
  return {std::make_shared<const FileMatrix>(FileMatrix{.rows = rows,
                                                        .columns = columns,
                                                        .complex = detail::is_complex<T>,
                                                        .values = {parts.begin(), parts.end()}}),
          ""};
}

template <DoubleScalar T>
MatrixFile MatrixFile::sparse(const SparsePattern& places, const std::vector<T>& values, const Job& job) {
  FileMatrix file{
      .rows = places.rows, .columns = places.columns, .complex = detail::is_complex<T>, .sparse = true};
  job.together([&] {
    if (check_pattern(places) != std::ssize(values))
      throw InvalidInput("the number of values is not that of the places");
    if (std::max(places.rows, places.columns) > std::numeric_limits<std::int32_t>::max())
      throw InvalidInput("a list of entries can have at most 2147483647 rows and columns");
    file.entries.parts = parts_in<T>;
    if (!places.dealt && job.rank() > 0) return;
    for_each_entry(places, [&](Index k, Index i, Index j) { file.entries.push_back({i, j, values[k]}); });
    file.entries = sorted({file.entries}, parts_in<T>, 1);
  });
  return shared_by(job, std::move(file));
}

template <DoubleScalar T>
MatrixFile MatrixFile::collected(
    Index n, const std::function<void(const std::function<void(const BlockArray<const T>&)>&)>& give,
    const Job& job) {
  const std::optional<std::string> scratch = Internals::storage(job)->plan().resources.scratch;
  const auto empty = [&] {
    return std::make_shared<DistributedArray>(Share{job.rank(), job.ranks()}, scratch);
  };
  std::shared_ptr<DistributedArray> all;
  job.together([&] { all = empty(); });
  give([&](const BlockArray<const T>& run) {
    if (run.column == 0 && all->size() > 0) all = empty();
    if (run.rows != n || run.ld != n || run.column * n != all->size())
      throw InvalidInput("the columns must be whole, in order and without gaps");
    all->append(parts_of(run.data, n * run.columns), detail::is_complex<T>);
  });
  if (all->size() != n * n) throw InvalidInput("some of the columns were not given");
  FileMatrix file{.rows = n, .columns = n, .complex = detail::is_complex<T>};
  keep_in(file, std::move(all));
  return shared_by(job, std::move(file));
}

Index MatrixFile::rows() const { return contents_->rows; }
Index MatrixFile::columns() const { return contents_->columns; }
bool MatrixFile::is_complex() const { return contents_->complex; }
bool MatrixFile::is_sparse() const { return contents_->sparse; }
Index MatrixFile::listed() const { return contents_->listed(); }
const std::string& MatrixFile::format() const { return contents_->format; }
const std::vector<std::string>& MatrixFile::notes() const { return contents_->notes; }
const std::vector<std::string>& MatrixFile::column_names() const { return contents_->column_names; }

std::complex<double> MatrixFile::operator()(Index row, Index column) const {
  if (std::min(row, column) < 0 || row >= rows() || column >= columns())
    throw InvalidInput("the entry is outside the matrix");
  return (*contents_)(row, column);
}

template <DoubleScalar T>
Matrix<T> MatrixFile::matrix() const {
  require_fitting_type<T>(*contents_, path_);
  Matrix<T> a = is_sparse() ? as_list<T>(contents_) : as_array<T>(contents_);
  a.name = path_;
  return a;
}

template <DoubleScalar T>
std::vector<T> MatrixFile::entries() const {
  require_fitting_type<T>(*contents_, path_);
  std::vector<T> all(rows() * columns());
  contents_->copy_block(0, 0, rows(), columns(), all.data(), rows());
  return all;
}

std::pair<std::vector<Index>, std::vector<Index>> MatrixFile::places() const {
  std::pair<std::vector<Index>, std::vector<Index>> own;
  contents_->for_each_entry([&](Index i, Index j, Complex /*value*/) {
    own.first.push_back(i);
    own.second.push_back(j);
  });
  return own;
}

void MatrixFile::write(const std::string& path, const Job& job) const {
  job.together([&] {
    check_output_format(path, is_sparse());
    if (job.rank() == 0) write_matrix(path, *contents_);
  });
}

void check_writable(const std::string& path) { OutputFile::check(path); }

#define TEGULA_INSTANTIATE(T)                                                                      \
  template MatrixFile MatrixFile::dense(const std::vector<T>&, Index, Index);                      \
  template MatrixFile MatrixFile::sparse(const SparsePattern&, const std::vector<T>&, const Job&); \
  template MatrixFile MatrixFile::collected<T>(                                                    \
      Index, const std::function<void(const std::function<void(const BlockArray<const T>&)>&)>&,   \
      const Job&);                                                                                 \
  template Matrix<T> MatrixFile::matrix() const;                                                   \
  template std::vector<T> MatrixFile::entries() const;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
