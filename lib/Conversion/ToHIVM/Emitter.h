#pragma once

#include "SourceLines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Conversion/ToHIVM.h"
#include "pto/Dialect/Core/Instruction.h"
#include "llvm/IR/IRBuilder.h"

namespace pto {

using Values = llvm::SmallVector<llvm::Value *, 8>;

/// What a field of a control word can hold: the multiples of `multiple` from 0 to `most`.
struct FieldLimit {
  llvm::StringRef name;
  uint64_t most, multiple = 1;
};

/// Builds one LLVM module from one core's physical ops.
///
/// A register of byte floats is held as <256 x i8>, and one of 64-bit lanes as <64 x i32>, so that every move
/// uses an overload that exists. Only ops that compute on such lanes ask for the exact type.
class Emitter {
public:
  Emitter(llvm::Module &module, KernelKind kind, const HIVMOptions &options);

  llvm::Module &module;
  llvm::IRBuilder<> builder;
  const KernelKind kind;
  const HIVMOptions &options;

  llvm::Value *get(mlir::Value value) const { return values.lookup(value); }
  Values get(mlir::ValueRange range) const;
  void set(mlir::Value value, llvm::Value *translated) { values[value] = translated; }
  void set(mlir::ValueRange range, llvm::ArrayRef<llvm::Value *> translated);

  /// Null if `type` has no counterpart.
  llvm::Type *convertType(mlir::Type type);
  /// As convertType, with the vendor's element types and true 64-bit lanes.
  llvm::Type *exactType(mlir::Type type);
  /// void, the one type, or a struct of all.
  llvm::Type *packTypes(llvm::ArrayRef<llvm::Type *> types);
  /// A bitcast that also takes the stand-ins for vendor types.
  llvm::Value *reinterpret(llvm::Value *value, llvm::Type *type);
  /// Folds a scalar constant. A vector would only become a constant expression, and so would all made from
  /// it.
  llvm::Value *bitcast(llvm::Value *value, llvm::Type *type);
  /// The bits of a scalar or pointer, cut or zero-extended.
  llvm::Value *toInteger(llvm::Value *value, unsigned bits);
  llvm::Value *offsetPointer(llvm::Value *pointer, llvm::Value *bytes);
  /// The address of element `index` of a !pto.ptr.
  llvm::Value *elementAddress(mlir::Value pointer, mlir::Value index);
  /// A slot in the current function's entry block, so never in a scope.
  llvm::AllocaInst *createStackSlot(llvm::Type *type);

  /// Calls the function `name`, declaring it without attributes on first use.
  llvm::CallInst *call(const llvm::Twine &name, llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);
  llvm::CallInst *callIntrinsic(const llvm::Twine &name, llvm::Type *result,
                                llvm::ArrayRef<llvm::Value *> arguments) {
    return call("llvm.hivm." + name, result, arguments);
  }
  /// The integer `value`, shifted left in a word of `bits`. A constant beyond the limit is an error at `op`
  /// and gives null. Any other value is marked for pto-sim to check.
  llvm::Value *placeField(mlir::Operation *op, llvm::Value *value, const FieldLimit &limit,
                          unsigned shift = 0, unsigned bits = 64);
  /// Null, after an error at `op`, if a constant does not fit its field.
  llvm::Value *argument(mlir::Operation *op, const IntrinsicArg &arg);
  /// Calls `llvm.hivm.NAME` and makes its results `op`'s.
  mlir::LogicalResult emitIntrinsic(mlir::Operation *op, const llvm::Twine &name,
                                    llvm::ArrayRef<IntrinsicArg> args, bool exactTypes = false);
  /// The call that `op`'s record describes.
  mlir::LogicalResult emitFromRecord(Instruction op, bool exactTypes = false);
  /// Makes the one value, or the leading fields of the struct, `op`'s results.
  void setResults(mlir::Operation *op, llvm::Value *packed);

  /// Emits the ops of `block` at the insertion point, but for an scf terminator.
  mlir::LogicalResult emitBlock(mlir::Block &block);
  mlir::LogicalResult emitModule(mlir::ModuleOp source);
  llvm::Function *getFunction(mlir::StringAttr name) const { return functions.lookup(name); }
  /// Adds `{function, key, value}` to !hivm.annotations.
  void annotate(llvm::Function *function, llvm::StringRef key, unsigned value);

private:
  mlir::LogicalResult emitOp(mlir::Operation *op);
  mlir::LogicalResult declareFunction(mlir::func::FuncOp source);
  mlir::LogicalResult defineFunction(mlir::func::FuncOp source);

  llvm::DenseMap<mlir::Value, llvm::Value *> values;
  llvm::DenseMap<mlir::Type, llvm::Type *> types;
  llvm::DenseMap<mlir::StringAttr, llvm::Function *> functions;
  std::optional<SourceLines> lines;
};

/// The ops that a C++ function lowers. Any other op is lowered from its record.
class LoweringTable {
public:
  using Lowering = std::function<mlir::LogicalResult(Emitter &, mlir::Operation *)>;

  /// `lower(Emitter &, Op)` serves each of `Ops`. It returns a LogicalResult, the op's one result, or
  /// nothing.
  template <typename... Ops, typename Function> void add(const Function &lower) {
    (addOne<Ops, std::decay_t<Function>>(lower), ...);
  }

  const Lowering *lookup(mlir::Operation *op) const {
    auto found = lowerings.find(op->getName().getTypeID());
    return found == lowerings.end() ? nullptr : &found->second;
  }

private:
  template <typename Op, typename Function> void addOne(const Function &lower) {
    lowerings[mlir::TypeID::get<Op>()] = [lower](Emitter &emitter,
                                                 mlir::Operation *op) -> mlir::LogicalResult {
      using Result = decltype(lower(emitter, llvm::cast<Op>(op)));
      if constexpr (std::is_void_v<Result>)
        lower(emitter, llvm::cast<Op>(op));
      else if constexpr (std::is_pointer_v<Result>)
        emitter.set(op->getResult(0), lower(emitter, llvm::cast<Op>(op)));
      else
        return lower(emitter, llvm::cast<Op>(op));
      return mlir::success();
    };
  }

  llvm::DenseMap<mlir::TypeID, Lowering> lowerings;
};

/// Gives `function` the convention and the limits of the pto.simt_entry function `source`.
void markSimtEntry(Emitter &emitter, llvm::Function &function, mlir::func::FuncOp source);

/// Gives the special registers the values that the finished `kernel` relies on, and restores them at its end.
void setUpSpecialRegisters(Emitter &emitter, llvm::Function &kernel);
/// Leaves only those writes to CTRL and the copy engines' registers that change what an instruction reads.
void removeRepeatedSetUp(llvm::Function &function, bool isKernel);

void addArithLowerings(LoweringTable &table);
void addControlFlowLowerings(LoweringTable &table);
void addCubeComputeLowerings(LoweringTable &table);
void addCubeLoadLowerings(LoweringTable &table);
void addCubeStoreLowerings(LoweringTable &table);
void addDebugLowerings(LoweringTable &table);
void addScalarLowerings(LoweringTable &table);
void addScalarMathLowerings(LoweringTable &table);
void addThreadLowerings(LoweringTable &table);
void addVectorLowerings(LoweringTable &table);

} // namespace pto
