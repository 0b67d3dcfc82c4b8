#include "IdLoad.h"

using namespace pto;
using namespace pto::sync;

/// Lending stops short of the last ids, which the sequence needs for flags of its own.
static constexpr unsigned idsKeptBack = 3;

IdLoad::IdLoad(Sequence &sequence, Step &owner, bool mayLend, const SourceOrder &source)
    : owner(owner), source(source), positions(sequence.gaps.size() + sequence.steps.size()) {
  ByPipe<ByPipe<unsigned>> lent{};
  for (auto [index, step] : llvm::enumerate(sequence.steps)) {
    if (step.bodies.empty())
      continue;
    for (Pipe from : allPipes)
      for (Pipe to : allPipes)
        if (unsigned inside = step.idsInside[from][to])
          raise(pairs[from][to], 2 * index + 1, inside);
    for (Handover *flag : step.lent)
      lent[flag->from][flag->to] += flag->distance;
  }

  ByPipe<ByPipe<bool>> passesOn{};
  for (Pipe from : allPipes)
    for (Pipe to : allPipes)
      passesOn[from][to] =
          mayLend && lent[from][to] + pairs[from][to].peak + idsKeptBack <= source.freeIds(from, to);

  for (auto [index, step] : llvm::enumerate(sequence.steps)) {
    for (Handover *flag : std::exchange(step.lent, {})) {
      Pair &pair = pairs[flag->from][flag->to];
      if (passesOn[flag->from][flag->to]) {
        step.lent.push_back(flag);
        owner.lent.push_back(flag);
        pair.throughout += flag->distance;
      } else {
        step.primed.push_back(flag);
        raise(pair, 2 * index + 1, flag->distance);
      }
    }
  }
}

void IdLoad::raise(Pair &pair, unsigned position, unsigned count) const {
  pair.local.resize(positions);
  pair.local[position] += count;
  pair.peak = std::max<unsigned>(pair.peak, pair.local[position]);
}

std::optional<unsigned> IdLoad::takeUpTo(Pipe from, Pipe to, unsigned earliest, unsigned waitGap) {
  Pair &pair = pairs[from][to];
  pair.local.resize(positions);
  auto isFull = [&](unsigned position) {
    return pair.local[position] + pair.throughout >= source.freeIds(from, to);
  };
  if (isFull(2 * waitGap))
    return std::nullopt;
  unsigned setGap = waitGap;
  while (setGap > earliest && !isFull(2 * setGap - 1) && !isFull(2 * setGap - 2))
    --setGap;
  for (unsigned position = 2 * setGap; position <= 2 * waitGap; ++position)
    raise(pair, position, 1);
  return setGap;
}

unsigned IdLoad::takeThroughout(Pipe from, Pipe to, unsigned count) {
  Pair &pair = pairs[from][to];
  count = std::min(count, source.freeIds(from, to) - pair.peak - pair.throughout);
  pair.throughout += count;
  return count;
}

void IdLoad::finish() {
  for (Handover *flag : owner.lent)
    pairs[flag->from][flag->to].throughout -= flag->distance;
  for (Pipe from : allPipes)
    for (Pipe to : allPipes) {
      const Pair &pair = pairs[from][to];
      owner.idsInside[from][to] = std::max<unsigned>(owner.idsInside[from][to], pair.peak + pair.throughout);
    }
}
