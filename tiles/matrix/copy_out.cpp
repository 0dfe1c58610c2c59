#include "tiles/matrix/copy_out.hpp"

#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "tegula/error.hpp"
#include "tiles/sparse/distributed_pattern.hpp"
#include "tiles/sparse/entry_map.hpp"

namespace tegula::detail {
namespace {

void require_known(const Storage& storage, Index row, Index column) {
  if (!storage.partial()) return;
  throw InvalidInput(
      fmt::format("the inverse was not computed at ({}, {}), which is outside the pattern of the factor",
                  row + 1, column + 1));
}

// Runs `read(cpu, serial, tile)` for the tiles that all ranks want, by serial: on all ranks, or on each
// tile's owner.
void read_tiles(Storage& storage, const auto& is_wanted, bool on_all_ranks, const auto& read) {
  Context& context = *storage.context();
  // A failed result must not replace what the user's arrays hold.
  storage.wait();
  run_flow(context, "copy out", [&](Flow& flow) {
    storage.geometry().pattern.for_each([&](TilePosition tile) {
      const Index serial = storage.geometry().pattern.serial(tile);
      if (!is_wanted(serial)) return;
      for (int rank = 0; rank < context.communicator().size(); ++rank) {
        if (!on_all_ranks && rank != storage.owner(tile)) continue;
        flow.submit(
            storage.transfer("store", tile, rank,
                             [read, serial](Cpu& cpu, const RawBlock& block) { read(cpu, serial, block); }),
            {{&storage, tile}, Access::read});
      }
      flow.release({&storage, tile});
    });
  });
}

}  // namespace

template <class T>
void copy_out(const Tiles<T>& a, const std::function<std::vector<Piece>()>& list) {
  Storage& storage = a.storage();
  std::shared_ptr<const PieceMap> map;
  a.context()->communicator().together([&] {
    map = std::make_shared<const PieceMap>(list(), storage.geometry(), a.structure(), as_adjoint<T>);
    for (const Piece& part : map->outside()) {
      const Index column = std::max<Index>(0, -part.only.highest);
      require_known(storage, part.row + part.only.rows_in(column, part.array.rows).first,
                    part.column + column);
    }
  });
  read_tiles(
      storage, [&](Index serial) { return map->has_entries(serial); }, true,
      [map](Cpu& cpu, Index serial, const RawBlock& tile) { map->store(cpu, serial, tile); });
  a.context()->communicator().together([&] {
    Cpu cpu;
    for (const auto& [row, column, array, only] : map->outside()) {
      std::vector<T> zeros(array.rows);
      cpu.copy({column_of(zeros).data, array.rows, array.columns, 0, sizeof(T), {}}, array, only);
    }
  });
}

template <class T>
std::vector<T> entries_at(Storage& storage, const MatrixShape& shape, Structure structure,
                          const std::function<Locator()>& make_locator, const SparsePattern& places) {
  const Communicator& ranks = storage.context()->communicator();
  const bool distributed = is_distributed(ranks, places);
  Locator locate;
  ranks.together([&] {
    if (places.rows != shape.rows || places.columns != shape.columns) {
      throw InvalidInput(fmt::format("the pattern is {} x {}, but the matrix is {} x {}", places.rows,
                                     places.columns, shape.rows, shape.columns));
    }
    check_pattern(places);
    locate = make_locator();
  });
  std::optional<OwnPlaces> own;
  if (distributed) own.emplace(own_places(ranks, places, storage.geometry(), locate));
  std::shared_ptr<const EntryMap> map;
  const auto values = std::make_shared<std::vector<T>>();
  std::vector<char> wanted(storage.geometry().pattern.count());
  ranks.together([&] {
    map = std::make_shared<const EntryMap>(own ? own->pattern() : places, storage.geometry().pattern, locate,
                                           structure, storage.context()->resources().threads());
    values->resize(map->count());
    if (map->outside()) require_known(storage, map->outside()->first, map->outside()->second);
  });
  for (Index serial = 0; serial < std::ssize(wanted); ++serial)
    wanted[serial] = map->has_entries(serial) ? 1 : 0;
  ranks.merge(wanted);
  read_tiles(
      storage, [&](Index serial) { return wanted[serial] != 0; }, false,
      [map, values](Cpu& cpu, Index serial, const RawBlock& tile) {
        map->gather(cpu, serial, tile, values->data());
      });
  if (own) return own->routing().bring_back(ranks, *values);
  ranks.merge(*values);
  return std::move(*values);
}

#define TEGULA_INSTANTIATE(T)                                                          \
  template void copy_out(const Tiles<T>&, const std::function<std::vector<Piece>()>&); \
  template std::vector<T> entries_at<T>(Storage&, const MatrixShape&, Structure,       \
                                        const std::function<Locator()>&, const SparsePattern&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
