// Gives the forms in which tile-level front ends write their kernels the one shape that pto-split-cores
// knows.
#include "pto/Transforms/Tile/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "llvm/ADT/StringSet.h"

namespace pto {
#define GEN_PASS_DEF_PAIRKERNELS
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// What a function's own ops say.
struct Survey {
  bool hasHandles = false, usesPipes = false, splitsPipes = false;
  SmallVector<func::CallOp, 2> calls;
};

std::optional<KernelKind> ownKindOf(func::FuncOp function) {
  auto kind = function ? function->getAttrOfType<KernelKindAttr>(kernelKindAttrName) : nullptr;
  return kind ? std::optional(kind.getValue()) : std::nullopt;
}

/// Moves `op` into a section for `kind`.
void putInSection(Operation *op, KernelKind kind) {
  OpBuilder builder(op);
  Operation *section = kind == KernelKind::Cube
                           ? builder.create<SectionCubeOp>(op->getLoc()).getOperation()
                           : builder.create<SectionVectorOp>(op->getLoc()).getOperation();
  Block &body = section->getRegion(0).emplaceBlock();
  op->moveBefore(&body, body.end());
}

class PairKernels : public pto::impl::PairKernelsBase<PairKernels> {
public:
  using Base::Base;

private:
  llvm::MapVector<func::FuncOp, Survey> functions;
  SmallVector<ReserveBufferOp> reserved;
  SmallVector<ImportReservedBufferOp> imported;
  DenseSet<StringAttr> called;

  void survey(func::FuncOp function) {
    Survey &facts = functions[function];
    function.walk([&](Operation *op) {
      facts.hasHandles |= llvm::any_of(op->getResultTypes(), isHandleType);
      if (auto call = dyn_cast<func::CallOp>(op)) {
        facts.calls.push_back(call);
        called.insert(call.getCalleeAttr().getAttr());
      } else if (auto buffer = dyn_cast<ReserveBufferOp>(op)) {
        reserved.push_back(buffer);
      } else if (auto import = dyn_cast<ImportReservedBufferOp>(op)) {
        imported.push_back(import);
      } else if (std::optional<PipeStep> step = op->hasTrait<IsPipeOp>() ? PipeStep::of(op) : std::nullopt) {
        facts.usesPipes = true;
        facts.splitsPipes |= step->split != 0;
      }
    });
  }

  /// A buffer's name is local to its function, which inlining will dissolve. So it gets the function's name
  /// too.
  LogicalResult qualifyBufferNames() {
    llvm::StringSet<> names;
    for (ReserveBufferOp buffer : reserved) {
      auto function = buffer->getParentOfType<func::FuncOp>();
      std::string name = (function.getSymName() + "/" + buffer.getName()).str();
      if (!names.insert(name).second)
        return buffer.emitOpError() << "reserves '" << buffer.getName() << "' a second time in this function";
      buffer.setName(name);
    }
    for (ImportReservedBufferOp import : imported) {
      std::string name = (import.getPeerFunc() + "/" + import.getName()).str();
      // A front end may have inlined the peer already.
      auto function = import->getParentOfType<func::FuncOp>();
      if (!names.contains(name) && !SymbolTable::lookupNearestSymbolFrom(function, import.getPeerFuncAttr()))
        name = (function.getSymName() + "/" + import.getName()).str();
      if (!names.contains(name))
        return import.emitOpError() << "imports '" << import.getName() << "', but no function @"
                                    << import.getPeerFunc()
                                    << " in this file has a reserve_buffer of that name";
      import.setName(name);
    }
    return success();
  }

  bool isUnmarkedRoot(func::FuncOp function) {
    return function && function.isPublic() && !function.isExternal() && !function.getNumResults() &&
           !isKernel(function) && !called.contains(function.getSymNameAttr()) && ownKindOf(function);
  }

  /// Makes the kernel `name`, which runs both halves.
  LogicalResult join(StringRef name, func::FuncOp cube, func::FuncOp vector) {
    ArrayRef<Type> shared = cube.getArgumentTypes(), own = vector.getArgumentTypes();
    bool takesCore = own.size() == shared.size() + 1 && own.back().isSignlessIntOrIndex();
    if (own.drop_back(takesCore) != shared)
      return vector.emitError() << "'" << vector.getSymName() << "' must have the parameters of '"
                                << cube.getSymName()
                                << "', and may have one more integer for its core's number";
    auto kernel = OpBuilder(cube).create<func::FuncOp>(cube.getLoc(), name, cube.getFunctionType());
    kernel->setAttr(kernelAttrName, UnitAttr::get(&getContext()));
    ScalarBuilder builder(
        OpBuilder::atBlockEnd(kernel.addEntryBlock()).create<func::ReturnOp>(cube.getLoc()));
    SmallVector<Value> arguments(kernel.getArguments());
    putInSection(builder.create<func::CallOp>(cube, arguments), KernelKind::Cube);
    builder.setLoc(vector.getLoc());
    if (takesCore) {
      // Only core 0 runs a kernel whose pipes are not split.
      bool isAlone = functions[vector].usesPipes && !functions[vector].splitsPipes;
      Value core = isAlone ? builder.i64(0) : builder.create<GetSubblockIdxOp>(builder.getI64Type());
      arguments.push_back(builder.castSigned(core, own.back()));
    }
    putInSection(builder.create<func::CallOp>(vector, arguments), KernelKind::Vector);
    cube.setPrivate();
    vector.setPrivate();
    return success();
  }

  LogicalResult joinPairs() {
    SymbolTableCollection symbols;
    for (func::FuncOp cube : llvm::make_first_range(functions)) {
      StringRef name = cube.getSymName();
      if (!name.consume_back(cubeHalfSuffix) || name.empty() || !isUnmarkedRoot(cube) ||
          ownKindOf(cube) != KernelKind::Cube)
        continue;
      SymbolTable &siblings = symbols.getSymbolTable(cube->getParentOp());
      auto vector = siblings.lookup<func::FuncOp>((name + vectorHalfSuffix).str());
      if (isUnmarkedRoot(vector) && ownKindOf(vector) == KernelKind::Vector && !siblings.lookup(name) &&
          failed(join(name, cube, vector)))
        return failure();
    }
    return success();
  }

  /// In a function that calls functions for both kinds of core, each such call is a section.
  void wrapCalls(func::FuncOp caller, ArrayRef<func::CallOp> calls) {
    SymbolTableCollection symbols;
    SmallVector<std::pair<func::CallOp, KernelKind>> kinds;
    for (func::CallOp call : calls) {
      auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
      if (std::optional<KernelKind> kind = ownKindOf(callee); kind && !call.getNumResults() &&
                                                              !call->getParentOfType<SectionCubeOp>() &&
                                                              !call->getParentOfType<SectionVectorOp>())
        kinds.emplace_back(call, *kind);
    }
    if (!ownKindOf(caller) && !llvm::all_equal(llvm::make_second_range(kinds)))
      for (auto [call, kind] : kinds)
        putInSection(call, kind);
  }

  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      survey(function);
      return WalkResult::skip();
    });
    bool hasMarks = llvm::any_of(llvm::make_first_range(functions),
                                 [](func::FuncOp function) { return isKernel(function); });
    if (failed(qualifyBufferNames()) || (!hasMarks && !keepsFunctions && failed(joinPairs())))
      return signalPassFailure();
    for (auto &[function, facts] : functions) {
      wrapCalls(function, facts.calls);
      if (keepsFunctions && !function.isExternal() && !called.contains(function.getSymNameAttr()))
        function.setPublic();
      // Only inlining can pass a struct or an array.
      else if (keepsFunctions &&
               llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<StructType, LocalArrayType>))
        function.setPrivate();
      if (!hasMarks && facts.hasHandles && isUnmarkedRoot(function))
        function->setAttr(kernelAttrName, UnitAttr::get(&getContext()));
    }
  }
};

} // namespace
