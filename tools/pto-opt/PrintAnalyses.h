#pragma once

namespace pto {

/// Registers `--pto-test-print=analysis=NAME`, which gives an analysis as remarks so that it can be tested
/// alone.
void registerAnalysisPrinter();

} // namespace pto
