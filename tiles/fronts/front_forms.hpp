#pragma once

// The two forms of a TileMatrix that have to do with fronts. Either can still be used as tiles.

#include "tiles/fronts/fronts.hpp"
#include "tiles/matrix/form.hpp"

namespace tegula::detail {

/// With the tile size that suits vectors for these fronts.
MatrixShape vector_shape(const Context& context, const FrontPlan& plan);

/// A read-only matrix that a factorization is to load into fronts.
template <class T>
class ForFronts final : public Form<T> {
 public:
  /// `diagonal` is collective, and gives the real parts in the user's numbering. The sources are
  /// of its lower triangle in the fronts' order, and of its adjoint's.
  ForFronts(const std::shared_ptr<Context>& context, Structure structure,
            std::shared_ptr<const FrontPlan> plan, std::array<Source, 2> sources,
            std::function<std::vector<double>()> diagonal, std::function<Tiles<T>()> make_tiles);
  ForFronts(const ForFronts&) = delete;
  ForFronts& operator=(const ForFronts&) = delete;
  /// Waits for the calls that read the user's memory.
  ~ForFronts() override;

  [[nodiscard]] const FrontPlan& plan() const { return *plan_; }
  [[nodiscard]] Fronts<T> fronts(bool keeps_factor, int side = 0) const {
    return {this->context(), plan_, sources_.at(side), keeps_factor};
  }
  [[nodiscard]] std::vector<double> diagonal() const { return diagonal_(); }
  /// For the call that has factored those fronts.
  void outlast(const std::shared_ptr<Lineage>& call) const;

  [[nodiscard]] std::shared_ptr<Lineage> completion() const override;

 private:
  std::shared_ptr<const FrontPlan> plan_;
  std::array<Source, 2> sources_;
  std::function<std::vector<double>()> diagonal_;
  mutable std::vector<std::weak_ptr<Progress>> readers_;
};

/// A Cholesky factor in fronts, with a triangular structure; or a selected inverse, with a Hermitian one.
template <class T>
class InFronts : public Form<T> {
 public:
  InFronts(Fronts<T> fronts, Structure structure);

  [[nodiscard]] const Fronts<T>& fronts() const { return fronts_; }

  [[nodiscard]] std::shared_ptr<Lineage> completion() const override {
    return fronts_.tiles().storage().write_all_back();
  }
  void copy_out(const std::function<std::vector<Piece>()>& list) const override;
  [[nodiscard]] std::vector<T> entries(const SparsePattern& places) const override;

 private:
  [[nodiscard]] Tiles<T> as_tiles() const;

  Fronts<T> fronts_;
};

/// These two give null for a matrix of another form.
template <class T>
const ForFronts<T>* for_fronts(const TileMatrix<T>& matrix) {
  return dynamic_cast<const ForFronts<T>*>(&form_of(matrix));
}

template <class T>
const Fronts<T>* fronts_of(const TileMatrix<T>& matrix) {
  const auto* form = dynamic_cast<const InFronts<T>*>(&form_of(matrix));
  return form == nullptr ? nullptr : &form->fronts();
}

template <class T>
TileMatrix<T> matrix_in(Fronts<T> fronts, Structure structure) {
  return Internals::make<TileMatrix<T>>(
      std::unique_ptr<Form<T>>(new InFronts<T>(std::move(fronts), structure)));
}

}  // namespace tegula::detail
