// How a synchronising op says what it orders.
#pragma once

#include "mlir/IR/Value.h"
#include "pto/Dialect/Core/Attributes.h"

namespace pto {

/// The accesses to UB that a vector scope has in flight. Only a `mem_bar` orders one sort after another. The
/// values are bits, so that they make sets.
enum ScopeAccess : uint8_t { VectorLoad = 1, VectorStore = 2, ScalarLoad = 4, ScalarStore = 8 };

struct Ordering {
  enum class Kind : uint8_t {
    None,
    /// Work on `from` before the set precedes work on `to` after the wait that has the same pipes and id.
    SetFlag,
    WaitFlag,
    /// Earlier work on `from` precedes later work on `to`. Either may be Pipe::All.
    Barrier,
    /// Work on `from` before a release precedes work on `to` after the next acquisition of the same id.
    Acquire,
    Release,
    /// Work on `from` before the signal precedes work on another core's `to` after its wait.
    SignalCore,
    AwaitCore,
    /// In a vector scope, earlier accesses of the sorts `before` precede later ones of the sorts `after`.
    InScope,
  };

  Kind kind = Kind::None;
  /// An op that names one pipe has it in both.
  Pipe from = Pipe::S, to = Pipe::S;
  /// The number of a flag, lock or signal is one of these two.
  std::optional<uint32_t> id;
  mlir::Value runTimeId;
  /// Sets of ScopeAccess.
  uint8_t before = 0, after = 0;

  static Ordering of(MemBarKind kind);

  explicit operator bool() const { return kind != Kind::None; }
};

} // namespace pto
