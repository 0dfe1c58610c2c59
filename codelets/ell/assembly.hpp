#pragma once

// The codelets that turn a user's arrays into blocks in sliced ELL, and into changes of those. Their tiles
// are plain arrays.

#include <vector>

#include "codelets/iterative/vectors.hpp"
#include "tiles/ell/column_codes.hpp"
#include "tiles/ell/entry_keys.hpp"

namespace tegula::detail {

/// Consecutive entries of a list.
struct Stretch {
  int first = 0;
  int count = 0;
};

/// A block of rows, and the entries that were listed for it.
struct ListedBlock {
  Index first_row = 0;
  int rows = 0;
  int listed = 0;

  /// Of its outline: each row's first local entry, then how many it has, and then the slices' starts.
  [[nodiscard]] Index outline_words() const { return Index{2} * rows + divided_up(rows, slice_rows) + 1; }
};

/// The figures of a block's survey. Its local columns end `after` the start of its rank's, and start `before`
/// their end.
struct Surveyed {
  enum : int { entries, sliced, excess, left, remote, longest_row, before, after, count };

  /// Without its codings.
  static EllShape shape(const double* figures, int rows, ColumnRange own) {
    const auto figure = [&](int which) { return static_cast<int>(figures[which]); };
    return {rows,
            figure(sliced),
            figure(excess),
            figure(remote),
            figure(entries) - figure(remote),
            figure(left),
            own.middle(),
            {},
            {}};
  }
};

template <class Device, class T>
struct Assembly {
  /// Gives a portion's entries in sorted order, after any whose index is out of range. The figures are where
  /// each block of rows starts among them, and where the last ends.
  static void list(Device& device, Portion portion, Index block_rows, In<int> lines, In<int> indices,
                   In<T> given, Out<Key> keys, Out<T> values, Out<double> figures);
  /// Sorts a stretch from each of several lists into one, and adds up the entries of one place in the order
  /// in which they came. It only waits for `turn`, which is one tile or none.
  static void merge(Device& device, const std::vector<Stretch>& stretches, const Run<Key>& listed_keys,
                    const Run<T>& listed_values, Out<Key> keys, Out<T> values,
                    const std::vector<Out<double>>& turn);
  /// Chooses the slices' widths. `own` are the columns of the block's rank.
  static void survey(Device& device, ListedBlock block, ColumnRange own, In<Key> keys, Out<int> outline,
                     Out<double> figures);
  /// Gives the column of each entry that is remote.
  static void list_remote(Device& device, int entries, ColumnRange own, In<Key> keys, Out<int> columns);
  static void pack(Device& device, Index first_row, EllShape shape, ColumnTable table, In<int> halo,
                   In<int> outline, In<Key> keys, In<T> listed, Out<int> words, Out<T> values);

  /// Gives each listed entry's place among a packed block's values. If it lacks any, the figures are the row
  /// and column of the first, counted from 1.
  static void find(Device& device, ListedBlock block, EllShape shape, ColumnTable table, In<int> halo,
                   In<int> words, In<Key> keys, Out<int> places, Out<double> figures);
  static void scatter(Device& device, int count, bool adds, In<int> places, In<T> listed, InOut<T> values);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Assembly)

/// A codelet with the parameters of this body, and no arithmetic to speak of.
template <class Body>
struct WithoutFlops;

template <class... Parameters>
struct WithoutFlops<void(Cpu&, Parameters...)> {
  static double flops(Parameters... /*arguments*/) { return 0; }
};

#define TEGULA_CODELET(Codelet, body, label)                        \
  template <class T>                                                \
  struct Codelet : WithoutFlops<decltype(Assembly<Cpu, T>::body)> { \
    static constexpr const char* name = label;                      \
    template <class Device>                                         \
    static void run(Device& device, const auto&... arguments) {     \
      Assembly<Device, T>::body(device, arguments...);              \
    }                                                               \
  };
TEGULA_CODELET(ListEntries, list, "sort")
TEGULA_CODELET(MergeLists, merge, "sort")
TEGULA_CODELET(SurveyBlock, survey, "survey")
TEGULA_CODELET(ListRemote, list_remote, "survey")
TEGULA_CODELET(PackBlock, pack, "pack")
TEGULA_CODELET(FindPlaces, find, "find")
TEGULA_CODELET(ScatterValues, scatter, "scatter")
#undef TEGULA_CODELET

}  // namespace tegula::detail
