#include <fmt/format.h>

#include <set>

#include "core/base/colours.hpp"
#include "core/files/output_file.hpp"
#include "tegula/error.hpp"
#include "tegula/text.hpp"
#include "traces/report/report.hpp"

namespace tegula::detail {
namespace {

// Graphviz takes minutes for more, and nobody can read the result.
constexpr std::size_t most_tasks_drawn = 5000;

// Graphviz expands backslash escapes and HTML entities in a label.
std::string escaped(const std::string& text) {
  std::string safe;
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') safe += '\\';
    safe += c;
    if (c == '&') safe += "amp;";
  }
  return safe;
}

}  // namespace

void check_dot_size(const Study& study) {
  if (study.trace.tasks.size() <= most_tasks_drawn) return;
  throw InvalidInput(fmt::format("{}: --dot draws at most {} tasks, and this trace has {}", study.name,
                                 most_tasks_drawn, study.trace.tasks.size()));
}

void write_dot(const std::string& path, const Study& study) {
  const auto& [name, trace, analysis] = study;
  const std::vector<Place>& critical = analysis.bounds.path;
  std::set<std::pair<Place, Place>> critical_edges;
  for (std::size_t k = 1; k < critical.size(); ++k) critical_edges.emplace(critical[k - 1], critical[k]);
  OutputFile file(path);
  file.write("digraph tasks {\n  node [shape=box, style=filled, fontname=\"sans-serif\"];\n");
  for (Place place = 0; place < trace.task_count(); ++place) {
    const TraceTask& task = trace.tasks[place];
    file.write(fmt::format("  t{} [label=\"{}\\nstep {}, {}\", fillcolor=\"#{:06x}\"];\n", place,
                           escaped(label_of(trace, task)), task.step,
                           format_seconds(seconds(task.duration())), colour_of(trace.names[task.codelet])));
    for (const Place before : trace.before(task)) {
      file.write(fmt::format("  t{} -> t{}{};\n", before, place,
                             critical_edges.contains({before, place}) ? " [penwidth=4]" : ""));
    }
  }
  file.write("}\n");
  file.commit();
}

}  // namespace tegula::detail
