// Turns LLVM functions into arrays of Instructions.
#pragma once

#include "Intrinsics.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace pto::sim {

// How values lie in a frame (Values.cpp).
bool isSupported(const llvm::Type *type);
unsigned laneBitsOf(const llvm::Type *type);
/// 1, 2, 4 or 8.
unsigned laneBytesOf(const llvm::Type *type);
unsigned laneCountOf(const llvm::Type *type);
/// Integers and pointers count as signed.
Element elementOf(const llvm::Type *type);
/// A multiple of 8.
uint64_t slotBytesOf(const llvm::Type *type);
uint32_t memberOffset(const llvm::Type *aggregate, llvm::ArrayRef<unsigned> indices);

class ModuleDecoder {
public:
  ModuleDecoder(const llvm::Module &module, Code &code, llvm::StringRef fileName,
                llvm::StringMap<std::vector<unsigned>> lines)
      : module(module), layout(module.getDataLayout()), code(code), fileName(intern(fileName)),
        lines(std::move(lines)) {}

  llvm::Error decode();
  /// Writes `constant` into zeroed bytes, laid out for memory or for a frame. False if it cannot be
  /// evaluated.
  bool writeConstant(const llvm::Constant *constant, std::byte *into, bool inMemory) const;
  std::optional<uint64_t> evaluate(const llvm::Constant *constant) const;
  llvm::StringRef intern(llvm::StringRef text);
  /// `call`, and the calls that it was inlined through in turn.
  llvm::ArrayRef<Location> callersFrom(const llvm::DILocation *call);
  llvm::ArrayRef<NamedBuffer> buffersOf(const llvm::Instruction &instruction);

  const llvm::Module &module;
  const llvm::DataLayout &layout;
  Code &code;
  llvm::StringMap<llvm::StringRef> interned;
  const llvm::StringRef fileName;
  const llvm::StringMap<std::vector<unsigned>> lines;
  llvm::DenseMap<const llvm::Function *, Function *> functions;

private:
  llvm::Error addGlobals();
  void spreadCommunication();

  llvm::DenseMap<const llvm::Value *, uint64_t> globalAddresses;
  llvm::DenseMap<const llvm::DILocation *, llvm::ArrayRef<Location>> callers;
  llvm::DenseMap<const llvm::MDNode *, llvm::ArrayRef<NamedBuffer>> namedBuffers;
  const unsigned buffersKind = module.getContext().getMDKindID(buffersMetadata);
};

class FunctionDecoder {
public:
  FunctionDecoder(ModuleDecoder &parent, const llvm::Function &source)
      : parent(parent), code(parent.code), source(source), function(*parent.functions.lookup(&source)) {}

  llvm::Error decode();

  Slot slotOf(const llvm::Value *value);
  Span spanOf(const llvm::Value *value) {
    return {slotOf(value), static_cast<uint32_t>(slotBytesOf(value->getType()))};
  }
  /// Fails the load at the current instruction. The first message stands.
  void reject(const llvm::Twine &message);
  void warn(llvm::StringRef kind, const llvm::Twine &message);

  ModuleDecoder &parent;
  Code &code;
  const llvm::Function &source;
  Function &function;

private:
  /// Appends an instruction at the current site.
  template <typename T = bool>
  Instruction &emit(Handler handler, Slot result = 0, llvm::ArrayRef<Slot> args = {}, T data = {}) {
    Instruction &instruction = function.instructions.emplace_back(Instruction{.run = handler, .site = site});
    instruction.results[0] = result;
    llvm::copy(args, instruction.args.begin());
    if constexpr (Call::isInline<T>) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
      std::memcpy(instruction.data.data(), static_cast<const void *>(&data), sizeof(T));
    } else {
      const T *kept = code.keep(std::move(data));
      std::memcpy(instruction.data.data(), static_cast<const void *>(&kept), sizeof(void *));
    }
    return instruction;
  }
  void emitMove(Slot to, Span from);
  Slot allocate(uint64_t bytes);
  /// The slot of a value that needs no instruction, because it is an operand or a part of one.
  std::optional<Slot> aliasOf(const llvm::Value *value);
  void findScopes();
  void beginSite(const llvm::Instruction &instruction, unsigned line);
  void addInput(const llvm::Value *value);
  void describeValues(const llvm::Instruction &instruction);
  void decodeInstruction(const llvm::Instruction &instruction);

  // ControlFlow.cpp
  void emitEntry();
  void decodeTerminator(const llvm::Instruction &terminator);
  Edge makeEdge(const llvm::BasicBlock *from, const llvm::BasicBlock *to);
  void linkEdges();
  void decodeCall(const llvm::CallInst &call);
  void decodeIntrinsic(const llvm::CallInst &call, llvm::StringRef name);
  // MemoryOps.cpp
  bool decodeMemoryOp(const llvm::Instruction &instruction);
  void emitPostponedLoads(const llvm::SelectInst &select);
  // ScalarOps.cpp
  bool decodeArithmetic(const llvm::Instruction &instruction);

  struct BlockInfo {
    uint32_t id = 0, scope = 0, cost = 0, start = 0;
    bool opensScope = false;
  };
  llvm::DenseMap<const llvm::BasicBlock *, BlockInfo> blocks;
  llvm::DenseMap<const llvm::Value *, Slot> slots;
  std::vector<std::pair<Edge *, const llvm::BasicBlock *>> edges;
  /// Loads that are emitted with the select that takes them.
  llvm::DenseMap<const llvm::Value *, Site *> postponedLoads;
  Site *site = nullptr;
  std::string failure;
};

} // namespace pto::sim
