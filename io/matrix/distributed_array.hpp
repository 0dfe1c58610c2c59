#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/base/share.hpp"
#include "core/files/scratch_file.hpp"

namespace tegula::detail {

/// A long list of entries that passes by every rank once. They keep its chunks in turn, in memory or in a
/// scratch file. Once it is complete, many threads may read any part.
class DistributedArray {
 public:
  /// Shares are even if each call of append() brings at least this many.
  static constexpr Index chunk_entries = 1 << 16;

  struct Run {
    Index first = 0;
    Index count = 0;
  };
  /// Passes a question to another rank's answer().
  using Asker = std::function<std::string(int rank, std::string_view question)>;

  DistributedArray(Share own, const std::optional<std::string>& scratch);

  [[nodiscard]] Index size() const { return starts_.back(); }
  /// After complex entries, all must be.
  void append(std::span<const double> numbers, bool complex);
  /// Needed on several ranks.
  void connect(Asker ask) { ask_ = std::move(ask); }

  /// The runs' entries, one after the other, with two numbers for each if any entry is complex.
  [[nodiscard]] std::vector<double> read(std::span<const Run> runs) const;
  [[nodiscard]] std::string answer(std::string_view question) const;

 private:
  [[nodiscard]] Index chunk_of(Index entry) const;
  [[nodiscard]] Index parts() const { return first_complex_ ? 2 : 1; }
  void read_own(Run run, double* numbers) const;

  Share own_;
  std::vector<Index> starts_{0};
  std::optional<Index> first_complex_;
  /// This rank's chunks, or their places in the file.
  std::vector<std::vector<double>> kept_;
  std::vector<Index> offsets_;
  mutable std::optional<ScratchFile> file_;
  /// It is last, since other ranks may ask until it ends.
  Asker ask_;
};

}  // namespace tegula::detail
