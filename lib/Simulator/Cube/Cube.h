// What the cube core's instructions share. docs/reference/cube.md describes the layouts.
#pragma once

#include "Intrinsics.h"

namespace pto::sim {

/// A fractal of an operand is 16 rows of one block. A fractal of L0C is 16 rows of 16 32-bit results.
constexpr unsigned fractalRows = 16, fractalBytes = fractalRows * blockBytes;
constexpr unsigned resultColumns = 16, resultRowBytes = 4 * resultColumns;

/// An operand's scales lie at its own address divided by this.
constexpr unsigned scaleAddressRatio = 16;

/// The fixpipe buffer has a bank of scales, and then a bank of ReLU slopes.
constexpr unsigned fixpipeBankBytes = 4096;

/// The bits of CTRL that the cube and the fixpipe read.
enum class ControlBit : uint8_t {
  HiF8 = 45,
  Tf32 = 46,
  Tf32RoundsAway = 47,
  NoSaturation = Registers::noSaturationBit,
  KeepsNaN = 50
};
inline bool isSet(const Call &call, ControlBit bit) {
  return bitField(call.registers().ctrl, static_cast<unsigned>(bit), 1);
}

/// Part of L0C: `groups` groups of 16 columns and `rows` rows, each `stride` rows after the one before.
struct ResultTile {
  uint64_t offset, rows, groups, stride;
};

enum class UnitFlagMode : uint8_t { Off = 0, Check = 2, CheckAndFlip = 3 };

/// Before an access to `tile`: a `mad` needs its unit flags clear, and the fixpipe needs them set.
void awaitUnitFlags(const Call &call, UnitFlagMode mode, const ResultTile &tile);
/// After the access: hands `tile` to the other pipe.
void flipUnitFlags(const Call &call, UnitFlagMode mode, const ResultTile &tile);

} // namespace pto::sim
