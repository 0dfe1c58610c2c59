#include "tegula/solvers/sweep.hpp"

#include "tegula/core/context.hpp"
#include "tegula/tiles/recut.hpp"

namespace tegula::detail {
namespace {

template <class T>
std::vector<TileRef<T>> first_row_of(const std::vector<Tiles<T>>& scalars, TileIndex j) {
  std::vector<TileRef<T>> tiles;
  tiles.reserve(scalars.size());
  for (const Tiles<T>& scalar : scalars) tiles.push_back(scalar({}, j));
  return tiles;
}

}  // namespace

template <class T>
void Sweep<T>::combine(Coefficient<T> alpha, const Tiles<T>& x, Coefficient<T> beta, const Tiles<T>& y,
                       const Tiles<T>* weights) {
  if (fusion_ == Fusion::of_tiles) return detail::combine(alpha, x, beta, y, weights);
  if (program_.operations.size() == most_sweep_operations || will_give(alpha.above) ||
      will_give(alpha.below) || will_give(beta.above) || will_give(beta.below))
    submit();
  program_.operations.push_back({.x = place_of(x, Access::read),
                                 .y = place_of(y, beta.factor == 0 ? Access::write : Access::read_write),
                                 .weights = weights == nullptr ? -1 : place_of(*weights, Access::read),
                                 .alpha = ratio_of(alpha),
                                 .beta = ratio_of(beta)});
}

template <class T>
void Sweep<T>::dot(const Tiles<T>& x, const Tiles<T>& y, const Tiles<T>& result) {
  fusion_ == Fusion::of_tiles ? detail::dot(x, y, result) : reduce(Reducing::inner_product, x, y, result);
}

template <class T>
void Sweep<T>::length(const Tiles<T>& x, const Tiles<T>& result) {
  fusion_ == Fusion::of_tiles ? measure(Join::hypotenuse, nullptr, x, result)
                              : reduce(Reducing::length, x, x, result);
}

template <class T>
void Sweep<T>::largest(const Tiles<T>& x, const Tiles<T>& result) {
  fusion_ == Fusion::of_tiles ? measure(Join::maximum, nullptr, x, result)
                              : reduce(Reducing::largest, x, x, result);
}

template <class T>
void Sweep<T>::reduce(Reducing kind, const Tiles<T>& x, const Tiles<T>& y, const Tiles<T>& result) {
  if (program_.operations.size() == most_sweep_operations || results_.size() == most_sweep_results ||
      will_give(&result))
    submit();
  program_.operations.push_back({.result = static_cast<int>(results_.size()),
                                 .x = place_of(x, Access::read),
                                 .y = place_of(y, Access::read)});
  program_.results.push_back(kind);
  results_.push_back(result);
}

template <class T>
bool Sweep<T>::will_give(const Tiles<T>* scalar) const {
  return scalar != nullptr &&
         std::ranges::any_of(results_, [&](const Tiles<T>& result) { return result.is_same(*scalar); });
}

template <class T>
int Sweep<T>::place_of(const Tiles<T>& vector, Access access) {
  auto known = std::ranges::find_if(vectors_, [&](const Vector& one) { return one.tiles.is_same(vector); });
  if (known == vectors_.end()) known = vectors_.insert(known, {vector, access});
  if (known->access == Access::read && access != Access::read) known->access = Access::read_write;
  return static_cast<int>(known - vectors_.begin());
}

template <class T>
Ratio Sweep<T>::ratio_of(Coefficient<T> coefficient) {
  const auto place = [&](const Tiles<T>* scalar) {
    if (scalar == nullptr) return -1;
    auto known = std::ranges::find_if(scalars_, [&](const Tiles<T>& one) { return one.is_same(*scalar); });
    if (known == scalars_.end()) known = scalars_.insert(known, *scalar);
    return static_cast<int>(known - scalars_.begin());
  };
  return {coefficient.factor, place(coefficient.above), place(coefficient.below)};
}

// As the codelet lists them.
template <class T>
void Sweep<T>::sort_vectors_by_access() {
  std::vector<Vector> sorted;
  std::vector<int> places(vectors_.size());
  for (const Access access : {Access::read, Access::read_write, Access::write}) {
    for (std::size_t k = 0; k < vectors_.size(); ++k) {
      if (vectors_[k].access != access) continue;
      places[k] = static_cast<int>(sorted.size());
      sorted.push_back(vectors_[k]);
    }
  }
  vectors_ = std::move(sorted);
  for (SweepOperation& operation : program_.operations) {
    for (int* vector : {&operation.x, &operation.y, &operation.weights}) {
      if (*vector >= 0) *vector = places[*vector];
    }
  }
}

template <class T>
const Tiles<T>& Sweep<T>::parts_for(const Tiles<T>& like) {
  if (parts_) return *parts_;
  // Enough to fill a GPU. They also make the tile so long that its total is taken there.
  constexpr Index lanes_on_gpus = 1024;
  const bool on_gpus =
      like.context()->common().gpus > 0 && like.rows().largest_size() > longest_side_for_cores;
  const Index height = most_sweep_results * (on_gpus ? lanes_on_gpus : 1);
  return parts_.emplace(
      zeros_cut_as(like, Partition::uniform(height * like.rows().count(), height), like.columns()));
}

template <class T>
void Sweep<T>::submit() {
  if (program_.operations.empty()) return;
  sort_vectors_by_access();
  const Tiles<T> like = vectors_[program_.operations[0].y].tiles;
  const std::vector<Vector> vectors = std::exchange(vectors_, {});
  const std::vector<Tiles<T>> scalars = std::exchange(scalars_, {});
  const std::vector<Tiles<T>> results = std::exchange(results_, {});
  const SweepProgram program = std::exchange(program_, {});
  const Tiles<T>* parts = results.empty() ? nullptr : &parts_for(like);

  Flow flow(*like.context(), "vectors");
  for (const TileIndex j : like.tile_columns()) {
    std::vector<TileRef<T>> all_parts;
    for (const TileIndex i : like.tile_rows()) {
      const auto with = [&](Access access) {
        std::vector<TileRef<T>> tiles;
        for (const Vector& vector : vectors) {
          if (vector.access == access)
            tiles.push_back(vector.tiles(i, vector.tiles.columns().count() > 1 ? j : TileIndex{}));
        }
        return tiles;
      };
      std::vector<TileRef<T>> own_parts;
      if (parts != nullptr) own_parts.push_back(all_parts.emplace_back((*parts)(i, j)));
      flow.submit(sweep_tile<T>, program, first_row_of(scalars, j), with(Access::read),
                  with(Access::read_write), with(Access::write), own_parts);
    }
    if (parts != nullptr)
      flow.submit(total_of_parts<T>, program.results, all_parts, first_row_of(results, j));
  }
}

#define TEGULA_INSTANTIATE(T) template class Sweep<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
