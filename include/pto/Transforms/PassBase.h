// What the classes that PassBase.td generates need.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "pto/Dialect/Core/Dialect.h"
