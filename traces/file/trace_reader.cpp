#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "tegula/error.hpp"
#include "tegula/text.hpp"
#include "traces/file/json_stream.hpp"
#include "traces/file/trace_file.hpp"
#include "traces/report/task_order.hpp"

namespace tegula::detail {
namespace {

constexpr std::size_t most_events = 200'000'000;
constexpr std::size_t most_workers = 1'000'000;
constexpr std::size_t most_names = 10'000;
// About four months, so that sums over a path stay within 64 bits of nanoseconds.
constexpr double latest_microseconds = 1e13;
constexpr double largest_whole = 9e15;
// What the trace and its analysis take.
constexpr double bytes_per_event = 500;

class TraceReader {
 public:
  TraceReader(const std::string& path, double available_bytes)
      : file_(path), available_bytes_(available_bytes) {}

  Trace read() {
    if (file_.peek(1).empty()) file_.fail("the file is empty");
    stream_json(file_, {.list = [&](std::string_view path) { has_event_list_ |= path == "traceEvents"; },
                        .object_in_list = [&](std::string_view list,
                                              const FlatObject& object) { take(list, object); },
                        .number = [&](std::string_view path, double value) { take_version(path, value); }});
    if (!has_event_list_ || (!has_version_ && events_ > 0)) fail_as_foreign();
    for (TraceMemory& memory : trace_.memories) memory.rank -= first_process_;
    link_workers();
    link_predecessors();
    if (const auto task = sort_after_predecessors(trace_)) {
      file_.fail(fmt::format("the dependencies form a cycle through task {}", ids_[*task]));
    }
    return std::move(trace_);
  }

 private:
  [[noreturn]] void fail_as_foreign() const {
    file_.fail("this is not a Tegula trace: it lacks otherData.tegula_trace or traceEvents");
  }

  [[noreturn]] void fail_at_field(std::string_view key, std::string_view expected) const {
    if (!has_version_) fail_as_foreign();
    file_.fail(fmt::format("in {}, '{}' is missing or is not {}",
                           where_ == "traceEvents" ? fmt::format("event {}", events_) : where_, key,
                           expected));
  }

  void take_version(std::string_view path, double version) {
    if (path != "otherData.tegula_trace") return;
    if (version > trace_format_version) {
      file_.fail(
          fmt::format("the trace has format version {}, and this Tegula reads up to {}; use a newer one",
                      version, trace_format_version));
    }
    has_version_ = version == 1 || version == 2;
    first_process_ = version == 1 ? 0 : 1;
  }

  [[nodiscard]] const std::string& text(std::string_view key) const {
    const FlatObject::Field* field = object_->find(key);
    if (field == nullptr || !field->is_text) fail_at_field(key, "text");
    return field->text;
  }

  [[nodiscard]] double number(std::string_view key, double least, double most) const {
    const FlatObject::Field* field = object_->find(key);
    if (field == nullptr || field->numbers.size() != 1 || field->numbers[0] < least ||
        field->numbers[0] > most) {
      fail_at_field(key, fmt::format("a number from {} to {}", least, most));
    }
    return field->numbers[0];
  }

  [[nodiscard]] Index whole(std::string_view key) const {
    return std::llround(number(key, 0, largest_whole));
  }
  [[nodiscard]] int small(std::string_view key, int least = 0) const {
    return static_cast<int>(number(key, least, std::numeric_limits<int>::max()));
  }
  [[nodiscard]] Nanoseconds time(std::string_view key, double least = -latest_microseconds) const {
    return std::llround(1e3 * number(key, least, latest_microseconds));
  }

  Place name(std::string_view key) {
    const Place place = names_.place_in(trace_.names, text(key));
    if (place >= most_names) file_.fail(fmt::format("the trace has more than {} distinct names", most_names));
    return place;
  }

  void take(std::string_view list, const FlatObject& object) {
    where_ = list;
    object_ = &object;
    if (++objects_ > most_events) file_.fail(fmt::format("the trace has more than {} events", most_events));
    if (static_cast<double>(objects_) * bytes_per_event + static_cast<double>(predecessor_ids_.size()) * 32 >
        available_bytes_) {
      throw OutOfResources(fmt::format("{}: the trace needs more than the {} of memory available",
                                       file_.path(), format_bytes(available_bytes_)));
    }
    if (list == "traceEvents") take_event();
    if (list == "otherData.ranks") take_rank();
    if (list == "otherData.workers") take_worker();
    if (list == "otherData.transfers")
      trace_.transfers.push_back({small("rank"), text("from"), text("to"), whole("bytes")});
    if (list == "otherData.traffic")
      trace_.traffic.push_back({small("from"), small("to"), whole("messages"), whole("bytes")});
  }

  void take_rank() {
    auto& facts = trace_.ranks.emplace_back();
    for (const FlatObject::Field& field : *object_) facts.emplace_back(field.key, text(field.key));
  }

  void take_worker() {
    if (trace_.workers.size() == most_workers)
      file_.fail(fmt::format("the trace has more than {} workers", most_workers));
    if (text("kind") != "cpu" && text("kind") != "cuda") fail_at_field("kind", "cpu or cuda");
    trace_.workers.push_back({small("rank"), small("id"),
                              text("kind") == "cpu" ? WorkerKind::cpu : WorkerKind::cuda, text("name"),
                              text("device")});
  }

  void take_event() {
    ++events_;
    if (text("ph") == "X") take_task();
    const FlatObject::Field* category = object_->find("cat");
    if (text("ph") != "C" || category == nullptr || !category->is_text || category->text != "memory") return;
    const auto [place, is_new] = memories_.try_emplace({small("pid"), text("name")}, trace_.memories.size());
    if (is_new) trace_.memories.push_back({small("pid"), text("name"), {}});
    trace_.memories[place->second].bytes.emplace_back(time("ts"), number("args.bytes", 0, largest_whole));
  }

  void take_task() {
    const FlatObject::Field* before = object_->find("args.predecessors");
    if (before == nullptr || before->is_text) fail_at_field("args.predecessors", "a list");
    trace_.tasks.push_back({.codelet = name("name"),
                            .algorithm = name("cat"),
                            .priority = small("args.priority", std::numeric_limits<int>::min()),
                            .call = whole("args.call"),
                            .step = whole("args.step"),
                            .row = whole("args.row"),
                            .column = whole("args.column"),
                            .flops = number("args.flops", 0, 1e30),
                            .entries = whole("args.entries"),
                            .submitted = time("args.submitted"),
                            .ready = time("args.ready"),
                            .fetching = time("args.fetching"),
                            .fetched = time("args.fetched"),
                            .start = time("ts"),
                            .end = time("ts") + time("dur", 0),
                            .first_predecessor = predecessor_ids_.size(),
                            .predecessor_count = before->numbers.size()});
    // Durations on one path are added, and a damaged file need not keep them apart.
    if ((total_microseconds_ += number("dur", 0, latest_microseconds)) > largest_whole)
      file_.fail("the tasks last too long to add up");
    predecessor_ids_.insert(predecessor_ids_.end(), before->numbers.begin(), before->numbers.end());
    ids_.push_back(whole("args.id"));
    tracks_.emplace_back(small("pid"), small("tid"));
  }

  void link_workers() {
    std::map<std::pair<int, int>, Place> places;
    for (const TraceWorker& worker : trace_.workers) {
      if (worker.rank >= std::ssize(trace_.ranks) ||
          !places.try_emplace({worker.rank, worker.id}, places.size()).second) {
        file_.fail(fmt::format("worker {} of rank {} is listed twice, or its rank is not listed", worker.id,
                               worker.rank));
      }
    }
    for (Place task = 0; task < trace_.task_count(); ++task) {
      const auto worker = places.find({tracks_[task].first - first_process_, tracks_[task].second});
      if (worker == places.end())
        file_.fail(fmt::format("task {} ran on a worker that is not listed", ids_[task]));
      trace_.tasks[task].worker = worker->second;
    }
  }

  void link_predecessors() {
    std::unordered_map<double, Place> places(ids_.size());
    for (Place task = 0; task < trace_.task_count(); ++task) {
      if (!places.try_emplace(static_cast<double>(ids_[task]), task).second)
        file_.fail(fmt::format("task {} appears twice", ids_[task]));
    }
    for (const double id : predecessor_ids_) {
      const auto place = places.find(id);
      if (place == places.end())
        file_.fail(fmt::format("task {} is named as a predecessor, but is not in the trace", id));
      trace_.predecessors.push_back(place->second);
    }
  }

  InputFile file_;
  double available_bytes_;
  Trace trace_;
  bool has_version_ = false;
  /// The `pid` of rank 0. The header that tells may follow the events.
  int first_process_ = 0;
  bool has_event_list_ = false;
  std::size_t objects_ = 0;
  std::size_t events_ = 0;
  double total_microseconds_ = 0;
  std::string_view where_;
  const FlatObject* object_ = nullptr;
  NameIndex names_;
  std::map<std::pair<int, std::string>, std::size_t> memories_;
  std::vector<Index> ids_;
  std::vector<std::pair<int, int>> tracks_;
  std::vector<double> predecessor_ids_;
};

}  // namespace

Trace read_trace(const std::string& path, double available_bytes) {
  return TraceReader(path, available_bytes).read();
}

}  // namespace tegula::detail
