#include "pto/Dialect/Core/Attributes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/Core/Dialect.h"
#include "pto/Dialect/Tile/TileAttributes.h"
#include "llvm/ADT/TypeSwitch.h"

#include "pto/Dialect/Core/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Core/Attributes.cpp.inc"

void pto::PTODialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "pto/Dialect/Core/Attributes.cpp.inc"
      >();
}

mlir::Attribute pto::PTODialect::parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const {
  llvm::SMLoc location = parser.getCurrentLocation();
  llvm::StringRef mnemonic, tileOp;
  mlir::Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value() ||
      parseTileAttribute(parser, mnemonic, attribute).has_value())
    return attribute;
  if (mnemonic != "pipe_event_type" && mnemonic != "sync_op_type") {
    parser.emitError(location) << "unknown attribute '#pto." << mnemonic << "'";
    return {};
  }
  if (parser.parseLess() || parser.parseKeyword(&tileOp) || parser.parseGreater())
    return {};
  if (std::optional<Pipe> pipe = symbolizePipe(pipeOfTileOp(tileOp)))
    return PipeAttr::get(getContext(), *pipe);
  parser.emitError(location) << "no pipe goes by the name '" << tileOp << "'";
  return {};
}

void pto::PTODialect::printAttribute(mlir::Attribute attribute, mlir::DialectAsmPrinter &printer) const {
  if (mlir::failed(generatedAttributePrinter(attribute, printer)))
    (void)printTileAttribute(attribute, printer);
}

llvm::StringRef pto::pipeOfTileOp(llvm::StringRef name) {
  return llvm::StringSwitch<llvm::StringRef>(name)
      .Case("TLOAD", "PIPE_MTE2")
      .Case("TSTORE_VEC", "PIPE_MTE3")
      .Case("TMATMUL", "PIPE_M")
      .Cases("TMOV_M2L", "TMOV_M2B", "PIPE_MTE1")
      .Cases("TSTORE_ACC", "TMOV_M2S", "TMOV_V2M", "PIPE_FIX")
      .Cases("TVEC", "TVECWAIT_EVENT", "TMOV_M2V", "PIPE_V")
      .Default(name);
}

llvm::StringRef pto::shortKeyword(llvm::StringRef keyword) {
  if (keyword.consume_front("ROUND_") || keyword.consume_front("PART_"))
    return keyword;
  return llvm::StringSwitch<llvm::StringRef>(keyword)
      .Case("RS_ENABLE", "SAT")
      .Case("RS_DISABLE", "NOSAT")
      .Default(keyword);
}
