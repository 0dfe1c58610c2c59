#include "solvers/given/sameness.hpp"

#include "core/base/patterns.hpp"
#include "core/base/threads.hpp"
#include "core/runtime/context.hpp"

namespace tegula::detail {

void require_same_sum(const Communicator& ranks, std::size_t checksum, const char* what) {
  if (ranks.all_have(static_cast<Index>(checksum))) return;
  throw InvalidInput(fmt::format(
      "the ranks passed different {}; they solve one system together, so for a system on each, start the "
      "runtime with TEGULA_LOCAL, or with `local` in C++",
      what));
}

void require_same_pattern(const Communicator& ranks, const SparsePattern& pattern) {
  if (ranks.size() == 1) return;
  std::uint64_t sum = 0;
  for_each_entry(pattern, [&](Index /*k*/, Index i, Index j) { sum = hashed(sum + (i << 32U | j)); });
  require_same_sum(ranks, sum, "patterns");
}

void require_same_pieces(const Context& context, const std::vector<Piece>& pieces) {
  constexpr Index entries_at_once = 1 << 16;
  const Communicator& ranks = context.communicator();
  if (ranks.size() == 1) return;
  const int threads = std::max(1, context.resources().cpus);
  std::atomic<std::uint64_t> sum = 0;
  const auto add_share = [&](const Piece& piece, Share share) {
    const RawBlock& array = piece.array;
    const Index width = std::max<Index>(
        1, std::min<Index>(
               256, entries_at_once / std::min(array.rows, piece.only.highest - piece.only.lowest + 1)));
    Cpu cpu;
    std::vector<std::byte> bytes;
    // Ranks may have different numbers of cores, so no run depends on the share.
    for (Index left = share.position * width; left < array.columns; left += share.count * width) {
      const Index columns = std::min(width, array.columns - left);
      const Index top = piece.only.rows_in(left, array.rows).first;
      const Index rows = piece.only.rows_in(left + columns - 1, array.rows).second - top;
      bytes.assign(rows * columns * array.element_size, {});
      cpu.copy(array.part(top, left, rows, columns),
               {bytes.data(), rows, columns, rows, array.element_size, {}}, piece.only.from(top, left));
      sum += hashed(std::hash<std::string_view>{}(bytes_of(bytes)) + left);
    }
  };
  ranks.together([&] {
    for (const Piece& piece : pieces) {
      if (piece.array.rows > 0)
        in_parallel(threads, threads, [&](Index k) { add_share(piece, {static_cast<int>(k), threads}); });
    }
  });
  require_same_sum(ranks, sum, "matrices");
}

}  // namespace tegula::detail
