#include "Debug/Host.h"
#include "Launch.h"
#include "Loader/Loader.h"
#include "pto/Simulator/Limits.h"
#include "pto/Support/Spelling.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

static_assert(limits::bufferBytes < uint64_t{1} << (bufferSpacingBits - 1),
              "an address must tell which buffer it is in");

llvm::Expected<uint64_t> encodeArgument(const Program &program, const RunOptions &options,
                                        const Parameter &parameter, const Argument &argument) {
  const auto *buffer = std::get_if<BufferArgument>(&argument);
  const auto *real = std::get_if<double>(&argument);
  const auto *signedValue = std::get_if<int64_t>(&argument);
  if (parameter.isPointer) {
    if (buffer && buffer->index < options.buffers.size())
      return program.addressOf(*buffer);
    if (signedValue && *signedValue == 0)
      return 0;
    return llvm::createStringError("is a pointer, so it takes a buffer, or 0 for null");
  }
  if (buffer)
    return llvm::createStringError("takes a number, not a buffer");
  if (real && !isFloat(parameter.type))
    return llvm::createStringError(llvm::formatv("takes an integer, not {0}", *real));
  if (real)
    return encode(parameter.type, *real);
  uint64_t bits = signedValue ? *signedValue : std::get<uint64_t>(argument);
  if (isFloat(parameter.type))
    return encode(parameter.type, decode(signedValue ? Element::S64 : Element::U64, bits));
  if (!llvm::isUIntN(parameter.bits, bits) && !(signedValue && llvm::isIntN(parameter.bits, *signedValue)))
    return llvm::createStringError(
        llvm::formatv("has {0} bits, which cannot hold {1}", parameter.bits,
                      signedValue ? std::to_string(*signedValue) : std::to_string(bits)));
  return bits & llvm::maxUIntN(parameter.bits);
}

llvm::StringRef describeParameter(const Parameter &parameter) {
  return parameter.isPointer ? "buffer" : nameOf(parameter.type);
}

std::string prefixOf(const Location &location) { return location.file.empty() ? "" : location.str() + ": "; }

} // namespace

llvm::ArrayRef<llvm::StringRef> findingKinds() {
  static constexpr llvm::StringRef kinds[] = {
      "bad-operand",      "buffer-overrun",  "debug-buffer",  "divergent-barrier",
      "division-by-zero", "field-overflow",  "flag-left-set", "flag-set-twice",
      "idle-subblock",    "in-vector-scope", "lock-unpaired", "misaligned",
      "missing-dcci",     "never-written",   "not-kept",      "out-of-bounds",
      "pmu-register",     "pmu-total-lost",  "race",          "read-only",
      "shared-line",      "signal-overflow", "stale-read",    "undefined-value",
      "unit-flag",        "unsupported-op",  "vci-base"};
  return kinds;
}

std::string Location::str() const {
  return file + (line ? ":" + std::to_string(line) : "") + (column ? ":" + std::to_string(column) : "");
}

std::string Finding::str() const {
  std::string text = prefixOf(location) + "error: " + message + " [" + kind + "]\n";
  for (const Note &note : notes)
    text += prefixOf(note.location) + "note: " + note.message + "\n";
  if (!core.empty())
    text += "note: in kernel '" + kernel + "', " + core +
            (count > 1 ? "; " + std::to_string(count) + " times in all" : "") + "\n";
  return text;
}

llvm::Expected<Program> Program::load(llvm::StringRef text, llvm::StringRef fileName) {
  auto code = std::make_shared<Code>();
  if (llvm::Error error = loadModules(text, fileName, *code))
    return error;
  return Program(std::move(code));
}

llvm::ArrayRef<Kernel> Program::kernels() const { return code->kernels; }

llvm::Expected<const Kernel &> Program::findKernel(llvm::StringRef name) const {
  for (const Kernel &kernel : kernels())
    if (kernel.name == name || (name.empty() && kernels().size() == 1))
      return kernel;
  if (kernels().empty())
    return llvm::createStringError("the program has no kernel");
  auto names =
      llvm::map_to_vector(kernels(), [](const Kernel &kernel) { return llvm::StringRef(kernel.name); });
  if (name.empty())
    return llvm::createStringError("the program has several kernels; choose one of: " +
                                   llvm::join(names, ", "));
  return llvm::createStringError("there is no kernel '" + name + "' among " + llvm::join(names, ", ") +
                                 didYouMean(name, names));
}

uint64_t Program::addressOf(BufferArgument place) const {
  return addressOfBuffer(code->globals.size() + place.index) + place.offset;
}

llvm::Expected<RunResult> Program::run(const RunOptions &options) const {
  llvm::Expected<const Kernel &> kernel = findKernel(options.kernel);
  if (!kernel)
    return kernel.takeError();
  if (options.blocks < 1 || options.blocks > limits::blocks)
    return llvm::createStringError(
        llvm::formatv("a launch has 1 to {0} blocks, not {1}", limits::blocks, options.blocks));
  if (options.ranks < 1 || options.blocks % options.ranks)
    return llvm::createStringError(
        llvm::formatv("{0} ranks cannot have equal shares of {1} blocks", options.ranks, options.blocks));
  if (options.arguments.size() != kernel->parameters.size() * options.ranks)
    return llvm::createStringError(llvm::formatv(
        "kernel '{0}' takes {1} arguments ({2}), but got {3}", kernel->name, kernel->parameters.size(),
        llvm::join(llvm::map_range(kernel->parameters, describeParameter), ", "),
        options.arguments.size() / options.ranks));
  for (const Buffer &buffer : options.buffers)
    if (buffer.bytes.size() > limits::bufferBytes)
      return llvm::createStringError(
          llvm::formatv("buffer '{0}' is larger than {1} GiB", buffer.name, limits::bufferBytes >> 30));
  for (const std::string &kind : options.ignored)
    if (!llvm::is_contained(findingKinds(), kind))
      return llvm::createStringError("'" + kind + "' is none of the findings that can be ignored (" +
                                     llvm::join(findingKinds(), ", ") + ")" +
                                     didYouMean(kind, findingKinds()));
  if (llvm::Error error = checkDebugOptions(options))
    return error;
  std::vector<uint64_t> arguments;
  for (const Argument &argument : options.arguments) {
    size_t index = arguments.size() % kernel->parameters.size();
    llvm::Expected<uint64_t> bits = encodeArgument(*this, options, kernel->parameters[index], argument);
    if (!bits)
      return llvm::createStringError(llvm::formatv("parameter {0} of kernel '{1}' {2}", index + 1,
                                                   kernel->name, llvm::toString(bits.takeError())));
    arguments.push_back(*bits);
  }
  return Launch(*code, &*kernel - code->kernels.data(), options, std::move(arguments)).run();
}

} // namespace pto::sim
