#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/files.hpp"
#include "tests/support/traces.hpp"
#include "traces/file/trace_file.hpp"

namespace tegula::test {
namespace {

constexpr const char* example = TEGULA_EXAMPLES "/beam.mtx";

}  // namespace

TEST_CASE("one flag records a solve, and one command explains it") {
  const int ranks = GENERATE(1, 3);
  const Scratch scratch;
  const std::string trace = scratch.path(ranks == 1 ? "run.json" : "run.json.gz");
  const auto solved = run_tegula({"solve", example, "--tile", "2", "--trace", trace, "--json"}, ranks).json();
  const auto report =
      run_tegula({"trace", trace, "--against", trace, "--dot", scratch.path("run.dot"), "--json"}, ranks)
          .json();
  CHECK(report["tasks"]["potrf"] == 3);
  CHECK(report["tasks"]["syrk"] == 3);
  Index tasks = 0;
  for (const auto& count : report["tasks"]) tasks += count.get<Index>();
  CHECK(tasks == solved["tasks"]["cpu"]);
  CHECK(report["critical_path_bound"] > 0);
  CHECK(report["critical_path_bound"] <= report["makespan"]);
  CHECK(report["area_bound"] <= report["makespan"]);
  CHECK(report["against"]["makespan"] == report["makespan"]);
  CHECK(report["ranks"].size() == static_cast<std::size_t>(ranks));
  CHECK(report["traffic"].empty() == (ranks == 1));
  CHECK_CONTAINS(contents_of(scratch.path("run.dot")), "potrf(2, 2)");
  const std::string text = run_tegula({"trace", trace, "--against", trace}).out;
  for (const char* part :
       {"critical-path bound", "waiting for data", "The chain that ended", "Comparison", "Bound by"})
    CHECK_CONTAINS(text, part);
}

TEST_CASE("a failed solve and a benchmark leave traces too") {
  const Scratch scratch;
  const std::string trace = scratch.path("run.json");
  check_failure(
      run_tegula({"solve", scratch.write("a", "1 2\n2 1\n"), "--method", "cholesky", "--trace", trace}, 2), 1,
      "row 2");
  CHECK(run_tegula({"trace", trace, "--json"}).json()["tasks"]["potrf"] == 1);
  CHECK(run_tegula({"bench", "dense-cpu", "--size", "320", "--tile", "10", "--no-peers", "--trace", trace})
            .status == 0);
  CHECK(run_tegula({"trace", trace, "--json"}).json()["tasks"]["potrf"] == 32);
  check_failure(run_tegula({"trace", trace, "--dot", scratch.path("run.dot")}), 2, "at most 5000 tasks");
  check_failure(run_tegula({"trace", trace, "--html", trace}), 2, "would replace");
  check_failure(run_tegula({"trace", example}), 2, "not a Tegula trace");
  check_failure(run_tegula({"bench", "--trace", trace}), 2, "one case and one --size");
}

TEST_CASE("the page draws, zooms and tells of tasks in a browser, and runs no name as code", "[.page]") {
  const std::string hostile = "</script><img src=x onerror='window.injected=1'>";
  Sketch sketch(1, 1);
  sketch.add("potrf", 0, 0, 4).priority = -3;
  sketch.add("gemm", 1, 4, 5, {0}).row = 2;
  sketch.add(hostile, 0, 5, 10, {1}).step = 7;
  sketch.trace().ranks.emplace_back();
  const Scratch scratch;
  detail::write_trace(scratch.path("run.json"), sketch.trace());
  REQUIRE(run_tegula({"trace", scratch.path("run.json"), "--html", scratch.path("run.html")}).status == 0);
  const std::string page =
      scratch.write("probed.html", fmt::format("{}<script>{}</script>", contents_of(scratch.path("run.html")),
                                               contents_of(TEGULA_TESTS "/traces/page_probe.js")));
  const Outcome browser =
      run_program({"chromium", "--headless", "--no-sandbox", "--disable-background-networking",
                   "--window-size=1200,900", "--user-data-dir=" + scratch.path("profile"),
                   "--virtual-time-budget=20000", "--dump-dom", "file://" + page});
  CAPTURE(browser.err);
  const std::size_t start = browser.out.find("FOUND{");
  REQUIRE(start != std::string::npos);
  const auto found =
      nlohmann::json::parse(browser.out.substr(start + 5, browser.out.rfind("END") - start - 5));
  CHECK(found["injected"] == false);
  CHECK_CONTAINS(found["legend"], hostile);
  REQUIRE(found["details"].size() == 2);
  CHECK_CONTAINS(found["details"][0],
                 "potrf(0, 0), step 0 of sketch\nrank 0 worker 0, priority -3\nstarted at 0 ns, took 4 ms");
  CHECK_CONTAINS(found["details"][1], hostile + "(0, 0), step 7");
  CHECK_CONTAINS(found["details"][1], "after gemm(2, 0)");
  CHECK(found["markedPixels"] > 100);
  CHECK(found["whole"] == nlohmann::json{0, 1e7});
  CHECK(std::abs(found["zoomed"][1].get<double>() - found["zoomed"][0].get<double>() - 8e6) < 1);
  CHECK(found["restored"] == found["whole"]);
  CHECK_CONTAINS(found["titles"].dump(), "Traffic between ranks");
}

}  // namespace tegula::test
