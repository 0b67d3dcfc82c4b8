#include "Loader/Decoder.h"

#include "Core/Signals.h"
#include "Debug/Host.h"
#include "Loader/ScopeLoops.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

namespace pto::sim {
namespace {

constexpr uint64_t largestAllocation = 1 << 28;

void moveBytes(Call call) { std::memcpy(call.out(), call.in(0), call.data<uint32_t>()); }

struct Warning {
  llvm::StringRef kind;
  std::string message;
};
void reportWarning(Call call) { call.report(call.data<Warning>().kind, call.data<Warning>().message); }

bool closesVectorScope(const llvm::Instruction &terminator) {
  const llvm::MDNode *loop = terminator.getMetadata(llvm::LLVMContext::MD_loop);
  return loop && terminator.getNumSuccessors() &&
         llvm::any_of(loop->operands(), [](const llvm::MDOperand &operand) {
           const auto *option = llvm::dyn_cast_or_null<llvm::MDNode>(operand.get());
           return option && option->getNumOperands() && option->getOperand(0).get() &&
                  option->getOperand(0).equalsStr("llvm.loop.aivector_scope");
         });
}

} // namespace

llvm::StringRef ModuleDecoder::intern(llvm::StringRef text) {
  auto [position, isNew] = interned.try_emplace(text);
  if (isNew)
    position->second = *code.keep(text.str());
  return position->second;
}

llvm::ArrayRef<Location> ModuleDecoder::callersFrom(const llvm::DILocation *call) {
  // The limit also ends a cycle, which only IR that was written by hand can have.
  constexpr size_t mostCallers = 16;
  auto [position, isNew] = callers.try_emplace(call);
  if (isNew) {
    std::vector<Location> chain;
    for (; call && chain.size() < mostCallers; call = call->getInlinedAt())
      chain.push_back({call->getFilename().str(), call->getLine(), call->getColumn()});
    position->second = *code.keep(std::move(chain));
  }
  return position->second;
}

static std::optional<NamedBuffer> readBuffer(const llvm::Metadata *metadata) {
  const auto *node = llvm::dyn_cast_or_null<llvm::MDNode>(metadata);
  const auto *name = node && node->getNumOperands()
                         ? llvm::dyn_cast_or_null<llvm::MDString>(node->getOperand(0).get())
                         : nullptr;
  if (!name)
    return std::nullopt;
  llvm::SmallVector<uint64_t> numbers;
  for (const llvm::MDOperand &operand : node->operands())
    if (const auto *number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand))
      numbers.push_back(number->getLimitedValue());
  return NamedBuffer::from(name->getString(), numbers);
}

llvm::ArrayRef<NamedBuffer> ModuleDecoder::buffersOf(const llvm::Instruction &instruction) {
  const llvm::MDNode *list = instruction.getMetadata(buffersKind);
  if (!list)
    return {};
  auto [position, isNew] = namedBuffers.try_emplace(list);
  if (isNew) {
    std::vector<NamedBuffer> buffers;
    for (const llvm::MDOperand &operand : list->operands())
      if (std::optional<NamedBuffer> buffer = readBuffer(operand.get()))
        buffers.push_back(std::move(*buffer));
    position->second = *code.keep(std::move(buffers));
  }
  return position->second;
}

llvm::Error ModuleDecoder::addGlobals() {
  auto unsupported = [&](const llvm::GlobalVariable &variable) {
    return llvm::createStringError(fileName + ": error: the simulator cannot set up the global '" +
                                   variable.getName() + "'");
  };
  std::vector<std::pair<const llvm::GlobalVariable *, size_t>> added;
  for (const llvm::GlobalVariable &variable : module.globals()) {
    if (variable.getName().starts_with("llvm."))
      continue;
    if (!variable.getValueType()->isSized() ||
        variable.getAddressSpace() > static_cast<unsigned>(Space::GM) ||
        layout.getTypeAllocSize(variable.getValueType()) > largestAllocation)
      return unsupported(variable);
    // The modules of a mixed kernel are linked together, so they share a visible global.
    size_t index = llvm::find_if(code.globals,
                                 [&](const Global &global) {
                                   return !variable.hasLocalLinkage() && global.name == variable.getName();
                                 }) -
                   code.globals.begin();
    if (index == code.globals.size()) {
      code.globals.push_back({variable.getName().str(), variable.getSection().str(),
                              std::vector<std::byte>(layout.getTypeAllocSize(variable.getValueType())),
                              variable.isConstant()});
      added.emplace_back(&variable, index);
    }
    globalAddresses[&variable] = addressOfBuffer(index);
  }
  for (auto [variable, index] : added)
    if (variable->hasInitializer() &&
        !writeConstant(variable->getInitializer(), code.globals[index].bytes.data(), true))
      return unsupported(*variable);
  return llvm::Error::success();
}

void ModuleDecoder::spreadCommunication() {
  std::vector<const llvm::Function *> work;
  for (auto [source, function] : functions)
    if (function->communicates)
      work.push_back(source);
  while (!work.empty()) {
    const llvm::Function *callee = work.back();
    work.pop_back();
    for (const llvm::User *user : callee->users())
      if (const auto *call = llvm::dyn_cast<llvm::CallInst>(user))
        if (!std::exchange(functions[call->getFunction()]->communicates, true))
          work.push_back(call->getFunction());
  }
}

llvm::Error ModuleDecoder::decode() {
  if (llvm::Error error = addGlobals())
    return error;
  for (const llvm::Function &source : module)
    if (!source.isDeclaration())
      functions[&source] = &code.functions.emplace_back(Function{.name = source.getName().str()});
  for (const llvm::Function &source : module)
    if (!source.isDeclaration())
      if (llvm::Error error = FunctionDecoder(*this, source).decode())
        return error;
  spreadCommunication();
  return llvm::Error::success();
}

void FunctionDecoder::reject(const llvm::Twine &message) {
  if (failure.empty())
    failure = (site->location().str() + ": error: " + message).str();
}

void FunctionDecoder::warn(llvm::StringRef kind, const llvm::Twine &message) {
  emit(reportWarning, 0, {}, Warning{kind, message.str()});
}

void FunctionDecoder::emitMove(Slot to, Span from) { emit(moveBytes, to, from.slot, from.bytes); }

Slot FunctionDecoder::allocate(uint64_t bytes) {
  uint64_t slot = llvm::alignTo(function.frameBytes, bytes >= vectorBytes ? 64 : 8);
  if (slot + bytes > largestAllocation) {
    reject("function '" + function.name + "' is too large to simulate");
    return 0;
  }
  function.frameBytes = slot + bytes;
  return slot;
}

std::optional<Slot> FunctionDecoder::aliasOf(const llvm::Value *value) {
  const auto *instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (!instruction || !instruction->getNumOperands())
    return std::nullopt;
  const llvm::Value *operand = instruction->getOperand(0);
  if (const auto *extract = llvm::dyn_cast<llvm::ExtractValueInst>(value);
      extract && isSupported(operand->getType()))
    return slotOf(operand) + memberOffset(operand->getType(), extract->getIndices());
  const llvm::Type *from = operand->getType(), *to = value->getType();
  bool widens =
      !to->isVectorTy() && laneBitsOf(to) >= laneBitsOf(from) &&
      llvm::isa<llvm::ZExtInst, llvm::IntToPtrInst, llvm::PtrToIntInst, llvm::AddrSpaceCastInst>(value);
  bool reinterprets = llvm::isa<llvm::BitCastInst>(value) && (laneBitsOf(from) == 1) == (laneBitsOf(to) == 1);
  if (widens || reinterprets || llvm::isa<llvm::FreezeInst>(value))
    return slotOf(operand);
  return std::nullopt;
}

Slot FunctionDecoder::slotOf(const llvm::Value *value) {
  // The placeholder ends the cycles of aliases that unreachable code may hold.
  if (auto [position, isNew] = slots.try_emplace(value, 0); !isNew)
    return position->second;
  if (!isSupported(value->getType())) {
    std::string type;
    llvm::raw_string_ostream(type) << *value->getType();
    reject("the simulator does not support values of type " + type);
    return 0;
  }
  std::optional<Slot> alias = aliasOf(value);
  auto bytes = static_cast<uint32_t>(slotBytesOf(value->getType()));
  Slot slot = alias ? *alias : allocate(slotBytesOf(value->getType()));
  if (const auto *constant = llvm::dyn_cast<llvm::Constant>(value); constant && failure.empty()) {
    function.constants.push_back({slot, bytes});
    function.constantBytes.resize(function.constantBytes.size() + bytes);
    if (!parent.writeConstant(constant, std::to_address(function.constantBytes.end() - bytes), false))
      reject("the simulator cannot evaluate a constant operand of this instruction");
  }
  return slots[value] = slot;
}

/// A scope is the loop whose latch carries the mark: the blocks that reach the latch without passing the
/// header.
void FunctionDecoder::findScopes() {
  for (const llvm::BasicBlock &latch : source) {
    const llvm::Instruction &terminator = *latch.getTerminator();
    if (!closesVectorScope(terminator))
      continue;
    auto scope = static_cast<uint32_t>(code.scopes.size());
    code.scopes.emplace_back();
    const llvm::BasicBlock *header = *llvm::min_element(
        llvm::successors(&latch), [&](const auto *a, const auto *b) { return blocks[a].id < blocks[b].id; });
    blocks[header].scope = scope;
    blocks[header].opensScope = true;
    for (llvm::SmallVector<const llvm::BasicBlock *> work{&latch}; !work.empty();)
      if (const llvm::BasicBlock *block = work.pop_back_val();
          std::exchange(blocks[block].scope, scope) != scope)
        llvm::append_range(work, llvm::predecessors(block));
  }
}

/// A phi has no line of its own, so it takes that of what follows.
static const llvm::DILocation *sourceLineOf(const llvm::Instruction &instruction) {
  if (!instruction.getFunction()->getSubprogram())
    return instruction.getDebugLoc();
  for (const llvm::Instruction *next = &instruction; next; next = next->getNextNode())
    if (const llvm::DILocation *location = next->getDebugLoc(); location && location->getLine())
      return location;
  return nullptr;
}

void FunctionDecoder::beginSite(const llvm::Instruction &instruction, unsigned line) {
  const BlockInfo &block = blocks[instruction.getParent()];
  site = &code.sites.emplace_back(Site{.id = static_cast<uint32_t>(code.sites.size()),
                                       .file = parent.fileName,
                                       .line = line,
                                       .basicBlock = block.id,
                                       .scope = block.scope,
                                       .pipe = block.scope ? Pipe::V : Pipe::S,
                                       .isDebug = isDebugAccess(instruction),
                                       .hasUsedResult = !instruction.use_empty(),
                                       .buffers = parent.buffersOf(instruction)});
  if (const llvm::DILocation *location = sourceLineOf(instruction); location && location->getLine()) {
    site->file = parent.intern(location->getFilename());
    site->line = location->getLine();
    site->column = location->getColumn();
    site->callers = parent.callersFrom(location->getInlinedAt());
  }
}

void FunctionDecoder::addInput(const llvm::Value *value) {
  if (!llvm::isa<llvm::Instruction, llvm::Argument>(value))
    return;
  site->inputs.push_back(spanOf(value));
  const auto *definition = llvm::dyn_cast<llvm::Instruction>(value);
  uint32_t home = definition ? blocks[definition->getParent()].scope : 0;
  if (home == site->scope)
    return;
  if (site->scope)
    code.scopes[site->scope].inputs.push_back(site->inputs.back());
  if (home)
    code.scopes[home].holdsScalarUnit = true;
}

void FunctionDecoder::describeValues(const llvm::Instruction &instruction) {
  for (const llvm::Value *operand : instruction.operands())
    addInput(operand);
  const llvm::Type *type = instruction.getType();
  if (type->isStructTy())
    for (auto [index, member] : llvm::enumerate(type->subtypes()))
      site->outputs.push_back({slotOf(&instruction) + memberOffset(type, static_cast<unsigned>(index)),
                               static_cast<uint32_t>(slotBytesOf(member))});
  else if (!type->isVoidTy())
    site->outputs.push_back(spanOf(&instruction));
  if (!site->scope)
    return;
  VectorScope &scope = code.scopes[site->scope];
  // The edge into the scope has set these before the scope starts.
  if (llvm::isa<llvm::PHINode>(instruction) && blocks[instruction.getParent()].opensScope)
    llvm::append_range(scope.inputs, site->outputs);
  const auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  bool setsRegister = site->pipe != Pipe::V && type->isVoidTy();
  scope.holdsScalarUnit |= setsRegister || llvm::isa<llvm::MemIntrinsic>(instruction) ||
                           (store && store->getPointerAddressSpace() == static_cast<unsigned>(Space::Stack));
}

void FunctionDecoder::decodeInstruction(const llvm::Instruction &instruction) {
  for (const llvm::Value *operand : instruction.operands())
    if (!isSupported(operand->getType()))
      slotOf(operand);
  slotOf(&instruction);
  if (!failure.empty() || llvm::isa<llvm::PHINode>(instruction) || aliasOf(&instruction))
    return;
  if (instruction.isTerminator())
    return decodeTerminator(instruction);
  if (decodeMemoryOp(instruction) || decodeArithmetic(instruction))
    return;
  if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction))
    return decodeCall(*call);
  reject(llvm::Twine("the simulator does not support this form of '") + instruction.getOpcodeName() + "'");
}

llvm::Error FunctionDecoder::decode() {
  for (const llvm::BasicBlock &block : source)
    blocks[&block] = {.id = code.basicBlocks++, .cost = static_cast<uint32_t>(block.size())};
  findScopes();
  ScopeLoops loops(source, [&](const llvm::BasicBlock *block) { return blocks[block].scope != 0; });
  llvm::ArrayRef<unsigned> lines;
  if (auto found = parent.lines.find(source.getName());
      found != parent.lines.end() && found->second.size() == source.getInstructionCount())
    lines = found->second;
  function.instructions.reserve(source.getInstructionCount() + 1);

  size_t position = 0;
  for (const llvm::BasicBlock &block : source) {
    blocks[&block].start = function.instructions.size();
    ScopeLoops::Loop loop = loops.around(&block);
    for (const llvm::Instruction &instruction : block) {
      beginSite(instruction, lines.empty() ? 0 : lines[position]);
      site->loop = loop.depth ? blocks[loop.header].id : 0;
      site->loopDepth = loop.depth;
      site->scalarWork = loops.workOf(instruction);
      if (position++ == 0)
        emitEntry();
      if (&instruction == &block.front() && blocks[&block].opensScope)
        emit(fenceVectorPipe, 0, {}, everyFence).control = true;
      decodeInstruction(instruction);
      if (!failure.empty())
        return llvm::createStringError(failure);
      describeValues(instruction);
    }
  }
  linkEdges();
  if (!failure.empty())
    return llvm::createStringError(failure);
  return llvm::Error::success();
}

} // namespace pto::sim
