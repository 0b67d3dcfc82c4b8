#pragma once

#include "Emitter.h"

namespace pto {

/// The sine or cosine of the f32 `x`, in software: a thread has no instruction for them. May start new
/// blocks.
llvm::Value *emitSineOrCosine(Emitter &emitter, llvm::Value *x, bool isCosine);

} // namespace pto
