#include "ObjectDriver.h"

#include "pto/Support/OutputFile.h"

using namespace llvm;
using namespace pto;

ObjectDriver::ObjectDriver(cl::OptionCategory &category)
    : printOnly("###", cl::desc("Print the commands that make the device object, and run none"),
                cl::cat(category)),
      scheduleVectors("enable-bisheng-vec-misched", cl::desc("Let Bisheng reorder vector instructions"),
                      cl::cat(category)),
      simtFastMath("simt-fastmath", cl::desc("Let Bisheng combine a thread's float operations"),
                   cl::cat(category)),
      autoSync("bisheng-vf-auto-sync", cl::desc("Bisheng's own synchronisation of vector scopes"),
               cl::cat(category),
               cl::values(clEnumValN(AutoSync::Off, "off", ""), clEnumValN(AutoSync::Fused, "fused", ""),
                          clEnumValN(AutoSync::Global, "global", ""))),
      simtSizes(
          "vpto-fix-vfsimt-size", cl::desc("The code size that Bisheng gives each SIMT launch"),
          cl::cat(category),
          cl::values(clEnumValN(SimtSizeFix::Auto, "auto", "Check it, and repair the known fault (default)"),
                     clEnumValN(SimtSizeFix::Off, "off", "Leave it"),
                     clEnumValN(SimtSizeFix::Verify, "verify", "Only check it"))) {}

Expected<Toolchain> ObjectDriver::prepare(CompileOptions &options, bool detectVersion) const {
  Expected<Toolchain> toolchain = Toolchain::fromEnvironment();
  if (!toolchain)
    return toolchain;
  if (Error error = printOnly ? Error::success() : toolchain->checkInstalled())
    return error;
  options.forDeviceObject = true;
  if (!detectVersion)
    return toolchain;
  std::optional<CannVersion> version;
  if (Error error = toolchain->readVersion().moveInto(version))
    return error;
  // Releases differ in their intrinsic names, and Bisheng may misread a name that it does not know.
  if (!version)
    return createStringError("no file in ASCEND_HOME_PATH states the CANN version; give it with "
                             "--cann-output-version, as in --cann-output-version=9.0.0");
  options.cann = *version;
  return toolchain;
}

Error ObjectDriver::write(const Toolchain &toolchain, const CompileResult &program, StringRef output) const {
  DeviceObjectJob job{
      toolchain, {autoSync, scheduleVectors, simtFastMath, simtSizes}, program.modules, program.hostStub};
  if (printOnly) {
    job.printCommands(errs());
    return Error::success();
  }
  if (output == "-" && outs().is_displayed())
    return createStringError("a device object is not for a terminal; name a file with -o");
  Expected<std::string> object = job.run(errs());
  return object ? writeOutputFile(output, *object) : object.takeError();
}
