// Permutations that registers, masks, loads and stores share.
#pragma once

#include "Vector/Lanes.h"

namespace pto::sim {

/// Alternates `count` units of `a` with those of `b`.
template <typename Unit>
void interleave(void *__restrict result, const void *a, const void *b, unsigned count) {
  for (unsigned index = 0; index < count; ++index) {
    static_cast<Unit *>(result)[2 * index] = static_cast<const Unit *>(a)[index];
    static_cast<Unit *>(result)[2 * index + 1] = static_cast<const Unit *>(b)[index];
  }
}

/// The inverse of `interleave`.
template <typename Unit>
void deinterleave(void *__restrict even, void *__restrict odd, const void *source, unsigned count) {
  for (unsigned index = 0; index < count; ++index) {
    static_cast<Unit *>(even)[index] = static_cast<const Unit *>(source)[2 * index];
    static_cast<Unit *>(odd)[index] = static_cast<const Unit *>(source)[2 * index + 1];
  }
}

/// Extends or truncates each of as many lanes as a register has of the wider type.
template <typename From, typename To> void resizeLanes(void *__restrict result, const void *source) {
  for (unsigned lane = 0; lane < std::min(laneCount<From>, laneCount<To>); ++lane)
    static_cast<To *>(result)[lane] =
        static_cast<const From *>(source)[lane]; // NOLINT(bugprone-signed-char-misuse)
}

} // namespace pto::sim
