#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/colours.hpp"
#include "core/files/output_file.hpp"
#include "page_template.hpp"
#include "traces/file/trace_file.hpp"
#include "traces/report/report.hpp"

namespace tegula::detail {
namespace {

// Above this the page leaves out predecessors and rounds times, to stay small.
constexpr std::size_t most_tasks_in_full = 200'000;

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (; !bytes.empty(); bytes.remove_prefix(std::min<std::size_t>(3, bytes.size()))) {
    unsigned group = 0;
    for (std::size_t k = 0; k < 3; ++k)
      group = group << 8U | (k < bytes.size() ? static_cast<unsigned char>(bytes[k]) : 0U);
    for (std::size_t k = 0; k < 4; ++k) text += k <= bytes.size() ? digits[group >> (18 - 6 * k) & 63U] : '=';
  }
  return text;
}

/// Whole numbers, as page.js reads them: the sign in the lowest bit, seven bits to a byte, deflated, in
/// base 64.
class Column {
 public:
  void add(Index value) {
    auto bits = static_cast<std::uint64_t>(value < 0 ? -2 * value - 1 : 2 * value);
    for (; bits >= 128; bits >>= 7U) bytes_ += static_cast<char>((bits & 127U) | 128U);
    bytes_ += static_cast<char>(bits);
  }

  [[nodiscard]] std::string text() const {
    uLongf size = compressBound(bytes_.size());
    std::string packed(size, '\0');
    if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                  reinterpret_cast<const Bytef*>(bytes_.data()), bytes_.size(), 3) != Z_OK) {
      throw std::bad_alloc();
    }
    return base64(std::string_view(packed).substr(0, size));
  }

 private:
  std::string bytes_;
};

// Tasks go by worker and then by start, so that the page can search them, and mostly as differences from
// the task before, which are small.
Json packed_tasks(const Study& study) {
  const auto& trace = study.trace;
  std::vector<Place> order(trace.task_count());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](Place place) { return std::pair(trace.tasks[place].worker, trace.tasks[place].start); });
  std::vector<Index> positions(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) positions[order[k]] = static_cast<Index>(k);

  const bool in_full = trace.tasks.size() <= most_tasks_in_full;
  const Nanoseconds tick = in_full ? 1 : 100;
  // Waits go on a logarithmic scale, with this many steps to a doubling.
  const double steps = in_full ? 512 : 8;
  const auto ticks = [&](Nanoseconds time) { return (time - study.analysis.first_start) / tick; };
  const auto wait = [&](Nanoseconds time) {
    return std::llround(steps * std::log2(1 + static_cast<double>(std::max<Nanoseconds>(0, time / tick))));
  };

  std::map<std::tuple<Place, Place, Index, double>, Index> numbers;
  Json kinds = Json::array();
  std::map<std::string_view, Column> columns;
  TraceTask last{.end = study.analysis.first_start};
  for (const Place place : order) {
    const TraceTask& task = trace.tasks[place];
    const auto [kind, is_new] =
        numbers.try_emplace({task.codelet, task.algorithm, task.call, task.flops}, kinds.size());
    if (is_new) kinds.push_back({task.codelet, task.algorithm, task.call, task.flops});
    columns["kind"].add(kind->second);
    columns["worker"].add(Index{task.worker} - last.worker);
    columns["step"].add(task.step - last.step);
    columns["row"].add(task.row - last.row);
    columns["column"].add(task.column - last.column);
    columns["priority"].add(Index{task.priority} - last.priority);
    columns["gap"].add(ticks(task.start) - ticks(last.end));
    columns["duration"].add(ticks(task.end) - ticks(task.start));
    columns["sinceReady"].add(wait(task.start - task.ready));
    columns["sinceSubmitted"].add(wait(task.start - task.submitted));
    columns["forData"].add(wait(task.fetched - task.fetching));
    columns["predecessors"].add(in_full ? static_cast<Index>(task.predecessor_count) : 0);
    for (const Place before : in_full ? trace.before(task) : std::span<const Place>())
      columns["predecessors"].add(positions[before] - positions[place]);
    last = task;
  }
  for (const Place place : study.analysis.bounds.path) columns["criticalPath"].add(positions[place]);
  for (const Place place : study.analysis.chain.tasks) columns["endingChain"].add(positions[place]);
  Json packed{
      {"count", order.size()}, {"tick", tick}, {"steps", steps}, {"inFull", in_full}, {"kinds", kinds}};
  for (const auto& [name, column] : columns) packed["columns"][std::string(name)] = column.text();
  return packed;
}

Json page_data(const Study& study, const Study* other) {
  const auto& [name, trace, analysis] = study;
  Json data = header_of(trace);
  data.update({{"name", name},
               {"verdict", verdict_of(study)},
               {"names", trace.names},
               {"tasks", packed_tasks(study)},
               {"colours", Json::array()},
               {"tables", Json::array()},
               {"memories", Json::array()}});
  for (const std::string& codelet : trace.names)
    data["colours"].push_back(fmt::format("#{:06x}", colour_of(codelet)));
  std::vector<Table> tables = tables_of(study);
  if (other != nullptr) tables.insert(tables.begin(), comparison_of(study, *other));
  for (const auto& [title, heads, rows] : tables)
    data["tables"].push_back({{"title", title}, {"heads", heads}, {"rows", rows}});
  for (const TraceMemory& memory : trace.memories) {
    Json samples = Json::array();
    for (const auto& [time, bytes] : memory.bytes) samples.push_back({time - analysis.first_start, bytes});
    data["memories"].push_back({{"name", memory.name}, {"samples", samples}});
  }
  return data;
}

}  // namespace

void write_page(const std::string& path, const Study& study, const Study* other) {
  // With no '<' in it, the data cannot end its element or open another.
  std::string data;
  for (const char c : one_line(page_data(study, other))) c == '<' ? data += "\\u003c" : data += c;
  constexpr std::string_view slot = "{{data}}";
  OutputFile file(path);
  file.write(page_template.substr(0, page_template.find(slot)));
  file.write(data);
  file.write(page_template.substr(page_template.find(slot) + slot.size()));
  file.commit();
}

}  // namespace tegula::detail
