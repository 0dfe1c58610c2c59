// What a release promises. A line of the pinned files may never go or change; new ones may come.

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

/// The public declarations of a header, each after the names of its scopes and without any body. The fields
/// of a struct are numbered, since programs initialize them in order.
class Declarations {
 public:
  Declarations(const std::string& header, Lines& found) : found_(found) {
    std::string text = contents_of(TEGULA_TESTS "/../include/tegula/" + header);
    for (const char* ignored : {"//.*", R"(/\*[^]*?\*/)", "#.*", R"(\[\[nodiscard\]\])"})
      text = std::regex_replace(text, std::regex(ignored), "");
    text_ = std::regex_replace(text, std::regex(R"(\s+)"), " ");
    read_scope("", true, false);
  }

 private:
  void read_scope(const std::string& scope, bool is_public, bool numbers_fields) {
    static const std::regex opens_scope(R"((?:template <[^>]*> )?(namespace|class|struct|extern) (\S+).*)");
    int fields = 0;
    for (std::string head; at_ < text_.size() && text_[at_] != '}'; head.clear()) {
      const char stop = read_head(head);
      std::smatch kind;
      if (stop == ':') {
        is_public = head == "public";
      } else if (stop == '{' && std::regex_match(head, kind, opens_scope)) {
        const bool shown = is_public && kind[2] != "detail" && scope.find("hidden") == std::string::npos;
        if (shown && kind[1] != "namespace" && kind[1] != "extern") found_.insert(scope + head);
        read_scope(shown ? scope + kind[2].str() + ": " : "hidden", kind[1] != "class", kind[1] == "struct");
        ++at_;
      } else {
        const std::string body = stop == '{' ? read_to('}') : "";
        if (const std::size_t initializers = head.find(") : "); initializers != std::string::npos)
          head.resize(initializers + 1);
        const bool is_field = numbers_fields && stop == ';' && !head.starts_with("using");
        if (!is_public || head.empty() || scope == "hidden") continue;
        if (head.starts_with("enum")) head.append(" {").append(body);
        if (is_field) head.insert(0, std::to_string(++fields) + ". ");
        found_.insert(scope + head);
      }
    }
  }

  char read_head(std::string& head) {
    for (; at_ < text_.size() && text_[at_] != '}';) {
      const char next = text_[at_++];
      const bool is_label = next == ':' && (head == "public" || head == "private" || head == "protected");
      if (next == ';' || is_label || (next == '{' && !head.ends_with("= "))) {
        if (head.ends_with(' ')) head.pop_back();
        return next;
      }
      if (next != ' ' || !head.empty()) head += next;
      if (next == '(' || next == '{') head += read_to(next == '(' ? ')' : '}');
    }
    return 0;
  }

  std::string read_to(char closing) {
    std::string inside;
    for (char next = 0; next != closing;) {
      inside += next = text_.at(at_++);
      if (next == '(' || next == '{') inside += read_to(next == '(' ? ')' : '}');
    }
    return inside;
  }

  Lines& found_;
  std::string text_;
  std::size_t at_ = 0;
};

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

TEST_CASE("the public declarations are those that were pinned") {
  std::vector headers =
      matches_in(contents_of(TEGULA_TESTS "/../include/tegula/tegula.hpp"), R"re(#include "(.*)")re");
  headers.emplace_back("tegula.h");
  Lines found;
  for (const std::string& header : headers) Declarations(header, found);
  const std::string fortran = contents_of(TEGULA_TESTS "/../bindings/fortran/tegula.F90");
  for (
      const std::string& line : matches_in(
          fortran,
          R"((tegula_\w+ = -?\d+|(?:function|subroutine) (?:tegula_|factor_|solve_|log|inverse_)\w+\(.*?\)))"))
    found.insert("Fortran: " + line);
  check_pinned("declarations.txt", found);
}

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
      {"kernel", points, "--kernel", "exponential", "--length", "1"},
      {"kernel", points, "--kernel", "exponential", "--length", "1", "--method", "ulv"},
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
