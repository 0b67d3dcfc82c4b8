// The fields of a `mad` and of a fixpipe store that also decide their order and their time.
#pragma once

#include "Cube/Cube.h"
#include "pto/Target/Cube.h"

namespace pto::sim {

struct MadShape {
  uint64_t m, k, n;
};

/// Of an instruction on PIPE_M, all of which are a `mad`.
inline MadShape shapeOfMad(const Call &call) {
  uint64_t control = call.arg(3);
  return {bitField(control, 0, 12), bitField(control, 12, 12), bitField(control, 24, 12)};
}

/// The cube keeps a `mad` behind the one before only if the result is large enough to fill its pipeline.
inline bool isSmallMad(const Call &call) {
  MadShape shape = shapeOfMad(call);
  return (shape.m / fractalRows) * (shape.n / resultColumns) < chip::selfOrderingFractals;
}

inline UnitFlagMode unitFlagModeOf(const Call &call) {
  const Site &site = call.site();
  if (site.pipe == Pipe::M)
    return static_cast<UnitFlagMode>(bitField(call.arg(3), 55, 2));
  bool storesResults = site.pipe == Pipe::Fix && site.intrinsic.contains(".FIX.L0C.");
  return storesResults ? static_cast<UnitFlagMode>(bitField(call.arg(3), 32, 2)) : UnitFlagMode::Off;
}

inline bool usesUnitFlags(const Call &call) { return unitFlagModeOf(call) >= UnitFlagMode::Check; }

} // namespace pto::sim
