#include "core/mpi/responder.hpp"

#include "core/base/error_codes.hpp"
#include "core/mpi/channels.hpp"
#include "core/mpi/requests.hpp"

namespace tegula::detail {
namespace {

// Every MPI has these.
constexpr unsigned tags = 32768;
// An answer ends in one of them.
constexpr char succeeded = 0;
constexpr char failed = 1;

struct Received {
  MPI_Status status{};
  std::string bytes;
};

std::optional<Received> receive_unless(const std::stop_token& stop, int from, int tag, MPI_Comm channel) {
  Received received;
  MPI_Message message = MPI_MESSAGE_NULL;
  int found = 0;
  poll_until([&] {
    MPI_Improbe(from, tag, channel, &found, &message, &received.status);
    return found != 0 || stop.stop_requested();
  });
  if (found == 0) return std::nullopt;
  int length = 0;
  MPI_Get_count(&received.status, MPI_BYTE, &length);
  received.bytes.resize(length);
  MPI_Mrecv(received.bytes.data(), length, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  return received;
}

void send_bytes(std::string_view bytes, int to, int tag, MPI_Comm channel) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, channel, &request);
  wait_quietly(request);
}

}  // namespace

struct Responder::Channels {
  MPI_Comm questions = MPI_COMM_NULL;
  MPI_Comm answers = MPI_COMM_NULL;
};

Responder::Responder(const Communicator& ranks, Answer answer)
    : rank_(ranks.rank()), answer_(std::move(answer)), channels_(std::make_unique<Channels>()) {
  MPI_Comm_dup(ranks.channels().collectives, &channels_->questions);
  MPI_Comm_dup(ranks.channels().collectives, &channels_->answers);
  server_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

Responder::~Responder() {
  // Another rank's tasks may still be asking.
  meet_quietly(channels_->answers);
  server_ = {};
  MPI_Comm_free(&channels_->questions);
  MPI_Comm_free(&channels_->answers);
}

std::string Responder::ask(int rank, std::string_view question) const {
  if (rank == rank_) return answer_(question);
  const auto tag = static_cast<int>(asked_++ % tags);
  send_bytes(question, rank, tag, channels_->questions);
  std::string answer = receive_unless({}, rank, tag, channels_->answers)->bytes;
  const char outcome = answer.back();
  answer.pop_back();
  if (outcome == failed) std::rethrow_exception(decode_error(answer));
  return answer;
}

void Responder::serve(const std::stop_token& stop) const {
  while (const std::optional<Received> question =
             receive_unless(stop, MPI_ANY_SOURCE, MPI_ANY_TAG, channels_->questions)) {
    std::string answer;
    try {
      answer = answer_(question->bytes) + succeeded;
    } catch (...) {
      answer = encode_error(std::current_exception()) + failed;
    }
    send_bytes(answer, question->status.MPI_SOURCE, question->status.MPI_TAG, channels_->answers);
  }
}

}  // namespace tegula::detail
