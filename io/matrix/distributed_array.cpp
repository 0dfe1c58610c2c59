#include "io/matrix/distributed_array.hpp"

#include <map>
#include <utility>

#include "core/base/bytes.hpp"

namespace tegula::detail {

DistributedArray::DistributedArray(Share own, const std::optional<std::string>& scratch) : own_(own) {
  if (scratch) file_.emplace(*scratch);
}

void DistributedArray::append(std::span<const double> numbers, bool complex) {
  if (complex && !first_complex_) first_complex_ = size();
  // A short one at each end might always go to the same ranks.
  for (Index left = std::max<Index>(1, std::ssize(numbers) / parts() / chunk_entries); !numbers.empty();
       --left) {
    const auto chunk = numbers.first(std::ssize(numbers) / parts() / left * parts());
    numbers = numbers.subspan(chunk.size());
    const bool own = (std::ssize(starts_) - 1) % own_.count == own_.position;
    starts_.push_back(size() + std::ssize(chunk) / parts());
    if (own && !file_) kept_.emplace_back(chunk.begin(), chunk.end());
    if (!own || !file_) continue;
    file_->write(offsets_.emplace_back(file_->allocate(chunk.size_bytes())), chunk.data(),
                 chunk.size_bytes());
    if (const std::exception_ptr lost = file_->failure()) std::rethrow_exception(lost);
  }
}

Index DistributedArray::chunk_of(Index entry) const {
  return std::ranges::upper_bound(starts_, entry) - starts_.begin() - 1;
}

// The run lies in one chunk.
void DistributedArray::read_own(Run run, double* numbers) const {
  const Index chunk = chunk_of(run.first);
  const Index stored_parts = run.first >= first_complex_.value_or(size()) ? 2 : 1;
  const Index first = (run.first - starts_[chunk]) * stored_parts;
  if (file_) {
    file_->read(offsets_[chunk / own_.count] + first * Index{sizeof(double)}, numbers,
                run.count * stored_parts * sizeof(double));
    if (const std::exception_ptr lost = file_->failure()) std::rethrow_exception(lost);
  } else {
    std::copy_n(&kept_[chunk / own_.count][first], run.count * stored_parts, numbers);
  }
  for (Index k = run.count - 1; stored_parts < parts() && k >= 0; --k) {
    numbers[2 * k] = numbers[k];
    numbers[2 * k + 1] = 0;
  }
}

std::string DistributedArray::answer(std::string_view question) const {
  std::vector<double> numbers;
  for (const Run run : items_in<Run>(question)) {
    numbers.resize(numbers.size() + run.count * parts());
    read_own(run, &numbers[numbers.size() - run.count * parts()]);
  }
  return std::string(bytes_of(numbers));
}

std::vector<double> DistributedArray::read(std::span<const Run> runs) const {
  struct Question {
    std::vector<Run> runs;
    std::vector<Index> places;
  };
  std::map<int, Question> questions;
  Index entries = 0;
  for (const Run run : runs) {
    for (Index first = run.first, end = 0; first < run.first + run.count; first = end) {
      const Index chunk = chunk_of(first);
      end = std::min(starts_[chunk + 1], run.first + run.count);
      Question& question = questions[static_cast<int>(chunk % own_.count)];
      question.runs.push_back({first, end - first});
      question.places.push_back(std::exchange(entries, entries + end - first));
    }
  }
  std::vector<double> numbers(entries * parts());
  for (const auto& [rank, question] : questions) {
    const std::string found =
        rank == own_.position ? answer(bytes_of(question.runs)) : ask_(rank, bytes_of(question.runs));
    for (std::size_t k = 0, used = 0; k < question.runs.size(); ++k) {
      used += found.copy(reinterpret_cast<char*>(&numbers[question.places[k] * parts()]),
                         question.runs[k].count * parts() * sizeof(double), used);
    }
  }
  return numbers;
}

}  // namespace tegula::detail
