#include "solvers/given/array_matrix.hpp"

#include <mutex>

#include "core/runtime/context.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/given/by_entries.hpp"
#include "solvers/given/survey.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "tegula/arithmetic.hpp"
#include "tegula/inverse.hpp"
#include "tiles/fronts/narrow_band.hpp"
#include "tiles/sources/sourced.hpp"
#include "tiles/sources/users_arrays.hpp"

namespace tegula::detail {
namespace {

template <class T>
Orientation orientation_of_array(const Matrix<T>& a) {
  const auto is_by_rows = [](const auto& form) {
    if constexpr (requires { form.order; }) return form.order == MemoryOrder::by_rows;
    return false;
  };
  return {.transposed = std::visit(is_by_rows, a.form)};
}

// A formula's matrix is symmetric to the last bit, so one triangle serves.
template <class T>
Matrix<T> with_known_structure(Matrix<T> a) {
  if (const auto* points = std::get_if<typename Matrix<T>::Points>(&a.form)) {
    const auto& source = *Internals::storage(*points);
    if (!source.kernel.function && source.symmetry() == Op::adjoint) a.structure = Structure::hermitian_lower;
  }
  return a;
}

template <class T>
Structure structure_of_array(const Matrix<T>& a) {
  const std::optional<Triangle> triangle = stored_triangle(a.structure);
  return triangle ? hermitian(orientation_of_array(a)(*triangle)) : Structure::general;
}

template <class T>
std::vector<Piece> pieces_of(const Matrix<T>& a, Structure structure) {
  if (const auto* dense = std::get_if<typename Matrix<T>::Dense>(&a.form))
    return dense_pieces(users_array(dense->data, a.n, a.n, dense->ld, sizeof(T)), structure);
  const auto& [data, below, above, ld] = std::get<typename Matrix<T>::Band>(a.form);
  return band_pieces(data, a.n, Diagonals{-above, below}, ld, sizeof(T), structure);
}

template <class T>
std::vector<Piece> narrow_band_of(const Matrix<T>& a, const Communicator& ranks) {
  constexpr Index widest = 128;
  const auto* band = std::get_if<typename Matrix<T>::Band>(&a.form);
  if (band == nullptr || band->below + band->above > widest) return {};
  std::vector<Piece> pieces = pieces_of(a, a.structure);
  if (ranks.any(std::ranges::any_of(pieces, [](const Piece& piece) { return piece.array.on_device(); })))
    pieces.clear();
  return pieces;
}

// One rank may use its array in place while another cannot, but they must all take the same path.
template <class T>
bool stays_on_all_ranks(const Tiles<T>& tiles) {
  return tiles.context()->communicator().all(!tiles.storage().reloads());
}

}  // namespace

template <class T>
std::vector<Piece> stored_pieces(const Matrix<T>& a) {
  return pieces_of(a, structure_of_array(a));
}

template <class T>
bool is_narrow_band(const Matrix<T>& a, const Layout& layout) {
  const auto* band = std::get_if<typename Matrix<T>::Band>(&a.form);
  return band != nullptr && is_narrow({a.n, std::max(band->below, band->above), 0}, layout);
}

template <class T>
bool looks_definite(const Matrix<T>& a) {
  constexpr Index side = 4;
  const Index n = std::min(a.n, side);
  std::array<T, side * side> corner{};
  const auto* dense = std::get_if<typename Matrix<T>::Dense>(&a.form);
  if (const auto* generated = std::get_if<typename Matrix<T>::Generated>(&a.form)) {
    generated->fill({0, 0, corner.data(), n, n, side});
  } else if (dense != nullptr && a.structure == Structure::general &&
             !users_array(dense->data, a.n, a.n, dense->ld, sizeof(T)).on_device()) {
    for (Index j = 0; j < n; ++j) std::copy_n(dense->data + j * dense->ld, n, &corner.at(j * side));
  } else {
    return true;
  }
  for (Index k = 0; k < side * side; ++k) {
    if (std::abs(corner.at(k) - conjugate(corner.at(k / side + k % side * side))) >
        1e-6 * std::abs(corner.at(k)))
      return false;
  }
  return std::real(corner[0]) > 0;
}

template <class T>
ArrayMatrix<T>::ArrayMatrix(const std::shared_ptr<Context>& context, const Matrix<T>& a,
                            const TileRequest& likely, const SparseMatrix<T>* list)
    : TiledMatrix<T>(context, a.n),
      a_(with_known_structure(a)),
      list_(list),
      stored_(orientation_of_array(a)),
      likely_(likely),
      narrow_band_(narrow_band_of(a, context->communicator())),
      whole_(read_whole()),
      stays_(stays_on_all_ranks(whole_)) {}

template <class T>
Structure ArrayMatrix<T>::stored_structure(Op symmetry) const {
  if (a_.structure != Structure::general && list_ == nullptr) return structure_of_array(a_);
  return symmetry == Op::adjoint ? Structure::hermitian_lower : Structure::general;
}

template <class T>
Layout ArrayMatrix<T>::stored_layout(const TileRequest& request) const {
  Layout layout = request.layout(this->context_->communicator().size());
  if (stored_.transposed && request.symmetry == Op::none) std::swap(layout.grid.rows, layout.grid.columns);
  return layout;
}

template <class T>
Tiles<T> ArrayMatrix<T>::source(const Layout& layout, Ordering ordering) const {
  if (list_ != nullptr) return input(list_->dense(layout));
  const Index n = a_.n;
  auto runtime = Internals::make<Runtime>(this->context_);
  if (const auto* dense = std::get_if<typename Matrix<T>::Dense>(&a_.form))
    return input(TileMatrix<T>::view(runtime, dense->data, n, n, dense->ld, layout));
  if (const auto* generated = std::get_if<typename Matrix<T>::Generated>(&a_.form)) {
    const auto fill = [fill = generated->fill](Index row, Index column, const RawBlock& block) {
      fill({row, column, reinterpret_cast<T*>(block.data), block.rows, block.columns, block.ld});
    };
    return input(
        matrix_from<T>(runtime, n, n, layout,
                       {.function = by_blocks(fill), .borrows = true, .may_block = true, .read_only = true}));
  }
  if constexpr (DoubleScalar<T>) {
    if (const auto* points = std::get_if<KernelMatrix<T>>(&a_.form)) return input(points->dense(layout));
  }
  return tiles_of_pieces<T>(this->context_, n, layout, ordering, pieces_of(a_, layout.structure));
}

template <class T>
Tiles<T> ArrayMatrix<T>::view_whole() const {
  const Context& context = *this->context_;
  const int ranks = context.communicator().size();
  Layout layout = stored_layout(likely_);
  if (layout.tile == 0 && !likely_.ordering) {
    layout.tile = context.tuning().dense_tile(a_.n, likely_.symmetry != Op::adjoint);
    const auto* dense = std::get_if<typename Matrix<T>::Dense>(&a_.form);
    if (dense != nullptr && whereabouts_of(dense->data).location.kind == Location::device)
      layout.tile = context.tuning().tile_for_passes(layout.tile);
  }
  if (!likely_.ordering) {
    check_grid(layout, ranks);
    // A tile and the one across the diagonal are then compared without a message.
    layout.owner = [owner = distribution_of(layout, ranks), is_hermitian = likely_.symmetry == Op::adjoint](
                       Index row, Index column) {
      if (is_hermitian && row < column) std::swap(row, column);
      return owner({TileIndex{row}, TileIndex{column}});
    };
    layout.grid = {};
  }
  layout.structure = stored_structure(Op::none);
  return source(layout, Ordering::natural);
}

template <class T>
Tiles<T> ArrayMatrix<T>::read_whole() const {
  const Context& context = *this->context_;
  const int ranks = context.communicator().size();
  Tiles<T> tiles = view_whole();
  double entries = 0;
  for (const TileIndex k : tiles.tile_columns()) entries += tiles.entries_in(k);
  const auto* points = std::get_if<typename Matrix<T>::Points>(&a_.form);
  if (stays_on_all_ranks(tiles) || !narrow_band_.empty() ||
      (points != nullptr && !context.tuning().keeps_entries() &&
       !Internals::storage(*points)->kernel.needs_host()) ||
      !context.tuning().has_room_beside_factor(entries * sizeof(T)) ||
      !context.budget().has_room(2 * entries * sizeof(T) / ranks))
    return tiles;
  Tiles<T> kept = writable_copy(tiles);
  kept.storage().fill();
  kept.storage().wait();
  return kept;
}

template <class T>
void ArrayMatrix<T>::take_survey() {
  if (list_ != nullptr) {
    this->survey_ = list_->survey();
    this->diagonal_ = list_->diagonal();
    return;
  }
  if (narrow_band_.empty())
    this->diagonal_ = Internals::make<SelectedInverse<T>>(as_matrix(whole_)).diagonal();
  for (const Piece& band : narrow_band_) {
    for (Index i = 0; i < a_.n; ++i)
      this->diagonal_.push_back(*reinterpret_cast<const T*>(band.array.at(i, i)));
  }
  const auto n = static_cast<double>(a_.n);
  this->survey_.entries = n * n;
  if (const auto* points = std::get_if<typename Matrix<T>::Points>(&a_.form)) {
    this->survey_.symmetry = Internals::storage(*points)->symmetry();
    return;
  }
  require_finite();
  if (a_.structure == Structure::general) this->survey_ = survey_of(whole_, this->diagonal_);
  this->find_empty_line();
}

template <class T>
void ArrayMatrix<T>::require_finite() const {
  if (std::ranges::all_of(this->row_norms(Join::sum, Op::none, nullptr), is_finite_number<double>)) return;
  const Index n = a_.n;
  Index first = n * n;
  for_each_entry([&](Index i, Index j, T value) {
    if (!is_finite_number(value)) first = std::min(first, stored_.transposed ? i * n + j : j * n + i);
  });
  first = this->context_->communicator().minimum(first);
  if (first < n * n) refuse_entry(a_.name, stored_(first % n, first / n));
}

template <class T>
void ArrayMatrix<T>::visit_block(const Piece& piece, const auto& visit) const {
  const bool is_triangle = whole_.structure() != Structure::general;
  for (Index j = 0; j < piece.array.columns; ++j) {
    const auto [first, end] = piece.only.from(piece.row, piece.column).rows_in(j, piece.array.rows);
    for (Index i = first; i < end; ++i) {
      const auto [row, column] = stored_(piece.row + i, piece.column + j);
      const T value = *reinterpret_cast<const T*>(piece.array.at(i, j));
      if (value == T{}) continue;
      visit(row, column, is_triangle && row == column ? T{std::real(value)} : value);
      if (is_triangle && row != column) visit(column, row, conjugate(value));
    }
  }
}

template <class T>
void ArrayMatrix<T>::visit_narrow_band(const auto& visit) const {
  const Communicator& ranks = this->context_->communicator();
  const Share share{ranks.rank(), ranks.size()};
  const Index first = share.first_of(a_.n);
  for (const Piece& band : narrow_band_)
    visit_block({0, first, band.array.part(0, first, a_.n, share.end_of(a_.n) - first), band.only}, visit);
}

template <class T>
void ArrayMatrix<T>::for_each_entry(const std::function<void(Index, Index, T)>& visit) const {
  if (!narrow_band_.empty())
    return this->context_->communicator().together([&] { visit_narrow_band(visit); });
  const Diagonals stored = Diagonals::of(stored_triangle(whole_.structure()));
  std::mutex one_at_a_time;
  run_flow(*this->context_, "read", [&](Flow& flow) {
    for (const TileIndex j : whole_.tile_columns()) {
      for (const TileIndex i : whole_.column(j)) {
        const auto read = [&, top = whole_.rows().start(i), left = whole_.columns().start(j)](
                              Cpu& cpu, const RawBlock& tile) {
          cpu.read(tile, [&](Index first, const RawBlock& columns) {
            const std::lock_guard lock(one_at_a_time);
            visit_block({top, left + first, columns, stored}, visit);
          });
        };
        const Tile tile = whole_(i, j);
        flow.submit(whole_.storage().transfer("store", tile.position, tile.owner(), read),
                    {tile, Access::read});
        flow.release(tile);
      }
    }
  });
}

template <class T>
Tiled<T> ArrayMatrix<T>::tiled(const TileRequest& request) {
  const int ranks = this->context_->communicator().size();
  Layout layout = stored_layout(request);
  if (layout.tile == 0 && !request.ordering) {
    const Tuning& tuning = this->context_->tuning();
    const Index of_passes = whole_.rows().largest_size();
    layout.tile = request.is_multiplied && request.symmetry == Op::adjoint &&
                          tuning.suits_mixed_cholesky(a_.n, of_passes)
                      ? of_passes
                      : tuning.dense_tile(a_.n, request.symmetry != Op::adjoint);
  }
  layout.structure = stored_structure(request.symmetry);
  // Only a Hermitian band can be reordered.
  Ordering ordering =
      request.symmetry == Op::adjoint ? request.ordering.value_or(Ordering::natural) : Ordering::natural;
  if (request.ordering && request.may_have_fronts && is_narrow_band(a_, layout)) {
    TileMatrix<T> band = matrix_of_pieces<T>(this->context_, a_.n, layout, ordering,
                                             [&] { return pieces_of(a_, layout.structure); });
    return {std::move(band), false, ordering};
  }
  Tiles<T> tiles = source(layout, ordering);
  const bool has_same_owners =
      ranks == 1 || (request.symmetry == likely_.symmetry && request.pivoting == likely_.pivoting);
  if (!whole_.storage().read_only() && has_same_owners && !request.ordering && tiles.rows() == whole_.rows())
    tiles = whole_.as(layout.structure);
  return {as_matrix(request.symmetry == Op::none ? tiles.seen(stored_) : tiles),
          request.symmetry == Op::adjoint && stored_.transposed && is_complex<T>,
          request.ordering ? std::optional(tiles.rows().reordered() ? Ordering::both_ends : Ordering::natural)
                           : std::nullopt};
}

template <class T>
std::vector<double> ArrayMatrix<T>::measure(Join join, Op op, const Equilibration* weights) const {
  if (!narrow_band_.empty())
    return measure_by_entries(
        a_.n, [&](const auto& visit) { visit_narrow_band(visit); }, this->context_->communicator(), join, op,
        weights);
  return row_measure_of(whole_.seen(stored_))(join, op, weights);
}

template <class T>
std::vector<T> ArrayMatrix<T>::residual(const std::vector<T>& x, std::vector<T> b, Op op) const {
  return residual_in(whole_, x, std::move(b), op);
}

template <class T>
HostMatrix<T> ArrayMatrix<T>::read_anew() const {
  HostMatrix<T> a = this->judge(false);
  a.residual = [this](const std::vector<T>& x, std::vector<T> b) {
    return residual_in(view_whole(), x, std::move(b), Op::none);
  };
  return a;
}

// BLAS has no product with a conjugate, so the vectors are conjugated in its place.
template <class T>
std::vector<T> ArrayMatrix<T>::residual_in(const Tiles<T>& a, const std::vector<T>& x, std::vector<T> b,
                                           Op op) const {
  if (!narrow_band_.empty()) return wide_residual(x, std::move(b), op);
  Orientation seen = stored_.then(orientation_of<T>(op));
  if (is_hermitian(a.structure()) && seen.transposed) seen = seen.then(as_adjoint<T>);
  std::vector<T> factors = x;
  const auto conjugate_if_needed = [&](std::vector<T>& vectors) {
    if (seen.conjugates_only()) std::ranges::transform(vectors, vectors.begin(), conjugate<T>);
  };
  conjugate_if_needed(factors);
  conjugate_if_needed(b);
  {
    const Index tile = a.rows().largest_size();
    TileMatrix<T> r = view_of_columns(this->context_, b, a_.n, tile);
    multiply(-1, as_matrix(seen.conjugates_only() ? a : a.seen(seen)),
             view_of_columns(this->context_, factors, a_.n, tile), 1, r);
    r.wait();
  }
  conjugate_if_needed(b);
  return b;
}

template <class T>
std::vector<T> ArrayMatrix<T>::wide_residual(const std::vector<T>& x, std::vector<T> b, Op op) const {
  return residual_by_entries(
      a_.n, [&](const auto& visit) { for_each_entry(visit); }, &this->context_->communicator(), x,
      std::move(b), op);
}

template <class T>
T ArrayMatrix<T>::entry(Position place) const {
  const auto [row, column] = stored_(place.first, place.second);
  return as_matrix(whole_).entries({SparseFormat::coordinate, a_.n, a_.n, {&row, 1}, {&column, 1}})[0];
}

#define TEGULA_INSTANTIATE(T)                                    \
  template class ArrayMatrix<T>;                                 \
  template std::vector<Piece> stored_pieces(const Matrix<T>&);   \
  template bool is_narrow_band(const Matrix<T>&, const Layout&); \
  template bool looks_definite(const Matrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
