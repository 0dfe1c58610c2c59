#include "solvers/iterative/vectors.hpp"

#include <map>

#include "codelets/checked/probes.hpp"
#include "codelets/iterative/vectors.hpp"
#include "solvers/operations/arguments.hpp"

namespace tegula::detail {
namespace {

using RunOfRows = std::vector<TileIndex>;

// The tiles of a run have one owner.
template <class T>
std::vector<RunOfRows> runs_in(const Tiles<T>& x, TileIndex j) {
  std::vector<RunOfRows> runs;
  std::map<int, std::size_t> open;
  for (const TileIndex i : x.column(j)) {
    const auto [run, is_new] = open.try_emplace(x(i, j).owner());
    if (is_new || runs[run->second].size() == longest_run) {
      run->second = runs.size();
      runs.emplace_back();
    }
    runs[run->second].push_back(i);
  }
  return runs;
}

template <class T>
std::vector<TileRef<T>> tiles_of(const Tiles<T>* x, const RunOfRows& rows, TileIndex j) {
  std::vector<TileRef<T>> tiles;
  for (std::size_t k = 0; x != nullptr && k < rows.size(); ++k) tiles.push_back((*x)(rows[k], j));
  return tiles;
}

template <class T>
void reduce(std::optional<Join> join, const Tiles<T>& x, const Tiles<T>* y, const Tiles<T>& result) {
  Flow flow(*x.context(), "vectors");
  for (const TileIndex j : x.tile_columns()) {
    bool adds = false;
    for (const RunOfRows& rows : runs_in(x, j)) {
      const auto submit = [&](auto codelet) {
        flow.submit(codelet, join, tiles_of(&x, rows, j), tiles_of(y, rows, join ? TileIndex{} : j),
                    result({}, j));
      };
      std::exchange(adds, true) ? submit(Reduce<T, Access::read_write>{})
                                : submit(Reduce<T, Access::write>{});
    }
  }
}

}  // namespace

template <class T>
Tiles<T> scalars_for(const Tiles<T>& x) {
  return Tiles<T>::zeros(x.context(), {Partition::uniform(1, 1), x.columns(),
                                       Pattern::dense(1, x.columns().count()), x.storage().geometry().owner});
}

template <class T>
Tiles<T> scalars_for(const Tiles<T>& x, std::vector<double> values) {
  return scalars_for(x).alike({.function = by_blocks([values = std::move(values)](Index /*row*/, Index column,
                                                                                  const RawBlock& block) {
                                 for (int j = 0; j < block.columns; ++j)
                                   block.as<T>()(0, j) = values[column + j];
                               })});
}

template <class T>
Tiles<T> random_like(const Tiles<T>& x, int seed) {
  Tiles<T> z = x.alike();
  Flow flow(*x.context(), "vectors");
  for (const TileIndex j : z.tile_columns()) {
    for (const TileIndex i : z.tile_rows())
      flow.submit(DrawRandom<T>{}, Draw{z.rows().start(i), z.columns().start(j), seed},
                  std::vector<TileRef<T>>(), z(i, j));
  }
  return z;
}

template <class T>
std::vector<double> values_of(const Tiles<T>& scalars) {
  std::vector<T> entries(scalars.columns().entries());
  Internals::make<TileMatrix<T>>(scalars).copy_to(entries.data(), 1);
  std::vector<double> values(entries.size());
  std::ranges::transform(entries, values.begin(), [](T entry) { return std::real(entry); });
  return values;
}

template <class T>
void dot(const Tiles<T>& x, const Tiles<T>& y, const Tiles<T>& result) {
  reduce(std::nullopt, x, &y, result);
}

template <class T>
void measure(Join join, const std::type_identity_t<Tiles<T>>* weights, const Tiles<T>& x,
             const Tiles<T>& result) {
  reduce<T>(join, x, weights, result);
}

template <class T, class X, class Y>
void combine(Coefficient<T> alpha, const Tiles<X>& x, Coefficient<T> beta, const Tiles<Y>& y,
             const Tiles<T>* weights) {
  Flow flow(*y.context(), "vectors");
  if (beta.factor == 0) Flow::disown_history(y.storage());
  for (const TileIndex j : y.tile_columns()) {
    std::vector<TileRef<T>> scalars;
    const auto place_of = [&](const Tiles<T>* scalar) {
      if (scalar == nullptr) return -1;
      scalars.push_back((*scalar)({}, j));
      return static_cast<int>(scalars.size()) - 1;
    };
    const Ratio of_x{alpha.factor, place_of(alpha.above), place_of(alpha.below)};
    const Ratio of_y{beta.factor, place_of(beta.above), place_of(beta.below)};
    for (const RunOfRows& rows : runs_in(y, j)) {
      const auto submit = [&](auto codelet) {
        flow.submit(codelet, scalars, of_x, tiles_of(weights, rows, {}), tiles_of(&x, rows, j), of_y,
                    tiles_of(&y, rows, j));
      };
      beta.factor == 0 ? submit(Combine<T, X, Y, Access::write>{})
                       : submit(Combine<T, X, Y, Access::read_write>{});
    }
  }
}

#define TEGULA_INSTANTIATE_COMBINE(T, X, Y) \
  template void combine(Coefficient<T>, const Tiles<X>&, Coefficient<T>, const Tiles<Y>&, const Tiles<T>*);
#define TEGULA_INSTANTIATE(T)                                                     \
  template Tiles<T> scalars_for(const Tiles<T>&);                                 \
  template Tiles<T> scalars_for(const Tiles<T>&, std::vector<double>);            \
  template Tiles<T> random_like(const Tiles<T>&, int);                            \
  template std::vector<double> values_of(const Tiles<T>&);                        \
  template void dot(const Tiles<T>&, const Tiles<T>&, const Tiles<T>&);           \
  template void measure(Join, const Tiles<T>*, const Tiles<T>&, const Tiles<T>&); \
  TEGULA_INSTANTIATE_COMBINE(T, T, T)                                             \
  TEGULA_INSTANTIATE_COMBINE(T, T, Single<T>) TEGULA_INSTANTIATE_COMBINE(T, Single<T>, T)
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE
#undef TEGULA_INSTANTIATE_COMBINE

}  // namespace tegula::detail
