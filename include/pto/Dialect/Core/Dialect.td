#ifndef PTO_DIALECT_TD
#define PTO_DIALECT_TD

include "mlir/IR/DialectBase.td"

def PTO_Dialect : Dialect {
  let name = "pto";
  let cppNamespace = "::pto";
  let summary = "Tile, logical vector and physical operations of the Ascend A5";
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Lets each group of ops register itself from its own source file.
    template <typename... Ops> void add() { addOperations<Ops...>(); }

    ::mlir::Type parseType(::mlir::DialectAsmParser &parser) const override;
    void printType(::mlir::Type type, ::mlir::DialectAsmPrinter &printer) const override;
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser, ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute, ::mlir::DialectAsmPrinter &printer) const override;
    /// Reads an op under another of its names, or explains a name that the dialect does not have.
    std::optional<ParseOpHook> getParseOperationHook(::llvm::StringRef name) const override;

  private:
    void registerTypes();
    void registerAttributes();
    void registerTileTypes();
    void registerTileAttributes();
  }];
}

#endif
