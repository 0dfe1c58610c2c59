#pragma once

// The bodies of clustering.hpp, for either device.

#include <cmath>
#include <cstring>

#include "codelets/hierarchical/clustering.hpp"

namespace tegula::detail {

/// A key with the value's order.
TEGULA_ANYWHERE inline Index key_of(double value) {
  Index bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

/// Gives each cell the `join` of what `add(sum, k, site)` makes of the k-th cell's sites. A turn takes a
/// portion of a cell, so that a GPU has enough of them near the root too.
template <class Device, class Sum, class Add>
void fold_cells(Device& device, CellRun cells, const Site* sites, Sum* sums, Add add) {
  const int room = cells.room();
  const int portion = std::max(64, static_cast<int>(std::sqrt(room)));
  const int portions = divided_up(room, portion);
  const Temporary<Sum> memory(device, Index{cells.count} * portions);
  Sum* parts = memory.data();
  for_each_index(device, cells.count * portions, [=] TEGULA_ANYWHERE(int turn) {
    const int k = turn / portions;
    const int end = least(cells.size(k), (turn % portions + 1) * portion);
    Sum sum{};
    for (int i = turn % portions * portion; i < end; ++i) add(sum, k, sites[k * room + i]);
    parts[turn] = sum;
  });
  for_each_index(device, cells.count, [=] TEGULA_ANYWHERE(int k) {
    Sum sum{};
    for (int part = 0; part < portions; ++part) sum.join(parts[k * portions + part]);
    sums[k] = sum;
  });
}

template <class Device>
void Clustering<Device>::split(Device& device, CellRun cells, const Site* parents, Site* sites, Box* boxes) {
  const int room = cells.room();
  const int slots = cells.count * room;
  const Temporary<Site> unsplit(device, slots);
  const Temporary<Index> coordinates(device, slots);
  const Temporary<int> counts(device, slots + 1);
  Site* given = unsplit.data();
  Index* keys = coordinates.data();
  int* lower_before = counts.data();

  for_each_index(device, slots, [=] TEGULA_ANYWHERE(int slot) {
    const int k = slot / room;
    const CellRun above = cells.parents();
    const int top = k / 2 * above.room() + ((cells.first + k) % 2 == 0 ? 0 : above.first_half(k / 2));
    given[slot] = slot % room < cells.size(k) ? parents[top + slot % room] : Site{};
  });
  fold_cells(device, cells, given, boxes, [] TEGULA_ANYWHERE(Box & box, int /*k*/, const Site& site) {
    box.join({site.place(), site.place()});
  });
  for_each_index(device, slots, [=] TEGULA_ANYWHERE(int slot) {
    keys[slot] =
        given[slot].row < 0 ? INT64_MAX : key_of(given[slot].place()[boxes[slot / room].longest_axis()]);
  });
  count_lowest(
      device, keys, room, cells.count, [=] TEGULA_ANYWHERE(int k) { return cells.first_half(k); },
      lower_before);
  for_each_index(device, slots, [=] TEGULA_ANYWHERE(int slot) {
    const int top = slot / room * room;
    const int lower = lower_before[slot] - lower_before[top];
    const bool is_lower = lower_before[slot + 1] > lower_before[slot];
    sites[is_lower ? top + lower : slot - lower + cells.first_half(slot / room)] = given[slot];
  });
}

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices
/// Those of a quadratic fit over a box.
struct Monomials {
  static constexpr int count = 10;
  double terms[count];

  TEGULA_ANYWHERE static Monomials at(const Site& site, const Box& box) {
    const double scale = box.squared_radius() > 0 ? 1 / sqrt(box.squared_radius()) : 0;
    const double x = (site.x - box.centre(0)) * scale;
    const double y = (site.y - box.centre(1)) * scale;
    const double z = (site.z - box.centre(2)) * scale;
    return {{1, x, y, z, x * x, y * y, z * z, x * y, y * z, z * x}};
  }
};

/// The lower triangle of the fit's normal matrix, or of its Cholesky factor.
struct Moments {
  static constexpr int order = Monomials::count;
  double lower[order][order] = {};

  TEGULA_ANYWHERE void add(const Monomials& m) {
    for (int i = 0; i < order; ++i) {
      for (int j = 0; j <= i; ++j) lower[i][j] += m.terms[i] * m.terms[j];
    }
  }
  TEGULA_ANYWHERE void join(const Moments& other) {
    for (int i = 0; i < order; ++i) {
      for (int j = 0; j <= i; ++j) lower[i][j] += other.lower[i][j];
    }
  }
  /// With the shift added to the diagonal. A bad pivot gives NaN, and then no point is odd.
  TEGULA_ANYWHERE void factor(double shift) {
    for (int i = 0; i < order; ++i) {
      for (int j = 0; j <= i; ++j) {
        double rest = lower[i][j];
        for (int k = 0; k < j; ++k) rest -= lower[i][k] * lower[j][k];
        lower[i][j] = i == j ? sqrt(rest + shift) : rest / lower[j][j];
      }
    }
  }
  /// ‖L⁻¹ m‖²
  [[nodiscard]] TEGULA_ANYWHERE double leverage(Monomials m) const {
    double sum = 0;
    for (int i = 0; i < order; ++i) {
      for (int k = 0; k < i; ++k) m.terms[i] -= lower[i][k] * m.terms[k];
      m.terms[i] /= lower[i][i];
      sum += m.terms[i] * m.terms[i];
    }
    return sum;
  }
};
// NOLINTEND(modernize-avoid-c-arrays)

// A point's leverage is near 1 if it alone is off a plane, a line or a sphere, however slightly, or is far
// from the rest.
template <class Device>
void Clustering<Device>::find_oddest(Device& device, CellRun cells, const Site* sites, const Box* boxes,
                                     Oddest* oddest) {
  // Less than this off, in squares, a point's row differs by about rounding.
  constexpr double flat = 1e-13;
  const Temporary<Moments> memory(device, cells.count);
  Moments* moments = memory.data();
  fold_cells(device, cells, sites, moments, [=] TEGULA_ANYWHERE(Moments & sum, int k, const Site& site) {
    sum.add(Monomials::at(site, boxes[k]));
  });
  for_each_index(device, cells.count,
                 [=] TEGULA_ANYWHERE(int k) { moments[k].factor(flat * cells.size(k)); });
  fold_cells(device, cells, sites, oddest, [=] TEGULA_ANYWHERE(Oddest & found, int k, const Site& site) {
    const double leverage = moments[k].leverage(Monomials::at(site, boxes[k]));
    found.offer({leverage * cells.size(k) / Monomials::count, site.row});
  });
}

/// What a stratum has left once the nearest are taken, and which of a cell's samples it gives.
struct Quota {
  int available = 0;
  double weight_from_here = 0;
  int first = 0;
  int count = 0;
};

/// The densest go first, so that what they cannot supply falls to the others.
TEGULA_ANYWHERE inline void share_out(const Stratum* strata, Quota* quotas, int count, int first, int end) {
  int available = 0;
  double weight = 0;
  for (int s = count - 1; s >= 0; --s) {
    available += quotas[s].available;
    quotas[s].weight_from_here = weight += strata[s].density * quotas[s].available;
  }
  for (int s = 0; s < count; ++s) {
    Quota& quota = quotas[s];
    quota.first = first;
    if (quota.available == 0) continue;
    const int wanted = end - first;
    available -= quota.available;
    const double part = strata[s].density * quota.available / quota.weight_from_here;
    // Each later one is to get a sample, however far it is.
    const int share = least(static_cast<int>(lround(wanted * part)), wanted - count + 1 + s);
    quota.count = least(greatest(greatest(share, 1), wanted - available), least(quota.available, wanted));
    first += quota.count;
  }
}

template <class Device>
void Clustering<Device>::draw(Device& device, const SamplePlan& plan, const Site* pool, int samples_each,
                              Site* samples) {
  const auto count = static_cast<int>(plan.cells.size());
  const auto landmarks_each = static_cast<int>(plan.landmarks.size()) / count;
  const int room = plan.most_candidates;
  const auto listed_cells = reachable_from(device, plan.cells);
  const auto listed_strata = reachable_from(device, plan.strata);
  const auto listed_neighbours = reachable_from(device, plan.neighbours);
  const auto listed_landmarks = reachable_from(device, plan.landmarks);
  const SampledCell* cells = listed_cells.data();
  const Stratum* strata = listed_strata.data();
  const Neighbour* neighbours = listed_neighbours.data();
  const int* landmarks = listed_landmarks.data();
  const Temporary<Index> nearness(device, count * room);
  const Temporary<int> counts(device, count * room + 1);
  const Temporary<Quota> shares(device, std::ssize(plan.strata));
  Index* keys = nearness.data();
  int* taken_before = counts.data();
  Quota* quotas = shares.data();

  // Nearness goes by each neighbour's own size, or a dense one would take all samples from the sparse ones.
  for_each_index(device, count * room, [=] TEGULA_ANYWHERE(int k) {
    const SampledCell& cell = cells[k / room];
    keys[k] = INT64_MAX;
    if (k % room >= cell.candidates) return;
    const Neighbour& from = cell.neighbour_with(k % room, neighbours);
    const Point place = pool[from.place_of(k % room)].place();
    keys[k] = key_of(cell.box.squared_gap({place, place}) / from.squared_radius);
  });
  const int most_nearest = (samples_each - landmarks_each) / 2;
  count_lowest(
      device, keys, room, count,
      [=] TEGULA_ANYWHERE(int k) { return least(cells[k].candidates, most_nearest); }, taken_before);

  for_each_index(device, count, [=] TEGULA_ANYWHERE(int k) {
    const SampledCell& cell = cells[k];
    const int* before = taken_before + k * room;
    for (int s = cell.first_stratum; s < cell.end_stratum; ++s) {
      const int top = strata[s].first_candidate;
      quotas[s] = {strata[s].count - (top < 0 ? 0 : before[top + strata[s].count] - before[top])};
    }
    share_out(strata + cell.first_stratum, quotas + cell.first_stratum, cell.end_stratum - cell.first_stratum,
              landmarks_each + before[room] - before[0], samples_each);
  });

  for_each_index(device, count * samples_each, [=] TEGULA_ANYWHERE(int turn) {
    const int k = turn / samples_each;
    const int slot = turn % samples_each;
    const SampledCell& cell = cells[k];
    const int* before = taken_before + k * room;
    int place = -1;
    if (const int nth = slot - landmarks_each; nth < 0) {
      place = landmarks[k * landmarks_each + slot];
    } else if (nth < before[room] - before[0]) {
      const int candidate = first_reaching(0, room, [&](int c) { return before[c + 1] - before[0] <= nth; });
      place = cell.neighbour_with(candidate, neighbours).place_of(candidate);
    } else if (const int s =
                   first_reaching(cell.first_stratum, cell.end_stratum,
                                  [&](int one) { return quotas[one].first + quotas[one].count <= slot; });
               s < cell.end_stratum) {
      // Equal strides spread them over the stratum, since its sites are in the tree's order.
      const Quota& quota = quotas[s];
      const auto shift = static_cast<Index>(strata[s].offset * quota.available);
      auto own = static_cast<int>((Index{slot - quota.first} * quota.available + shift) / quota.count);
      if (const int top = strata[s].first_candidate; top >= 0)
        own = first_reaching(0, strata[s].count,
                             [&](int c) { return c + 1 - (before[top + c + 1] - before[top]) <= own; });
      place = strata[s].first + own;
    }
    samples[turn] = place < 0 ? Site{} : pool[place];
  });
}

}  // namespace tegula::detail
