// The files that hold a buffer: raw bytes, or NumPy's .npy.
#pragma once

#include "pto/Simulator/Numbers.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/MemoryBuffer.h"

#include <string>

namespace pto::sim {

struct Array {
  /// Reads a file, as .npy if its name ends so, or makes the zeros of "zeros:BYTES".
  static llvm::Expected<Array> open(llvm::StringRef source);

  /// Replaces the file only once it is complete.
  llvm::Error save(llvm::StringRef path) const;
  /// Fails unless it holds a whole number of such elements.
  llvm::Error checkSize(Element element) const;
  /// Sets the type, which a .npy file then records.
  llvm::Error reinterpret(Element element);
  size_t count(Element element) const { return bytes.size() * 8 / bitsOf(element); }
  uint64_t bitsAt(Element element, size_t index) const;

  llvm::MutableArrayRef<std::byte> bytes;
  /// Unknown for raw bytes, and for the types that .npy has no name for.
  std::optional<Element> type;
  /// The dictionary of a .npy file.
  std::string header;
  /// One of these two owns the bytes.
  llvm::sys::OwningMemoryBlock memory;
  std::unique_ptr<llvm::WritableMemoryBuffer> file;
};

} // namespace pto::sim
