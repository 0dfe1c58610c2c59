#include "tegula/trace_analysis.hpp"

#include "traces/file/trace_file.hpp"
#include "traces/report/report.hpp"

namespace tegula {

TraceAnalysis::TraceAnalysis(const std::string& path, double available_bytes) {
  detail::Study study{path, detail::read_trace(path, available_bytes), {}};
  study.analysis = detail::analyse(study.trace);
  study_ = std::make_shared<const detail::Study>(std::move(study));
}

std::string TraceAnalysis::text(const TraceAnalysis* other) const {
  return detail::report_text(*study_, other == nullptr ? nullptr : other->study_.get());
}

std::string TraceAnalysis::json(const TraceAnalysis* other) const {
  return detail::json_text(detail::report_json(*study_, other == nullptr ? nullptr : other->study_.get()), 2);
}

void TraceAnalysis::write_page(const std::string& path, const TraceAnalysis* other) const {
  detail::write_page(path, *study_, other == nullptr ? nullptr : other->study_.get());
}

void TraceAnalysis::write_dot(const std::string& path) const {
  detail::check_dot_size(*study_);
  detail::write_dot(path, *study_);
}

}  // namespace tegula
