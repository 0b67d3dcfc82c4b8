#pragma once

#include "pto/Simulator/Numbers.h"

#include <string>

namespace pto::sim {

/// The shortest decimal that reads back as the same f32, f64 or integer.
std::string formatElement(Element type, uint64_t bits);

} // namespace pto::sim
