// The table of `llvm.hivm.*` intrinsics. An entry looks at a call once, when it is loaded, and binds a
// handler.
//
//   void addExample(IntrinsicTable &table) {
//     table.add("GET.CTRL", "s:", Pipe::S, [](Call call) { *call.out<uint64_t>() = call.registers().ctrl; });
//     table.addFamily("LD.DEV", "s:1s", Pipe::S, [](Binder &binder) { binder.bind(load,
//     widthIn(binder.suffix)); });
//   }
//
// A signature is "results:operands", a letter for each: V is a vector register, M a mask, A alignment state,
// s any value of at most 8 bytes, and a digit a pointer in that address space. "*" accepts anything.
#pragma once

#include "Machine.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

namespace llvm {
class CallInst;
}

namespace pto::sim {

class FunctionDecoder;

/// A call that is being loaded. It is an unknown intrinsic unless the table's entry binds a handler to it.
class Binder {
public:
  Binder(FunctionDecoder &decoder, Code &code, const llvm::CallInst &call, Site &site,
         Instruction &instruction)
      : call(call), site(site), instruction(instruction), decoder(decoder), code(code) {}

  void bind(Handler handler) { instruction.run = handler; }
  /// The handler gets `data` from `Call::data<T>()`.
  template <typename T> void bind(Handler handler, T data) {
    if constexpr (Call::isInline<T>) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
      std::memcpy(instruction.data.data(), static_cast<const void *>(&data), sizeof(T));
      bind(handler);
    } else {
      bind(handler, static_cast<const T *>(code.keep(std::move(data))));
    }
  }

  /// Fails the load, and returns false, unless the call's types fit.
  bool expect(llvm::StringRef signature);
  /// Fails the load.
  void reject(const llvm::Twine &message);
  /// Makes a finding whenever the call runs.
  void warn(llvm::StringRef kind, const llvm::Twine &message);
  /// The handler waits, yields, or reads or changes what other threads and cores see, other than through
  /// memory.
  void isControl() { instruction.control = true; }
  /// The call may be a way to wait for another block, so blocks must run side by side.
  void communicates();
  void usesResultOfAtomic();
  /// Bisheng cannot compile the call inside a vector scope.
  void outsideScopesOnly();

  unsigned argCount() const;
  /// The operand's bits, if it is a constant scalar.
  std::optional<uint64_t> constant(unsigned index) const;
  /// As `constant`, for a mode that the instruction encodes: fails the load if it is not a constant.
  std::optional<uint64_t> immediate(unsigned index);
  /// An immediate that is a rounding mode.
  Rounding rounding(unsigned index);
  /// For calls with more operands or results than an Instruction has room for.
  Span argSpan(unsigned index) const;
  Span resultSpan(unsigned index) const;
  /// The callee of a `simt_entry` call. Its body may not have been decoded yet.
  const Function &callee() const;

  const llvm::CallInst &call;
  Site &site;
  Instruction &instruction;
  /// Without "llvm.hivm.".
  llvm::StringRef name;
  /// The dot-separated words that follow the family's name.
  llvm::SmallVector<llvm::StringRef, 4> suffix;

private:
  FunctionDecoder &decoder;
  Code &code;
};

class IntrinsicTable {
public:
  using Definition = std::function<void(Binder &)>;

  /// Entries of these names get the calls to `simt_entry` functions, and to inline assembly.
  static constexpr llvm::StringLiteral simtLaunch = "simt_entry", inlineAssembly = "asm";

  void add(llvm::StringRef name, llvm::StringRef signature, Pipe pipe, Handler handler);
  void add(llvm::StringRef name, llvm::StringRef signature, Pipe pipe, Definition definition);
  /// Also gets the names that go on with more words. The longest matching entry wins.
  void addFamily(llvm::StringRef name, llvm::StringRef signature, Pipe pipe, Definition definition);

  static const IntrinsicTable &get();
  /// Lets the entry for `name`, if there is one, bind the call.
  void define(llvm::StringRef name, Binder &binder) const;

private:
  struct Item {
    llvm::StringRef signature;
    Pipe pipe;
    bool isFamily;
    Definition definition;
  };
  llvm::StringMap<Item> items;
};

// One function for each source file of intrinsics; IntrinsicTable::get calls them all.
void addSignals(IntrinsicTable &table);
void addScalarUnit(IntrinsicTable &table);
void addDma(IntrinsicTable &table);
void addCubeStaging(IntrinsicTable &table);
void addCubeOperands(IntrinsicTable &table);
void addCubeMultiply(IntrinsicTable &table);
void addCubeFixpipe(IntrinsicTable &table);
void addAtomics(IntrinsicTable &table);
void addElementwise(IntrinsicTable &table);
void addCompare(IntrinsicTable &table);
void addReductions(IntrinsicTable &table);
void addConversions(IntrinsicTable &table);
void addRearrangements(IntrinsicTable &table);
void addPredicates(IntrinsicTable &table);
void addLoadsAndStores(IntrinsicTable &table);
void addUnaligned(IntrinsicTable &table);
void addSorts(IntrinsicTable &table);
void addSimtThreads(IntrinsicTable &table);
void addSimtExchanges(IntrinsicTable &table);
void addSimtMaths(IntrinsicTable &table);

} // namespace pto::sim
