// The decoded form of a program: arrays of instructions whose operands are offsets into a frame.
#pragma once

#include "pto/Simulator/Simulator.h"
#include "pto/Toolchain/SourceMetadata.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <deque>

namespace pto::sim {

struct Call;
struct Edge;
using Handler = void (*)(Call);

using chip::blockBytes;
using chip::Pipe;
using chip::vectorBytes;

llvm::StringRef nameOf(Pipe pipe);

/// The offset of a value in its function's frame. A scalar is zero-extended to 8 bytes, a vector is packed,
/// and an i1 lane takes a byte: so a mask is 256 bytes of 0 or 1, and governs lane i of a w-byte type with
/// byte i * w.
using Slot = uint32_t;

struct Span {
  Slot slot = 0;
  uint32_t bytes = 0;
};

/// What the vector unit's decoder does for an instruction, beside issuing vector work. See
/// Loader/ScopeLoops.h.
enum class ScalarWork : uint8_t { None, Arithmetic, Branch };

/// What is known about one instruction of the IR.
struct Site {
  uint32_t id = 0;
  llvm::StringRef file;
  unsigned line = 0, column = 0;
  /// The full name, if it calls an `llvm.hivm` intrinsic.
  llvm::StringRef intrinsic;
  /// Of that call, as in Intrinsics.h.
  llvm::StringRef signature;
  /// Numbers the basic blocks of the whole program.
  uint32_t basicBlock = 0;
  /// Numbers the vector scopes of the whole program from 1; 0 outside them.
  uint32_t scope = 0;
  /// The innermost loop around it in that scope, as the basic block of its header, and the number of loops.
  uint32_t loop = 0, loopDepth = 0;
  ScalarWork scalarWork = ScalarWork::None;
  Pipe pipe = Pipe::S;
  /// It is part of a print or PMU op, and may write to their buffers.
  bool isDebug = false;
  bool hasUsedResult = false;
  /// Its operands other than constants, and its result or the members of that.
  llvm::SmallVector<Span, 3> inputs;
  llvm::SmallVector<Span, 1> outputs;
  /// The calls through which it was inlined, innermost first.
  llvm::ArrayRef<Location> callers;
  /// Those that its op names in the source.
  llvm::ArrayRef<NamedBuffer> buffers;

  Location location() const { return {file.str(), line, column}; }
};

struct Instruction {
  Handler run = nullptr;
  std::array<Slot, 8> args{};
  /// The result, or the first members of a struct.
  std::array<Slot, 3> results{};
  /// It steers the thread or deals with other threads, and so is more than a function of its operands, the
  /// special registers and memory.
  bool control = false;
  /// Of a control instruction's whole result.
  uint16_t resultBytes = 0;
  const Site *site = nullptr;
  /// Whatever the handler was bound with.
  alignas(8) std::array<std::byte, 16> data{};
};

struct Function {
  std::string name;
  std::vector<Instruction> instructions;
  std::vector<Span> parameters;
  /// The constants' bytes follow each other in `constantBytes`.
  std::vector<Span> constants;
  std::vector<std::byte> constantBytes;
  uint32_t frameBytes = 0;
  /// Whether it, or a function that it calls, may wait for another block.
  bool communicates = false;
};

/// What the scalar unit needs to hand a scope to the vector pipe and go on without it.
struct VectorScope {
  const Instruction *entry = nullptr;
  /// The values that it takes from outside.
  std::vector<Span> inputs;
  const Edge *exit = nullptr;
  /// It has several exits, or gives the scalar unit something, so that the scalar unit must wait for it.
  bool holdsScalarUnit = false;
};

struct Global {
  std::string name, section;
  std::vector<std::byte> bytes;
  bool constant = false;
};

/// GM buffers lie far apart, so that an address outside one still tells which was meant. Globals come first.
/// All lie above the host's own addresses.
constexpr unsigned bufferSpacingBits = 40;
constexpr uint64_t firstBufferPlace = 257;
constexpr uint64_t addressOfBuffer(uint64_t index) { return (index + firstBufferPlace) << bufferSpacingBits; }
constexpr uint64_t nearestBuffer(uint64_t address) {
  return ((address + (uint64_t{1} << (bufferSpacingBits - 1))) >> bufferSpacingBits) - firstBufferPlace;
}

/// A mixed kernel has both.
struct Entry {
  const Function *cube = nullptr, *vector = nullptr;

  bool communicates() const { return (cube && cube->communicates) || (vector && vector->communicates); }
};

struct Code {
  std::vector<Kernel> kernels;
  /// One for each kernel.
  std::vector<Entry> entries;
  std::deque<Function> functions;
  std::deque<Site> sites;
  std::vector<Global> globals;
  /// By `Site::scope`, so the first stands for no scope.
  std::vector<VectorScope> scopes{1};
  uint32_t basicBlocks = 0;
  /// If not, no thread can learn of another through an atomic.
  bool usesResultOfAtomic = false;

  /// Keeps `value` alive as long as the program.
  template <typename T> T *keep(T value) {
    auto owner = std::make_shared<T>(std::move(value));
    kept.push_back(owner);
    return owner.get();
  }

private:
  std::vector<std::shared_ptr<void>> kept;
};

} // namespace pto::sim
