#include "core/mpi/communicator.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <functional>
#include <numeric>

#include "core/machine/environment.hpp"
#include "core/mpi/channels.hpp"
#include "core/mpi/requests.hpp"
#include "tegula/error.hpp"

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

// StarPU-MPI listens on a communicator until it stops. So one that the host's has seen is never freed, and
// the next runtime on the same ranks finds it again.
MPI_Comm lasting_duplicate(MPI_Comm ranks) {
  static const int key = [] {
    int created = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &created, nullptr);
    return created;
  }();
  static std::deque<MPI_Comm> duplicates;
  MPI_Comm* duplicate = nullptr;
  int found = 0;
  MPI_Comm_get_attr(ranks, key, static_cast<void*>(&duplicate), &found);
  if (found == 0) {
    duplicate = &duplicates.emplace_back();
    MPI_Comm_dup(ranks, duplicate);
    MPI_Comm_set_attr(ranks, key, static_cast<void*>(duplicate));
  }
  return *duplicate;
}

template <class Item>
void combine(const Communicator& ranks, std::span<Item> items, MPI_Datatype type, MPI_Op operation) {
  for (std::size_t first = 0; ranks.size() > 1 && first < items.size(); first += largest_piece) {
    const auto piece = static_cast<int>(std::min(largest_piece, items.size() - first));
    complete(MPI_Iallreduce, MPI_IN_PLACE, &items[first], piece, type, operation,
             ranks.channels().collectives);
  }
}

}  // namespace

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string whole = text.data();
  return whole.substr(0, whole.find_first_of(",\n"));
}

Communicator::Communicator(const RuntimeOptions& options) : channels_(std::make_unique<Channels>()) {
  if (options.communicator && (options.local || !mpi_says(MPI_Initialized)))
    throw InvalidInput("a communicator needs MPI to be started, and a runtime that is not local");
  if (options.local) return;
  if (!mpi_says(MPI_Initialized)) {
    if (options.attach || !started_by_launcher()) return;
    start_mpi();
  }
  channels_->keeps_mpi = our_mpi;
  if (mpi_says(MPI_Finalized)) throw InvalidInput("MPI was finalized; only a local runtime can start now");
  MPI_Comm given = options.communicator ? MPI_Comm_f2c(*options.communicator) : MPI_COMM_WORLD;
  if (given == MPI_COMM_NULL || given == MPI_Comm{})
    throw InvalidInput("the communicator is null, or not one that MPI_Comm_c2f gave");
  MPI_Comm_rank(given, &rank_);
  MPI_Comm_size(given, &size_);
  if (size_ == 1) return;
  int level = 0;
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_MULTIPLE)
    throw InvalidInput("several ranks need MPI started with MPI_THREAD_MULTIPLE");
  MPI_Comm_dup(given, &channels_->collectives);
  // We look at no status, and the host may have asked for them.
  MPI_Comm_set_errhandler(channels_->collectives, MPI_ERRORS_ARE_FATAL);
  channels_->keeps_tiles = options.attach;
  if (options.attach) {
    channels_->tiles = lasting_duplicate(given);
  } else {
    MPI_Comm_dup(given, &channels_->tiles);
  }
}

Communicator::~Communicator() {
  if (size_ == 1 || mpi_says(MPI_Finalized)) return;
  MPI_Comm_free(&channels_->collectives);
  if (!channels_->keeps_tiles) MPI_Comm_free(&channels_->tiles);
}

void Communicator::sum(std::span<double> values) const { combine(*this, values, MPI_DOUBLE, MPI_SUM); }
void Communicator::sum(std::span<long double> values) const {
  combine(*this, values, MPI_LONG_DOUBLE, MPI_SUM);
}
void Communicator::maximum(std::span<double> values) const { combine(*this, values, MPI_DOUBLE, MPI_MAX); }

void Communicator::merge_bytes(std::span<std::byte> bytes) const { combine(*this, bytes, MPI_BYTE, MPI_BOR); }

Index Communicator::total(Index value) const {
  combine(*this, std::span<Index>(&value, 1), MPI_INT64_T, MPI_SUM);
  return value;
}

Index Communicator::minimum(Index value) const {
  combine(*this, std::span<Index>(&value, 1), MPI_INT64_T, MPI_MIN);
  return value;
}

Share Communicator::share_of(const std::string& resource, int order) const {
  Share share;
  if (size_ == 1) return share;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm sharers = MPI_COMM_NULL;
  MPI_Comm_split_type(channels_->collectives, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_split(node, static_cast<int>(std::hash<std::string>{}(resource) >> 34U), order, &sharers);
  MPI_Comm_rank(sharers, &share.position);
  MPI_Comm_size(sharers, &share.count);
  MPI_Comm_free(&sharers);
  MPI_Comm_free(&node);
  return share;
}

// In pieces, since MPI counts in 32 bits. One that is not full ends the message.
void Communicator::send(int to, std::string_view bytes) const {
  for (std::size_t piece = largest_piece; piece == largest_piece; bytes.remove_prefix(piece)) {
    piece = std::min(bytes.size(), largest_piece);
    complete(MPI_Isend, bytes.data(), static_cast<int>(piece), MPI_BYTE, to, 0, channels_->collectives);
  }
}

std::string Communicator::receive(int from) const {
  std::string bytes;
  for (int piece = largest_piece; piece == largest_piece;) {
    MPI_Status status{};
    yield_until([&] {
      int found = 0;
      MPI_Iprobe(from, 0, channels_->collectives, &found, &status);
      return found != 0;
    });
    MPI_Get_count(&status, MPI_BYTE, &piece);
    bytes.resize(bytes.size() + piece);
    complete(MPI_Irecv, &bytes[bytes.size() - piece], piece, MPI_BYTE, from, 0, channels_->collectives);
  }
  return bytes;
}

std::string Communicator::broadcast(std::string_view bytes, int root) const {
  std::string all(root == rank_ ? bytes : "");
  if (size_ == 1) return all;
  auto length = static_cast<int>(all.size());
  complete(MPI_Ibcast, &length, 1, MPI_INT, root, channels_->collectives);
  all.resize(length);
  complete(MPI_Ibcast, all.data(), length, MPI_BYTE, root, channels_->collectives);
  return all;
}

void Communicator::exchange(int item_bytes, const void* sent, const std::vector<int>& sent_starts,
                            void* received, const std::vector<int>& received_starts) const {
  const auto counts = [](std::vector<int> starts) {
    std::adjacent_difference(starts.begin(), starts.end(), starts.begin());
    return starts;
  };
  MPI_Datatype item = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(item_bytes, MPI_BYTE, &item);
  MPI_Type_commit(&item);
  complete(MPI_Ialltoallv, sent, &counts(sent_starts)[1], sent_starts.data(), item, received,
           &counts(received_starts)[1], received_starts.data(), item, channels_->collectives);
  MPI_Type_free(&item);
}

void Communicator::wait_for_all() const {
  if (size_ > 1) meet_quietly(channels_->collectives);
}

}  // namespace tegula::detail
