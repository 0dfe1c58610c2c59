#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"

namespace tegula::test {

using namespace detail;

namespace {

bool is_milliseconds(double time, double expected) { return std::abs(time * 1e3 - expected) < 1e-9; }
double share(const Analysis& analysis, Cause cause) {
  return analysis.causes.shares.at(static_cast<std::size_t>(cause));
}

}  // namespace

TEST_CASE("a diamond on two cores") {
  Sketch sketch(2, 0);
  sketch.add("first", 0, 0, 2);
  sketch.add("long", 0, 2, 7, {0});
  TraceTask& late = sketch.add("short", 1, 5, 8, {0});
  late.ready = late.fetching = 2 * Sketch::millisecond;
  sketch.add("last", 1, 8, 10, {1, 2});
  const Analysis analysis = sketch.study().analysis;
  CHECK(is_milliseconds(analysis.makespan, 10));
  CHECK(is_milliseconds(analysis.bounds.critical_path, 9));
  CHECK(is_milliseconds(analysis.bounds.area, 6));
  CHECK(analysis.bounds.path == std::vector<Place>{0, 1, 3});
  CHECK(analysis.chain.tasks == std::vector<Place>{0, 2, 3});
  CHECK(is_milliseconds(analysis.chain.data, 3));
  CHECK(is_milliseconds(analysis.workers[0].busy, 7));
  CHECK(is_milliseconds(analysis.workers[0].idle, 3));
  CHECK(is_milliseconds(analysis.workers[1].waiting_for_data, 3));
  CHECK(is_milliseconds(analysis.workers[1].idle, 2));
  CHECK(share(analysis, Cause::kernel_rate) == 0.6);
  CHECK(share(analysis, Cause::transfers) == 0.15);
  CHECK(share(analysis, Cause::critical_path) == 0.25);
  CHECK(analysis.causes.verdict == Cause::critical_path);
}

TEST_CASE("each of k tasks on a GPU is charged 1/k") {
  Sketch sketch(0, 3);
  sketch.add("a", 0, 0, 12);
  sketch.add("b", 1, 0, 6);
  sketch.add("c", 2, 3, 6);
  CHECK(charged_times(sketch.trace()) == std::vector<double>{8.5e6, 2.5e6, 1e6});
  const Analysis analysis = sketch.study().analysis;
  CHECK(is_milliseconds(analysis.bounds.area, 12));
  CHECK(is_milliseconds(analysis.bounds.critical_path, 8.5));
}

TEST_CASE("idle streams do not blame the critical path while the GPU is full") {
  const Place chains = GENERATE(1, 5);
  Sketch sketch(0, 8);
  for (Place k = 0; k < chains; ++k) sketch.add("gemm", k, 0, 10);
  for (Place k = 0; k < chains; ++k) sketch.add("gemm", k, 10, 20, {k});
  CHECK(sketch.study().analysis.causes.verdict == (chains == 1 ? Cause::critical_path : Cause::kernel_rate));
}

TEST_CASE("of the tasks without flops, only copies count as transfers") {
  const std::string codelet = GENERATE("residues", "assemble", "load", "store", "copy");
  Sketch sketch(0, 10);
  for (Place k = 0; k < 10; ++k) sketch.add(k < 4 ? codelet : "gemm", k, 0, 10).flops = k < 4 ? 0 : 1;
  const bool computes = codelet == "residues" || codelet == "assemble";
  CHECK(sketch.study().analysis.causes.verdict == (computes ? Cause::kernel_rate : Cause::transfers));
}

TEST_CASE("the bounds move tasks to the kind of worker that has run their like faster") {
  Sketch sketch(1, 1);
  sketch.add("gemm", 1, 0, 1);
  sketch.add("gemm", 0, 1, 10, {0});
  sketch.add("potrf", 0, 10, 12, {1});
  sketch.add("potrf", 1, 12, 16, {2});
  const Analysis analysis = sketch.study().analysis;
  CHECK(is_milliseconds(analysis.bounds.critical_path, 1 + 1 + 2 + 2));
  // The GPU takes both gemms and a third of a potrf, and the core the rest.
  CHECK(is_milliseconds(analysis.bounds.area, 10.0 / 3));
}

TEST_CASE("an outlier, a late submission and clocks that disagree are told") {
  Sketch sketch(1, 0);
  for (Index k = 0; k < 6; ++k) sketch.add("gemm", 0, k, k + 1);
  sketch.add("gemm", 0, 30, 34, {5}).submitted = 30 * Sketch::millisecond;
  Analysis analysis = sketch.study().analysis;
  REQUIRE(analysis.outliers.size() == 1);
  CHECK(analysis.outliers[0].task == 6);
  CHECK(is_milliseconds(analysis.chain.submission, 24));
  CHECK(analysis.causes.verdict == Cause::submission);
  sketch.add("early", 0, 8, 9, {6});
  CHECK_CONTAINS(verdict_of(sketch.study()), "1 task started before a predecessor ended");
}

TEST_CASE("no schedule of a random graph beats the bounds, and all time is accounted for") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    const int cores = static_cast<int>(random() % 4);
    const int streams = static_cast<int>(random() % 4) + (cores == 0 ? 1 : 0);
    Sketch sketch(cores, streams);
    std::vector<Index> free_at(cores + streams);
    std::vector<Index> ends;
    for (unsigned task = 0, count = 1 + random() % 40; task < count; ++task) {
      const Place worker = random() % free_at.size();
      std::vector<Place> after(task == 0 ? 0 : random() % 3);
      Index start = free_at[worker];
      for (Place& before : after) start = std::max(start, ends[before = random() % task]);
      ends.push_back(free_at[worker] = start + 1 + random() % 9);
      sketch.add(std::string(1, static_cast<char>('a' + random() % 3)), worker, start, ends.back(), after);
    }
    const Analysis analysis = sketch.study().analysis;
    CHECK((analysis.bounds.area > 0 && analysis.bounds.area <= analysis.makespan));
    CHECK((analysis.bounds.critical_path > 0 && analysis.bounds.critical_path <= analysis.makespan));
    for (const auto& [busy, waiting, idle] : analysis.workers)
      CHECK(is_milliseconds(busy + waiting + idle - analysis.makespan, 0));
    double chain =
        analysis.chain.data + analysis.chain.messages + analysis.chain.submission + analysis.chain.worker;
    for (const auto& [codelet, totals] : analysis.chain.codelets) chain += totals.time;
    CHECK(is_milliseconds(chain - analysis.makespan, 0));
  }
}

}  // namespace tegula::test
