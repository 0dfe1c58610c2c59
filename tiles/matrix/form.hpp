#pragma once

#include <mutex>

#include "core/base/internals.hpp"
#include "tegula/tile_matrix.hpp"
#include "tiles/matrix/copy_out.hpp"

namespace tegula::detail {

/// What a TileMatrix holds: tiles, or else what it can make them from when a call first needs them.
template <class T>
class Form {
 public:
  explicit Form(Tiles<T> tiles)
      : context_(tiles.context()),
        shape_{tiles.rows().entries(), tiles.columns().entries(), tiles.rows().largest_size()},
        structure_(tiles.structure()),
        tiles_(std::move(tiles)) {}
  Form(const Form&) = delete;
  Form& operator=(const Form&) = delete;
  virtual ~Form() = default;

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  /// With the tile size that suits vectors for it.
  [[nodiscard]] const MatrixShape& shape() const { return shape_; }
  [[nodiscard]] Structure structure() const { return structure_; }

  /// Collective.
  [[nodiscard]] const Tiles<T>& tiles() const {
    const std::lock_guard lock(making_);
    if (!tiles_) tiles_ = make_tiles_();
    return *tiles_;
  }

  // As TileMatrix's.
  [[nodiscard]] virtual std::shared_ptr<Lineage> completion() const {
    return tiles().storage().write_all_back();
  }
  virtual void copy_out(const std::function<std::vector<Piece>()>& list) const {
    detail::copy_out(tiles(), list);
  }
  [[nodiscard]] virtual std::vector<T> entries(const SparsePattern& places) const {
    const Tiles<T>& a = tiles();
    return entries_at<T>(
        a.storage(), shape_, structure_, [&] { return locator_of(a.storage().geometry(), structure_); },
        places);
  }

 protected:
  Form(std::shared_ptr<Context> context, MatrixShape shape, Structure structure,
       std::function<Tiles<T>()> make_tiles)
      : context_(std::move(context)),
        shape_(shape),
        structure_(structure),
        make_tiles_(std::move(make_tiles)) {}

 private:
  std::shared_ptr<Context> context_;
  MatrixShape shape_;
  Structure structure_;
  std::function<Tiles<T>()> make_tiles_;
  mutable std::mutex making_;
  mutable std::optional<Tiles<T>> tiles_;
};

template <class T>
const Form<T>& form_of(const TileMatrix<T>& matrix) {
  return Internals::form(matrix);
}

}  // namespace tegula::detail
