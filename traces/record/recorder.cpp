#include "tegula/recorder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "core/base/internals.hpp"
#include "core/files/output_file.hpp"
#include "core/runtime/context.hpp"
#include "tegula/error.hpp"
#include "tegula/text.hpp"
#include "traces/file/trace_file.hpp"
#include "traces/record/rank_trace.hpp"
#include "traces/record/shared_clock.hpp"

namespace tegula {
namespace detail {
namespace {

std::string memory_name(int gpu) {
  return gpu == Location::on_disk ? "disk" : gpu < 0 ? "host" : fmt::format("gpu {}", gpu);
}

Facts facts_of(Context& context, const TaskLog& log) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const Resources& resources = context.resources();
  Facts facts{{"tegula", TEGULA_VERSION},
              {"host", host.data()},
              {"processor", context.machine().processor},
              {"memory", format_bytes(resources.host_bytes)},
              {"cpus", std::to_string(resources.cpus)},
              {"scheduler", resources.scheduler},
              {"priorities", resources.priorities ? "on" : "off"}};
  for (const MemoryNode& memory : context.workers().gpu_memories()) {
    facts.emplace_back(memory_name(memory.location.gpu),
                       fmt::format("{}, {}, {} for tiles", context.machine().gpus[memory.location.gpu].name,
                                   format_count(resources.workers_per_gpu, "stream"),
                                   format_bytes(context.budget().limit_of(memory.id))));
  }
  if (!log.method().empty()) facts.emplace_back("method", log.method());
  if (log.shape().rows > 0) {
    facts.emplace_back("n", std::to_string(log.shape().rows));
    facts.emplace_back("tile", std::to_string(log.shape().tile));
  }
  return facts;
}

std::vector<TraceWorker> workers_of(const Context& context) {
  std::vector<TraceWorker> workers;
  std::map<int, int> counts;
  for (int id = 0; id < static_cast<int>(starpu_worker_get_count()); ++id) {
    const int gpu = location_of(static_cast<int>(starpu_worker_get_memory_node(id))).gpu;
    // Viewers take thread 0 for the idle process.
    TraceWorker& worker = workers.emplace_back();
    worker = {context.communicator().rank(), id + 1, WorkerKind::cpu, fmt::format("core {}", counts[gpu]),
              ""};
    if (gpu >= 0) {
      worker = {worker.rank, worker.id, WorkerKind::cuda, fmt::format("gpu {} stream {}", gpu, counts[gpu]),
                context.machine().gpus[gpu].identity};
    }
    ++counts[gpu];
  }
  return workers;
}

}  // namespace

class Recording {
 public:
  Recording(std::shared_ptr<Context> context, std::string path)
      : context_(std::move(context)),
        path_(std::move(path)),
        clock_(context_->communicator()),
        log_(context_->starpu().memory()) {
    context_->workers().take_moved_bytes();
    log_.sample_memory();
    context_->set_log(&log_);
  }

  void finish() {
    context_->when_idle([&] { context_->set_log(nullptr); });
    clock_.stop();
    const Communicator& ranks = context_->communicator();
    std::vector<RankTrace> parts;
    parts.push_back(own_part());
    if (ranks.rank() > 0) ranks.send(0, pack(parts[0]));
    for (int rank = 1; ranks.rank() == 0 && rank < ranks.size(); ++rank)
      parts.push_back(unpack(ranks.receive(rank)));
    ranks.together([&] {
      if (ranks.rank() == 0) write_trace(path_, merge(std::move(parts)));
    });
  }

 private:
  RankTrace own_part() {
    const int rank = context_->communicator().rank();
    RankTrace part{{}, {}, log_.sent(), log_.received()};
    Trace& trace = part.trace;
    trace.ranks = {facts_of(*context_, log_)};
    trace.workers = workers_of(*context_);
    NameIndex names;
    for (const auto& [codelet, label, priority, flops, entries, predecessors, worker, times] : log_.tasks()) {
      trace.tasks.push_back(
          {names.place_in(trace.names, codelet), names.place_in(trace.names, label.algorithm),
           static_cast<Place>(worker), priority, label.call, label.step, number(label.tile.row),
           number(label.tile.column), flops, entries, clock_(times.submitted), clock_(times.ready),
           clock_(times.fetching), clock_(times.fetched), clock_(times.started), clock_(times.ended),
           part.origins.size(), predecessors.size()});
      part.origins.insert(part.origins.end(), predecessors.begin(), predecessors.end());
    }
    for (const auto& [ends, bytes] : context_->workers().take_moved_bytes()) {
      if (bytes > 0)
        trace.transfers.push_back({rank, memory_name(ends.first), memory_name(ends.second), bytes});
    }
    for (int node = 0; node < static_cast<int>(starpu_memory_nodes_get_count()); ++node) {
      trace.memories.push_back({rank, memory_name(location_of(node).gpu), {}});
    }
    for (const auto& [time, node, bytes] : log_.memory())
      trace.memories[node].bytes.emplace_back(clock_(time), bytes);
    return part;
  }

  std::shared_ptr<Context> context_;
  std::string path_;
  SharedClock clock_;
  TaskLog log_;
};

}  // namespace detail

TraceRecorder::TraceRecorder(Runtime& runtime, const std::string& path) {
  const auto& context = detail::Internals::context(runtime);
  context->when_idle([&] {
    if (context->log() != nullptr) throw InvalidInput("a trace is being recorded already");
    context->communicator().together([&] {
      if (runtime.rank() == 0) detail::OutputFile::check(path);
    });
    recording_ = std::make_unique<detail::Recording>(context, path);
  });
}

TraceRecorder::~TraceRecorder() {
  try {
    finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): finish() is there for those who want to know
  }
}

void TraceRecorder::finish() {
  if (const auto recording = std::move(recording_)) recording->finish();
}

}  // namespace tegula
