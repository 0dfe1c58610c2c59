#include "solvers/iterative/sweep.hpp"

#include "core/runtime/context.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {
namespace {

template <class T>
std::vector<TileRef<T>> first_row_of(const std::vector<Tiles<T>>& scalars, TileIndex j) {
  std::vector<TileRef<T>> tiles;
  tiles.reserve(scalars.size());
  for (const Tiles<T>& scalar : scalars) tiles.push_back(scalar({}, j));
  return tiles;
}

template <class T>
std::optional<Tiles<T>> if_any(const Tiles<T>* tiles) {
  return tiles == nullptr ? std::nullopt : std::optional(*tiles);
}

// It is added if it is new.
template <class T>
int place_in(std::vector<Tiles<T>>& list, const Tiles<T>& tiles) {
  auto known = std::ranges::find_if(list, [&](const Tiles<T>& one) { return one.is_same(tiles); });
  if (known == list.end()) known = list.insert(known, tiles);
  return static_cast<int>(known - list.begin());
}

}  // namespace

template <class T>
bool Sweep<T>::Held::touches(const Tiles<T>& tiles) const {
  const auto is_it = [&](const Tiles<T>& one) { return one.is_same(tiles); };
  return is_it(x) || is_it(y) || is_it(written()) || (weights && is_it(*weights)) ||
         std::ranges::any_of(scalars, is_it);
}

template <class T>
Access Sweep<T>::Held::access() const {
  if (result) return Access::read;
  return beta.factor == 0 ? Access::write : Access::read_write;
}

template <class T>
void Sweep<T>::combine(Coefficient<T> alpha, const Tiles<T>& x, Coefficient<T> beta, const Tiles<T>& y,
                       const Tiles<T>* weights) {
  if (fusion_ == Fusion::of_tiles) return detail::combine(alpha, x, beta, y, weights);
  Held update{x, y, if_any(weights)};
  const auto place = [&](const Tiles<T>* scalar) {
    return scalar == nullptr ? -1 : place_in(update.scalars, *scalar);
  };
  update.alpha = {alpha.factor, place(alpha.above), place(alpha.below)};
  update.beta = {beta.factor, place(beta.above), place(beta.below)};
  hold(std::move(update));
}

template <class T>
void Sweep<T>::dot(const Tiles<T>& x, const Tiles<T>& y, const Tiles<T>& result, const Tiles<T>* weights) {
  if (fusion_ == Fusion::of_operations) return hold({x, y, if_any(weights), {}, {}, {}, result});
  if (weights == nullptr) return detail::dot(x, y, result);
  if (weighted_.empty()) weighted_ = {x.alike(), x.alike()};
  combine({1}, x, {0}, weighted_[0], weights);
  combine({1}, y, {0}, weighted_[1], weights);
  detail::dot(weighted_[0], weighted_[1], result);
}

template <class T>
void Sweep<T>::length(const Tiles<T>& x, const Tiles<T>& result, const Tiles<T>* weights) {
  fusion_ == Fusion::of_tiles ? measure(Join::hypotenuse, weights, x, result)
                              : hold({x, x, if_any(weights), {}, {}, {}, result, Reducing::length});
}

template <class T>
void Sweep<T>::largest(const Tiles<T>& x, const Tiles<T>& result, const Tiles<T>* weights) {
  fusion_ == Fusion::of_tiles ? measure(Join::maximum, weights, x, result)
                              : hold({x, x, if_any(weights), {}, {}, {}, result, Reducing::largest});
}

template <class T>
void Sweep<T>::hold(Held operation) {
  const auto reduces = [](const Held& one) { return one.result.has_value(); };
  // A task does not both read a scalar and give it.
  const auto comes_first = [&](const Held& one) {
    return (one.result && operation.touches(*one.result)) ||
           (operation.result && one.touches(*operation.result));
  };
  if (held_.size() == most_sweep_operations ||
      (operation.result && std::ranges::count_if(held_, reduces) == most_sweep_results) ||
      std::ranges::any_of(held_, comes_first))
    submit_before(operation);
  held_.push_back(std::move(operation));
}

// An update from the vector that `next` changes stays with it, if the others allow. One pass then has to read
// that vector, not two.
template <class T>
void Sweep<T>::submit_before(const Held& next) {
  const auto can_wait = [&](const Held& one) {
    return !one.result && one.x.is_same(next.written()) && std::ranges::all_of(held_, [&](const Held& other) {
      return &other == &one || (!other.touches(one.y) && !one.touches(other.written()));
    });
  };
  std::vector<Held> later;
  if (const auto found = std::ranges::find_if(held_, can_wait); found != held_.end()) {
    later.push_back(std::move(*found));
    held_.erase(found);
  }
  submit();
  held_ = std::move(later);
}

template <class T>
const Tiles<T>& Sweep<T>::parts_for(const Tiles<T>& like) {
  if (parts_) return *parts_;
  const Index height =
      most_sweep_results * like.context()->tuning().lanes_in_sweep(like.rows().largest_size());
  return parts_.emplace(
      zeros_cut_as(like, Partition::uniform(height * like.rows().count(), height), like.columns()));
}

template <class T>
void Sweep<T>::submit() {
  if (held_.empty()) return;
  const std::vector<Held> held = std::exchange(held_, {});
  std::vector<Tiles<T>> vectors;
  std::vector<Tiles<T>> scalars;
  std::vector<Tiles<T>> results;
  SweepProgram program;
  std::vector<Access>& accesses = program.accesses;
  const auto vector_place = [&](const Tiles<T>& vector, Access access) {
    const int place = place_in(vectors, vector);
    accesses.resize(vectors.size(), access);
    if (accesses[place] == Access::read && access != Access::read) accesses[place] = Access::read_write;
    return place;
  };
  for (const Held& one : held) {
    const auto placed = [&](Ratio ratio) {
      for (int* scalar : {&ratio.above, &ratio.below}) {
        if (*scalar >= 0) *scalar = place_in(scalars, one.scalars[*scalar]);
      }
      return ratio;
    };
    program.operations.push_back({.result = one.result ? place_in(results, *one.result) : -1,
                                  .x = vector_place(one.x, Access::read),
                                  .y = vector_place(one.y, one.access()),
                                  .weights = one.weights ? vector_place(*one.weights, Access::read) : -1,
                                  .alpha = placed(one.alpha),
                                  .beta = placed(one.beta)});
    if (one.result) program.results.push_back(one.kind);
  }
  const Tiles<T>& like = held[0].y;
  const Tiles<T>* parts = results.empty() ? nullptr : &parts_for(like);

  const bool is_one_tile = like.rows().count() == 1;
  Flow flow(*like.context(), "vectors");
  for (const TileIndex j : like.tile_columns()) {
    std::vector<TileRef<T>> all_parts;
    for (const TileIndex i : like.tile_rows()) {
      const auto with = [&](Access access) {
        std::vector<TileRef<T>> tiles;
        for (std::size_t k = 0; k < vectors.size(); ++k) {
          if (accesses[k] == access)
            tiles.push_back(vectors[k](i, vectors[k].columns().count() > 1 ? j : TileIndex{}));
        }
        return tiles;
      };
      std::vector<TileRef<T>> own_parts;
      if (parts != nullptr) own_parts.push_back(all_parts.emplace_back((*parts)(i, j)));
      flow.submit(sweep_tile<T>, program, first_row_of(scalars, j), with(Access::read),
                  with(Access::read_write), with(Access::write), own_parts,
                  is_one_tile ? first_row_of(results, j) : std::vector<TileRef<T>>());
    }
    if (parts != nullptr && !is_one_tile)
      flow.submit(total_of_parts<T>, program.results, all_parts, first_row_of(results, j));
  }
}

#define TEGULA_INSTANTIATE(T) template class Sweep<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
