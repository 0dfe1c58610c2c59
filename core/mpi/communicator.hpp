#pragma once

#include <exception>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/error_codes.hpp"
#include "core/base/share.hpp"
#include "tegula/runtime.hpp"

namespace tegula::detail {

/// Empty in a build without MPI.
std::string mpi_version();

/// The ranks that work together. On a single rank no method calls MPI, but those that pass messages.
class Communicator {
 public:
  struct Channels;

  /// Duplicates the options' communicator; or MPI_COMM_WORLD, if the host started MPI or a launcher started
  /// this process.
  explicit Communicator(const RuntimeOptions& options);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Channels& channels() const { return *channels_; }

  void sum(std::span<double> values) const;
  void sum(std::span<long double> values) const;
  void maximum(std::span<double> values) const;
  /// Gives all ranks the items that any of them has set. The others must have left them zero, or their bits
  /// are joined.
  template <class Item>
  void merge(std::vector<Item>& items) const {
    merge_bytes(std::as_writable_bytes(std::span(items)));
  }
  [[nodiscard]] Index total(Index value) const;
  [[nodiscard]] Index minimum(Index value) const;
  [[nodiscard]] bool all(bool holds) const { return minimum(holds ? 1 : 0) == 1; }
  [[nodiscard]] bool any(bool holds) const { return !all(!holds); }
  [[nodiscard]] bool all_have(Index value) const { return minimum(value) == ~minimum(~value); }
  /// This rank's place, by `order` and then by rank, among those on its node that name the same resource.
  [[nodiscard]] Share share_of(const std::string& resource, int order = 0) const;
  /// It leaves the cores to others meanwhile.
  void wait_for_all() const;

  /// Calls `visit(rank, item)` for the items of all ranks, in one order, and holds few of them at a time.
  template <class Item>
  void for_each_of_all(const std::vector<Item>& own, const auto& visit) const {
    constexpr Index at_once = 1 << 16;
    std::vector<Index> counts(size_);
    counts[rank_] = std::ssize(own);
    merge(counts);
    for (int from = 0; from < size_; ++from) {
      for (Index first = 0; first < counts[from]; first += at_once) {
        const std::string_view piece =
            from == rank_ ? bytes_of(own).substr(first * sizeof(Item), at_once * sizeof(Item)) : "";
        for (const Item& item : items_in<Item>(broadcast(piece, from))) visit(from, item);
      }
    }
  }

  /// Each rank sends each a stretch of its items. The lists say where those start, and where the last ends.
  void exchange(int item_bytes, const void* sent, const std::vector<int>& sent_starts, void* received,
                const std::vector<int>& received_starts) const;
  void send(int to, std::string_view bytes) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard): a message may be no more than a signal
  std::string receive(int from) const;

  /// If any rank brings a failure, all get that of the lowest such rank, as one of our error types.
  [[nodiscard]] std::exception_ptr agree(const std::exception_ptr& failure) const {
    const auto first = static_cast<int>(minimum(failure ? rank_ : size_));
    if (first == size_) return nullptr;
    return decode_error(broadcast(first == rank_ ? encode_error(failure) : "", first));
  }

  /// Runs `work` on each rank, and throws on all if it threw on any.
  void together(auto&& work) const {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    if ((failure = agree(failure))) std::rethrow_exception(failure);
  }

 private:
  void merge_bytes(std::span<std::byte> bytes) const;
  [[nodiscard]] std::string broadcast(std::string_view bytes, int root) const;

  std::unique_ptr<Channels> channels_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace tegula::detail
