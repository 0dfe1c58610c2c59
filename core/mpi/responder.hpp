#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "core/mpi/communicator.hpp"

namespace tegula::detail {

/// Lets any thread of any rank ask another rank for what that holds. MPI's own windows would do, but Open MPI
/// 4 has none for several threads over TCP. Making and destroying one are collective.
class Responder {
 public:
  /// It runs on a thread of its own. What it throws is thrown to the one who asked.
  using Answer = std::function<std::string(std::string_view question)>;

  Responder(const Communicator& ranks, Answer answer);
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  ~Responder();

  [[nodiscard]] std::string ask(int rank, std::string_view question) const;

 private:
  struct Channels;

  void serve(const std::stop_token& stop) const;

  int rank_;
  Answer answer_;
  std::unique_ptr<Channels> channels_;
  mutable std::atomic<unsigned> asked_ = 0;
  std::jthread server_;
};

}  // namespace tegula::detail
