#pragma once

// A square tile matrix in a saved factor.

#include "core/files/factor_file.hpp"
#include "core/runtime/context.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// One that is to be saved, of any scalar type.
struct TilesToSave {
  /// Takes a tile as it is stored, which is to be so seen.
  using Sink = std::function<void(Cpu& cpu, TilePosition tile, const RawBlock& stored, Orientation seen)>;

  Partition cuts;
  Pattern pattern;
  Index element_size = 0;
  /// Then only the lower triangle of a diagonal tile counts.
  bool is_lower = false;
  /// Collective. It gives each tile once, on rank 0 and from any thread.
  std::function<void(const Sink&)> give;

  /// For a general matrix or a lower triangle, as it is seen.
  template <class T>
  static TilesToSave of(const Tiles<T>& a) {
    Pattern pattern = a.geometry_as_seen().pattern;
    return {a.rows(), pattern, sizeof(T), a.structure() != Structure::general,
            [a, pattern](const Sink& sink) { give_all(a.storage(), pattern, a.orientation(), sink); }};
  }
  /// For a whole array in host memory, which must stay.
  static TilesToSave of(const RawBlock& array, bool is_lower);

  [[nodiscard]] Index order() const { return cuts.entries(); }
  [[nodiscard]] Index entry_bytes() const { return element_size; }
  /// Writes all but the entries.
  void describe(FactorFileWriter& file, const std::string& name) const;
  /// Writes those. It is collective, and the file is null but on rank 0.
  void write(FactorFileWriter* file, const std::string& name) const;

 private:
  static void give_all(Storage& storage, const Pattern& pattern, Orientation seen, const Sink& sink);
};

/// The array `name`.order, which must be empty or have each row once.
Order order_in(const FactorFile& file, const std::string& name, Index n);

/// One that has been saved.
class SavedTiles {
 public:
  /// Checks its cuts, its order and its pattern, which must have the diagonal.
  SavedTiles(std::shared_ptr<const FactorFile> file, const std::string& name, Index n, Index element_size,
             bool is_lower);

  [[nodiscard]] const Partition& cuts() const { return cuts_; }
  [[nodiscard]] const Pattern& pattern() const { return pattern_; }
  /// Fills a block in host memory with the entries from this place on. Many threads may call it.
  void read(Index row, Index column, const RawBlock& block) const;

 private:
  std::shared_ptr<const FactorFile> file_;
  Partition cuts_;
  Pattern pattern_;
  /// Of each tile's entries in the file, by its serial.
  std::vector<Index> places_;
};

}  // namespace tegula::detail
