#include "traces/file/trace_file.hpp"

#include <random>

#include "tegula/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/traces.hpp"

namespace tegula::test {

using namespace detail;

namespace {

Sketch small_run() {
  Sketch sketch(1, 1);
  sketch.add("potrf", 0, 0, 2).priority = -7;
  sketch.add("trsm", 1, 2, 3, {0}).end += 1;
  sketch.add("syrk", 0, 4, 9, {0, 1}).row = 5;
  sketch.trace().transfers = {{0, "host", "gpu 0", 800}};
  sketch.trace().traffic = {{0, 0, 2, 64}};
  sketch.trace().memories = {{0, "host", {{0, 0}, {1234567, 4096}}}};
  return sketch;
}

std::string text_of(const Trace& trace) {
  const Scratch scratch;
  write_trace(scratch.path("t.json"), trace);
  return contents_of(scratch.path("t.json"));
}

Trace trace_in(const std::string& contents, double available_bytes = 1e15) {
  return read_trace(Scratch().write("t", contents), available_bytes);
}

std::string changed(const std::string& from, const std::string& to) {
  std::string text = text_of(small_run().trace());
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST_CASE("a trace is read back whole, also gzipped or rewritten by another program") {
  const std::string text = text_of(small_run().trace());
  CHECK(text_of(trace_in(text)) == text);
  CHECK(text_of(trace_in(gzipped(text))) == text);
  const Json json = Json::parse(text);
  Json reordered{{"traceEvents", json["traceEvents"]},
                 {"comment", {1, {{"a", nullptr}}}},
                 {"otherData", json["otherData"]}};
  std::reverse(reordered["traceEvents"].begin(), reordered["traceEvents"].end());
  const Trace trace = trace_in(reordered.dump(2));
  CHECK(analyse(trace).bounds.critical_path == small_run().study().analysis.bounds.critical_path);
  CHECK(trace.tasks[1].end == 3'000'001);
}

TEST_CASE("a trace is Chrome trace-event JSON") {
  const Json json = Json::parse(text_of(small_run().trace()));
  std::map<std::string, std::vector<Json>> by_phase;
  for (const Json& event : json["traceEvents"]) by_phase[event["ph"]].push_back(event);
  REQUIRE(by_phase["X"].size() == 3);
  CHECK(by_phase["X"][2]["name"] == "syrk");
  CHECK(by_phase["X"][2]["ts"] == 4000);
  CHECK(by_phase["X"][2]["dur"] == 5000);
  CHECK(by_phase["M"].size() == 3);
  CHECK(by_phase["C"].size() > 2);
}

TEST_CASE("what is not a whole trace is refused with the cause") {
  const std::string whole = text_of(small_run().trace());
  for (const auto& refusal : std::vector<std::pair<std::string, std::string>>{
           {"", "the file is empty"},
           {whole.substr(0, whole.size() / 2), "truncated"},
           {whole.substr(0, whole.size() - 2), "truncated"},
           {"%%MatrixMarket matrix", "not a Tegula trace"},
           {"[1, 2]", "not a Tegula trace"},
           {R"({"traceEvents":[{"ph":"X","name":"a","ts":1,"dur":1}]})", "not a Tegula trace"},
           {changed(R"("tegula_trace":2)", R"("tegula_trace":3)"), "format version 3"},
           {changed(R"("predecessors":[])", R"("predecessors":[2])"), "cycle"},
           {changed(R"("predecessors":[0])", R"("predecessors":[1])"), "cycle through task 1"},
           {changed(R"("predecessors":[0])", R"("predecessors":[9])"), "task 9 is named as a predecessor"},
           {changed(R"("id":2,"call")", R"("id":1,"call")"), "task 1 appears twice"},
           {changed(R"("dur":2000)", R"("dur":-1)"), "'dur' is missing or is not a number from 0"},
           {changed(R"("tid":1,"ts")", R"("tid":8,"ts")"), "worker that is not listed"},
           {changed("potrf", std::string(5000, 'p')), "longer than 4096 bytes"},
           {std::string(100'000, '['), "nesting is deeper than 32"}}) {
    CHECK_FAILS(InvalidInput, trace_in(refusal.first), refusal.second);
  }
  CHECK_FAILS(InvalidInput, trace_in(gzipped(std::string(70 << 20, ' '))), "longer than 64 MiB");
  CHECK_FAILS(OutOfResources, trace_in(whole, 2000), "memory");
}

TEST_CASE("an empty trace is reported as empty") {
  for (const std::string& text : {text_of(Sketch(2, 0).trace()), std::string(R"({"traceEvents":[]})")}) {
    const Study study{"t", trace_in(text), analyse(trace_in(text))};
    CHECK_CONTAINS(report_text(study, &study), "The trace is empty");
    CHECK(report_json(study, nullptr)["makespan"] == 0);
    CHECK(report_json(study, nullptr)["tasks"] == Json::object());
  }
}

TEST_CASE("names stay text in the page, in DOT and on the terminal") {
  Sketch sketch(1, 0);
  sketch.add("</script><!--\"]; \\N &lt; \033[2J", 0, 0, 1);
  const Scratch scratch;
  write_page(scratch.path("page.html"), sketch.study(), nullptr);
  write_dot(scratch.path("graph.dot"), sketch.study());
  CHECK(contents_of(scratch.path("page.html")).find("<!--") == std::string::npos);
  CHECK_CONTAINS(contents_of(scratch.path("graph.dot")),
                 R"([label="</script><!--\"]; \\N &amp;lt; ?[2J(0, 0)\nstep 0)");
  CHECK(report_text(sketch.study(), nullptr).find('\033') == std::string::npos);
}

TEST_CASE("a damaged trace is analysed or refused, and nothing else") {
  const std::string whole = text_of(small_run().trace());
  const std::array<std::string, 9> pieces{"0", "1", "9999999999", "-", "e9", ".5", "[", "\"", ""};
  std::mt19937 random(1);
  const Scratch scratch;
  int analysed = 0;
  for (int round = 0; round < 600; ++round) {
    std::string text = whole;
    for (unsigned change = random() % 3; change < 3; ++change) {
      text.replace(std::min(text.size(), text.find_first_of("0123456789", random() % text.size())),
                   random() % 2, pieces.at(random() % pieces.size()));
    }
    try {
      Study study{"t", read_trace(scratch.write("t", text)), {}};
      study.analysis = analyse(study.trace);
      REQUIRE(report_json(study, nullptr)["makespan"] >= 0);
      if (++analysed % 8 == 0) write_page(scratch.path("page.html"), study, &study);
    } catch (const InvalidInput&) {
      continue;
    }
  }
  CHECK(analysed > 20);
}

}  // namespace tegula::test
