#include "drivers/bench/bench.hpp"

#include <algorithm>

#include "core/machine/openmp_places.hpp"
#include "core/machine/resources.hpp"
#include "drivers/bench/case.hpp"
#include "drivers/cli/hardware_report.hpp"
#include "drivers/cli/progress.hpp"
#include "io/text/text.hpp"
#include "tegula/error.hpp"
#include "tegula/files.hpp"

namespace tegula::detail {
namespace {

constexpr Index largest_size = 100'000'000;

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  if constexpr (with_cuda) {
    cases = dense_gpu_cases();
    cases.push_back(complex_gpu_case());
    std::ranges::move(lu_gpu_cases(), std::back_inserter(cases));
    std::ranges::move(mixed_gpu_cases(), std::back_inserter(cases));
    std::ranges::move(structured_gpu_cases(), std::back_inserter(cases));
    std::ranges::move(front_gpu_cases(), std::back_inserter(cases));
    std::ranges::move(lstsq_gpu_cases(), std::back_inserter(cases));
  }
  std::ranges::move(cpu_cases(), std::back_inserter(cases));
  std::ranges::move(checked_cases(), std::back_inserter(cases));
  std::ranges::move(command_cases(), std::back_inserter(cases));
  std::ranges::move(sparse_cases(), std::back_inserter(cases));
  std::ranges::move(front_cases(), std::back_inserter(cases));
  std::ranges::move(lstsq_cases(), std::back_inserter(cases));
  std::ranges::move(kernel_cases(), std::back_inserter(cases));
  std::ranges::move(rank_cases(), std::back_inserter(cases));
  return cases;
}

std::vector<Case> chosen_cases(const std::vector<std::string>& names, bool has_gpu, bool has_ranks) {
  std::vector<Case> all = all_cases();
  if (names.empty()) {
    std::erase_if(
        all, [&](const Case& one) { return (one.needs_gpu && !has_gpu) || one.needs_ranks != has_ranks; });
    return all;
  }
  std::vector<Case> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, lower_case(name), &Case::name);
    if (found == all.end())
      throw InvalidInput(fmt::format("this build has no case {} (see tegula bench --help)", excerpt(name)));
    if (found->needs_ranks != has_ranks)
      throw InvalidInput(
          fmt::format("the case {} takes {}", name,
                      has_ranks ? "one rank; run it without mpirun" : "several ranks; run it under mpirun"));
    if (found->needs_gpu && !has_gpu) throw OutOfResources(fmt::format("the case {} needs a GPU", name));
    chosen.push_back(*found);
  }
  return chosen;
}

std::vector<Index> sizes_of(const Case& one, const BenchFlags& flags) {
  if (one.takes_matrix && !flags.matrix.empty()) return {read_matrix(flags.matrix).rows()};
  return flags.sizes.empty() ? one.sizes : flags.sizes;
}

void require_right_answers(const Case& one, Index n, const std::vector<Measurement>& results) {
  for (const Measurement& result : results) {
    if (result.error <= std::max(one.largest_error, result.tolerance)) continue;
    throw NumericalFailure(
        fmt::format("{}, n = {}: {} left an error of {:.1e}", one.name, n, result.name, result.error));
  }
}

Json result_json(const Case& one, Index n, const std::vector<Measurement>& results) {
  const Measurement& ours = results[0];
  Json peers = Json::array();
  for (const Measurement& peer : std::span(results).subspan(1)) {
    peers.push_back(
        {{"name", peer.name},
         {"seconds", peer.seconds},
         {"error", peer.error},
         {"speedup", peer.seconds / ours.seconds},
         {"target", peers.empty() && one.targets.contains(n) ? Json(one.targets.at(n)) : Json()}});
  }
  Json result{{"case", one.name},
              {"n", n},
              {"seconds", ours.seconds},
              {"flops", ours.flops},
              {"error", ours.error},
              {"host_bytes", static_cast<Index>(ours.host_bytes)},
              {"gpu_bytes", static_cast<Index>(ours.gpu_bytes)},
              {"peers", peers}};
  result.update(ours.details);
  return result;
}

void print_row(const auto&... cells) {
  fmt::print(fmt::runtime("{:<16} {:>8}  {:<23} {:>8} {:>14} {:>8}  {}\n"), cells...);
  std::fflush(stdout);
}

std::string describe(const Json& details) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : details.items()) {
    std::string name = key.substr(0, key.find("_seconds"));
    std::ranges::replace(name, '_', ' ');
    parts.push_back(fmt::format("{} {}", name,
                                key.ends_with("_seconds") ? format_seconds(value)
                                : value.is_string()       ? value.get<std::string>()
                                : value.is_number_float() ? fmt::format("{:.3g}", value.get<double>())
                                                          : value.dump()));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

void print_rows(const Case& one, Index n, const std::vector<Measurement>& results) {
  const Measurement& ours = results[0];
  for (const Measurement& result : results) {
    std::string remark = &result == &ours
                             ? fmt::format("took {} on the host, {} on the GPU",
                                           format_bytes(ours.host_bytes), format_bytes(ours.gpu_bytes))
                             : fmt::format("Tegula is {:.3f} times as fast", result.seconds / ours.seconds);
    if (&result == &ours + 1 && one.targets.contains(n))
      remark += fmt::format(" (target {})", one.targets.at(n));
    print_row(one.name, n, result.name, fmt::format("{:.{}f}", result.seconds, result.seconds < 0.01 ? 6 : 4),
              &result == &ours ? format_quantity(ours.flops / ours.seconds, "Flop/s") : "",
              fmt::format("{:.1e}", result.error), remark);
    if (&result == &ours) print_row("", "", "", "", "", "", describe(ours.details));
  }
}

}  // namespace

std::string describe_bench_cases() {
  std::string lines;
  for (const Case& one : all_cases()) lines += fmt::format("  {:<19}{}\n", one.name, one.description);
  return lines;
}

void run_bench(const BenchFlags& flags, const cli::CommonFlags& common) {
  const InAllOpenMpPlaces places;
  const Communicator ranks(common.runtime);
  if (std::ranges::any_of(flags.sizes, [](Index n) { return n > largest_size; })) {
    throw OutOfResources(fmt::format("no case fits in memory with more than {} rows", largest_size));
  }
  const Plan plan = plan_for(common.runtime, ranks);
  const std::vector<Case> cases = chosen_cases(flags.cases, !plan.resources.gpus.empty(), ranks.size() > 1);
  if (common.trace && (cases.size() != 1 || flags.sizes.size() != 1))
    throw InvalidInput("--trace needs one case and one --size");
  const std::string gpu = plan.resources.gpus.empty() ? "no GPU" : plan.machine.gpus[0].name;
  const bool speaks = ranks.rank() == 0;
  const bool table = speaks && !common.json && !common.quiet;
  std::optional<GemmRates> rates;
  if constexpr (with_cuda && TEGULA_WITH_PEERS) {
    if (!flags.without_peers && std::ranges::any_of(cases, &Case::needs_gpu)) rates = measure_gemm_rates();
  }
  if (table) {
    fmt::print("{}{}; {} of {}; median of {}\n",
               ranks.size() > 1 ? fmt::format("{} ranks; ", ranks.size()) : "", gpu,
               format_count(plan.machine.usable_cores.size(), "core"), plan.machine.processor, flags.repeats);
    if (rates) {
      fmt::print("cuBLAS's GEMM runs at {} in FP64 and {} in FP16\n", format_quantity(rates->fp64, "Flop/s"),
                 format_quantity(rates->fp16, "Flop/s"));
    }
    print_row("case", "n", "who", "seconds", "rate", "error", "");
  }
  Json results = Json::array();
  for (const Case& one : cases) {
    for (const Index n : sizes_of(one, flags)) {
      std::vector<Measurement> measured;
      try {
        const cli::ProgressLine progress(speaks && !common.quiet, fmt::format("{}, n = {}", one.name, n));
        measured = one.run({n, flags.repeats, TEGULA_WITH_PEERS && !flags.without_peers, common.runtime,
                            common.tile, flags.ordering, common.trace.value_or(""), flags.condition,
                            flags.matrix, &ranks, flags.arithmetic});
      } catch (const OutOfResources& shortage) {
        // A case's own sizes are for an 80 GB card; a smaller machine still gets the ones that fit.
        if (!flags.sizes.empty()) throw;
        results.push_back({{"case", one.name}, {"n", n}, {"skipped", shortage.what()}});
        if (table) print_row(one.name, n, "skipped", "", "", "", shortage.what());
        continue;
      }
      ranks.together([&] { require_right_answers(one, n, measured); });
      results.push_back(result_json(one, n, measured));
      if (table) print_rows(one, n, measured);
    }
  }
  if (!speaks || !common.json) return;
  cli::print_json({{"processor", plan.machine.processor},
                   {"cores", plan.machine.usable_cores.size()},
                   {"ranks", ranks.size()},
                   {"gpu", plan.resources.gpus.empty() ? Json() : Json(gpu)},
                   {"gemm_rates", rates ? Json{{"fp64", rates->fp64}, {"fp16", rates->fp16}} : Json()},
                   {"repeats", flags.repeats},
                   {"results", results}});
}

}  // namespace tegula::detail
