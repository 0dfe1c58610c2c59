#include "io/files/shares.hpp"

#include "core/mpi/responder.hpp"
#include "io/matrix/distributed_array.hpp"

namespace tegula::detail {
namespace {

void join_lists(FileMatrix& matrix, const Communicator& ranks) {
  matrix.entries_elsewhere = ranks.total(matrix.entries.size()) - matrix.entries.size();
  const auto responder =
      std::make_shared<const Responder>(ranks, [&own = matrix.entries](std::string_view question) {
        return std::string(bytes_of(own.within(items_in<Window>(question)[0])));
      });
  matrix.elsewhere = [responder, count = ranks.size()](const Window& window, FileMatrix& block) {
    for (int rank = 0; rank < count; ++rank) {
      for (const Entry& entry : items_in<Entry>(responder->ask(rank, bytes_of(std::span(&window, 1)))))
        block.entries.push_back(entry);
    }
    block.entries = sorted({block.entries}, block.entries.parts, 1);
  };
}

}  // namespace

void join_shares(FileMatrix& matrix, const Communicator& ranks) {
  if (ranks.size() == 1) return;
  if (matrix.sparse) return join_lists(matrix, ranks);
  if (matrix.distributed == nullptr) return;
  const auto answer = [array = matrix.distributed](std::string_view question) {
    return array->answer(question);
  };
  matrix.distributed->connect(
      [responder = std::make_shared<const Responder>(ranks, answer)](int rank, std::string_view question) {
        return responder->ask(rank, question);
      });
}

}  // namespace tegula::detail
