#pragma once

#include "solvers/hierarchical/nested_bases.hpp"
#include "solvers/iterative/krylov.hpp"

namespace tegula::detail {

/// Random columns such that u dualᵀ is a matrix's inverse on average. Both have about the size of that
/// inverse's root, so traces that are estimated with them do not suffer from the matrix's condition.
template <class T>
struct Probes {
  static constexpr int count = 16;

  Tiles<T> u;
  Tiles<T> dual;
};

/// The ULV factorization of a kernel matrix, after Ma, Deshmukh and Yokota. Its bases also span the near
/// cells' interactions, so fill falls within the skeletons and all cells of a level are eliminated at once.
template <class T>
class UlvFactor {
 public:
  /// `tiers` are such bases, up to the root's children. It waits.
  UlvFactor(std::shared_ptr<const Clustered<T>> a, const Partners& partners, std::vector<Tier<T>> tiers);

  /// Not finite if a block that it inverts is singular.
  [[nodiscard]] double log_determinant() const { return log_determinant_; }
  [[nodiscard]] Index bytes() const;
  /// The solve, for vectors like these, which are cut as the matrix's. This must outlive it.
  [[nodiscard]] Operator<T> bound_to(const Tiles<T>& like) const;
  /// Submits some for the factor. A seed always gives the same.
  [[nodiscard]] Probes<T> probes(std::uint64_t seed) const;

 private:
  /// As codelets/hierarchical/ulv.hpp names them. h is kept only if cells have near ones besides themselves.
  struct Level {
    Runs runs;
    int m = 0;
    int k = 0;
    CellArrays<T> q;
    CellArrays<T> e;
    CellArrays<T> h;
  };

  /// What a level leaves to the one above.
  struct Remainder {
    CellArrays<T> triangles;
    CellArrays<T> schur;
  };

  /// A level's part of a solve.
  struct Vectors {
    CellArrays<T> b;
    CellArrays<T> t;
    CellArrays<T> x;
  };

  [[nodiscard]] std::vector<Vectors> vectors_for(const Tiles<T>& like) const;
  void substitute_up(Flow& flow, const std::vector<Vectors>& on) const;
  void substitute_down(Flow& flow, const std::vector<Vectors>& on) const;
  Remainder eliminate(const std::shared_ptr<const CellLists>& near, const Tier<T>& active,
                      const Tier<T>& skeleton, const Remainder& below);

  std::shared_ptr<const Clustered<T>> a_;
  /// From the leaves to the root.
  std::vector<Level> levels_;
  double log_determinant_ = 0;
};

}  // namespace tegula::detail
