#pragma once

#include <string>
#include <vector>

#include "core/base/json.hpp"
#include "traces/report/analysis.hpp"

namespace tegula::detail {

/// A trace with its analysis, under its file's name.
struct Study {
  std::string name;
  Trace trace;
  Analysis analysis;
};

/// Text for the terminal and the page alike.
struct Table {
  std::string title;
  std::vector<std::string> heads;
  std::vector<std::vector<std::string>> rows;
};

/// What bound the run, and what to try.
std::string verdict_of(const Study& study);
std::vector<Table> tables_of(const Study& study);
Table comparison_of(const Study& study, const Study& other);

/// `other` may be null.
std::string report_text(const Study& study, const Study* other);
Json report_json(const Study& study, const Study* other);
void write_page(const std::string& path, const Study& study, const Study* other);

/// Throws if the graph is too large to draw.
void check_dot_size(const Study& study);
void write_dot(const std::string& path, const Study& study);

/// As in "gemm(3, 1)".
std::string label_of(const Trace& trace, const TraceTask& task);

inline constexpr std::size_t outliers_shown = 5;

}  // namespace tegula::detail
