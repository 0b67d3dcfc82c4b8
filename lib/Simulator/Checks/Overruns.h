// Finds an access that leaves the UB buffer that the source names. The bytes next to a buffer exist, so no
// other check objects.
#pragma once

#include "Machine.h"

namespace pto::sim {

/// A write is a finding at once. A load takes a whole register, so a read counts only if the twin shows that
/// the bytes outside matter.
void checkOverrun(const Call &call, Address address, size_t bytes, bool writes);

} // namespace pto::sim
