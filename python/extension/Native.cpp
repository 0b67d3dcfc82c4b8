// ptoas._native. It passes plain data; the package's Python builds the public classes from that.
#include "pto/Compiler/Compiler.h"
#include "pto/Simulator/Simulator.h"
#include "llvm/ADT/StringSwitch.h"

#include <pybind11/pybind11.h>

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
    return std::move(*result);
  py::set_error(PyExc_ValueError, toText(llvm::toString(result.takeError())));
  throw py::error_already_set();
}

template <typename Function> auto withoutGIL(Function function) {
  py::gil_scoped_release released;
  return function();
}

py::tuple compile(const std::string &source, const std::string &fileName, bool physical,
                  const std::string &cannVersion, const std::string &vciBase, bool softPostUpdate,
                  bool lineInfo) {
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
  pto::CompileOptions options{.stage = physical ? pto::Stage::Physical : pto::Stage::HIVM,
                              .cann = *cann,
                              .vciBase = *base,
                              .softPostUpdate = softPostUpdate,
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

/// A buffer is given as a tuple that holds its number.
sim::Argument toArgument(py::handle argument) {
  if (py::isinstance<py::tuple>(argument))
    return sim::BufferArgument{argument.cast<py::tuple>()[0].cast<size_t>()};
  if (py::isinstance<py::float_>(argument))
    return argument.cast<double>();
  if (argument > py::int_(INT64_MAX))
    return argument.cast<uint64_t>();
  return argument.cast<int64_t>();
}

py::dict run(const sim::Program &program, const py::dict &buffers, const py::list &arguments,
             const std::string &kernel, unsigned blocks, bool modelFaults, bool check, uint64_t seed,
             uint64_t maxSteps, unsigned threads) {
  sim::RunOptions options;
  options.kernel = kernel;
  options.blocks = blocks;
  options.modelFaults = modelFaults;
  options.check = check;
  options.seed = seed;
  options.maxSteps = maxSteps;
  options.threads = threads;
  // While a view is held, no other thread can resize or free the memory.
  std::vector<py::buffer_info> views;
  for (auto [name, buffer] : buffers) {
    const py::buffer_info &view = views.emplace_back(buffer.cast<py::buffer>().request());
    options.buffers.push_back({name.cast<std::string>(),
                               {static_cast<std::byte *>(view.ptr), static_cast<size_t>(view.size)},
                               view.readonly});
  }
  for (py::handle argument : arguments)
    options.arguments.push_back(toArgument(argument));
  options.poll = [](const sim::Progress &) {
    py::gil_scoped_acquire held;
    return !PyErr_Occurred() && PyErr_CheckSignals() == 0;
  };
  llvm::Expected<sim::RunResult> outcome = withoutGIL([&] { return program.run(options); });
  if (outcome && PyErr_Occurred())
    throw py::error_already_set();
  sim::RunResult result = orRaise(std::move(outcome));

  py::list findings;
  for (const sim::Finding &finding : result.findings)
    findings.append(describe(finding));
  if (result.failure)
    findings.append(describe(*result.failure));
  py::dict intrinsics;
  for (const auto &[name, count] : result.statistics.intrinsics)
    intrinsics[toText(name)] = count;
  return py::dict("findings"_a = findings, "finished"_a = !result.failure,
                  "statistics"_a =
                      py::dict("intrinsics"_a = intrinsics, "steps"_a = result.statistics.steps));
}

} // namespace

PYBIND11_MODULE(_native, module) {
  module.def("version", [] { return toText(pto::version()); });
  module.def("compile", &compile, "source"_a, "file_name"_a, "physical"_a, "cann_version"_a, "vci_base"_a,
             "soft_post_update"_a, "line_info"_a);
  py::class_<sim::Program>(module, "Program")
      .def(py::init([](const std::string &text, const std::string &fileName) {
             return orRaise(withoutGIL([&] { return sim::Program::load(text, fileName); }));
           }),
           "text"_a, "file_name"_a)
      .def("run", &run, "buffers"_a, "arguments"_a, "kernel"_a, "blocks"_a, "model_faults"_a, "check"_a,
           "seed"_a, "max_steps"_a, "threads"_a);
}
