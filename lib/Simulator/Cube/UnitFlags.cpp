// The flag on each fractal of L0C, through which `mad` and the fixpipe hand results over without set_flag.
#include "Cube/Cube.h"

namespace pto::sim {

void useUnitFlags(const Call &call, unsigned mode, const ResultTile &tile) {
  constexpr unsigned checkOnly = 2, resultFractalBytes = fractalRows * resultRowBytes;
  if (mode < checkOnly)
    return;
  bool drains = call.site().pipe == Pipe::Fix;
  auto &flags = call.registers().cube.unitFlags;
  auto before = flags;
  for (uint64_t group = 0; group < tile.groups; ++group) {
    uint64_t start = tile.offset + group * tile.stride * resultRowBytes,
             end = start + tile.rows * resultRowBytes;
    for (uint64_t index = start / resultFractalBytes;
         index < flags.size() && index * resultFractalBytes < end; ++index) {
      if (before[index] != drains)
        call.report("unit-flag",
                    "the unit flag of " + call.describe({Space::L0C, index * resultFractalBytes}) +
                        (drains
                             ? " is clear: no earlier mad with check_and_set has published this result"
                             : " is set: no earlier store with check_and_clear has taken the last result"));
      if (mode != checkOnly)
        flags[index] = !drains;
    }
  }
}

} // namespace pto::sim
