// This folder's calls of MPI, for a build without it. There is one rank, and so nobody to send to.

#include "core/mpi/responder.hpp"
#include "core/mpi/tile_messages.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

[[noreturn]] void refuse_ranks() { throw InvalidInput("this build has no MPI, so it works on one rank"); }

}  // namespace

std::string mpi_version() { return {}; }

struct Communicator::Channels {};

Communicator::Communicator(const RuntimeOptions& options) {
  if (options.communicator) refuse_ranks();
}
Communicator::~Communicator() = default;

// NOLINTBEGIN(readability-convert-member-functions-to-static): they share their declarations
void Communicator::sum(std::span<double> /*values*/) const {}
void Communicator::sum(std::span<long double> /*values*/) const {}
void Communicator::maximum(std::span<double> /*values*/) const {}
void Communicator::merge_bytes(std::span<std::byte> /*bytes*/) const {}
Index Communicator::total(Index value) const { return value; }
Index Communicator::minimum(Index value) const { return value; }
Share Communicator::share_of(const std::string& /*resource*/, int /*order*/) const { return {}; }
void Communicator::wait_for_all() const {}
std::string Communicator::broadcast(std::string_view bytes, int /*root*/) const { return std::string(bytes); }

void Communicator::send(int /*to*/, std::string_view /*bytes*/) const { refuse_ranks(); }
std::string Communicator::receive(int /*from*/) const { refuse_ranks(); }
void Communicator::exchange(int /*item_bytes*/, const void* /*sent*/, const std::vector<int>& /*sent_starts*/,
                            void* /*received*/, const std::vector<int>& /*received_starts*/) const {
  refuse_ranks();
}
// NOLINTEND(readability-convert-member-functions-to-static)

struct Responder::Channels {};

Responder::Responder(const Communicator& ranks, Answer answer)
    : rank_(ranks.rank()), answer_(std::move(answer)) {}
Responder::~Responder() = default;

std::string Responder::ask(int rank, std::string_view question) const {
  if (rank != rank_) refuse_ranks();
  return answer_(question);
}

void start_tile_messages(const Communicator& /*ranks*/, const Resources& /*resources*/) { refuse_ranks(); }
void stop_tile_messages(const Communicator& /*ranks*/) {}
void send_tile(const Communicator& /*ranks*/, const TileMessage& /*message*/, bool /*may_be_early*/) {
  refuse_ranks();
}
void receive_tile(const Communicator& /*ranks*/, const TileMessage& /*message*/) { refuse_ranks(); }

}  // namespace tegula::detail
