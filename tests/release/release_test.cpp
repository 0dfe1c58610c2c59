// What a release promises of the program. A line of the pinned files may never go or change; new ones may
// come.

#include <fstream>
#include <regex>
#include <set>
#include <sstream>

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/files.hpp"

namespace tegula::test {
namespace {

using Lines = std::set<std::string>;

const std::string release_folder = TEGULA_TESTS "/release/";

std::vector<std::string> matches_in(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

void check_pinned(const std::string& name, const Lines& actual) {
  Lines pinned;
  std::ifstream file(release_folder + name);
  for (std::string line; std::getline(file, line);) pinned.insert(line);
  std::ostringstream broken;
  std::ostringstream to_pin;
  std::ranges::set_difference(pinned, actual, std::ostream_iterator<std::string>(broken, "\n"));
  std::ranges::set_difference(actual, pinned, std::ostream_iterator<std::string>(to_pin, "\n"));
  INFO("gone from " << name << ":\n" << broken.str() << "to be added to it:\n" << to_pin.str());
  CHECK((actual == pinned));
}

void add_keys(const std::string& path, const nlohmann::json& value, Lines& keys) {
  if (!value.is_structured()) return;
  for (const auto& [key, inner] : value.items()) {
    std::string longer = path;
    if (value.is_array())
      longer += "[]";
    else
      keys.insert(longer.append(".").append(key));
    add_keys(longer, inner, keys);
  }
}

}  // namespace

TEST_CASE("the flags are those that were pinned") {
  Lines flags;
  for (const std::string& command : matches_in(run_tegula({"--help"}).out, R"(\n +([a-z]+)  )")) {
    for (const std::string& flag :
         matches_in(run_tegula({command, "--help"}).out, R"((?:\n +|,\s*)(--?[a-z][a-z-]*))"))
      flags.insert(std::string(command).append(" ").append(flag));
  }
  check_pinned("flags.txt", flags);
}

TEST_CASE("the JSON keys are those that were pinned") {
  const Scratch scratch;
  const std::string beam = TEGULA_EXAMPLES "/beam.mtx";
  const std::string points = scratch.write("points.txt", "0\n1\n2\n4\n");
  const std::string trace = release_folder + "trace-1.json.gz";
  const std::vector<std::vector<std::string>> runs{
      {"solve", beam},
      {"solve", beam, "--precision", "mixed"},
      {"solve", beam, "--method", "gmres"},
      {"inverse", beam, "--entries", "diagonal"},
      {"logdet", beam},
      {"lstsq", points, "--rhs", points, "--header", "no", "--standard-errors"},
      {"kernel", points, "--kernel", "exponential", "--length", "1"},
      {"kernel", points, "--kernel", "exponential", "--length", "1", "--method", "ulv"},
      {"kernel", points, "--kernel", "exponential", "--length", "1", "--rhs", points, "--gradient",
       "--predict", points},
      {"trace", trace},
      {"trace", trace, "--against", trace},
      {"bench", "dense-cpu", "cg-cpu", "kernel-cpu", "--size", "20", "--repeats", "1"},
      {"info"}};
  Lines keys;
  for (std::vector<std::string> words : runs) {
    words.emplace_back("--json");
    add_keys(words[0] + " ", run_tegula(words).json(), keys);
  }
  // These come and go with the machine and the build.
  std::erase_if(keys, [](const std::string& key) {
    return key.find("gpus[]") != std::string::npos || key.find("gemm_rates.") != std::string::npos ||
           key.find("peers[]") != std::string::npos;
  });
  check_pinned("keys.txt", keys);
}

// Both are of tegula solve examples/beam.mtx --ordering natural --tile 2, on two ranks.
TEST_CASE("a trace of format 1 opens whole") {
  const Scratch scratch;
  const auto report =
      run_tegula({"trace", release_folder + "trace-1.json.gz", "--json", "--html", scratch.path("page.html")})
          .json();
  CHECK(report["tasks"] ==
        nlohmann::json::parse(R"({"allocate": 1, "copy": 3, "gemm": 48, "gemv": 4, "load": 6,
      "norm": 7, "potrf": 3, "scatter": 12, "store": 39, "syrk": 2, "trsm": 80, "zero": 3})"));
  CHECK(report["flops"] == 1524);
  CHECK(std::abs(report["makespan"].get<double>() - 5427.591e-6) < 1e-12);
  CHECK(report["critical_path_bound"] > 0);
  CHECK(report["traffic"][0]["bytes"] == 1680);
  CHECK(report["ranks"][1]["processor"] == "AMD EPYC");
  CHECK_CONTAINS(contents_of(scratch.path("page.html")), "potrf");
}

TEST_CASE("a trace of format 2 opens whole") {
  const auto report = run_tegula({"trace", release_folder + "trace-2.json.gz", "--json"}).json();
  CHECK(report["tasks"] ==
        nlohmann::json::parse(R"({"gemm": 48, "gemv": 4, "potrf": 3, "scatter": 5, "store": 39,
      "syrk": 2, "trsm": 80})"));
  CHECK(report["flops"] == 1440);
  CHECK(report["traffic"][1] ==
        nlohmann::json::parse(R"({"from": 1, "to": 0, "messages": 33, "bytes": 1056})"));
  CHECK(report["ranks"].size() == 2);
}

}  // namespace tegula::test
