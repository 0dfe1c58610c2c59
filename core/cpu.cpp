#include "tegula/core/cpu.hpp"

#include <cstring>

namespace tegula::detail {
namespace {

// Calls `copy` on each column's part in the triangle. The blocks begin at `first_column` of their tile.
void for_each_column(const RawBlock& from, const RawBlock& to, std::optional<Triangle> only,
                     Index first_column, const auto& copy) {
  for (Index j = 0; j < from.columns; ++j) {
    const Index first = only == Triangle::lower ? first_column + j : 0;
    const Index end = only == Triangle::upper ? first_column + j + 1 : from.rows;
    copy(from.part(first, j, end - first, 1), to.part(first, j, end - first, 1));
  }
}

void copy_on_host(const RawBlock& from, const RawBlock& to, std::optional<Triangle> only,
                  Index first_column) {
  for_each_column(from, to, only, first_column, [](const RawBlock& source, const RawBlock& target) {
    std::memcpy(target.data, source.data, source.column_bytes());
  });
}

}  // namespace

void Cpu::copy(const RawBlock& from, const RawBlock& to, std::optional<Triangle> only) {
  if (!from.on_device() && !to.on_device()) return copy_on_host(from, to, only, 0);
  count(from.location, to.location, to);
  GpuCopier& gpu = copier((to.on_device() ? to : from).location.gpu);
  // CUDA copies pageable memory at a tenth of the bus's speed, and one thread at a time.
  if (!to.on_device() && (only || to.location.kind == Location::pageable)) {
    gpu.download(from, [&](Index first, const RawBlock& columns) {
      copy_on_host(columns, to.part(0, first, to.rows, columns.columns), only, first);
    });
  } else if (only) {
    for_each_column(from, to, only, 0,
                    [&](const RawBlock& source, const RawBlock& target) { gpu.copy(source, target); });
  } else if (from.location.kind == Location::pageable) {
    gpu.upload(to, [&](Index first, const RawBlock& columns) {
      copy_on_host(from.part(0, first, from.rows, columns.columns), columns, only, first);
    });
  } else {
    gpu.copy(from, to);
  }
}

void Cpu::fill(const RawBlock& block, const ColumnVisitor& write) {
  count({}, block.location, block);
  block.on_device() ? copier(block.location.gpu).upload(block, write) : write(0, block);
}

void Cpu::set_bytes(const RawBlock& block, std::byte value) {
  if (block.on_device()) return copier(block.location.gpu).set_bytes(block, value);
  for (Index j = 0; j < block.columns; ++j)
    std::fill_n(block.data + j * block.pitch(), block.column_bytes(), value);
}

void Cpu::count(Location from, Location to, const RawBlock& block) {
  if (from.gpu != to.gpu) moved_[{from.gpu, to.gpu}] += block.columns * block.column_bytes();
}

GpuCopier& Cpu::copier(int gpu) {
  auto& copier = copiers_[gpu];
  if (!copier) copier = make_gpu_copier(gpu);
  return *copier;
}

}  // namespace tegula::detail
