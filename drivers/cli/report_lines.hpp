#pragma once

// What the reports of all commands on a matrix have.

#include "drivers/cli/report.hpp"

namespace tegula::cli {

using Stages = std::vector<std::pair<const char*, double>>;

void line(std::string_view label, const std::string& text);
std::string first_entries(const MatrixFile& x);
Stages stages_of(const StageSeconds& seconds);
std::string describe_stages(const Stages& stages);
/// With the memory, the traffic and the time.
void print_hardware(const CommandRun& run);
/// The same, and the warnings.
Json run_json(const CommandRun& run);

}  // namespace tegula::cli
