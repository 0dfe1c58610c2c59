#pragma once

// A Cholesky factor in fronts, in a saved factor.

#include "core/files/factor_file.hpp"
#include "tiles/fronts/fronts.hpp"

namespace tegula::detail {

/// One that is to be saved, of any scalar type. It refers to the factor, and has the calls of a TilesToSave.
struct FrontsToSave {
  const FrontPlan* plan = nullptr;
  Storage* storage = nullptr;
  Orientation seen;

  [[nodiscard]] Index order() const { return plan->order(); }
  [[nodiscard]] Index entry_bytes() const { return storage->element_size(); }
  void describe(FactorFileWriter& file, const std::string& name) const;
  void write(FactorFileWriter* file, const std::string& name) const;
};

/// One that has been saved.
class SavedFronts {
 public:
  static bool is_in(const FactorFile& file, const std::string& name) { return file.has(name + ".pivots"); }

  /// Checks the tree, and plans it for this machine.
  SavedFronts(const Context& context, std::shared_ptr<const FactorFile> file, const std::string& name,
              Index n, Index element_size);

  [[nodiscard]] const std::shared_ptr<const FrontPlan>& plan() const { return plan_; }
  /// Fills a tile of panels, in any memory. Many threads may call it.
  void read(Cpu& cpu, TilePosition tile, const RawBlock& block) const;

 private:
  std::shared_ptr<const FactorFile> file_;
  std::shared_ptr<const FrontPlan> plan_;
  /// Of each front's entries in the file.
  std::vector<Index> places_;
};

}  // namespace tegula::detail
