// What the lowerings of the cube ops share.
#pragma once

#include "Emitter.h"

namespace pto {

inline llvm::Value *withBits(Emitter &emitter, llvm::Value *word, uint64_t bits) {
  return bits ? emitter.builder.CreateOr(word, bits) : word;
}

/// The encoding of `keyword`, or 0 if its clause was left out.
template <typename Enum> uint64_t encodingOf(std::optional<Enum> keyword) {
  return keyword ? static_cast<uint64_t>(*keyword) : 0;
}

/// Gives fields of CTRL a value for one instruction, or for a kernel.
class ControlOverride {
public:
  /// The bits that copies, the cube, the fixpipe and threads read.
  enum Field : uint8_t {
    AtomicType = 6,
    AtomicOp = 9,
    HiF8 = 45,
    Tf32 = 46,
    Tf32RoundsAway = 47,
    NoSaturation = 48,
    KeepsNaN = 50,
    NDirection = 51,
    GlobalSaturation = 60,
  };

  void set(Field field, uint64_t value, unsigned width = 1) {
    mask |= llvm::maskTrailingOnes<uint64_t>(width) << field;
    bits |= value << field;
  }

  /// Sets the fields, and gives what CTRL held before; null if there are no fields.
  llvm::Value *apply(Emitter &emitter) const {
    if (!mask)
      return nullptr;
    llvm::IRBuilder<> &builder = emitter.builder;
    llvm::Value *before = emitter.callIntrinsic("GET.CTRL", builder.getInt64Ty(), {});
    emitter.callIntrinsic("SET.CTRL", builder.getVoidTy(),
                          withBits(emitter, builder.CreateAnd(before, ~mask), bits));
    return before;
  }

  /// Calls `llvm.hivm.NAME` with the fields set, and then restores CTRL.
  void call(Emitter &emitter, const llvm::Twine &name, llvm::ArrayRef<llvm::Value *> arguments) const {
    llvm::Value *before = apply(emitter);
    emitter.callIntrinsic(name, emitter.builder.getVoidTy(), arguments);
    if (before)
      emitter.callIntrinsic("SET.CTRL", emitter.builder.getVoidTy(), before);
  }

private:
  uint64_t mask = 0, bits = 0;
};

} // namespace pto
