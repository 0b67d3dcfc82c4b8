// What the groups of SIMT ops share.
#pragma once

#include "pto/Dialect/Core/Instruction.h"

#include "pto/Dialect/Physical/SimtEnums.h.inc"

namespace pto {

constexpr unsigned warpLanes = 32;
constexpr int64_t maxSimtThreads = 2048;
/// `pto.keep` has this many 32-bit slots, which are the registers from `firstKeptRegister` on.
constexpr int64_t keepSlots = 123, firstKeptRegister = 4;

/// On a SIMT function: the most threads that a launch of it has.
constexpr llvm::StringLiteral simtMaxThreadsAttrName = "pto.simt_max_threads";
constexpr int64_t defaultSimtThreads = 1024;
int64_t getMaxThreads(mlir::Operation *function);

/// The threads share one register file.
constexpr int64_t registersPerThread(int64_t threads) {
  return threads <= 256 ? 128 : threads <= 512 ? 64 : threads <= 1024 ? 32 : 16;
}

/// Only a SIMT thread can run the op.
template <typename Op> struct ThreadOnly : mlir::OpTrait::TraitBase<Op, ThreadOnly> {};
/// The scalar unit can run the op, and so can a SIMT thread.
template <typename Op> struct AlsoInThreads : mlir::OpTrait::TraitBase<Op, AlsoInThreads> {};

/// Whether `op` reads integers of `type` as unsigned: by its `signed` or `unsigned` clause, or else by the
/// type.
bool readsUnsigned(mlir::Operation *op, mlir::Type type);

} // namespace pto
