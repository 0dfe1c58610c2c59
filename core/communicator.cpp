#include "tegula/core/communicator.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

#include "tegula/core/environment.hpp"
#include "tegula/core/error.hpp"

namespace tegula::detail {
namespace {

constexpr std::size_t largest_piece = std::size_t{1} << 20U;

// Starting MPI in a lone process costs a helper daemon and a third of a second, for nothing.
bool started_by_launcher() {
  constexpr std::array markers{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE"};
  return std::ranges::any_of(markers, [](const char* name) { return std::getenv(name) != nullptr; });
}

bool mpi_says(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

// MPI ends at exit, or with the last communicator if a static object keeps one until later.
std::shared_ptr<void> our_mpi;

void start_mpi() {
  ScopedEnvironment environment;
  environment.suggest("OMPI_MCA_opal_signal", "");  // no signal handlers
  environment.suggest("OMPI_MCA_mpi_yield_when_idle", "1");
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  our_mpi.reset(&our_mpi, [](void* /*unused*/) {
    if (!mpi_says(MPI_Finalized)) MPI_Finalize();
  });
  std::atexit([] { our_mpi.reset(); });
}

enum class Kind : char { invalid_input, out_of_resources, numerical_failure, bad_pivot, task_failed };

std::string encode(const std::exception_ptr& failure) {
  const auto with = [](Kind kind, const std::string& text) { return static_cast<char>(kind) + text; };
  try {
    std::rethrow_exception(failure);
  } catch (const InvalidInput& error) {
    return with(Kind::invalid_input, error.what());
  } catch (const OutOfResources& error) {
    return with(Kind::out_of_resources, error.what());
  } catch (const std::bad_alloc&) {
    return with(Kind::out_of_resources, "out of memory");
  } catch (const NotPositiveDefinite& error) {
    return with(Kind::bad_pivot, std::to_string(error.row()));
  } catch (const NumericalFailure& error) {
    return with(Kind::numerical_failure, error.what());
  } catch (const std::exception& error) {
    return with(Kind::task_failed, error.what());
  } catch (...) {
    return with(Kind::task_failed, "a task threw something that is not a std::exception");
  }
}

std::exception_ptr decode(const std::string& code) {
  const std::string text = code.substr(1);
  switch (static_cast<Kind>(code.front())) {
    case Kind::invalid_input:
      return std::make_exception_ptr(InvalidInput(text));
    case Kind::out_of_resources:
      return std::make_exception_ptr(OutOfResources(text));
    case Kind::numerical_failure:
      return std::make_exception_ptr(NumericalFailure(text));
    case Kind::bad_pivot:
      return std::make_exception_ptr(NotPositiveDefinite(std::stoll(text)));
    case Kind::task_failed:
      break;
  }
  return std::make_exception_ptr(TaskFailed(text));
}

}  // namespace

Communicator::Communicator(bool local) {
  if (local) return;
  if (!mpi_says(MPI_Initialized)) {
    if (!started_by_launcher()) return;
    start_mpi();
  }
  keeps_mpi_ = our_mpi;
  if (mpi_says(MPI_Finalized)) throw InvalidInput("MPI was finalized; only a local runtime can start now");
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (size_ == 1) return;
  int level = 0;
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_MULTIPLE)
    throw InvalidInput("several ranks need MPI started with MPI_THREAD_MULTIPLE");
  MPI_Comm_dup(MPI_COMM_WORLD, &collectives_);
  MPI_Comm_dup(MPI_COMM_WORLD, &tile_channel_);
}

Communicator::~Communicator() {
  if (size_ == 1 || mpi_says(MPI_Finalized)) return;
  MPI_Comm_free(&collectives_);
  MPI_Comm_free(&tile_channel_);
}

void Communicator::sum(std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                collectives_);
}

void Communicator::merge(std::span<std::byte> bytes) const {
  for (std::size_t first = 0; size_ > 1 && first < bytes.size(); first += largest_piece) {
    const auto piece = static_cast<int>(std::min(largest_piece, bytes.size() - first));
    MPI_Allreduce(MPI_IN_PLACE, &bytes[first], piece, MPI_BYTE, MPI_BOR, collectives_);
  }
}

Index Communicator::minimum(Index value) const {
  if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, collectives_);
  return value;
}

Share Communicator::share_of(const std::string& resource) const {
  Share share;
  if (size_ == 1) return share;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm sharers = MPI_COMM_NULL;
  MPI_Comm_split_type(collectives_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_split(node, static_cast<int>(std::hash<std::string>{}(resource) >> 34U), rank_, &sharers);
  MPI_Comm_rank(sharers, &share.position);
  MPI_Comm_size(sharers, &share.count);
  MPI_Comm_free(&sharers);
  MPI_Comm_free(&node);
  return share;
}

std::exception_ptr Communicator::agree(const std::exception_ptr& failure) const {
  const auto first = static_cast<int>(minimum(failure ? rank_ : size_));
  if (first == size_) return nullptr;
  std::string code = first == rank_ ? encode(failure) : "";
  broadcast(code, first);
  return decode(code);
}

// In pieces, since MPI counts in 32 bits. One that is not full ends the message.
void Communicator::send(int to, std::string_view bytes) const {
  for (std::size_t piece = largest_piece; piece == largest_piece; bytes.remove_prefix(piece)) {
    piece = std::min(bytes.size(), largest_piece);
    MPI_Send(bytes.data(), static_cast<int>(piece), MPI_BYTE, to, 0, collectives_);
  }
}

std::string Communicator::receive(int from) const {
  std::string bytes;
  for (int piece = largest_piece; piece == largest_piece;) {
    MPI_Status status{};
    MPI_Probe(from, 0, collectives_, &status);
    MPI_Get_count(&status, MPI_BYTE, &piece);
    bytes.resize(bytes.size() + piece);
    MPI_Recv(&bytes[bytes.size() - piece], piece, MPI_BYTE, from, 0, collectives_, MPI_STATUS_IGNORE);
  }
  return bytes;
}

void Communicator::broadcast(std::string& text, int root) const {
  if (size_ == 1) return;
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, root, collectives_);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, root, collectives_);
}

}  // namespace tegula::detail
