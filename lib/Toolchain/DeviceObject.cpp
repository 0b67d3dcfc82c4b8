#include "pto/Toolchain/DeviceObject.h"

#include "Workspace.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pto;

namespace {

/// Only for flags that are written in this file: a user's text is never split.
void addFlags(ToolCommand &command, StringRef flags) {
  for (StringRef flag : split(flags, ' '))
    command.words.push_back(flag.str());
}

void addWords(ToolCommand &command, std::initializer_list<std::string> words) {
  append_range(command.words, words);
}

/// The commands of one job, with their files in `folder`.
class CommandPlan {
public:
  CommandPlan(const DeviceObjectJob &job, StringRef folder) : job(job), folder(folder) {}

  /// Cube first, as the linker takes them.
  auto modules() const { return reverse(job.modules); }
  std::string stubFile() const { return folder + "/stub.cpp"; }

  ToolCommand compile(const HIVMModule &module) const {
    std::string core = module.isCube ? "cube" : "vec";
    ToolCommand command{{job.toolchain.deviceCompiler(), "--cce-aicore-arch=dav-c310-" + core},
                        folder + "/" + core + ".ll",
                        folder + "/" + core + ".o"};
    addFlags(command,
             "--cce-aicore-only -O2 --cce-generic-addrspace=off -cce-bitcode-is-aicore -Wno-override-module "
             "-dc --cce-long-scbz=true -mllvm -cce-dyn-kernel-stack-size=true");
    if (AutoSync mode = job.options.autoSync; mode != AutoSync::Default)
      addWords(command,
               {"-mllvm", std::string("-cce-vf-auto-sync=") + (mode == AutoSync::Off     ? "off"
                                                               : mode == AutoSync::Fused ? "fused"
                                                                                         : "global")});
    if (!job.options.scheduleVectors)
      addFlags(command, "-mllvm --cce-aicore-vec-misched=0");
    addWords(command, {"-mllvm", ("--cce-simt-fpmath-combine=" + toStringRef(job.options.simtFastMath)).str(),
                       "-c", "-x", "ir", "-", "-o", command.output});
    return command;
  }

  ToolCommand link() const {
    ToolCommand command{
        {job.toolchain.linker(), "-m", "aicorelinux", "-Ttext", "0"}, "", folder + "/merged.o"};
    for (const HIVMModule &module : modules())
      command.words.push_back(compile(module).output);
    addWords(command, {"-o", command.output, "-r", "--allow-multiple-definition"});
    return command;
  }

  ToolCommand wrap() const {
    Triple host(sys::getProcessTriple());
    // The stub only launches, so it needs nothing of a CPU that may be newer than Bisheng.
    ToolCommand command{{job.toolchain.hostCompiler(), "-cc1", "-triple", host.str(), "-target-cpu",
                         host.isX86() ? "x86-64" : "generic"},
                        "",
                        folder + "/fat.o"};
    addFlags(command,
             "-fcce-aicpu-legacy-launch -fcce-is-host -cce-enable-mix -mllvm -enable-mix=true "
             "-cce-launch-with-flagv2-impl -fcce-aicore-arch dav-c310 -fcce-fatobj-compile -emit-obj "
             "--mrelax-relocations -disable-free -clear-ast-before-backend -disable-llvm-verifier "
             "-discard-value-names -main-file-name stub.cpp -mrelocation-model pic -pic-level 2 "
             "-fhalf-no-semantic-interposition -mframe-pointer=none -fmath-errno -ffp-contract=on "
             "-fno-rounding-math -mconstructor-aliases -funwind-tables=2 -fallow-half-arguments-and-returns "
             "-mllvm -treat-scalable-fixed-error-as-warning -fcoverage-compilation-dir=.");
    std::string resources = job.toolchain.resourceFolder();
    addWords(command, {"-resource-dir", resources, "-internal-isystem", resources + "/include"});
    addFlags(command, "-include __clang_cce_runtime_wrapper.h -D _FORTIFY_SOURCE=2 -D REGISTER_BASE -O2 "
                      "-Wno-macro-redefined -Wno-ignored-attributes -std=c++17 -fdeprecated-macro "
                      "-fdebug-compilation-dir=. -ferror-limit 19 -stack-protector 2 -fno-signed-char "
                      "-fgnuc-version=4.2.1 -fcxx-exceptions -fexceptions -vectorize-loops -vectorize-slp "
                      "-mllvm -cce-aicore-stack-size=0x8000 -mllvm -cce-aicore-function-stack-size=0x8000 "
                      "-mllvm -cce-aicore-record-overflow=true -mllvm -cce-aicore-addr-transform "
                      "-mllvm -cce-aicore-dcci-insert-for-scalar=false");
    addWords(command,
             {"-fcce-include-aibinary", link().output, "-fcce-device-module-id", moduleId(), "-faddrsig",
              "-D__GCC_HAVE_DWARF2_CFI_ASM=1", "-o", command.output, "-x", "cce", stubFile()});
    return command;
  }

private:
  /// Objects that are linked together need different ids, even if their files had the same name.
  std::string moduleId() const {
    std::string id = "ptoas";
    for (const HIVMModule &module : job.modules)
      id += "_" + utohexstr(xxh3_64bits(module.text));
    return id;
  }

  const DeviceObjectJob &job;
  std::string folder;
};

/// Not writeOutputFile, whose signal handlers would displace the workspace's.
Error writeScratchFile(const std::string &path, StringRef bytes) {
  std::error_code error;
  raw_fd_ostream stream(path, error);
  if (!error) {
    stream << bytes;
    stream.close();
    error = stream.error();
    stream.clear_error();
  }
  return error ? createFileError(path, error) : Error::success();
}

Expected<std::string> readProduct(const std::string &path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(path);
  if (!file)
    return createFileError(path, file.getError());
  return (*file)->getBuffer().str();
}

Error fixSimtSizes(const std::string &path, ArrayRef<SimtLaunch> launches, SimtSizeFix fix) {
  if (launches.empty() || fix == SimtSizeFix::Off)
    return Error::success();
  Expected<std::string> object = readProduct(path);
  if (!object)
    return object.takeError();
  if (Error error = checkSimtSizes({object->data(), object->size()}, launches, fix == SimtSizeFix::Auto))
    return createStringError(toString(std::move(error)) +
                             "; --vpto-fix-vfsimt-size=off skips this check of SIMT launches");
  return writeScratchFile(path, *object);
}

} // namespace

Expected<std::string> DeviceObjectJob::run(raw_ostream &messages) const {
  Workspace workspace;
  if (Error error = workspace.create())
    return error;
  CommandPlan plan(*this, workspace.folder());
  for (const HIVMModule &module : plan.modules()) {
    ToolCommand command = plan.compile(module);
    if (Error error = writeScratchFile(command.input, module.text))
      return error;
    if (Error error = workspace.run(command, messages))
      return error;
    if (Error error = fixSimtSizes(command.output, module.launches, options.simtSizes))
      return error;
  }
  if (Error error = writeScratchFile(plan.stubFile(), hostStub))
    return error;
  for (const ToolCommand &command : {plan.link(), plan.wrap()})
    if (Error error = workspace.run(command, messages))
      return error;
  return readProduct(plan.wrap().output);
}

void DeviceObjectJob::printCommands(raw_ostream &stream) const {
  CommandPlan plan(*this, Workspace::folderPattern());
  std::vector<ToolCommand> commands;
  for (const HIVMModule &module : plan.modules())
    commands.push_back(plan.compile(module));
  commands.insert(commands.end(), {plan.link(), plan.wrap()});
  for (const ToolCommand &command : commands) {
    command.print(stream);
    stream << "\n";
  }
}
