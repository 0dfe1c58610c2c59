// The runtime, and its traces.

#include "bindings/python/native/calls.hpp"
#include "bindings/python/native/module.hpp"

namespace tegula::python {
namespace {

void start_runtime(Runtime* self, std::optional<int> cpus, std::optional<int> gpus,
                   std::optional<Index> host_memory, std::optional<Index> gpu_memory,
                   const std::optional<Path>& scratch, std::optional<int> communicator) {
  const RuntimeOptions options{.cpus = cpus,
                               .gpus = gpus,
                               .host_memory = host_memory,
                               .gpu_memory = gpu_memory,
                               .scratch = scratch ? std::optional(scratch->string()) : std::nullopt,
                               .local = !communicator,
                               .communicator = communicator};
  // It cannot be stopped, and must not be made without Python's knowing.
  call([&] { new (self) Runtime(options); }, Length::brief);
}

nb::dict hardware_of(const Runtime& runtime) {
  const Hardware hardware = runtime.hardware();
  nb::list gpus;
  for (const Hardware::Card& card : hardware.gpus) gpus.append(card.name);
  nb::dict fields;
  fields["rank"] = runtime.rank();
  fields["ranks"] = hardware.ranks;
  fields["cpus"] = hardware.cpus;
  fields["gpus"] = nb::tuple(gpus);
  fields["cpus_limit"] = text_of(hardware.cpus_limit);
  fields["gpus_limit"] = text_of(hardware.gpus_limit);
  return fields;
}

nb::str analysed(const Path& trace, const std::function<std::string(const TraceAnalysis&)>& work) {
  std::string text;
  call([&] { text = work(TraceAnalysis(trace, available_memory())); });
  return text_of(text);
}

}  // namespace

void define_runtime(nb::module_& module) {
  const auto optional = [](const char* name) { return nb::arg(name) = nb::none(); };
  module.def("versions", versions);
  nb::class_<Runtime>(module, "Runtime")
      .def("__init__", start_runtime, optional("cpus"), optional("gpus"), optional("host_memory"),
           optional("gpu_memory"), optional("scratch"), optional("communicator"))
      .def("hardware", hardware_of)
      .def("abandon", [](nb::handle self) { self.inc_ref(); });
  nb::class_<TraceRecorder>(module, "TraceRecorder")
      .def("__init__",
           [](TraceRecorder* self, Runtime& runtime, const Path& path) {
             call([&] { new (self) TraceRecorder(runtime, path); }, Length::brief);
           })
      .def("finish", [](TraceRecorder& self) { call([&] { self.finish(); }); });
  module.def("trace_text", [](const Path& trace) {
    return analysed(trace, [](const TraceAnalysis& analysis) { return analysis.text(); });
  });
  module.def("trace_json", [](const Path& trace) {
    return analysed(trace, [](const TraceAnalysis& analysis) { return analysis.json(); });
  });
  module.def("write_trace_page", [](const Path& trace, const Path& page) {
    call([&] { TraceAnalysis(trace, available_memory()).write_page(page); });
  });
}

}  // namespace tegula::python
