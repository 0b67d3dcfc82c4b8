#include "pto/Dialect/Attributes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/Dialect.h"
#include "llvm/ADT/TypeSwitch.h"

#include "pto/Dialect/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Attributes.cpp.inc"

void pto::PTODialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "pto/Dialect/Attributes.cpp.inc"
      >();
}

llvm::StringRef pto::shortKeyword(llvm::StringRef keyword) {
  if (keyword.consume_front("ROUND_") || keyword.consume_front("PART_"))
    return keyword;
  return llvm::StringSwitch<llvm::StringRef>(keyword)
      .Case("RS_ENABLE", "SAT")
      .Case("RS_DISABLE", "NOSAT")
      .Default(keyword);
}
