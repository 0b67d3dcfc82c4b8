// Bisheng has keywords that stock LLVM lacks. A module holds stand-ins for them, and printing spells them
// out.
#pragma once

#include "llvm/IR/CallingConv.h"
#include "llvm/IR/Module.h"

#include <string>

namespace pto {

enum class VendorType { Float8E4M3, Float8E5M2, HiFloat8, Float4E1M2x2, Float4E2M1x2 };

/// Prints as the one-byte `type`. Its own width means nothing, so only bitcast it and pass it to calls.
llvm::Type *standInFor(VendorType type, llvm::LLVMContext &context);

/// Prints as `simt_entry`.
constexpr llvm::CallingConv::ID simtEntryConvention = 1000;

/// Makes `function` print as `argmemonly nounwind writeonly`, which is LLVM 15's way to say so.
void markWritesOnlyArguments(llvm::Function &function);

/// The text that Bisheng reads.
std::string printHIVM(const llvm::Module &module);

/// HIVM text as stock LLVM reads it, with `i8` for the vendor's types. Every position stays the same.
std::string toStockIR(llvm::StringRef text);

} // namespace pto
