#pragma once

#include "solvers/hierarchical/nested_bases.hpp"
#include "solvers/iterative/krylov.hpp"

namespace tegula::detail {

/// How closely an H² matrix follows its kernel.
struct Fidelity {
  /// What a skeleton may miss of an active point's column of samples.
  double cutoff = 0;
  /// A cell with m active points has at least 1024 and 2m, times this.
  int sampling = 1;
  /// Places in the tree that all far cells sample besides.
  std::vector<Index> landmarks = {};
  /// Whether it only checks another. It then has other far cells, and so other samples.
  bool is_reference = false;

  static constexpr int most_tries = 4;

  /// For products that err by about `error` times the length of x.
  static Fidelity for_error(double error, Index points, std::span<const Index> outliers);
  /// For the next try, after one that erred by this many times what is allowed, and most of all at these
  /// places.
  [[nodiscard]] Fidelity tightened(double excess, std::span<const Index> worst) const;
  /// That of a product which checks one of this.
  [[nodiscard]] Fidelity of_reference() const;
};

/// A kernel matrix in H² form: exact between near leaves, and between the skeletons of far cells.
template <class T>
class H2Product {
 public:
  /// It waits.
  H2Product(std::shared_ptr<const Clustered<T>> a, Fidelity fidelity);

  [[nodiscard]] const Clustered<T>& matrix() const { return *a_; }
  [[nodiscard]] const Fidelity& fidelity() const { return fidelity_; }
  [[nodiscard]] std::vector<Index> ranks() const { return ranks_of(tiers_); }
  [[nodiscard]] Index bytes() const;
  /// For vectors like these, which are cut as the matrix's. This must outlive it.
  [[nodiscard]] Operator<T> bound_to(const Tiles<T>& like) const;

 private:
  void keep_pairs();

  std::shared_ptr<const Clustered<T>> a_;
  Fidelity fidelity_;
  std::vector<Tier<T>> tiers_;
  /// For each tier, the cells that interact in it, and their blocks if those are kept.
  std::vector<CellLayout> pairs_;
  std::vector<CellArrays<T>> kept_;
};

}  // namespace tegula::detail
