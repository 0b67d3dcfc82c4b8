#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Tile/CommOps.h"
#include "pto/Transforms/Regions.h"
#include "llvm/ADT/MapVector.h"

namespace pto {
#define GEN_PASS_DEF_SPLITCORES
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

constexpr KernelKind emissionOrder[] = {KernelKind::Vector, KernelKind::Cube};

/// What a function and its callees say about where they run, as sets of KernelKind bits.
struct KindEvidence {
  unsigned sections = 0;
  unsigned instructions = 0;
  /// The cores that a syncall waits for.
  unsigned meetings = 0;
};

unsigned bitOf(KernelKind kind) { return 1U << static_cast<unsigned>(kind); }

FlatSymbolRefAttr calleeOf(Operation *op) {
  return isa<func::CallOp, Instruction>(op) ? op->getAttrOfType<FlatSymbolRefAttr>("callee") : nullptr;
}

class SplitCores : public pto::impl::SplitCoresBase<SplitCores> {
  /// A function as the source had it, since placing it changes its parent.
  struct Source {
    Operation *module;
    std::optional<KernelKind> kind;
    bool called = false;
  };

  llvm::MapVector<func::FuncOp, Source> functions;
  DenseMap<StringAttr, SmallVector<func::FuncOp, 1>> byName;

  LogicalResult collect(ModuleOp module) {
    for (Operation &op : *module.getBody()) {
      if (auto function = dyn_cast<func::FuncOp>(op)) {
        functions.insert({function, {module, getKernelKind(function)}});
        byName[function.getSymNameAttr()].push_back(function);
      } else if (!isa<ModuleOp>(op)) {
        return op.emitOpError("must be inside a function");
      } else if (failed(collect(cast<ModuleOp>(op)))) {
        return failure();
      }
    }
    return success();
  }

  /// A declaration stands for the public definition in a sibling module, if there is one.
  func::FuncOp resolve(func::FuncOp caller, StringAttr name, std::optional<KernelKind> kind) {
    func::FuncOp local, elsewhere;
    for (func::FuncOp candidate : byName.lookup(name)) {
      const Source &source = functions[candidate];
      if (source.module == functions[caller].module)
        local = candidate;
      else if (candidate.isPublic() && (!kind || source.kind.value_or(*kind) == *kind))
        elsewhere = candidate;
    }
    return elsewhere && (!local || local.isExternal()) ? elsewhere : local;
  }

  KindEvidence gatherEvidence(func::FuncOp root) {
    KindEvidence evidence;
    SetVector<func::FuncOp> reached;
    reached.insert(root);
    for (size_t next = 0; next < reached.size(); ++next) {
      func::FuncOp function = reached[next];
      function.walk([&](Operation *op) {
        if (FlatSymbolRefAttr name = calleeOf(op))
          if (func::FuncOp callee = resolve(function, name.getAttr(), functions[root].kind);
              callee && callee != root) {
            functions[callee].called = true;
            reached.insert(callee);
          }
        if (isa<SectionCubeOp, SectionVectorOp>(op))
          evidence.sections |= bitOf(isa<SectionCubeOp>(op) ? KernelKind::Cube : KernelKind::Vector);
        else if (auto meeting = dyn_cast<SyncAllOp>(op))
          evidence.meetings |= (meeting.getCoreType() == SyncCores::Vector ? 0 : bitOf(KernelKind::Cube)) |
                               (meeting.getCoreType() == SyncCores::Cube ? 0 : bitOf(KernelKind::Vector));
        else if (auto instruction = dyn_cast<Instruction>(op);
                 instruction && coreOf(instruction) != Core::Any)
          evidence.instructions |=
              bitOf(coreOf(instruction) == Core::Cube ? KernelKind::Cube : KernelKind::Vector);
      });
    }
    return evidence;
  }

  unsigned chooseKinds(func::FuncOp function) {
    KindEvidence evidence = gatherEvidence(function);
    const Source &source = functions[function];
    // An inner module is already one half of a split; elsewhere a stated kind is only the default.
    if (source.kind && (!evidence.sections || source.module != getOperation()))
      return bitOf(*source.kind);
    if (evidence.sections)
      return evidence.sections;
    if (evidence.meetings && !evidence.instructions)
      return evidence.meetings;
    return evidence.instructions == bitOf(KernelKind::Cube) ? evidence.instructions
                                                            : bitOf(KernelKind::Vector);
  }

  static void keepSectionsOf(KernelKind kind, func::FuncOp function) {
    function.walk([&](Operation *op) {
      if (!isa<SectionCubeOp, SectionVectorOp>(op))
        return;
      if (isa<SectionCubeOp>(op) == (kind == KernelKind::Cube))
        replaceWithBody(op, op->getRegion(0).front());
      else
        op->erase();
    });
  }

  /// Puts `roots` and all that they call into `target`.
  LogicalResult place(ArrayRef<func::FuncOp> roots, KernelKind kind, ModuleOp target, bool copy) {
    SymbolTable symbols(target);
    llvm::MapVector<func::FuncOp, func::FuncOp> placed;
    auto add = [&](func::FuncOp source) {
      auto [entry, isNew] = placed.insert({source, source});
      if (isNew) {
        if (copy)
          entry->second = source.clone();
        else
          source->remove();
        entry->second->removeAttr(kernelKindAttrName);
        symbols.insert(entry->second);
      }
      return entry->second;
    };
    for (func::FuncOp root : roots) {
      if (symbols.lookup(root.getSymName()))
        return root.emitError() << "'" << root.getSymName() << "' is defined twice for the "
                                << stringifyKernelKind(kind) << " core";
      add(root);
    }
    for (size_t next = 0; next < placed.size(); ++next) {
      auto [source, function] = placed.begin()[next];
      keepSectionsOf(kind, function);
      WalkResult linked = function.walk([&, caller = source](Operation *op) {
        FlatSymbolRefAttr name = calleeOf(op);
        func::FuncOp callee = name ? resolve(caller, name.getAttr(), kind) : nullptr;
        if (!callee)
          return WalkResult::advance();
        if (auto call = dyn_cast<func::CallOp>(op); call && call.getCalleeType() != callee.getFunctionType())
          return WalkResult(op->emitError() << name << " is defined in another module with the type "
                                            << callee.getFunctionType());
        op->setAttr("callee", FlatSymbolRefAttr::get(add(callee).getSymNameAttr()));
        return WalkResult::advance();
      });
      if (linked.wasInterrupted())
        return failure();
    }
    return success();
  }

  /// The kernels and exported functions, each with the kinds of core that it runs on.
  SmallVector<std::pair<func::FuncOp, unsigned>> findRoots() {
    SmallVector<std::pair<func::FuncOp, unsigned>> roots;
    for (func::FuncOp function : llvm::make_first_range(functions))
      if (!function.isExternal() && (isKernel(function) || function.isPublic()))
        roots.emplace_back(function, chooseKinds(function));
    llvm::erase_if(roots, [&](auto root) {
      const Source &source = functions[root.first];
      return !isKernel(root.first) && source.called && !source.kind;
    });
    auto uncalled =
        llvm::to_vector(llvm::make_filter_range(llvm::make_first_range(roots), [&](func::FuncOp function) {
          return isKernel(function) || !functions[function].called;
        }));
    for (func::FuncOp function : uncalled) {
      // A file's one outermost function is its kernel, marked or not.
      bool canBeKernel = function.getNumResults() == 0 && !function->hasAttr(simtEntryAttrName) &&
                         llvm::none_of(function.getArgumentTypes(), isVectorUnitType);
      if (isKernel(function) || (uncalled.size() == 1 && canBeKernel))
        function->setAttr(kernelAttrName, UnitAttr::get(&getContext()));
    }
    return roots;
  }

  void runOnOperation() override {
    ModuleOp top = getOperation();
    if (failed(collect(top)))
      return signalPassFailure();
    auto roots = findRoots();
    unsigned used = 0;
    for (unsigned kinds : llvm::make_second_range(roots))
      used |= kinds;

    Block old;
    old.getOperations().splice(old.end(), top.getBody()->getOperations());
    top->removeAttr(kernelKindAttrName);
    auto builder = OpBuilder::atBlockEnd(top.getBody());
    for (KernelKind kind : emissionOrder) {
      if (!(used & bitOf(kind)))
        continue;
      auto module = builder.create<ModuleOp>(top.getLoc());
      module->setAttr(kernelKindAttrName, KernelKindAttr::get(&getContext(), kind));
      SmallVector<func::FuncOp> own;
      for (auto [function, kinds] : roots)
        if (kinds & bitOf(kind))
          own.push_back(function);
      if (failed(place(own, kind, module, /*copy=*/used != bitOf(kind))))
        return signalPassFailure();
    }
  }
};

} // namespace
