#pragma once

#include "Ring.h"
#include "pto/Transforms/Debug/Staging.h"

namespace pto {

class VecScopeOp;

/// A print or a failed assert, in the terms of its record.
struct PrintedMessage {
  explicit PrintedMessage(mlir::Operation *op);

  /// `bits` are from `bitsOfScalar`. After an assert the kernel stops.
  void write(ScalarBuilder &builder, RingWriter &writer, llvm::ArrayRef<Word> bits) const;

  /// Of an assert.
  mlir::Value condition;
  std::string format;
  mlir::ValueRange values;
};

/// The bits of a scalar, zero-extended.
Word bitsOfScalar(ScalarBuilder &builder, mlir::Value value);
/// The id of a dump or timestamp.
uint64_t recordIdOf(mlir::Operation *op);
/// A dump's length. A negative or absurd count gives one that fits nowhere.
Word bytesToDump(ScalarBuilder &builder, DumpOp op);
/// The description of `op`'s `bytes`, which are now at `data`, and came from `origin`.
RingWriter::Tensor describeDump(DumpOp op, Word data, Word bytes, Word origin);

/// Expands a print, assert or dump outside vector scopes.
void expandScalarPrint(mlir::Operation *op, RingWriter &writer);
/// `entry` reads the system counter at the top of the function.
void expandTimestamp(TimestampOp op, mlir::Value entry, RingWriter &writer);
/// Expands `ops`, which are all the prints, asserts and dumps in `scope`.
mlir::LogicalResult expandStagedPrints(VecScopeOp scope, llvm::ArrayRef<mlir::Operation *> ops,
                                       uint64_t stagingAddress, RingWriter &writer);

} // namespace pto
