// The core's side of its print ring.
#pragma once

#include "Words.h"

namespace pto {

/// Each method builds scalar code, outside any vector scope, that writes a record or drops it.
class RingWriter {
public:
  RingWriter(HelperFunctions &helpers, bool hasAsserts) : helpers(helpers), hasAsserts(hasAsserts) {}

  void writeMessage(ScalarBuilder &builder, debug::print::Type type, llvm::StringRef format,
                    llvm::ArrayRef<Word> slots);

  /// Bytes in memory, and how their record describes them.
  struct Tensor {
    Word data;
    Space space;
    Word bytes;
    /// They are copied in units of this size.
    unsigned unitBytes;
    Word shownAddress;
    debug::print::DataType type;
    uint64_t id;
  };
  void writeTensor(const Tensor &tensor);
  void writeTimestamp(uint64_t id, Word ticks, Word entryTicks);
  void countDropped(Word records);

private:
  void writeRecord(debug::print::Type type, Word bytes, llvm::function_ref<void(Word record)> fill);
  Word ownBlock(ScalarBuilder &builder);
  /// Builds `body`, which runs if the core has a block, and while no other core writes to that.
  void withOwnBlock(ScalarBuilder &builder, llvm::function_ref<void(Word block)> body);
  Word reserve(Word block, Word bytes);
  Word awaitReader(Word block, Word offset, Word end);
  void commit(Word block, Word record, Word bytes);

  HelperFunctions &helpers;
  bool hasAsserts;
};

} // namespace pto
