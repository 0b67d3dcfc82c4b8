// Structs and arrays of scalars that are changed in place. The pass pto-expand-structs makes local buffers of them.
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

class PTO_DeclareArrayOp<string mnemonic, string text, Type type> : PTO_Op<mnemonic, text> {
  let manual = "none";
  let results = (outs Res<type, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$array);
  let assemblyFormat = "attr-dict `->` qualified(type($array))";
}

def DeclareLocalArrayOp : PTO_DeclareArrayOp<"declare_local_array", "An array on the stack, with its elements not yet set", PTO_LocalArray>;
def DeclareEventIdArrayOp : PTO_DeclareArrayOp<"declare_eventid_array", "An array of event ids on the stack, not yet set", PTO_EventIdArray>;

class PTO_ElementOp<string mnemonic, string text> : PTO_Op<mnemonic, text> {
  let manual = "none";
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyArrayAccess(*this, getArray().getType(), getIndices(), getValue()); }
  }];
}

def LocalArrayGetOp : PTO_ElementOp<"local_array_get", "Reads an element"> {
  let arguments = (ins Arg<PTO_LocalArray, "", [MemRead]>:$array, Variadic<Index>:$indices);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$array `` `[` $indices `]` attr-dict `:` qualified(type($array)) `->` type($value)";
}

def LocalArraySetOp : PTO_ElementOp<"local_array_set", "Writes an element"> {
  let arguments = (ins Arg<PTO_LocalArray, "", [MemWrite]>:$array, Variadic<Index>:$indices, AnyType:$value);
  let assemblyFormat = "$array `` `[` $indices `]` `,` $value attr-dict `:` qualified(type($array)) `,` type($value)";
}

def EventIdArrayGetOp : PTO_Op<"eventid_array_get", "Reads an event id"> {
  let manual = "none";
  let arguments = (ins Arg<PTO_EventIdArray, "", [MemRead]>:$array, Index:$index);
  let results = (outs Index:$value);
  let assemblyFormat = "$array `` `[` $index `]` attr-dict `:` qualified(type($array))";
}

def EventIdArraySetOp : PTO_Op<"eventid_array_set", "Writes an event id"> {
  let manual = "none";
  let arguments = (ins Arg<PTO_EventIdArray, "", [MemWrite]>:$array, Index:$index, Index:$value);
  let assemblyFormat = "$array `` `[` $index `]` `,` $value attr-dict `:` qualified(type($array))";
}
