#include "drivers/cli/help.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "tegula/tegula.hpp"

namespace tegula::cli {
namespace {

class WithExamples : public CLI::Formatter {
 public:
  explicit WithExamples(std::string examples) : examples_(std::move(examples)) {}

  std::string make_description(const CLI::App* command) const override {
    return examples_ + Formatter::make_description(command);
  }

 private:
  std::string examples_;
};

// Levenshtein's.
std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced =
          diagonal + (std::tolower(static_cast<unsigned char>(letter)) == other[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void add_examples(CLI::App& command, const std::vector<std::string>& examples) {
  command.formatter(std::make_shared<WithExamples>(
      fmt::format("Examples:\n  tegula {}\n\n", fmt::join(examples, "\n  tegula "))));
}

void require_command(const CLI::App& program, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : program.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  const auto distance = [&](const std::string& name) {
    const bool is_near = word.size() > 2 && (name.find(word) != std::string::npos || word.starts_with(name));
    return is_near ? 1 : edit_distance(word, name);
  };
  const std::string nearest = std::ranges::min(names, {}, distance);
  std::error_code ignored;
  throw InvalidInput(fmt::format(
      "{} is not a command; {}", excerpt(word),
      std::filesystem::is_regular_file(word, ignored) ? fmt::format("did you mean tegula solve {}?", word)
      : distance(nearest) <= 2                        ? fmt::format("did you mean {}?", nearest)
                               : fmt::format("they are {} (see tegula --help)", fmt::join(names, ", "))));
}

}  // namespace tegula::cli
