#pragma once

// A factor in fronts, in a saved factor.

#include "core/files/factor_file.hpp"
#include "solvers/fronts/pivoted_fronts.hpp"
#include "tegula/solve_options.hpp"

namespace tegula::detail {

/// One that is to be saved, of any scalar type. It refers to the factor, and has the calls of a TilesToSave.
struct FrontsToSave {
  const FrontPlan* plan = nullptr;
  Storage* storage = nullptr;
  Orientation seen;
  /// The rest is for L D Uᴴ: any second side, the PivotRows, and Matched::rows.
  Storage* upper = nullptr;
  std::string pivots = {};
  std::span<const Vertex> matched_rows = {};

  [[nodiscard]] Index order() const { return plan->order(); }
  [[nodiscard]] Index entry_bytes() const { return storage->element_size(); }
  void describe(FactorFileWriter& file, const std::string& name) const;
  void write(FactorFileWriter* file, const std::string& name) const;

 private:
  void write_side(FactorFileWriter* file, const std::string& array, Storage& side) const;
};

/// One that has been saved.
class SavedFronts {
 public:
  static bool is_in(const FactorFile& file, const std::string& name) { return file.has(name + ".pivots"); }

  /// Checks the tree, and plans it for this machine.
  SavedFronts(const Context& context, std::shared_ptr<const FactorFile> file, const std::string& name,
              Index n, Index element_size, Method method);

  [[nodiscard]] const std::shared_ptr<const FrontPlan>& plan() const { return plan_; }
  /// Fills a tile of a side's panels, in any memory. Many threads may call it.
  void read(Cpu& cpu, int side, TilePosition tile, const RawBlock& block) const;
  /// For L D Uᴴ. These check what they read.
  template <class T>
  [[nodiscard]] std::vector<PivotRow<T>> pivots() const;
  [[nodiscard]] Order matched_rows() const;

 private:
  std::shared_ptr<const FactorFile> file_;
  std::string name_;
  std::shared_ptr<const FrontPlan> plan_;
  /// Of each front's entries in the file, for each side.
  std::vector<std::vector<Index>> places_;
};

}  // namespace tegula::detail
