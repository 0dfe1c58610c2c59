#include "core/device/cpu.hpp"

#include <cstring>

namespace tegula::detail {
namespace {

void copy_entry(const RawBlock& from, Index i, Index j, const RawBlock& to, Index to_i, Index to_j) {
  std::memcpy(to.at(to_i, to_j), from.at(i, j), to.element_size);
}

template <class T>
void copy_oriented(const Block<T>& from, const RawBlock& to, Diagonals only) {
  // A strip of this many rows of the target reads few enough cache lines of the source.
  constexpr Index strip = 32;
  for (Index top = 0; top < to.rows; top += strip) {
    for (Index j = 0; j < to.columns; ++j) {
      const auto [first, end] = only.rows_in(j, to.rows);
      for (Index i = std::max(first, top); i < std::min(end, top + strip); ++i) {
        T value;
        std::memcpy(static_cast<void*>(&value), &from(i, j), sizeof value);
        value = from.orientation(value);
        std::memcpy(to.at(i, j), &value, sizeof value);
      }
    }
  }
}

void copy_on_host(const RawBlock& from, const RawBlock& to, Diagonals only, Orientation seen) {
  if (seen.transposed || seen.conjugated) {
    return with_type_of_size(to.element_size,
                             [&]<class T>(T /*type*/) { copy_oriented(from.as<T>().seen(seen), to, only); });
  }
  for (Index j = 0; j < to.columns; ++j) {
    const auto [first, end] = only.rows_in(j, to.rows);
    if (first < end) std::memcpy(to.at(first, j), from.at(first, j), (end - first) * to.element_size);
  }
}

// The part of a block that is seen as these columns.
RawBlock columns_of(const RawBlock& block, Orientation seen, Index first, Index count) {
  return seen.transposed ? block.part(first, 0, count, block.columns)
                         : block.part(0, first, block.rows, count);
}

// Only the vectors of a sparse matrix are.
bool is_too_tall(const RawBlock& block) { return block.column_bytes() > GpuCopier::buffer_bytes; }

// Whole columns of it would each fill a buffer, nearly all with entries outside the band.
bool is_long_band(const RawBlock& block, Diagonals only) {
  constexpr Index tallest_tile = 4096;
  return block.rows > tallest_tile && block.rows / 2 > only.highest - only.lowest && only.lowest <= 0 &&
         only.highest >= 0 && block.columns > -only.lowest;
}

// The columns that have all the diagonals are a plain block in band storage. The corners remain.
void copy_long_band(Cpu& cpu, const RawBlock& from, const RawBlock& to, Diagonals only) {
  const Index first = -only.lowest;
  const Index end = std::min(to.columns, to.rows - only.highest);
  const Index diagonals = only.highest - only.lowest + 1;
  const auto in_band_storage = [&](const RawBlock& block) {
    return RawBlock{block.at(0, first), diagonals,          end - first,
                    block.ld + 1,       block.element_size, block.location};
  };
  cpu.copy(in_band_storage(from), in_band_storage(to));
  const auto copy_corner = [&](Index top, Index left, Index columns) {
    if (columns > 0)
      cpu.copy(from.part(top, left, diagonals - 1, columns), to.part(top, left, diagonals - 1, columns),
               only.from(top, left));
  };
  copy_corner(0, 0, first);
  copy_corner(end - first, end, std::min(to.columns - end, diagonals - 1));
}

void for_each_staged_column(const RawBlock& block, const auto& move) {
  std::vector<std::byte> bytes(block.column_bytes());
  for (Index j = 0; j < block.columns; ++j)
    move(j, block.part(0, j, block.rows, 1),
         {bytes.data(), block.rows, 1, block.rows, block.element_size, {}});
}

void move_rows_on_host(const RawBlock& array, std::span<const Index> rows, const RawBlock& list,
                       bool into_list) {
  with_type_of_size(list.element_size, [&]<class T>(T /*type*/) {
    for (Index j = 0; j < list.columns; ++j) {
      std::byte* whole = array.at(0, j);
      std::byte* listed = list.at(0, j);
      for (const Index row : rows) {
        into_list ? std::memcpy(listed, whole + row * sizeof(T), sizeof(T))
                  : std::memcpy(whole + row * sizeof(T), listed, sizeof(T));
        listed += sizeof(T);
      }
    }
  });
}

}  // namespace

void Cpu::copy(const RawBlock& from, const RawBlock& to, Diagonals only, Orientation seen) {
  if (seen.as_stored() && is_long_band(to, only)) return copy_long_band(*this, from, to, only);
  if (!from.on_device() && !to.on_device()) return copy_on_host(from, to, only, seen);
  if (is_too_tall(to) && seen.as_stored() && from.location.gpu != to.location.gpu) {
    const Index tallest = GpuCopier::buffer_bytes / to.element_size;
    for (Index top = 0; top < to.rows; top += tallest) {
      const Index rows = std::min(tallest, to.rows - top);
      copy(from.part(top, 0, rows, to.columns), to.part(top, 0, rows, to.columns), only.from(top, 0));
    }
    return;
  }
  count(from.location, to.location, to.columns * to.column_bytes());
  GpuCopier& gpu = copier((to.on_device() ? to : from).location.gpu);
  // CUDA copies pageable memory at a tenth of the bus's speed, and one thread at a time.
  const bool pageable = from.location.kind == Location::pageable || to.location.kind == Location::pageable;
  if (from.location.gpu == to.location.gpu ||
      (is_plain_copy(from, to, only, seen) && (!pageable || goes_unstaged(to)))) {
    gpu.copy(from, to, only, seen);
  } else if (to.on_device()) {
    gpu.upload(to, only, [&](Index first, const RawBlock& columns) {
      copy(columns_of(from, seen, first, columns.columns), columns, only.from(0, first), seen);
    });
  } else {
    gpu.download(from, only.seen(seen), [&](Index first, const RawBlock& columns) {
      const auto [row, column] = seen(Index{0}, first);
      copy_on_host(columns, columns_of(to, seen, first, columns.columns), only.from(row, column), seen);
    });
  }
}

void Cpu::fill(const RawBlock& block, const ColumnVisitor& write) {
  if (block.on_device() && is_too_tall(block)) {
    return for_each_staged_column(block, [&](Index j, const RawBlock& column, const RawBlock& staged) {
      write(j, staged);
      copy(staged, column);
    });
  }
  count({}, block.location, block.columns * block.column_bytes());
  block.on_device() ? copier(block.location.gpu).upload(block, {}, write) : write(0, block);
}

void Cpu::read(const RawBlock& block, const ColumnVisitor& visit) {
  if (block.on_device() && is_too_tall(block)) {
    return for_each_staged_column(block, [&](Index j, const RawBlock& column, const RawBlock& staged) {
      copy(column, staged);
      visit(j, staged);
    });
  }
  count(block.location, {}, block.columns * block.column_bytes());
  block.on_device() ? copier(block.location.gpu).download(block, {}, visit) : visit(0, block);
}

void Cpu::set_bytes(const RawBlock& block, std::byte value) {
  if (block.on_device()) return copier(block.location.gpu).set_bytes(block, value);
  for (Index j = 0; j < block.columns; ++j) std::fill_n(block.at(0, j), block.column_bytes(), value);
}

void Cpu::scatter(const RawBlock& list, const Spot* spots, const RawBlock& tile) {
  count(list.location, tile.location, list.column_bytes());
  if (tile.on_device()) return copier(tile.location.gpu).scatter(list, spots, tile);
  for (Index k = 0; k < list.rows; ++k) copy_entry(list, k, 0, tile, spots[k].row, spots[k].column);
}

void Cpu::gather(const RawBlock& tile, const Spot* spots, const RawBlock& list) {
  count(tile.location, list.location, list.column_bytes());
  if (tile.on_device()) return copier(tile.location.gpu).gather(tile, spots, list);
  for (Index k = 0; k < list.rows; ++k) copy_entry(tile, spots[k].row, spots[k].column, list, k, 0);
}

void Cpu::pick(const RawBlock& array, std::span<const Index> rows, const RawBlock& list) {
  move_rows(array, rows, list, true);
}

void Cpu::place(const RawBlock& list, std::span<const Index> rows, const RawBlock& array) {
  move_rows(array, rows, list, false);
}

void Cpu::move_rows(const RawBlock& array, std::span<const Index> rows, const RawBlock& list,
                    bool into_list) {
  if (!array.on_device()) {
    const ColumnVisitor move = [&](Index first, const RawBlock& columns) {
      move_rows_on_host(array.part(0, first, array.rows, columns.columns), rows, columns, into_list);
    };
    return into_list ? fill(list, move) : read(list, move);
  }
  // Spots reach the rows of a long column if it is taken for a tile.
  constexpr Index side = 1 << 16;
  std::vector<Spot> spots(rows.size());
  std::ranges::transform(rows, spots.begin(), [](Index row) { return spot_at(row % side, row / side); });
  const bool is_on_other_gpu = list.on_device() && list.location.gpu != array.location.gpu;
  std::vector<std::byte> bytes(is_on_other_gpu ? list.column_bytes() : 0);
  for (Index j = 0; j < list.columns; ++j) {
    const RawBlock tile{array.at(0, j),     side,          divided_up(array.rows, side), side,
                        array.element_size, array.location};
    const RawBlock column = list.part(0, j, list.rows, 1);
    const RawBlock staged =
        is_on_other_gpu ? RawBlock{bytes.data(), list.rows, 1, list.rows, list.element_size, {}} : column;
    if (is_on_other_gpu && !into_list) copy(column, staged);
    into_list ? gather(tile, spots.data(), staged) : scatter(staged, spots.data(), tile);
    if (is_on_other_gpu && into_list) copy(staged, column);
  }
}

void Cpu::count(Location from, Location to, Index bytes) {
  if (from.gpu != to.gpu) moved_[{from.gpu, to.gpu}] += bytes;
}

// Pinning the buffers takes milliseconds, which the b and x of one solve would not repay.
bool Cpu::goes_unstaged(const RawBlock& block) {
  constexpr int most_copies = 4;
  constexpr Index most_bytes = 4 << 20;
  if (unstaged_copies_ == most_copies || block.columns * block.column_bytes() > most_bytes) return false;
  ++unstaged_copies_;
  return true;
}

GpuCopier& Cpu::copier(int gpu) {
  auto& copier = copiers_[gpu];
  if (!copier) copier = make_gpu_copier(gpu);
  return *copier;
}

void* scratch_of(Cpu& cpu, std::size_t bytes) {
  if (bytes > cpu.scratch_.size()) cpu.scratch_.resize(bytes);
  return cpu.scratch_.data();
}

std::shared_ptr<void> temporary_of(Cpu& /*cpu*/, std::size_t bytes) {
  return {operator new(bytes), [](void* memory) { operator delete(memory); }};
}

}  // namespace tegula::detail
