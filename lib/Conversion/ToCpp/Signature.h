#pragma once

#include "Writer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pto::cpp {

/// A function's parameters as the source had them. Its tiles and views have become pointers and extents
/// since, but its callers in C++ pass the library's objects.
class Signature {
public:
  explicit Signature(mlir::func::FuncOp function);

  /// Refuses a function that C++ cannot have.
  mlir::LogicalResult check();
  bool takesObjects() const;
  /// From the result's type to the closing bracket. With a writer, the parameters have names, which it
  /// learns.
  std::string declare(Writer *writer);
  /// The arguments of a call that has these operands.
  std::string pass(Writer &writer, mlir::ValueRange operands);

private:
  std::string typeName(mlir::Type type);

  mlir::func::FuncOp function;
  mlir::FunctionType sourceType;
};

} // namespace pto::cpp
