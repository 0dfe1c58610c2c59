#include "bindings/python/native/calls.hpp"

#include <future>
#include <list>
#include <thread>

#include "bindings/python/native/module.hpp"

namespace tegula::python {
namespace {

using namespace std::chrono_literals;

/// The GIL guards it.
struct Calls {
  unsigned long main_thread = 0;
  bool is_ending = false;
  std::list<std::stop_source> running = {};
};

// A forked child leaves its parent's to the threads that it does not have.
Calls* calls = nullptr;

// Python runs signal handlers only on its main thread, so that waits while another works.
void watch_for_signals(const std::function<void()>& work, std::stop_source stop) {
  std::future<void> done = std::async(std::launch::async, work);
  const auto ends_within = [&](std::chrono::milliseconds time) {
    const nb::gil_scoped_release released;
    return done.wait_for(time) == std::future_status::ready;
  };
  while (!ends_within(20ms)) {
    if (PyErr_CheckSignals() == 0) continue;
    const std::exception_ptr raised = std::make_exception_ptr(nb::python_error());
    stop.request_stop();
    // The work still reads the caller's arrays.
    while (!ends_within(1s)) continue;
    std::rethrow_exception(raised);
  }
  done.get();
}

// A daemon thread that asked for the GIL during the interpreter's end would abort the process.
void end_calls() {
  calls->is_ending = true;
  for (std::stop_source& stop : calls->running) stop.request_stop();
  while (!calls->running.empty()) {
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace

void call(const std::function<void()>& work, Length length) {
  const bool is_main = PyThread_get_thread_ident() == calls->main_thread;
  if (calls->is_ending && !is_main) throw Stopped();
  std::list<std::stop_source>& running = calls->running;
  const auto stop = running.emplace(running.end());
  const std::shared_ptr<void> at_end(nullptr, [&](void* /*none*/) { running.erase(stop); });
  const auto stoppable = [&, token = stop->get_token()] {
    const StopScope scope(token);
    work();
  };
  if (is_main && length == Length::any) return watch_for_signals(stoppable, *stop);
  const nb::gil_scoped_release released;
  stoppable();
}

void define_calls(nb::module_& module) {
  module.def("begin_calls", [](unsigned long main_thread) { calls = new Calls{main_thread}; });
  module.def("end_calls", end_calls);
}

}  // namespace tegula::python
