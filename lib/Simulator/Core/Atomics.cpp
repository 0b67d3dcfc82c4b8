// `atom.OPERATION.{G,S}.TYPE`: a read-modify-write of GM or UB, from scalar code or from a SIMT thread.
#include "Checks/Checker.h"
#include "Intrinsics.h"
#include "Launch.h"
#include "Simt/Saturation.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace pto::sim {
namespace {

enum class Update : uint8_t { Add, Subtract, Max, Min, And, Or, Xor, Exchange, CompareAndSwap };
constexpr llvm::StringLiteral updateNames[] = {"ADD", "SUB", "MAX", "MIN", "AND", "OR", "XOR", "EXCH", "CAS"};

struct AtomicOp {
  Update update;
  Space space;
  Element type;
  uint8_t lanes;
};

bool isAbove(Element type, uint64_t a, uint64_t b) {
  if (isFloat(type))
    return decode(type, a) > decode(type, b);
  unsigned bits = isSignedInteger(type) ? bitsOf(type) : 0;
  return bits ? llvm::SignExtend64(a, bits) > llvm::SignExtend64(b, bits) : a > b;
}

uint64_t updateLane(const Call &call, Update update, Element type, uint64_t old, uint64_t given) {
  auto rounded = [&](double sum) {
    return encode(type, sum, Rounding::NearestEven, atomicSaturates(call, type));
  };
  switch (update) {
  case Update::Add:
    return isFloat(type) ? rounded(decode(type, old) + decode(type, given)) : old + given;
  case Update::Subtract:
    return isFloat(type) ? rounded(decode(type, old) - decode(type, given)) : old - given;
  case Update::Max:
    return isAbove(type, given, old) || std::isnan(decode(type, given)) ? given : old;
  case Update::Min:
    return isAbove(type, old, given) || std::isnan(decode(type, given)) ? given : old;
  case Update::And:
    return old & given;
  case Update::Or:
    return old | given;
  case Update::Xor:
    return old ^ given;
  default:
    return given;
  }
}

uint64_t updateLanes(const Call &call, const AtomicOp &op, uint64_t old, uint64_t given) {
  uint64_t result = 0, lane = llvm::maxUIntN(bitsOf(op.type));
  for (unsigned shift = 0; shift < op.lanes * bitsOf(op.type); shift += bitsOf(op.type))
    result |= (updateLane(call, op.update, op.type, old >> shift & lane, given >> shift & lane) & lane)
              << shift;
  return result;
}

/// A 16-bit element is updated by a compare-and-swap of the word around it, and that word may end two bytes
/// after the buffer. A device's buffers are padded, so this is no fault if those bytes stay as they are.
bool swapsLastHalfWord(const Call &call, const AtomicOp &op) {
  if (op.update != Update::CompareAndSwap || op.space != Space::GM || bitsOf(op.type) != 32 ||
      (call.arg(1) ^ call.arg(2)) >> 16)
    return false;
  llvm::ArrayRef<Buffer> buffers = call.core().launch.buffers;
  uint64_t address = call.core().launch.fromHost(call.arg(0)), index = nearestBuffer(address);
  return index < buffers.size() && address + 2 == addressOfBuffer(index) + buffers[index].bytes.size();
}

void runAtomic(Call call) {
  const auto &op = call.data<AtomicOp>();
  Address address{op.space, call.arg(0)};
  unsigned bytes = op.lanes * bytesOf(op.type);
  call.checkAlignment(address, bytes);
  if (swapsLastHalfWord(call, op))
    bytes = 2;
  uint64_t old = 0;
  call.read(address, &old, bytes, Path::Atomic);
  *call.out<uint64_t>() = old;
  bool compares = op.update == Update::CompareAndSwap;
  if (compares && old != call.arg(1))
    return;
  uint64_t updated = compares ? call.arg(2) : updateLanes(call, op, old, call.arg(1));
  call.write(address, &updated, bytes, Path::Atomic);
}

void defineAtomic(Binder &binder) {
  if (binder.suffix.size() != 3 || (binder.suffix[1] != "G" && binder.suffix[1] != "S"))
    return;
  const auto *name = llvm::find(updateNames, binder.suffix[0]);
  llvm::StringRef typeName = binder.suffix[2];
  bool isPair = typeName.consume_back("x2"), isGlobal = binder.suffix[1] == "G";
  std::optional<Element> type = parseElement(typeName);
  if (name == std::end(updateNames) || !type || bitsOf(*type) < 16 || (isPair && bitsOf(*type) != 16))
    return;
  AtomicOp op{static_cast<Update>(name - updateNames), isGlobal ? Space::GM : Space::UB, *type,
              static_cast<uint8_t>(1 + isPair)};
  if (!binder.expect(std::string(isGlobal ? "s:1" : "s:6") +
                     (op.update == Update::CompareAndSwap ? "sss" : "ss")))
    return;
  if (bitsOf(op.type) == 16 && !isPair && op.update <= Update::Min && !binder.call.use_empty())
    binder.warn("unsupported-op",
                "the A5 does not return the right old value from an atomic on one 16-bit float");
  binder.isControl();
  if (binder.site.hasUsedResult)
    binder.usesResultOfAtomic();
  // The lock of a print ring is never held while its core waits for another block.
  if (isGlobal && !binder.site.isDebug)
    binder.communicates();
  binder.bind(runAtomic, op);
}

} // namespace

void Call::writeWithAtomicMode(Address to, const void *from, size_t bytes) const {
  constexpr Element types[] = {Element::F32, Element::F16, Element::S16,
                               Element::S32, Element::S8,  Element::BF16};
  constexpr Update updates[] = {Update::Add, Update::Max, Update::Min};
  unsigned mode = bitField(registers().ctrl, 6, 3), operation = bitField(registers().ctrl, 9, 2);
  if (!mode)
    return write(to, from, bytes);
  if (mode > std::size(types) || operation >= std::size(updates))
    return fail("bad-operand", "CTRL holds no valid atomic mode: type " + llvm::Twine(mode) + ", operation " +
                                   llvm::Twine(operation));
  Element type = types[mode - 1];
  unsigned width = bytesOf(type);
  checkAlignment(to, width);
  if (Checker *checker = core().cluster.checker.get())
    checker->twin.noteGlobalWrite(to.offset, static_cast<const std::byte *>(from), bytes);
  if (isTwin())
    return;
  llvm::SmallVector<std::byte, 1024> merged(bytes);
  read(to, merged.data(), bytes, Path::Atomic);
  for (size_t at = 0; at + width <= bytes; at += width) {
    uint64_t old = 0, given = 0;
    std::memcpy(&old, &merged[at], width);
    std::memcpy(&given, static_cast<const std::byte *>(from) + at, width);
    uint64_t updated = updateLane(*this, updates[operation], type, old, given);
    std::memcpy(&merged[at], &updated, width);
  }
  write(to, merged.data(), bytes, Path::Atomic);
}

void addAtomics(IntrinsicTable &table) { table.addFamily("atom", "*", Pipe::S, defineAtomic); }

} // namespace pto::sim
