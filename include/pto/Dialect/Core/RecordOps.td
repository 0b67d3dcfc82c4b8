// Records of scalars that are changed in place. The pass pto-expand-structs makes a local buffer of each field.
include "pto/Dialect/Core/Base.td"

def DeclareStructOp : PTO_Op<"declare_struct", "A struct on the stack, with its fields not yet set"> {
  let manual = "none";
  let results = (outs Res<PTO_Struct, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$record);
  let assemblyFormat = "attr-dict `->` qualified(type($record))";
}

class PTO_FieldOp<string mnemonic, string text> : PTO_Op<mnemonic, text> {
  let manual = "none";
  let description = "The path has one field number for each level of nested structs.";
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyField(*this, getRecord(), getPath(), getValue()); }
  }];
}

def StructGetOp : PTO_FieldOp<"struct_get", "Reads a scalar field"> {
  let arguments = (ins Arg<PTO_Struct, "", [MemRead]>:$record, DenseI64ArrayAttr:$path);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$record `` $path attr-dict `:` qualified(type($record)) `->` type($value)";
}

def StructSetOp : PTO_FieldOp<"struct_set", "Writes a scalar field"> {
  let arguments = (ins Arg<PTO_Struct, "", [MemWrite]>:$record, DenseI64ArrayAttr:$path, AnyType:$value);
  let assemblyFormat = "$record `` $path `,` $value attr-dict `:` qualified(type($record)) `,` type($value)";
}
