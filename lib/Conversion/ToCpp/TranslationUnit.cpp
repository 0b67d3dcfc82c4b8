// The file: its first lines, and each function with a body for each kind of core that runs it.
#include "pto/Conversion/ToCpp.h"

#include "Signature.h"
#include "Statements.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "pto/Target/Architecture.h"

using namespace mlir;
using namespace pto;
using namespace pto::cpp;

namespace {

class UnitPrinter {
public:
  UnitPrinter(ModuleOp module, raw_ostream &stream) : chip(architectureOf(module)), stream(stream) {
    for (ModuleOp core : module.getOps<ModuleOp>())
      for (func::FuncOp function : core.getOps<func::FuncOp>()) {
        functions[function.getSymName()].push_back(function);
        function.walk([&](func::CallOp call) { called.insert(call.getCallee()); });
      }
  }

  LogicalResult print() {
    printHead();
    for (auto &[name, bodies] : functions) {
      Signature signature(bodies.front());
      if (failed(signature.check()))
        return failure();
      if (bodies.front().getFunctionType() != bodies.back().getFunctionType())
        return bodies.back().emitError() << "'" << name << "' has other parameters on the other kind of core";
      if (called.contains(name))
        stream << "\n"
               << (bodies.front().isExternal() ? "extern \"C\" AICORE " : qualifiersOf(bodies.front()))
               << signature.declare(nullptr) << ";\n";
    }
    return success(llvm::all_of(llvm::make_second_range(functions), [&](ArrayRef<func::FuncOp> bodies) {
      return succeeded(printFunction(bodies));
    }));
  }

private:
  /// The two chips need different barriers and layouts, and the library would take either's code in silence.
  void printHead() {
    stream << "// Written by ptoas for the " << chip.name << ".\n"
           << "#include \"pto/pto-inst.hpp\"\n"
           << "using namespace pto;\n\n";
    for (const chip::Architecture *other : chip::architectures)
      if (other != &chip)
        stream << "#if defined(" << other->libraryMacro << ")\n"
               << "#error \"this code is for the " << chip.name << "; give ptoas another --pto-arch\"\n"
               << "#endif\n";
  }

  /// The halves of a mixed kernel are called from a kernel that someone else writes.
  bool isHalf(StringRef name) {
    bool isCube = name.consume_back(cubeHalfSuffix);
    return (isCube || name.consume_back(vectorHalfSuffix)) &&
           functions.contains((name + (isCube ? vectorHalfSuffix : cubeHalfSuffix)).str());
  }

  StringRef qualifiersOf(func::FuncOp function) {
    bool isLaunched = isKernel(function) && !isHalf(function.getSymName()) &&
                      !Signature(function).takesObjects() && !called.contains(function.getSymName());
    return isLaunched ? "extern \"C\" __global__ AICORE " : "AICORE ";
  }

  static bool needsItsCore(func::FuncOp function) {
    auto visit = [](Instruction op) {
      return WalkResult(success(coreOf(op) == Core::Any && !op.getOrdering()));
    };
    return !function.getNumResults() && (isKernel(function) || function.walk(visit).wasInterrupted());
  }

  LogicalResult printFunction(ArrayRef<func::FuncOp> bodies) {
    bool isOpen = false;
    for (func::FuncOp function : bodies) {
      if (function.isExternal())
        continue;
      Writer writer(function);
      for (StringRef name : called.keys())
        writer.names.reserve(name);
      std::string head = Signature(function).declare(&writer);
      if (!std::exchange(isOpen, true))
        stream << "\n" << qualifiersOf(function) << head << " {\n";
      bool isOnCube = getKernelKind(function) == KernelKind::Cube,
           isGuarded = bodies.size() > 1 || needsItsCore(function);
      // The library expects the mask register as a launch leaves it, but an earlier task may have changed it.
      if (isGuarded && !isOnCube && chip.hasMemoryVectorUnit) {
        writer.line("set_mask_norm();");
        writer.line("set_vector_mask(-1, -1);");
      }
      if (failed(writeBody(writer, function.front())))
        return failure();
      if (isGuarded)
        stream << "#if defined(" << (isOnCube ? "__DAV_CUBE__" : "__DAV_VEC__") << ")\n";
      // Where both macros are defined, the two bodies must not share a scope.
      stream << (bodies.size() > 1 ? "{\n" + writer.finish() + "}\n" : writer.finish())
             << (isGuarded ? "#endif\n" : "");
    }
    stream << (isOpen ? "}\n" : "");
    return success();
  }

  const chip::Architecture &chip;
  raw_ostream &stream;
  llvm::MapVector<StringRef, SmallVector<func::FuncOp, 2>> functions;
  llvm::StringSet<> called;
};

} // namespace

LogicalResult pto::printCpp(ModuleOp module, raw_ostream &stream) {
  return UnitPrinter(module, stream).print();
}
