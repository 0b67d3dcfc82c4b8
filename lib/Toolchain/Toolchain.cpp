#include "pto/Toolchain/Toolchain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace pto;

static Error missingToolchain(const Twine &problem) {
  return createStringError(problem +
                           ". Without CANN, write HIVM IR with --emit-vpto-llvm-ir, or run the kernel "
                           "with pto-sim");
}

Expected<Toolchain> Toolchain::fromEnvironment() {
  std::string home = sys::Process::GetEnv("ASCEND_HOME_PATH").value_or("");
  if (home.empty())
    return missingToolchain("a device object needs CANN's Bisheng compiler, and ASCEND_HOME_PATH is not set");
  return Toolchain(home);
}

std::string Toolchain::linker() const {
  std::string own = home + "/bin/ld.lld";
  if (!sys::fs::exists(own) && sys::fs::exists(deviceCompiler()))
    if (ErrorOr<std::string> onPath = sys::findProgramByName("ld.lld"))
      return *onPath;
  return own;
}

Error Toolchain::checkInstalled() const {
  for (const std::string &program : {deviceCompiler(), linker(), hostCompiler()})
    if (!sys::fs::can_execute(program))
      return missingToolchain("there is no program '" + program +
                              "'; ASCEND_HOME_PATH must name a CANN installation");
  return Error::success();
}

static StringRef statedVersion(StringRef text) {
  for (StringRef line : split(text, '\n'))
    if (line = line.trim(); line.consume_front_insensitive("version=") && !line.trim("\" ").empty())
      return line.trim("\" ");
  return {};
}

Expected<std::optional<CannVersion>> Toolchain::readVersion() const {
  SmallVector<std::string> files{"/compiler/version.info"};
  for (StringRef folder : {"/x86_64-linux", "/aarch64-linux", ""})
    for (StringRef package : {"toolkit", "all_cann"})
      files.push_back((folder + "/ascend_" + package + "_install.info").str());
  files.emplace_back("/opp/version.info");
  for (const std::string &name : files) {
    ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(home + name);
    StringRef text = file ? statedVersion((*file)->getBuffer()) : "";
    if (std::optional<CannVersion> version = CannVersion::parse(text))
      return version;
    if (!text.empty())
      return createStringError("cannot read the CANN version '" + text + "' in '" + home + name +
                               "'; give one with --cann-output-version");
  }
  return std::nullopt;
}
