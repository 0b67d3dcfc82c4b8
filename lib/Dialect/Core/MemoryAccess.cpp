#include "pto/Dialect/Core/MemoryAccess.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pto;

// The dialect's enums come from TableGen, so they repeat the chip's numbers.
template <typename A, typename B> static constexpr bool same(A a, B b) {
  return static_cast<unsigned>(a) == static_cast<unsigned>(b);
}
static_assert(same(Space::Local, chip::Memory::Stack) && same(Space::GM, chip::Memory::GM) &&
              same(Space::L1, chip::Memory::L1) && same(Space::L0A, chip::Memory::L0A) &&
              same(Space::L0B, chip::Memory::L0B) && same(Space::L0C, chip::Memory::L0C) &&
              same(Space::UB, chip::Memory::UB) && same(Space::Fixpipe, chip::Memory::Fixpipe) &&
              same(Space::Bias, chip::Memory::Bias));
static_assert(same(Pipe::S, chip::Pipe::S) && same(Pipe::V, chip::Pipe::V) && same(Pipe::M, chip::Pipe::M) &&
              same(Pipe::MTE1, chip::Pipe::MTE1) && same(Pipe::MTE2, chip::Pipe::MTE2) &&
              same(Pipe::MTE3, chip::Pipe::MTE3) && same(Pipe::All, chip::Pipe::All) &&
              same(Pipe::FIX, chip::Pipe::Fix));

Quantity::Quantity(Value value) : Quantity(ceilDiv(value, 1)) {}

Quantity Quantity::ceilDiv(Value value, int64_t divisor) {
  assert(divisor > 0);
  Quantity result;
  if (!value)
    return result;
  if (APInt bits; matchPattern(value, m_ConstantInt(&bits)) && bits.getBitWidth() <= 64) {
    int64_t number =
        bits.getBitWidth() < 32 ? static_cast<int64_t>(bits.getZExtValue()) : bits.getSExtValue();
    return number / divisor + (number % divisor > 0);
  }
  result.terms.push_back({1, {value, divisor}, {}});
  return result;
}

Quantity Quantity::unknown() {
  Quantity result;
  result.isKnown = false;
  return result;
}

Quantity &Quantity::operator+=(const Quantity &other) {
  if (!isKnown || !other.isKnown || llvm::AddOverflow(constant, other.constant, constant))
    return *this = unknown();
  llvm::append_range(terms, other.terms);
  return *this;
}

Quantity Quantity::times(const Quantity &other) const {
  Quantity product;
  if (!isKnown || !other.isKnown || llvm::MulOverflow(constant, other.constant, product.constant))
    return unknown();
  auto add = [&](Term term, int64_t factor) {
    product.isKnown &= !llvm::MulOverflow(term.scale, factor, term.scale);
    if (term.scale)
      product.terms.push_back(term);
  };
  for (const Term &term : other.terms)
    add(term, constant);
  for (const Term &term : terms) {
    add(term, other.constant);
    for (const Term &right : other.terms) {
      product.isKnown &= !term.second.value && !right.second.value;
      add({term.scale, term.first, right.first}, right.scale);
    }
  }
  return product.isKnown ? product : unknown();
}

static chip::Memory memoryBehind(Value pointer) {
  return memoryOf(cast<PtrType>(pointer.getType()).getSpace());
}

MemoryAccess MemoryAccess::read(chip::Memory memory, Value base, Quantity bytes) {
  bool isExact = bytes.isKnown;
  return {.reads = true, .memory = memory, .base = base, .bytes = std::move(bytes), .isExact = isExact};
}

MemoryAccess MemoryAccess::write(chip::Memory memory, Value base, Quantity bytes) {
  bool isExact = bytes.isKnown;
  return {.writes = true, .memory = memory, .base = base, .bytes = std::move(bytes), .isExact = isExact};
}

MemoryAccess MemoryAccess::read(Value pointer, Quantity bytes) {
  return read(memoryBehind(pointer), pointer, std::move(bytes));
}

MemoryAccess MemoryAccess::write(Value pointer, Quantity bytes) {
  return write(memoryBehind(pointer), pointer, std::move(bytes));
}

MemoryAccess MemoryAccess::update(Value pointer, Quantity bytes) {
  MemoryAccess access = write(pointer, std::move(bytes));
  access.reads = true;
  return access;
}

MemoryAccess MemoryAccess::anywhereIn(chip::Memory memory) {
  return {.reads = true, .writes = true, .memory = memory, .bytes = Quantity::unknown(), .isExact = false};
}

MemoryAccess &MemoryAccess::at(Quantity start) {
  isExact &= start.isKnown;
  offset = std::move(start);
  return *this;
}

MemoryAccess &MemoryAccess::repeated(Quantity count, Quantity stride) {
  isExact &= count.isKnown && stride.isKnown;
  levels.push_back({std::move(count), std::move(stride)});
  return *this;
}

MemoryAccess &MemoryAccess::partly() {
  isExact = false;
  return *this;
}

MemoryAccess &MemoryAccess::under(Value activeLanes, unsigned lanes) {
  mask = activeLanes;
  maskLanes = lanes;
  return *this;
}

MemoryAccess &MemoryAccess::indexedBy(Value vector, unsigned unitBytes) {
  indices = vector;
  indexBytes = unitBytes;
  return partly();
}

MemoryAccess &MemoryAccess::fromBlockStart() {
  reachesBlockStart = true;
  return *this;
}

MemoryAccess &MemoryAccess::toBlockEnd() {
  reachesBlockEnd = true;
  return *this;
}

MemoryAccess &MemoryAccess::inCopyLoops() {
  followsCopyLoops = true;
  return *this;
}

unsigned pto::pointeeBytes(Value pointer) {
  return elementBits(cast<PtrType>(pointer.getType()).getElementType()) / 8;
}

MemoryAccesses pto::copyWithGaps(Value source, Value destination, Value rows, Value length, Value sourceGap,
                                 Value destinationGap, unsigned unitBytes) {
  Quantity bytes = Quantity(length) * unitBytes;
  return {
      MemoryAccess::read(source, bytes).repeated(rows, bytes + Quantity(sourceGap) * unitBytes),
      MemoryAccess::write(destination, bytes).repeated(rows, bytes + Quantity(destinationGap) * unitBytes)};
}
