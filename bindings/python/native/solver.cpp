// Matrices, and the checked solver.

#include "bindings/python/native/arrays.hpp"
#include "bindings/python/native/calls.hpp"

namespace tegula::python {
namespace {

Structure structure_for(std::optional<bool> is_lower) {
  if (!is_lower) return Structure::general;
  return *is_lower ? Structure::hermitian_lower : Structure::hermitian_upper;
}

AnyMatrix dense_matrix(const Array& array, std::optional<bool> is_lower) {
  return in_type_of(array, [&]<class T>(T /*type*/) {
    const auto rows = static_cast<Index>(array.shape(0));
    const Vectors<const T> lines = vectors_in<const T>(array, rows);
    Matrix<T> a = Matrix<T>::rectangular(lines.data, rows, lines.count, lines.order, lines.ld);
    a.structure = structure_for(is_lower);
    return AnyMatrix{a, {array}};
  });
}

/// The array has a row for each of the band's columns.
AnyMatrix band_matrix(const nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig>& columns, Index below, Index above,
                      std::optional<bool> is_lower) {
  const Array array(columns);
  return in_type_of(array, [&]<class T>(T /*type*/) {
    return AnyMatrix{Matrix<T>::band(static_cast<const T*>(array.data()), array.shape(0), below, above,
                                     array.shape(1), structure_for(is_lower)),
                     {array}};
  });
}

SparsePattern pattern_of(std::string_view format, std::pair<Index, Index> shape, const Array& rows,
                         const Array& columns) {
  constexpr words::Names<SparseFormat, 3> formats{{{"coo", SparseFormat::coordinate},
                                                   {"csr", SparseFormat::compressed_rows},
                                                   {"csc", SparseFormat::compressed_columns}}};
  return {chosen("format", format, formats), shape.first, shape.second, indices_in(rows),
          indices_in(columns)};
}

AnyMatrix sparse_matrix(std::string_view format, std::pair<Index, Index> shape, const Array& rows,
                        const Array& columns, const Array& values, std::optional<bool> is_lower) {
  const SparsePattern pattern = pattern_of(format, shape, rows, columns);
  const Index listed = (format == "csr" ? pattern.column_indices : pattern.row_indices).size();
  return in_type_of(values, [&]<class T>(T /*type*/) {
    return AnyMatrix{
        Matrix<T>::sparse(pattern, vectors_in<const T>(values, listed).data, structure_for(is_lower)),
        {rows, columns, values}};
  });
}

/// It takes less time than a person needs to press a key, and a thread to watch it would slow it down.
Length length_of(double flops) { return flops < 1e8 ? Length::brief : Length::any; }

Report solve_once(const AnyMatrix& any, const SolveOptions& options, bool is_transposed, const Array& b,
                  const nb::ndarray<>& x) {
  Report report;
  const auto in_its_type = [&]<class T>(const Matrix<T>& a) {
    const Vectors<const T> sides = vectors_in<const T>(b, a.n);
    const Vectors<T> answers = vectors_in<T>(Array(x), a.n);
    const auto n = static_cast<double>(a.n);
    call(
        [&] {
          report = is_transposed ? Solver<T>(a, options).solve(sides, answers, Op::transpose)
                                 : solve(a, sides, answers, options);
        },
        needs_runtime(a, options) ? Length::any : length_of(n * n * (n + static_cast<double>(sides.count))));
  };
  std::visit(in_its_type, any.matrix);
  return report;
}

/// One thread may use it at a time.
class AnySolver {
 public:
  AnySolver(const AnyMatrix& any, const SolveOptions& options) : arrays_(any.arrays) {
    const auto factor = [&]<class T>(const Matrix<T>& a) {
      call([&] { solver_ = std::make_unique<InAnyType<Solver>>(Solver<T>(a, options)); },
           needs_runtime(a, options) ? Length::any : Length::brief);
    };
    std::visit(factor, any.matrix);
  }

  /// `like` is an array of the saved matrix's type.
  AnySolver(const Path& path, const Array& like, const SolveOptions& options) {
    in_type_of(like, [&]<class T>(T /*type*/) {
      call([&] { solver_ = std::make_unique<InAnyType<Solver>>(Solver<T>::load(path, options)); });
    });
  }

  [[nodiscard]] Report report() const {
    return std::visit([](const auto& solver) { return solver.report(); }, open());
  }

  [[nodiscard]] std::optional<Fingerprint> fingerprint() const {
    return std::visit([](const auto& solver) { return solver.fingerprint(); }, open());
  }

  /// A traceback may keep the object, which must not keep the runtime.
  void close() {
    solver_.reset();
    arrays_.clear();
  }

  Report solve(const Array& b, const nb::ndarray<>& x, bool is_transposed, bool is_conjugated) {
    const Op op = !is_transposed ? Op::none : is_conjugated ? Op::adjoint : Op::transpose;
    with([&]<class T>(Solver<T>& solver, Index n) {
      const Report& last = solver.report();
      const Vectors<const T> sides = vectors_in<const T>(b, n);
      const Vectors<T> answers = vectors_in<T>(Array(x), n);
      const bool has_factor =
          last.log_determinant && last.digits && !last.convergence && !solver.may_factor_again();
      call([&] { solver.solve(sides, answers, op); },
           has_factor ? length_of(10 * last.entries * static_cast<double>(sides.count)) : Length::any);
    });
    return report();
  }

  void sample(const Array& noise, const nb::ndarray<>& x, bool of_matrix) {
    with([&]<class T>(Solver<T>& solver, Index n) {
      const Vectors<const T> normal = vectors_in<const T>(noise, n);
      const Vectors<T> samples = vectors_in<T>(Array(x), n);
      call([&] { solver.sample(normal, samples, of_matrix ? Covariance::matrix : Covariance::inverse); });
    });
  }

  Report find_inertia() {
    with([&](auto& solver, Index /*n*/) { call([&] { static_cast<void>(solver.inertia()); }); });
    return report();
  }

  std::pair<std::complex<double>, double> slogdet() {
    std::pair<std::complex<double>, double> found;
    with([&](auto& solver, Index /*n*/) {
      call([&] { found = {solver.sign(), solver.log_determinant()}; });
    });
    return found;
  }

  nb::object inverse_entries(const Array& rows, const Array& columns) {
    nb::object found;
    with([&]<class T>(Solver<T>& solver, Index n) {
      const SparsePattern places = pattern_of("coo", {n, n}, rows, columns);
      std::vector<T> entries;
      call([&] { entries = solver.inverse_entries(places); });
      found = array_from(std::move(entries));
    });
    return found;
  }

  /// The array has a row for each of its columns.
  void inverse(const nb::ndarray<nb::c_contig, nb::device::cpu>& columns) {
    with([&]<class T>(Solver<T>& solver, Index n) {
      T* all = vectors_in<T>(Array(columns), n).data;
      call([&] {
        solver.inverse_columns([&](const BlockArray<const T>& run) {
          for (Index j = 0; j < run.columns; ++j)
            std::copy_n(run.data + j * run.ld, n, all + (run.column + j) * n);
        });
      });
    });
  }

  std::pair<nb::object, nb::object> places() {
    std::pair<std::vector<Index>, std::vector<Index>> found;
    with([&](auto& solver, Index /*n*/) { call([&] { found = solver.places(); }); });
    return {array_from(std::move(found.first)), array_from(std::move(found.second))};
  }

  /// For a sparse matrix, which the solver copies.
  void refactor(const Array& values) {
    with([&]<class T>(Solver<T>& solver, Index /*n*/) {
      const T* listed = vectors_in<const T>(values, static_cast<Index>(values.size())).data;
      call([&] { solver.refactor(listed); });
    });
  }

  void save(const Path& path) {
    with([&](auto& solver, Index /*n*/) { call([&] { solver.save(path); }); });
  }

 private:
  [[nodiscard]] InAnyType<Solver>& open() const {
    if (!solver_) throw InvalidInput("the solver is closed");
    return *solver_;
  }

  void with(const auto& work) {
    std::visit([&](auto& solver) { work(solver, solver.report().n); }, open());
  }

  std::vector<Array> arrays_;
  std::unique_ptr<InAnyType<Solver>> solver_;
};

std::pair<Index, std::string_view> saved_order_and_type(const Path& path) {
  const std::optional<SavedFactor> saved = saved_factor_at(path);
  if (!saved) throw InvalidInput(path.string() + ": the file is missing, or is no saved factor");
  if (saved->is_complex) return {saved->n, saved->is_single ? "complex64" : "complex128"};
  return {saved->n, saved->is_single ? "float32" : "float64"};
}

}  // namespace

void define_solver(nb::module_& module) {
  const auto any = nb::arg();
  const auto is_lower = nb::arg().none();
  // A converted copy would not be the caller's array.
  const auto array = nb::arg().noconvert();
  nb::class_<AnyMatrix>(module, "Matrix")
      .def_static("dense", dense_matrix, array, is_lower)
      .def_static("band", band_matrix, array, any, any, is_lower)
      .def_static("sparse", sparse_matrix, any, any, array, array, array, is_lower)
      .def("close", [](AnyMatrix& self) { self = {}; })
      .def("needs_runtime", [](const AnyMatrix& self, const SolveOptions& options) {
        return std::visit([&](const auto& a) { return needs_runtime(a, options); }, self.matrix);
      });
  nb::class_<Fingerprint>(module, "Fingerprint").def("matches", &Fingerprint::matches);
  module.def("solve", solve_once, any, any, any, array, array);
  module.def("largest_small_order", largest_small_order);
  module.def("saved_order_and_type", saved_order_and_type);
  nb::class_<AnySolver>(module, "Solver")
      .def(nb::init<const AnyMatrix&, const SolveOptions&>())
      .def(nb::init<const Path&, const Array&, const SolveOptions&>())
      .def("close", &AnySolver::close)
      .def("fingerprint", &AnySolver::fingerprint)
      .def("report", &AnySolver::report)
      .def("solve", &AnySolver::solve, array, array, any, any)
      .def("sample", &AnySolver::sample, array, array, any)
      .def("find_inertia", &AnySolver::find_inertia)
      .def("slogdet", &AnySolver::slogdet)
      .def("inverse_entries", &AnySolver::inverse_entries)
      .def("inverse", &AnySolver::inverse, array)
      .def("places", &AnySolver::places)
      .def("refactor", &AnySolver::refactor, array)
      .def("save", &AnySolver::save);
}

}  // namespace tegula::python
