#include <fmt/format.h>

#include "codelets/operations/entrywise.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/given/users_vectors.hpp"
#include "solvers/lstsq/dense_system.hpp"
#include "solvers/lstsq/fit.hpp"
#include "solvers/lstsq/listed_matrix.hpp"
#include "solvers/lstsq/passes.hpp"

namespace tegula {
namespace detail {

template <class T>
class KeptQr {
 public:
  KeptQr(const Matrix<T>& a, const LstsqOptions& options)
      : fit_(a, {LstsqMethod::householder, options.threshold, options.standard_errors, options.tile,
                 options.progress}) {
    if (fit_.is_empty()) return;
    const SourcedMatrix stored = source();
    is_conjugated_ = is_complex<T> && stored.is_by_rows;
    a_ = std::make_shared<TallMatrix<T>>(fit_.context(), stored, options.tile);
    auto [factor, norms] = reflected<T>(*a_, true, nullptr, options);
    factor_ = std::make_unique<Householder<T>>(std::move(factor));
    norms_ = std::move(norms);
    fingerprint_ = fingerprint_of(a_);
  }

  [[nodiscard]] const Fingerprint& fingerprint() const { return fingerprint_; }

  [[nodiscard]] Index rows() const { return fit_.matrix().n; }
  [[nodiscard]] Index columns() const { return fit_.matrix().columns; }

  void write_r(Vectors<T> out) const {
    require_count(out.count, columns(), "R");
    if (fit_.is_empty()) return;
    std::vector<T> r = whole_of(factor_->r());
    scale_columns(r, a_->exponents(), -1);
    if (!std::ranges::all_of(r, is_finite_number<T>))
      throw NumericalFailure("an entry of R overflows; scale the matrix");
    if (is_conjugated_) std::ranges::transform(r, r.begin(), conjugate<T>);
    Cpu cpu;
    ranks().together([&] { write_columns(cpu, r, std::min(rows(), columns()), out); });
  }

  void write_thin_q(Vectors<T> out) const {
    require_count(out.count, std::min(rows(), columns()), "the thin Q");
    if (fit_.is_empty()) return;
    const auto identity = [](const BlockArray<T>& block) {
      for (Index j = 0; j < block.columns; ++j) {
        for (Index i = 0; i < block.rows; ++i)
          block.data[i + j * block.ld] = block.row + i == block.column + j ? 1 : 0;
      }
    };
    multiply(false, sourced_matrix(Matrix<T>::generated(rows(), out.count, identity)), is_conjugated_, out);
  }

  void multiply(Op op, Vectors<const T> c, Vectors<T> out) const {
    require_count(out.count, c.count, "the product");
    if (c.count > 0 && !fit_.is_empty()) {
      // Qᵀ c is the conjugate of Qᴴ conj(c).
      const bool conjugates = is_complex<T> && is_conjugated_ != (op == Op::transpose);
      return multiply(op != Op::none,
                      sourced_vectors(ranks(), c, rows(), "c").seen_as({.conjugated = conjugates}),
                      conjugates, out);
    }
    Cpu cpu;
    ranks().together([&] { write_columns(cpu, read_columns(cpu, c, rows(), "vectors"), rows(), out); });
  }

  LstsqReport solve(Vectors<const T> b, Vectors<T> x) {
    if (!fit_.is_empty() && !fingerprint_.matches(fingerprint_of(as_solves_read_it())))
      throw InvalidInput("the matrix was changed after it was factored; factor it again, or factor a copy");
    if (!fit_.has_system() && !fit_.is_empty() && !fit_.is_wide()) {
      auto system = std::make_unique<DenseSystem<T>>(a_, is_conjugated_, fit_.options(), "as it was kept");
      system->adopt(factor_->r(), norms_);
      fit_.take(std::move(system));
    }
    return fit_.solve(b, x);
  }

 private:
  [[nodiscard]] const Communicator& ranks() const { return fit_.context()->communicator(); }

  [[nodiscard]] SourcedMatrix source() const {
    const Matrix<T>& a = fit_.matrix();
    if (std::holds_alternative<typename Matrix<T>::Sparse>(a.form))
      return as_dense(std::make_shared<const ListedMatrix<T>>(*fit_.context(), a, false));
    SourcedMatrix stored;
    ranks().together([&] { stored = sourced_matrix(a); });
    return stored;
  }

  // A wide matrix's solves have their own view of the user's arrays, of which a_ may be an earlier copy. If
  // a_ is the array itself, a GPU may have earlier copies of some tiles, while other workers read the array.
  [[nodiscard]] std::shared_ptr<TallMatrix<T>> as_solves_read_it() const {
    const Storage& storage = a_->tiles().storage();
    if (!fit_.is_wide() && (!storage.read_only() || storage.reloads())) return a_;
    auto a = std::make_shared<TallMatrix<T>>(fit_.context(), source(), fit_.options().tile);
    if (fit_.is_wide()) a->has_been_rescaled(norms_of_columns(Join::hypotenuse, a->tiles()));
    return a;
  }

  // Aᴴ c for a random c, as the defect of y = 0. That is exact but for its last rounding.
  [[nodiscard]] Fingerprint fingerprint_of(std::shared_ptr<TallMatrix<T>> a) const {
    const std::vector<T> c = random_vectors<T>(std::vector<double>(rows(), 1), 1);
    DenseSystem<T> system(std::move(a), false, {}, "");
    system.take_sides({c.data()});
    std::vector<T> y(2 * columns());
    const std::vector<T> product = system.defect(y, {}).vectors;
    Fingerprint found;
    for (Index j = 0; j < columns(); ++j) {
      found.product.emplace_back(product[j]);
      found.slack.push_back(8 * epsilon<T> * (norms_[j] + std::abs(product[j])));
      // A change of a column's size by a power of two shows only here.
      found.product.emplace_back(system.exponents()[j]);
      found.slack.push_back(0);
    }
    return found;
  }

  static void require_count(Index given, Index needed, const char* what) {
    if (given != needed)
      throw InvalidInput(fmt::format("{} has {} columns, but the array for it has {}", what, needed, given));
  }

  // c is read whole before `out` is written.
  void multiply(bool is_adjoint, const SourcedMatrix& c, bool conjugates_result, Vectors<T> out) const {
    const TallLayout& layout = a_->layout();
    const Partition cuts = Partition::uniform(c.columns, std::max(layout.columns().largest_size(), 32));
    const Tiles<T> work = layout.in_blocks<T>(cuts, {});
    copy_tiles(layout.in_blocks<T>(cuts, c.source, c.seen), work);
    factor_->multiply(is_adjoint, work);
    work.storage().wait();
    copy_tiles(work, view_in_blocks(layout, cuts, out, {.conjugated = conjugates_result}));
  }

  static void copy_tiles(const Tiles<T>& from, const Tiles<T>& to) {
    run_flow(*to.context(), "copy", [&](Flow& flow) {
      for (const TileIndex i : to.tile_rows()) {
        flow.next_step();
        for (const TileIndex j : to.tile_columns()) {
          flow.submit(unfold<T>, from(i, j), Unfolding{}, to(i, j));
          flow.release(from(i, j));
          flow.release(to(i, j));
        }
      }
    });
    to.storage().wait();
  }

  Fit<T> fit_;
  /// These are null for an empty matrix.
  std::shared_ptr<TallMatrix<T>> a_;
  std::unique_ptr<Householder<T>> factor_;
  bool is_conjugated_ = false;
  std::vector<double> norms_;
  Fingerprint fingerprint_;
};

}  // namespace detail

template <Scalar T>
Qr<T>::Qr(const Matrix<T>& a, const LstsqOptions& options)
    : kept_(std::make_unique<detail::KeptQr<T>>(a, options)) {}

template <Scalar T>
Qr<T>::Qr(Qr&& other) noexcept = default;
template <Scalar T>
Qr<T>& Qr<T>::operator=(Qr&& other) noexcept = default;
template <Scalar T>
Qr<T>::~Qr() = default;

template <Scalar T>
detail::KeptQr<T>& Qr<T>::kept() const {
  if (!kept_) throw InvalidInput("the factor was moved from");
  return *kept_;
}

template <Scalar T>
Index Qr<T>::rows() const {
  return kept().rows();
}

template <Scalar T>
Index Qr<T>::columns() const {
  return kept().columns();
}

template <Scalar T>
void Qr<T>::r(Vectors<T> out) const {
  kept().write_r(out);
}

template <Scalar T>
void Qr<T>::thin_q(Vectors<T> out) const {
  kept().write_thin_q(out);
}

template <Scalar T>
void Qr<T>::multiply(Op op, Vectors<const T> c, Vectors<T> out) const {
  kept().multiply(op, c, out);
}

template <Scalar T>
LstsqReport Qr<T>::solve(Vectors<const T> b, Vectors<T> x) {
  return kept().solve(b, x);
}

template <Scalar T>
Fingerprint Qr<T>::fingerprint() const {
  return kept().fingerprint();
}

#define TEGULA_INSTANTIATE(T) template class Qr<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
