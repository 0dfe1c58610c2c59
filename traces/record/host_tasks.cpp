// The host program's own tasks, which a trace records beside ours.

#include "core/runtime/context.hpp"
#include "traces/file/trace.hpp"

namespace tegula::detail {
namespace {

/// What takes the place of a task's epilogue until it has ended.
struct Watch {
  Activity& activity;
  LoggedTask& logged;
  starpu_task& task;
  void (*epilogue)(void*) = task.epilogue_callback_func;
  void* argument = task.epilogue_callback_arg;
  Progress progress = {};

  void end() {
    task.epilogue_callback_func = epilogue;
    task.epilogue_callback_arg = argument;
    activity.end(progress);
  }
};

void host_task_ended(void* address) {
  const std::unique_ptr<Watch> watch(static_cast<Watch*>(address));
  watch->logged.take_times_of(watch->task);
  watch->end();
  if (watch->epilogue != nullptr) watch->epilogue(watch->argument);
}

LoggedTask& log_host_task(Context& context, starpu_task* task) {
  std::vector<starpu_data_descr> operands;
  Index entries = 0;
  for (unsigned k = 0; k < STARPU_TASK_GET_NBUFFERS(task); ++k) {
    const starpu_data_descr operand{STARPU_TASK_GET_HANDLE(task, k), STARPU_TASK_GET_MODE(task, k)};
    operands.push_back(operand);
    if (starpu_data_get_interface_id(operand.handle) == STARPU_MATRIX_INTERFACE_ID)
      entries += Index{starpu_matrix_get_nx(operand.handle)} * starpu_matrix_get_ny(operand.handle);
  }
  TaskLog& log = *context.log();
  // starpu_task_build leaves its own name in a task that has none.
  const bool has_name = task->name != nullptr && std::string_view(task->name) != "task_build";
  const char* name = has_name ? task->name : task->cl->name;
  const TaskLabel label{"host", 0, 0, {}};
  return log.add_task(
      {log.kept(name != nullptr ? name : "task"), label, task->priority, task->flops, entries, {}, 0, {}},
      operands);
}

}  // namespace
}  // namespace tegula::detail

int tegula::Runtime::submit(starpu_task* task) {
  using namespace detail;
  Context& context = *context_;
  context.require_attached();
  // A worker may call this, from a callback.
  Watch* watch = nullptr;
  if (const auto held = context.hold_log(); context.log() != nullptr && task->cl != nullptr) {
    watch = new Watch{context.activity(), log_host_task(context, task), *task};
    task->epilogue_callback_func = host_task_ended;
    task->epilogue_callback_arg = watch;
    context.activity().begin(watch->progress);
  }
  const int status = starpu_task_submit(task);
  if (status != 0 && watch != nullptr) {
    const std::unique_ptr<Watch> refused(watch);
    refused->logged.times = TaskTimes::all_at(starpu_timing_now());
    refused->end();
  }
  return status;
}
