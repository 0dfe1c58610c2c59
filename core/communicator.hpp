#pragma once

#include <mpi.h>

#include <exception>
#include <memory>
#include <span>
#include <string>

#include "tegula/core/types.hpp"

namespace tegula::detail {

/// One of `count` equal parts of something that ranks have in common.
struct Share {
  int position = 0;
  int count = 1;
};

/// The ranks that work together. On a single rank no method calls MPI.
class Communicator {
 public:
  /// Duplicates MPI_COMM_WORLD if the host started MPI or a launcher started this process, unless `local`.
  explicit Communicator(bool local);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// For StarPU's messages. It is apart from ours since StarPU changes its error handler.
  [[nodiscard]] MPI_Comm tile_channel() const { return tile_channel_; }

  void sum(std::span<double> values) const;
  /// Gives all ranks the bytes that any of them has set. The others must have left them zero.
  void merge(std::span<std::byte> bytes) const;
  [[nodiscard]] Index minimum(Index value) const;
  /// This rank's place among those on its node that name the same resource.
  [[nodiscard]] Share share_of(const std::string& resource) const;

  void send(int to, std::string_view bytes) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard): a message may be no more than a signal
  std::string receive(int from) const;

  /// If any rank brings a failure, all get that of the lowest such rank, as one of our error types.
  [[nodiscard]] std::exception_ptr agree(const std::exception_ptr& failure) const;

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
  void broadcast(std::string& text, int root) const;

  std::shared_ptr<void> keeps_mpi_;
  MPI_Comm collectives_ = MPI_COMM_NULL;
  MPI_Comm tile_channel_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace tegula::detail
