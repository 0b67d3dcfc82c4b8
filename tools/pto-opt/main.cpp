#include "PrintAnalyses.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "pto/Compiler/Pipeline.h"
#include "pto/Compiler/Screen.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Support/InputFile.h"
#include "pto/Support/OutputFile.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

static bool passesScreen(const MemoryBuffer &source) {
  std::optional<pto::TextProblem> problem =
      mlir::isBytecode(source) ? std::nullopt : pto::screenText(source.getBuffer());
  if (!problem)
    return true;
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(source), SMLoc());
  sources.PrintMessage(SMLoc::getFromPointer(source.getBufferStart() + problem->offset), SourceMgr::DK_Error,
                       problem->message);
  return false;
}

static void registerStages(const pto::BackEnd &backEnd) {
  mlir::PassPipelineRegistration<>(
      "pto-pipeline", "Every stage that leads to HIVM IR",
      [&backEnd](mlir::OpPassManager &passes) { backEnd.addPasses(passes, {}); });
  for (const pto::Stage &stage : backEnd.stages)
    mlir::PassPipelineRegistration<>(("pto-stage-" + stage.name).str(), stage.guarantee,
                                     [&stage](mlir::OpPassManager &passes) { stage.addPasses(passes, {}); });
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  mlir::DialectRegistry registry;
  pto::registerSourceDialects(registry);
  pto::registerPasses();
  pto::registerAnalysisPrinter();
  pto::enableCapRemarks(registry);
  registerStages(pto::vptoBackEnd);
  auto [input, output] =
      mlir::registerAndParseCLIOptions(argc, argv, "Runs single passes of ptoas\n", registry);
  ExitOnError orExit("pto-opt: error: ");
  std::unique_ptr<MemoryBuffer> source = orExit(pto::readKernelFile(input));
  std::string text;
  raw_string_ostream stream(text);
  if (!passesScreen(*source) || failed(mlir::MlirOptMain(stream, std::move(source), registry,
                                                         mlir::MlirOptMainConfig::createFromCLOptions())))
    return 1;
  orExit(pto::writeOutputFile(output, text));
  return 0;
}
