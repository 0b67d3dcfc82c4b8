// ptoas._native. It passes plain data; the package's Python builds the public classes from that.
#include "pto/Compiler/Compiler.h"
#include "pto/Simulator/Profile.h"
#include "pto/Target/Rates.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <mutex>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace py = pybind11;
namespace sim = pto::sim;
using namespace py::literals;

namespace {

/// Messages quote the user's bytes, which need not be UTF-8.
py::str toText(llvm::StringRef text) {
  return py::bytes(text.data(), text.size()).attr("decode")("utf-8", "backslashreplace");
}

template <typename T> T orRaise(llvm::Expected<T> result) {
  if (result)
    return std::forward<T>(*result);
  py::set_error(PyExc_ValueError, toText(llvm::toString(result.takeError())));
  throw py::error_already_set();
}

template <typename Function> auto withoutGIL(Function function) {
  py::gil_scoped_release released;
  return function();
}

py::tuple compile(const std::string &source, const std::string &fileName, bool physical,
                  const std::string &cannVersion, const std::string &vciBase, bool optimize,
                  bool softPostUpdate, bool insertBarriers, bool lineInfo, bool placesTiles,
                  std::optional<bool> insertSync) {
  std::optional<pto::CannVersion> cann = pto::CannVersion::parse(cannVersion);
  if (!cann)
    throw py::value_error("'" + cannVersion + "' is not a CANN version such as 9.0.0 or 9.0.0-beta.1");
  auto base = llvm::StringSwitch<std::optional<pto::VciBase>>(vciBase)
                  .Case("sreg", pto::VciBase::ScalarRegister)
                  .Case("vadds", pto::VciBase::Vadds)
                  .Case("immediate", pto::VciBase::Immediate)
                  .Default(std::nullopt);
  if (!base)
    throw py::value_error("vci_base must be 'sreg', 'vadds' or 'immediate', not '" + vciBase + "'");
  pto::CompileOptions options{.output = physical ? pto::Output::LoweredIR : pto::Output::TargetCode,
                              .cann = *cann,
                              .vciBase = *base,
                              .optimize = optimize,
                              .softPostUpdate = softPostUpdate,
                              .insertBarriers = insertBarriers,
                              .level = placesTiles ? pto::Level::Two : pto::Level::Three,
                              .insertSync = insertSync,
                              .lineInfo = lineInfo};
  pto::CompileResult result =
      withoutGIL([&] { return pto::compile(llvm::MemoryBuffer::getMemBuffer(source, fileName), options); });
  return py::make_tuple(result.succeeded, toText(physical ? result.ir : result.hivmText()),
                        toText(result.diagnostics));
}

py::dict describe(const sim::Location &location, const std::string &message) {
  return py::dict("file"_a = toText(location.file), "line"_a = location.line, "column"_a = location.column,
                  "message"_a = toText(message));
}

py::dict describe(const sim::Finding &finding) {
  py::list notes;
  for (const sim::Note &note : finding.notes)
    notes.append(describe(note.location, note.message));
  return py::dict(**describe(finding.location, finding.message), "kind"_a = finding.kind,
                  "core"_a = finding.core, "count"_a = finding.count, "notes"_a = notes,
                  "text"_a = toText(finding.str()));
}

/// A pointer is given as a tuple: its buffer's number, an offset in bytes, and the name of the array's type.
sim::Argument toArgument(py::handle argument) {
  if (py::isinstance<py::tuple>(argument))
    return sim::BufferArgument{argument[py::int_(0)].cast<size_t>(), argument[py::int_(1)].cast<uint64_t>()};
  if (py::isinstance<py::float_>(argument))
    return argument.cast<double>();
  if (argument > py::int_(INT64_MAX))
    return argument.cast<uint64_t>();
  return argument.cast<int64_t>();
}

void checkElementTypes(const sim::Kernel &kernel, const py::list &arguments) {
  // Running reports a wrong count, which would make this check misleading.
  for (size_t index = 0; arguments.size() == kernel.parameters.size() && index < arguments.size(); ++index) {
    const sim::Parameter &parameter = kernel.parameters[index];
    if (!parameter.isPointer || !py::isinstance<py::tuple>(arguments[index]))
      continue;
    std::optional<sim::Element> held = sim::parseElement(arguments[index][py::int_(2)].cast<std::string>());
    if (held && !sim::canStandFor(*held, parameter.type))
      throw py::type_error(
          llvm::formatv("argument {0} holds {1}, but that parameter of kernel '{2}' points to {3}; "
                        "convert the array, or keep its bytes with .view(numpy.uint8)",
                        index + 1, nameOf(*held), kernel.name, nameOf(parameter.type)));
  }
}

/// Holds what the cores print until the caller's thread can hand it to Python.
class PrintQueue {
public:
  explicit PrintQueue(py::function reader) : reader(std::move(reader)) {}

  void add(llvm::StringRef text) {
    std::lock_guard lock(mutex);
    pending += text;
  }

  /// Needs the GIL. Throws what the reader raises.
  void deliver() {
    std::string text;
    {
      std::lock_guard lock(mutex);
      text.swap(pending);
    }
    if (!text.empty())
      reader(toText(text));
  }

private:
  py::function reader;
  std::mutex mutex;
  std::string pending;
};

py::str written(llvm::function_ref<void(llvm::raw_ostream &)> write) {
  std::string text;
  llvm::raw_string_ostream out(text);
  write(out);
  return toText(text);
}

py::dict describe(const sim::RunResult &result, const py::function &readSource) {
  py::list findings;
  for (const sim::Finding &finding : result.findings)
    findings.append(describe(finding));
  if (result.failure)
    findings.append(describe(*result.failure));
  py::dict statistics("intrinsics"_a = result.statistics.intrinsics, "steps"_a = result.statistics.steps,
                      "kernel_cycles"_a = result.statistics.kernelCycles,
                      "pipe_cycles"_a = result.statistics.pipeCycles,
                      "vector_cycles"_a = result.statistics.vectorCycles);
  auto readText = [&](llvm::StringRef file) { return readSource(toText(file)).cast<std::string>(); };
  if (result.profile)
    statistics["profile"] = written([&](auto &out) { result.profile->print(out); });
  if (result.trace)
    statistics["trace"] = written([&](auto &out) { result.trace->write(out); });
  py::dict dropped("print"_a = result.debug.droppedPrints, "PMU"_a = result.debug.droppedPmuRecords,
                   "trace"_a = result.trace ? result.trace->droppedEvents : 0);
  return py::dict("findings"_a = findings, "finished"_a = !result.failure, "statistics"_a = statistics,
                  "pmu"_a = written([&](auto &out) { pto::debug::writePmuCsv(out, result.debug.pmu); }),
                  "dropped"_a = dropped, "report"_a = result.profile ? result.profile->toJSON(readText) : "");
}

sim::RunOptions toRunOptions(const py::kwargs &given) {
  sim::RunOptions options{.followsHostAddresses = true};
  auto read = [&]<typename T>(const char *name, T &field) { field = given[name].cast<T>(); };
  read("kernel", options.kernel);
  read("blocks", options.blocks);
  read("model_faults", options.modelFaults);
  read("check", options.check);
  read("ignore", options.ignored);
  read("seed", options.seed);
  read("max_steps", options.maxSteps);
  read("threads", options.threads);
  read("cycles", options.estimateCycles);
  read("profile", options.profile);
  read("trace", options.trace);
  read("pmu_records", options.debug.pmuRecords);
  return options;
}

py::list parameterNames(const sim::Program &program, const std::string &kernel) {
  py::list names;
  for (const sim::Parameter &parameter : orRaise(program.findKernel(kernel)).parameters)
    names.append(toText(parameter.name));
  return names;
}

py::dict run(const sim::Program &program, const py::list &buffers, const py::list &arguments,
             const py::function &onPrint, const py::function &readSource, const py::kwargs &given) {
  sim::RunOptions options = toRunOptions(given);
  checkElementTypes(orRaise(program.findKernel(options.kernel)), arguments);
  // While a view is held, no other thread can resize or free the memory.
  std::vector<py::buffer_info> views;
  for (py::handle named : buffers) {
    auto [name, buffer] = named.cast<std::pair<std::string, py::buffer>>();
    const py::buffer_info &view = views.emplace_back(buffer.request());
    options.buffers.push_back(
        {name, {static_cast<std::byte *>(view.ptr), static_cast<size_t>(view.size)}, view.readonly});
  }
  for (py::handle argument : arguments)
    options.arguments.push_back(toArgument(argument));
  PrintQueue prints(onPrint);
  options.debug.onPrint = [&](llvm::StringRef text) { prints.add(text); };
  std::optional<py::error_already_set> raised;
  options.poll = [&](const sim::Progress &) {
    py::gil_scoped_acquire held;
    try {
      prints.deliver();
      if (PyErr_CheckSignals())
        raised.emplace();
    } catch (py::error_already_set &error) {
      raised = std::move(error);
    }
    return !raised;
  };
  sim::RunResult result = orRaise(withoutGIL([&] { return program.run(options); }));
  if (raised)
    throw std::move(*raised);
  prints.deliver();
  return describe(result, readSource);
}

} // namespace

PYBIND11_MODULE(_native, module) {
  module.def("version", [] { return toText(pto::version()); });
  module.def("compile", &compile, "source"_a, "file_name"_a, "physical"_a, "cann_version"_a, "vci_base"_a,
             "optimize"_a, "soft_post_update"_a, "insert_barriers"_a, "line_info"_a, "places_tiles"_a,
             "insert_sync"_a);
  module.def("microseconds_of", &sim::microsecondsOf, "cycles"_a);
  module.def("finding_kinds",
             [] { return std::vector<std::string>(sim::findingKinds().begin(), sim::findingKinds().end()); });
  module.def("clusters", [] { return pto::chip::clusters; });
  for (auto [name, make] :
       {std::pair("compare_profiles", &sim::compareProfiles), {"make_profile_page", &sim::makeProfilePage}})
    module.def(
        name,
        [make = make](const std::string &profile, const std::string &baseline) {
          return toText(orRaise(make(profile, baseline)));
        },
        "profile"_a, "baseline"_a);
  py::class_<sim::Program>(module, "Program")
      .def(py::init([](const std::string &text, const std::string &fileName) {
             return orRaise(withoutGIL([&] { return sim::Program::load(text, fileName); }));
           }),
           "text"_a, "file_name"_a)
      .def("parameter_names", &parameterNames, "kernel"_a)
      .def("run", &run, "buffers"_a, "arguments"_a, "on_print"_a, "read_source"_a);
}
