// The flag on each fractal of L0C, through which `mad` and the fixpipe hand results over without set_flag.
#include "Core/Signals.h"
#include "Cube/Cube.h"
#include "Timing/CoreTimer.h"

namespace pto::sim {
namespace {

constexpr unsigned resultFractalBytes = fractalRows * resultRowBytes;

void forEachFractal(const ResultTile &tile, llvm::function_ref<void(unsigned)> visit) {
  for (uint64_t group = 0; group < tile.groups; ++group) {
    uint64_t start = tile.offset + group * tile.stride * resultRowBytes;
    uint64_t end = std::min<uint64_t>(start + tile.rows * resultRowBytes, capacityOf(Space::L0C));
    for (uint64_t index = start / resultFractalBytes; index * resultFractalBytes < end; ++index)
      visit(index);
  }
}

} // namespace

void awaitUnitFlags(const Call &call, UnitFlagMode mode, const ResultTile &tile) {
  if (mode < UnitFlagMode::Check || call.isTwin())
    return;
  Core &core = call.core();
  bool drains = call.site().pipe == Pipe::Fix;
  forEachFractal(tile, [&](unsigned index) {
    if (call.registers().cube.unitFlags[index] != drains)
      call.report("unit-flag",
                  "the unit flag of " + call.describe({Space::L0C, uint64_t{index} * resultFractalBytes}) +
                      (drains ? " is clear: no earlier mad with check_and_set has published this result"
                              : " is set: no earlier store with check_and_clear has taken the last result"));
    if (auto flip = core.signals->unitFlags.find(index); flip != core.signals->unitFlags.end())
      core.order->receive(call.site().pipe, *flip->second);
    if (core.timer)
      core.timer->awaitUnitFlag(index);
  });
}

void flipUnitFlags(const Call &call, UnitFlagMode mode, const ResultTile &tile) {
  if (mode != UnitFlagMode::CheckAndFlip || call.isTwin())
    return;
  Core &core = call.core();
  Pipe pipe = call.site().pipe;
  auto guarantee = core.order ? std::make_shared<const Clock>(core.order->send(pipe)) : nullptr;
  forEachFractal(tile, [&](unsigned index) {
    call.registers().cube.unitFlags[index] = pipe != Pipe::Fix;
    if (guarantee)
      core.signals->unitFlags[index] = guarantee;
    if (core.timer)
      core.timer->work.flippedUnitFlags.push_back(index);
  });
}

} // namespace pto::sim
