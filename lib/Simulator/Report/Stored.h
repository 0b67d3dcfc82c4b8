#pragma once

#include "llvm/Support/JSON.h"

namespace pto::sim {

constexpr llvm::StringLiteral profileFormat = "ptoas profile 1";

/// Fails unless `text` is the JSON of a profile.
llvm::Expected<llvm::json::Value> parseProfile(llvm::StringRef text);

} // namespace pto::sim
