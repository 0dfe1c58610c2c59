#include "tests/support/command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace tegula::test {
namespace {

bool is_forked = false;

}  // namespace

// A child lacks its parent's threads, so what only they point to would count as leaked.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __lsan_is_turned_off() { return is_forked ? 1 : 0; }

nlohmann::json Outcome::json() const {
  INFO(err);
  REQUIRE(status == 0);
  CHECK(err.empty());
  return nlohmann::json::parse(out);
}

Outcome run_tegula(const std::vector<std::string>& arguments, int ranks) {
  std::vector<std::string> words{TEGULA_PROGRAM};
  if (ranks > 1) words.insert(words.begin(), {TEGULA_MPIEXEC, "-n", std::to_string(ranks)});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_program(std::move(words));
}

Outcome run_program(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  const Scratch scratch;
  const std::string out = scratch.write("out", "");
  const std::string err = scratch.write("err", "");
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(error == 0);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(out), contents_of(err)};
}

int status_of_child(const std::function<bool()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    is_forked = true;
    alarm(60);
    std::exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void check_scenario(const std::string& name, const std::vector<std::string>& settings, int ranks) {
  std::vector<std::string> words{"timeout", "60"};
  if (ranks > 1) words.insert(words.end(), {TEGULA_MPIEXEC, "-n", std::to_string(ranks)});
  words.emplace_back("env");
  words.insert(words.end(), settings.begin(), settings.end());
  words.insert(words.end(), {std::filesystem::read_symlink("/proc/self/exe"), "scenario: " + name});
  const Outcome outcome = run_program(words);
  INFO(name << "\n" << outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.find("All tests passed") != std::string::npos);
}

void check_failure(const Outcome& outcome, int status, const std::string& cause) {
  CAPTURE(outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(outcome.err.starts_with("tegula: "));
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  CHECK_CONTAINS(outcome.err, cause);
}

}  // namespace tegula::test
