#pragma once

// The codelets of one level of a ULV factorization. A cell's m active points are turned by a unitary q into
// k skeleton coordinates s, and then m − k redundant ones r, which interact with near cells only.

#include "codelets/hierarchical/h2.hpp"

namespace tegula::detail {

/// The parts of a block whose rows or columns are s and then r.
struct Split {
  int k = 0;

  [[nodiscard]] auto s(const auto& a) const { return a.part(0, 0, k, a.columns()); }
  [[nodiscard]] auto r(const auto& a) const { return a.part(k, 0, a.rows() - k, a.columns()); }
  [[nodiscard]] auto left(const auto& a) const { return a.part(0, 0, a.rows(), k); }
  [[nodiscard]] auto right(const auto& a) const { return a.part(0, k, a.rows(), a.columns() - k); }
};

/// q blockdiag(the triangles of the parts) z = [triangle; 0]. A leaf's part has no triangle.
template <class T>
struct Orthogonalize {
  static constexpr const char* name = "basis";
  static double flops(const CellsOut<T>& q, const CellsOut<T>& triangles, const CellsIn<T>& /*z*/,
                      const CellsIn<T>& /*below*/) {
    return 2 * multiply_add_flops<T> * q.entries() * triangles.rows();
  }

  template <class Device>
  static void run(Device& device, const CellsOut<T>& q, const CellsOut<T>& triangles, const CellsIn<T>& z,
                  const CellsIn<T>& below) {
    const Split split{triangles.rows()};
    const TemporaryStack<T> both(device, q.rows(), split.k + q.rows(), q.layout.runs.length());
    std::vector<BlockCopy<T>> before;
    std::vector<BlockProduct<T>> products;
    std::vector<BlockCopy<T>> after;
    for (Index c = 0; const int cell : q.cells()) {
      const Block<T> basis = split.left(both[c]);
      const Block<T> turned = split.right(both[c++]);
      before.push_back({{}, turned, 1});
      if (below.empty() && split.k > 0) before.push_back({z(cell), basis});
      for (int part = 0; part < 2 && !below.empty() && split.k > 0; ++part)
        products.push_back(
            {below(2 * cell + part), rows_of_part(z(cell), part, 2), rows_of_part(basis, part, 2)});
      after.insert(after.end(), {{basis, triangles(cell)}, {turned, q(cell)}});
    }
    BatchedEntries<Device, T>::copy(device, before);
    BatchedBlas<Device, T>::gemm(device, 1, products, 0);
    BatchedQr<Device, T>::triangularize(device, both, split.k);
    BatchedEntries<Device, T>::copy(device, after);
  }
};

/// A near pair's block has four quarters: the Schur complement that a near pair of children left, or for a
/// far one, triangle K(skeleton, skeleton) triangleᵀ.
template <class T>
struct MergeChildren {
  static constexpr const char* name = "merge";
  static double flops(const KernelFunction<T>& /*kernel*/, const CellsOut<T>& a, const CellsIn<T>& /*schur*/,
                      const CellsIn<T>& triangles, const CellsIn<Site>& /*skeletons*/) {
    return a.entries() / 2 * (flops_of_an_entry + 2 * multiply_add_flops<T> * triangles.rows());
  }

  template <class Device>
  static void run(Device& device, const KernelFunction<T>& kernel, const CellsOut<T>& a,
                  const CellsIn<T>& schur, const CellsIn<T>& triangles, const CellsIn<Site>& skeletons) {
    const int k = triangles.rows();
    const TemporaryStack<T> halfway(device, k, k, 4 * a.layout.blocks_in(a.runs[0]));
    std::vector<BlockCopy<T>> near;
    std::vector<KernelBlock<T>> far;
    std::vector<BlockProduct<T>> from_left;
    std::vector<BlockProduct<T>> from_right;
    const auto add_quarter = [&](int i, int j, Block<T> quarter) {
      const std::span<const int> partners = schur.partners(i);
      if (const auto found = std::ranges::find(partners, j); found != partners.end())
        return near.push_back({schur(i, found - partners.begin()), quarter});
      from_left.push_back({triangles(i), quarter, halfway[std::ssize(far)]});
      from_right.push_back({from_left.back().c, transposed(triangles(j)), quarter});
      far.push_back({skeletons(i), skeletons(j), quarter});
    };
    for (const int cell : a.cells()) {
      for (Index p = 0; const int other : a.partners(cell)) {
        for (const auto& [i, j] : {std::pair{0, 0}, {1, 0}, {0, 1}, {1, 1}})
          add_quarter(2 * cell + i, 2 * other + j, a(cell, p).part(i * k, j * k, k, k));
        ++p;
      }
    }
    BatchedEntries<Device, T>::copy(device, near);
    BatchedEntries<Device, T>::evaluate(device, kernel, far);
    BatchedBlas<Device, T>::gemm(device, 1, from_left, 0);
    BatchedBlas<Device, T>::gemm(device, 1, from_right, 0);
  }
};

/// h_ij = q_i h_ij q_jᵀ
template <class T>
struct TurnPairs {
  static constexpr const char* name = "turn";
  static double flops(const CellsInOut<T>& h, const CellsIn<T>& /*q*/) {
    return 2 * multiply_add_flops<T> * h.entries() * h.rows();
  }

  template <class Device>
  static void run(Device& device, const CellsInOut<T>& h, const CellsIn<T>& q) {
    const TemporaryStack<T> halfway(device, h.rows(), h.rows(), h.layout.blocks_in(h.runs[0]));
    std::vector<BlockProduct<T>> from_left;
    std::vector<BlockProduct<T>> from_right;
    for (const int i : h.cells()) {
      for (Index p = 0; const int j : h.partners(i)) {
        from_left.push_back({q(i), h(i, p), halfway[std::ssize(from_left)]});
        from_right.push_back({from_left.back().c, transposed(q(j)), h(i, p++)});
      }
    }
    BatchedBlas<Device, T>::gemm(device, 1, from_left, 0);
    BatchedBlas<Device, T>::gemm(device, 1, from_right, 0);
  }
};

/// e = [g d⁻¹], where d = h_iiʳʳ and g = d⁻¹ h_iiʳˢ. A QR serves definite and indefinite d alike.
template <class T>
struct EliminateRedundant {
  static constexpr const char* name = "eliminate";
  static double flops(const CellsOut<T>& e, const CellsOut<double>& /*logarithms*/, const CellsIn<T>& /*h*/) {
    return multiply_add_flops<T> * e.rows() * e.rows() * (1.5 * e.columns() + 2.0 / 3 * e.rows()) *
           e.layout.runs.length();
  }

  template <class Device>
  static void run(Device& device, const CellsOut<T>& e, const CellsOut<double>& logarithms,
                  const CellsIn<T>& h) {
    const Split split{e.columns() - e.rows()};
    const Split past_d{e.rows()};
    const TemporaryStack<T> system(device, e.rows(), e.rows() + e.columns(), e.layout.runs.length());
    std::vector<BlockCopy<T>> before;
    std::vector<BlockCopy<T>> after;
    for (Index c = 0; const int cell : e.cells()) {
      const Block<const T> rows = split.r(h(cell));
      const Block<T> sides = past_d.right(system[c]);
      before.insert(before.end(), {{split.right(rows), past_d.left(system[c++])},
                                   {split.left(rows), split.left(sides)},
                                   {{}, split.right(sides), 1}});
      after.push_back({sides, e(cell)});
    }
    BatchedEntries<Device, T>::copy(device, before);
    BatchedQr<Device, T>::solve(device, system, logarithms.tiles[0].data);
    BatchedEntries<Device, T>::copy(device, after);
  }
};

/// s_ii = h_iiˢˢ − h_iiˢʳ g_i − Σ h_ijˢʳ d_j⁻¹ h_jiʳˢ, and s_ij = h_ijˢˢ − h_ijˢʳ g_j − g_iᵀ h_ijʳˢ. Fill
/// between other pairs is dropped.
template <class T>
struct SchurComplements {
  static constexpr const char* name = "schur";
  static double flops(const CellsOut<T>& s, const CellsIn<T>& /*h*/, const CellsIn<T>& e) {
    return multiply_add_flops<T> * s.entries() * e.rows();
  }

  template <class Device>
  static void run(Device& device, const CellsOut<T>& s, const CellsIn<T>& h, const CellsIn<T>& e) {
    const Split split{s.rows()};
    const TemporaryStack<T> divided(device, split.k, e.rows(),
                                    s.layout.blocks_in(s.runs[0]) - s.layout.runs.length());
    std::vector<BlockCopy<T>> kept;
    std::vector<BlockProduct<T>> by_columns;
    std::vector<BlockProduct<T>> by_rows;
    std::vector<BlockProduct<T>> dividing;
    std::vector<BlockProduct<T>> through_neighbours;
    for (const int i : s.cells()) {
      for (Index p = -1; const int j : s.partners(i)) {
        const Block<const T> sr = split.right(split.s(h(i, ++p)));
        kept.push_back({h(i, p), s(i, p)});
        by_columns.push_back({sr, split.left(e(j)), s(i, p)});
        if (j == i) continue;
        by_rows.push_back({transposed(split.left(e(i))), split.left(split.r(h(i, p))), s(i, p)});
        dividing.push_back({sr, split.right(e(j)), divided[std::ssize(dividing)]});
        through_neighbours.push_back({dividing.back().c, transposed(sr), s(i)});
      }
    }
    BatchedEntries<Device, T>::copy(device, kept);
    BatchedBlas<Device, T>::gemm(device, 1, dividing, 0);
    for (const auto* products : {&by_columns, &by_rows, &through_neighbours})
      BatchedBlas<Device, T>::gemm(device, -1, *products, 1);
  }
};

/// With v = q (the b of the parts): b = vˢ − gᵀ vʳ, and t = d⁻¹ vʳ.
template <class T>
struct SubstituteUp {
  static constexpr const char* name = "forward";
  static double flops(const CellsOut<T>& b, const CellsOut<T>& /*t*/, const CellsIn<T>& q,
                      const CellsIn<T>& e, const CellsIn<T>& /*below*/) {
    return multiply_add_flops<T> * (q.entries() + e.entries()) * b.columns();
  }

  template <class Device>
  static void run(Device& device, const CellsOut<T>& b, const CellsOut<T>& t, const CellsIn<T>& q,
                  const CellsIn<T>& e, const CellsIn<T>& below) {
    const Split split{b.rows()};
    const int each = below.rows();
    const int parts = q.rows() / each;
    const TemporaryStack<T> v(device, q.rows(), b.columns(), b.layout.runs.length());
    std::vector<BlockProduct<T>> turning;
    std::vector<BlockCopy<T>> kept;
    std::vector<BlockProduct<T>> reducing;
    std::vector<BlockProduct<T>> dividing;
    for (Index c = 0; const int cell : b.cells()) {
      for (int part = 0; part < parts; ++part)
        turning.push_back({q(cell).part(0, part * each, q.rows(), each), below(cell * parts + part), v[c]});
      kept.push_back({v[c], b(cell)});
      reducing.push_back({transposed(split.left(e(cell))), split.r(v[c]), b(cell)});
      dividing.push_back({split.right(e(cell)), split.r(v[c++]), t(cell)});
    }
    BatchedBlas<Device, T>::gemm(device, 1, turning, 0);
    BatchedEntries<Device, T>::copy(device, kept);
    BatchedBlas<Device, T>::gemm(device, -1, reducing, 1);
    BatchedBlas<Device, T>::gemm(device, 1, dividing, 0);
  }
};

/// Random columns such that t dualᵀ is d⁻¹ on average. The two differ only in the signs of d⁻¹'s pivots.
template <class T>
struct DrawProbes {
  static constexpr const char* name = "probes";
  static double flops(std::uint64_t /*seed*/, const CellsOut<T>& t, const CellsOut<T>& /*dual*/,
                      const CellsIn<T>& /*e*/) {
    return multiply_add_flops<T> * t.rows() * t.rows() * (t.rows() / 6.0 + 2 * t.columns()) *
           t.layout.runs.length();
  }

  template <class Device>
  static void run(Device& device, std::uint64_t seed, const CellsOut<T>& t, const CellsOut<T>& dual,
                  const CellsIn<T>& e) {
    const Split past_g{e.columns() - e.rows()};
    const Split halves{t.columns()};
    const TemporaryStack<T> l(device, t.rows(), t.rows(), t.layout.runs.length());
    const TemporaryStack<T> noise(device, t.rows(), 2 * t.columns(), l.count);
    std::vector<BlockCopy<T>> inverses;
    std::vector<BlockProduct<T>> products;
    for (Index c = -1; const int cell : t.cells()) {
      inverses.push_back({past_g.right(e(cell)), l[++c]});
      products.insert(products.end(),
                      {{l[c], halves.left(noise[c]), t(cell)}, {l[c], halves.right(noise[c]), dual(cell)}});
    }
    BatchedEntries<Device, T>::copy(device, inverses);
    BatchedLdl<Device, T>::factor_and_draw(device, l, {seed, t.cells()[0]}, noise);
    BatchedBlas<Device, T>::gemm(device, 1, products, 0);
  }
};

/// b_i −= Σ h_ijˢʳ t_j, over the other near cells.
template <class T>
struct SubstituteAcross {
  static constexpr const char* name = "forward";
  static double flops(const CellsInOut<T>& b, const CellsIn<T>& h, const CellsIn<T>& t) {
    return multiply_add_flops<T> * static_cast<double>(h.layout.blocks_in(h.runs[0])) * b.rows() * t.rows() *
           b.columns();
  }

  template <class Device>
  static void run(Device& device, const CellsInOut<T>& b, const CellsIn<T>& h, const CellsIn<T>& t) {
    const Split split{b.rows()};
    std::vector<BlockProduct<T>> products;
    for (const int i : b.cells()) {
      for (Index p = 1; const int j : h.partners(i).subspan(1))
        products.push_back({split.right(split.s(h(i, p++))), t(j), b(i)});
    }
    BatchedBlas<Device, T>::gemm(device, -1, products, 1);
  }
};

/// x = qᵀ [xˢ; t − g xˢ − d⁻¹ Σ h_ijʳˢ x_jˢ], where xˢ is a half of the parent's x. The root has no parent,
/// and without other near cells there is no h.
template <class T>
struct SubstituteDown {
  static constexpr const char* name = "backward";
  static double flops(const CellsOut<T>& x, const CellsIn<T>& q, const CellsIn<T>& e, const CellsIn<T>& /*h*/,
                      const CellsIn<T>& /*t*/, const CellsIn<T>& /*above*/) {
    return multiply_add_flops<T> * (q.entries() + e.entries()) * x.columns();
  }

  template <class Device>
  static void run(Device& device, const CellsOut<T>& x, const CellsIn<T>& q, const CellsIn<T>& e,
                  const CellsIn<T>& h, const CellsIn<T>& t, const CellsIn<T>& above) {
    const Split split{q.rows() - e.rows()};
    const auto skeleton_of = [&](int cell) { return rows_of_part(above(cell / 2), cell % 2, 2); };
    const TemporaryStack<T> v(device, x.rows(), x.columns(), x.layout.runs.length());
    const TemporaryStack<T> sums(device, e.rows(), x.columns(), x.layout.runs.length());
    std::vector<BlockCopy<T>> known;
    std::vector<BlockProduct<T>> reducing;
    std::vector<BlockProduct<T>> summing;
    std::vector<BlockProduct<T>> dividing;
    std::vector<BlockProduct<T>> turning;
    for (Index c = -1; const int i : x.cells()) {
      const Block<T> redundant = split.r(v[++c]);
      known.push_back({t(i), redundant});
      turning.push_back({transposed(q(i)), v[c], x(i)});
      if (above.empty()) continue;
      known.push_back({skeleton_of(i), split.s(v[c])});
      reducing.push_back({split.left(e(i)), skeleton_of(i), redundant});
      if (h.empty() || h.partners(i).size() == 1) continue;
      for (Index p = 1; const int j : h.partners(i).subspan(1))
        summing.push_back({split.left(split.r(h(i, p++))), skeleton_of(j), sums[c]});
      dividing.push_back({split.right(e(i)), sums[c], redundant});
    }
    BatchedEntries<Device, T>::copy(device, known);
    BatchedBlas<Device, T>::gemm(device, -1, reducing, 1);
    BatchedBlas<Device, T>::gemm(device, 1, summing, 0);
    BatchedBlas<Device, T>::gemm(device, -1, dividing, 1);
    BatchedBlas<Device, T>::gemm(device, 1, turning, 0);
  }
};

}  // namespace tegula::detail
