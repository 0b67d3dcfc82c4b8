// Branches, calls and returns.
#include "Checks/Checker.h"
#include "Core/PipeQueues.h"
#include "HybridRounding.h"
#include "Loader/Decoder.h"
#include "Simt/SimtUnit.h"
#include "Timing/CoreTimer.h"
#include "pto/Toolchain/HIVMText.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicInst.h"

namespace pto::sim {

/// Whether a twin or a timer must see each of its instructions.
static bool isObserved(const Thread &thread) { return thread.twinFrame || thread.core.timer; }

/// A jump to a block, with the copies that its phis stand for.
struct Edge {
  struct Move {
    Slot to;
    Span from;
  };
  const Instruction *target = nullptr;
  uint32_t basicBlock = 0, cost = 0;
  llvm::SmallVector<Move, 2> moves;

  PTO_INLINE void copy(std::byte *frame) const {
    for (const Move &move : moves) {
      if (move.from.bytes == 8)
        std::memcpy(frame + move.to, frame + move.from.slot, 8);
      else if (move.from.bytes == vectorBytes)
        std::memcpy(frame + move.to, frame + move.from.slot, vectorBytes);
      else
        std::memcpy(frame + move.to, frame + move.from.slot, move.from.bytes);
    }
  }

  [[gnu::noinline]] void tellObservers(Thread &thread) const {
    if (thread.twinFrame)
      copy(thread.twinFrame);
    if (CoreTimer *timer = thread.core.timer.get())
      for (const Move &move : moves)
        timer->rename(move.to, move.from);
  }

  [[gnu::noinline]] void tellScopeOrder(Thread &thread) const {
    if (!target->site->scope)
      return;
    ScopeOrder &order = thread.core.cluster.checker->scopeOrderOf(thread.core);
    for (const Move &move : moves)
      order.rename(move.to, move.from);
  }

  PTO_INLINE void follow(Thread &thread) const {
    if (!moves.empty()) {
      copy(thread.frame);
      if (thread.core.order)
        tellScopeOrder(thread);
      if (isObserved(thread))
        tellObservers(thread);
    }
    thread.next = target;
    thread.enterBlock(basicBlock, cost);
  }
};

/// The thread that runs the scope follows this edge too, and counts the block that it leads to.
void skipScope(Thread &thread, const Edge &exit) {
  exit.copy(thread.frame);
  if (thread.twinFrame)
    exit.copy(thread.twinFrame);
  thread.next = exit.target;
}

namespace {

struct Switch {
  /// The default comes last.
  std::vector<Edge> edges;
  std::vector<uint64_t> values;
};

struct Callee {
  const Function *function;
  std::vector<Span> arguments;
};

void countEntry(Call call) { call.thread.enterBlock(call.site().basicBlock, call.data<uint32_t>()); }
void jump(Call call) { call.data<const Edge *>()->follow(call.thread); }

void checkCondition(const Call &call) {
  if (call.thread.twinFrame)
    call.core().cluster.checker->twin.checkCondition(call);
}

PTO_INLINE void takeBranch(Call call) {
  const Edge *edges = call.data<const Edge *>();
  if (call.arg(0))
    edges[0].follow(call.thread);
  else
    edges[1].follow(call.thread);
}

void branch(Call call) {
  checkCondition(call);
  takeBranch(call);
}

/// A jump to a block that starts with a comparison, as a loop's header does. It saves two turns of the
/// interpreter if a branch follows.
PTO_INLINE void jumpAndTest(Call call) {
  Thread &thread = call.thread;
  call.data<const Edge *>()->follow(thread);
  const Instruction *test = thread.next;
  if (thread.state != Thread::State::Running || isObserved(thread) || test->control || test[1].run != branch)
    return;
  test->run({thread, *test});
  takeBranch({thread, test[1]});
}

void branchOnValue(Call call) {
  checkCondition(call);
  const Switch &cases = *call.data<const Switch *>();
  cases.edges[llvm::find(cases.values, call.arg(0)) - cases.values.begin()].follow(call.thread);
}

void callFunction(Call call) {
  const auto &callee = call.data<Callee>();
  const std::byte *caller = call.thread.frame, *twinCaller = call.thread.twinFrame;
  call.thread.enter(*callee.function, call.instruction.results[0]);
  for (auto [parameter, argument] : llvm::zip_equal(callee.function->parameters, callee.arguments)) {
    std::memcpy(call.thread.frame + parameter.slot, caller + argument.slot, argument.bytes);
    if (twinCaller)
      std::memcpy(call.thread.twinFrame + parameter.slot, twinCaller + argument.slot, argument.bytes);
  }
}

void returnFromFunction(Call call) { call.thread.leave(call.data<Span>()); }
void reachUnreachable(Call call) { call.fail("trap", "the kernel reached code that is marked unreachable"); }

char letterOf(const llvm::Type *type) {
  if (type->isPointerTy())
    return static_cast<char>('0' + std::min(type->getPointerAddressSpace(), 9U));
  uint64_t bytes = type->isStructTy() ? 0 : slotBytesOf(type);
  if (bytes == vectorBytes)
    return laneBitsOf(type) == 1 ? 'M' : 'V';
  return bytes == blockBytes ? 'A' : bytes == 8 ? 's' : '?';
}

llvm::SmallVector<llvm::Type *, 3> resultTypesOf(const llvm::CallInst &call) {
  llvm::Type *type = call.getType();
  if (type->isStructTy())
    return llvm::SmallVector<llvm::Type *, 3>(type->subtypes());
  return llvm::SmallVector<llvm::Type *, 3>(type->isVoidTy() ? 0 : 1, type);
}

} // namespace

void FunctionDecoder::emitEntry() {
  for (const llvm::Argument &argument : source.args())
    function.parameters.push_back(spanOf(&argument));
  emit(countEntry, 0, {}, blocks[&source.getEntryBlock()].cost).control = true;
}

Edge FunctionDecoder::makeEdge(const llvm::BasicBlock *from, const llvm::BasicBlock *to) {
  Edge edge{.basicBlock = blocks[to].id, .cost = blocks[to].cost};
  // Phis change all at once, so a value that an earlier copy overwrites is first set aside.
  llvm::SmallVector<Edge::Move> copies;
  for (const llvm::PHINode &phi : to->phis()) {
    Edge::Move copy{slotOf(&phi), spanOf(phi.getIncomingValueForBlock(from))};
    if (copy.to == copy.from.slot)
      continue;
    if (llvm::any_of(copies, [&](const Edge::Move &earlier) {
          return copy.from.slot - earlier.to < earlier.from.bytes;
        })) {
      edge.moves.push_back({allocate(copy.from.bytes), copy.from});
      copy.from.slot = edge.moves.back().to;
    }
    copies.push_back(copy);
  }
  edge.moves.append(copies);
  return edge;
}

void FunctionDecoder::linkEdges() {
  for (auto [edge, target] : edges)
    edge->target = &function.instructions[blocks[target].start];
  for (const auto &[block, info] : blocks)
    if (info.opensScope) {
      VectorScope &scope = code.scopes[info.scope];
      scope.entry = &function.instructions[info.start];
      scope.holdsScalarUnit |= !scope.exit;
    }
}

void FunctionDecoder::decodeTerminator(const llvm::Instruction &terminator) {
  if (source.getCallingConv() == simtEntryConvention && closesLoopWithExchange(*terminator.getParent()))
    emit(joinLanes).control = true;
  auto fill = [&](Edge &edge, const llvm::BasicBlock *target) {
    edge = makeEdge(terminator.getParent(), target);
    edges.emplace_back(&edge, target);
    if (site->scope && blocks[target].scope != site->scope) {
      VectorScope &scope = code.scopes[site->scope];
      scope.holdsScalarUnit |= std::exchange(scope.exit, &edge) != nullptr;
    }
  };
  if (const auto *br = llvm::dyn_cast<llvm::BranchInst>(&terminator)) {
    Edge *both = code.keep(std::array<Edge, 2>())->data();
    for (unsigned index = 0; index < br->getNumSuccessors(); ++index)
      fill(both[index], br->getSuccessor(index));
    if (br->isConditional())
      emit(branch, 0, slotOf(br->getCondition()), both);
    else
      emit(llvm::isa<llvm::ICmpInst>(br->getSuccessor(0)->getFirstNonPHI()) ? forHost<jumpAndTest>() : jump,
           0, {}, both);
  } else if (const auto *multiway = llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
    Switch *cases = code.keep(Switch{std::vector<Edge>(multiway->getNumCases() + 1)});
    for (auto item : multiway->cases()) {
      fill(cases->edges[item.getCaseIndex()], item.getCaseSuccessor());
      cases->values.push_back(item.getCaseValue()->getZExtValue());
    }
    fill(cases->edges.back(), multiway->getDefaultDest());
    emit(branchOnValue, 0, slotOf(multiway->getCondition()), cases);
  } else if (const auto *ret = llvm::dyn_cast<llvm::ReturnInst>(&terminator)) {
    emit(returnFromFunction, 0, {}, ret->getReturnValue() ? spanOf(ret->getReturnValue()) : Span());
  } else if (llvm::isa<llvm::UnreachableInst>(terminator)) {
    emit(reachUnreachable);
  } else {
    return reject(llvm::Twine("the simulator does not support '") + terminator.getOpcodeName() + "'");
  }
  function.instructions.back().control = true;
}

void FunctionDecoder::decodeCall(const llvm::CallInst &call) {
  if (call.isInlineAsm())
    return decodeIntrinsic(call, IntrinsicTable::inlineAssembly);
  const llvm::Function *callee = call.getCalledFunction();
  if (!callee)
    return reject("a kernel can call only a named function, with the types that it was declared with");
  llvm::StringRef name = callee->getName();
  if (name.consume_front("llvm.hivm.")) {
    site->intrinsic = parent.intern(callee->getName());
    return decodeIntrinsic(call, name);
  }
  if (name == "llvm.trap")
    return decodeIntrinsic(call, "TRAP");
  if (const auto *hint = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
      hint && hint->isAssumeLikeIntrinsic() && call.use_empty())
    return;
  if (callee->isIntrinsic())
    return reject("unknown intrinsic '" + name + "'");
  if (callee->isDeclaration() || callee->isVarArg())
    return reject("call to '" + name +
                  "', which the program does not define with a fixed list of parameters");
  if (callee->getCallingConv() == simtEntryConvention)
    return decodeIntrinsic(call, IntrinsicTable::simtLaunch);
  Callee target{parent.functions.lookup(callee)};
  for (const llvm::Value *argument : call.args())
    target.arguments.push_back(spanOf(argument));
  emit(callFunction, slotOf(&call), {}, std::move(target)).control = true;
}

void FunctionDecoder::decodeIntrinsic(const llvm::CallInst &call, llvm::StringRef name) {
  Instruction instruction{.site = site};
  Binder binder(*this, code, call, *site, instruction);
  for (unsigned index = 0; index < std::min<size_t>(call.arg_size(), instruction.args.size()); ++index)
    instruction.args[index] = binder.argSpan(index).slot;
  for (unsigned index = 0; index < std::min(resultTypesOf(call).size(), instruction.results.size()); ++index)
    instruction.results[index] = binder.resultSpan(index).slot;
  instruction.resultBytes = std::min<uint64_t>(slotBytesOf(call.getType()), UINT16_MAX);
  IntrinsicTable::get().define(name, binder);
  if (!instruction.run && site->intrinsic.empty())
    reject("the simulator does not support this use of '" + name + "'");
  else if (!instruction.run)
    reject("unknown intrinsic '" + site->intrinsic + "'");
  function.instructions.push_back(instruction);
}

bool Binder::expect(llvm::StringRef signature) {
  std::string actual;
  for (const llvm::Type *type : resultTypesOf(call))
    actual += letterOf(type);
  actual += ':';
  for (const llvm::Value *argument : call.args())
    actual += letterOf(argument->getType());
  site.signature = decoder.parent.intern(actual);
  auto fits = [](char wanted, char got) {
    return wanted == got || (wanted == 's' && got >= '0' && got <= '9');
  };
  if (signature == "*" || std::ranges::equal(signature, actual, fits))
    return true;
  reject("'llvm.hivm." + name + "' is called with the wrong operand or result types");
  return false;
}

void Binder::reject(const llvm::Twine &message) { decoder.reject(message); }
void Binder::warn(llvm::StringRef kind, const llvm::Twine &message) { decoder.warn(kind, message); }
void Binder::usesResultOfAtomic() { decoder.code.usesResultOfAtomic = true; }
void Binder::communicates() { decoder.function.communicates = true; }

void Binder::outsideScopesOnly() {
  if (site.scope)
    warn("in-vector-scope",
         "Bisheng cannot compile '" + site.intrinsic + "' inside a vector scope; move it outside");
}

unsigned Binder::argCount() const { return call.arg_size(); }

std::optional<uint64_t> Binder::constant(unsigned index) const {
  const auto *value = llvm::dyn_cast<llvm::Constant>(call.getArgOperand(index));
  return value ? decoder.parent.evaluate(value) : std::nullopt;
}

std::optional<uint64_t> Binder::immediate(unsigned index) {
  std::optional<uint64_t> bits = constant(index);
  if (!bits)
    reject("operand " + llvm::Twine(index + 1) + " of '" + site.intrinsic + "' must be a constant");
  return bits;
}

Rounding Binder::rounding(unsigned index) {
  uint64_t mode = immediate(index).value_or(0);
  if (mode > hybridMode)
    reject("'" + site.intrinsic + "' has no rounding mode " + llvm::Twine(mode));
  return mode >= hybridMode ? Rounding::NearestAway : static_cast<Rounding>(mode);
}

Span Binder::argSpan(unsigned index) const { return decoder.spanOf(call.getArgOperand(index)); }

Span Binder::resultSpan(unsigned index) const {
  const llvm::Type *type = call.getType();
  if (!type->isStructTy())
    return decoder.spanOf(&call);
  return {decoder.slotOf(&call) + memberOffset(type, index),
          static_cast<uint32_t>(slotBytesOf(type->getContainedType(index)))};
}

const Function &Binder::callee() const { return *decoder.parent.functions.lookup(call.getCalledFunction()); }

} // namespace pto::sim
