// A pipe is a ring of slots. Each end counts its entries, and entry i lies in slot i mod slots.
#pragma once

#include "PipeEnds.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Tile/MoveOps.h"

namespace pto {

/// Finds the slot of each step of one end. A subclass says how the cores wait for each other.
class EndExpander {
public:
  /// `hasIdleCore` says that vector core 1 runs this code too, though the pipe is not for it.
  EndExpander(PipeEnd &end, const ReservedBuffers &buffers, bool hasIdleCore)
      : end(end), builder(end.opening), buffers(buffers), hasIdleCore(hasIdleCore) {}
  virtual ~EndExpander() = default;

  mlir::LogicalResult run();

protected:
  using Value = mlir::Value;

  virtual mlir::LogicalResult open() { return mlir::success(); }
  /// Waits for the slot in GM that `view` names, and gives a view of it. It holds entry number `index`.
  virtual Value awaitSlot(const PipeStep &step, Value index, Value view) = 0;
  virtual mlir::LogicalResult push(mlir::Operation *op, const PipeStep &step, const Epilogue &epilogue) = 0;
  /// Here the step's entry is a tile that names its slot already.
  virtual mlir::LogicalResult pop(const PipeStep &step, Value index) = 0;
  /// Gives the oldest slot back.
  virtual void release(const PipeStep &step) = 0;
  virtual void close() {}
  /// The distance between the slots in the consumer's memory.
  virtual int64_t localSlotBytes(TileType) const { return end.slotBytes; }

  mlir::Type pushedElement(mlir::Type own);
  mlir::LogicalResult checkFitsSlot(mlir::Operation *op, TileType tile);
  Value localSlot(Direction direction, Value index, TileType type, Value rows = {}, Value cols = {});
  Value globalSlot(Direction direction, Value index, mlir::Type element);
  /// Orders the users of the oldest slot in the consumer's memory before what follows.
  void claimOldestSlot();
  void ifTakingPart(llvm::function_ref<void()> body);
  Value subBlockOf(const PipeStep &step);

  Value read(Value variable);
  /// Adds one to a counter, and gives what it was, as an index.
  Value count(Value counter);
  Pipe producerPipe() const { return end.isOnCube ? Pipe::FIX : Pipe::MTE3; }
  Pipe consumerPipe() const { return signalPipeOf(end.global ? Space::GM : consumerMemory(end.receiving())); }

  PipeEnd &end;
  ScalarBuilder builder;
  /// Variables on the stack, since pipes are used across loops and branches. Null in a direction that is not
  /// used.
  Value pushed, popped, freed, scale;
  /// Tiles that come through GM give their slot back as soon as they are loaded.
  bool freesOnPop = false;

private:
  mlir::LogicalResult checkRings();
  mlir::LogicalResult expand(mlir::Operation *op);
  mlir::LogicalResult expandPush(mlir::Operation *op, const PipeStep &step);
  mlir::LogicalResult expandPop(mlir::Operation *op, const PipeStep &step);
  mlir::LogicalResult giveGlobalEntry(mlir::Operation *op, const PipeStep &step, Direction direction,
                                      Value index);
  mlir::FailureOr<Epilogue> epilogueOf(mlir::Operation *op);
  Value variable(llvm::StringRef name, Value initial);

  const ReservedBuffers &buffers;
  bool hasIdleCore;
  /// The last set_quant_scalar or set_quant_vector so far.
  mlir::Operation *lastScale = nullptr;
  Value columnScales;
};

/// The two ways to expand an end: into signals and moves, or into calls of the vendor's tile library.
mlir::LogicalResult expandToSignals(PipeEnd &end, const ReservedBuffers &buffers, bool hasIdleCore);
mlir::LogicalResult expandToLibraryCalls(PipeEnd &end, const ReservedBuffers &buffers, bool hasIdleCore);

} // namespace pto
