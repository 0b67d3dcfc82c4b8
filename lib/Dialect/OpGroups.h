// Each NameOps.cpp registers the ops of its NameOps.td.
#pragma once

#include "pto/Dialect/Core/Dialect.h"

namespace pto {

void registerArithmeticOps(PTODialect &dialect);
void registerAxisOps(PTODialect &dialect);
void registerCommOps(PTODialect &dialect);
void registerCompositeOps(PTODialect &dialect);
void registerConversionOps(PTODialect &dialect);
void registerCubeComputeOps(PTODialect &dialect);
void registerCubeLoadOps(PTODialect &dialect);
void registerCubeStoreOps(PTODialect &dialect);
void registerDebugOps(PTODialect &dialect);
void registerDMAOps(PTODialect &dialect);
void registerElementwiseOps(PTODialect &dialect);
void registerHandleOps(PTODialect &dialect);
void registerIndexingOps(PTODialect &dialect);
void registerLoadStoreOps(PTODialect &dialect);
void registerMatrixOps(PTODialect &dialect);
void registerMoveOps(PTODialect &dialect);
void registerPipeOps(PTODialect &dialect);
void registerPredicateOps(PTODialect &dialect);
void registerRecordOps(PTODialect &dialect);
void registerReductionOps(PTODialect &dialect);
void registerScalarOps(PTODialect &dialect);
void registerShuffleOps(PTODialect &dialect);
void registerSimtMathOps(PTODialect &dialect);
void registerSimtMemoryOps(PTODialect &dialect);
void registerSimtOps(PTODialect &dialect);
void registerStructureOps(PTODialect &dialect);
void registerSyncOps(PTODialect &dialect);
void registerVMIOps(PTODialect &dialect);

} // namespace pto
