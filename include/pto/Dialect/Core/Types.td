#ifndef PTO_TYPES_TD
#define PTO_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/CommonTypeConstraints.td"
include "pto/Dialect/Core/Dialect.td"

class PTO_Type<string name, string typeMnemonic, string text> : TypeDef<PTO_Dialect, name> {
  let mnemonic = typeMnemonic;
  let summary = text;
}

class PTO_ParametricType<string name, string typeMnemonic, string text, dag typeParameters>
    : PTO_Type<name, typeMnemonic, text> {
  let parameters = typeParameters;
  let hasCustomAssemblyFormat = 1;
}

def PTO_HiF8 : PTO_Type<"HiF8", "hif8", "hif8">;
def PTO_HiF8x2 : PTO_Type<"HiF8x2", "hif8x2", "hif8x2">;
def PTO_F8E8M0 : PTO_Type<"F8E8M0", "f8E8M0", "f8E8M0">;
def PTO_F4E1M2x2 : PTO_Type<"F4E1M2x2", "f4E1M2x2", "f4E1M2x2">;
def PTO_F4E2M1x2 : PTO_Type<"F4E2M1x2", "f4E2M1x2", "f4E2M1x2">;
def PTO_BF16x2 : PTO_Type<"BF16x2", "bf16x2", "bf16x2">;

def PTO_Align : PTO_Type<"Align", "align", "the state of an unaligned stream">;

def PTO_Ptr : PTO_ParametricType<"Ptr", "ptr", "a pointer",
                                 (ins "::mlir::Type":$elementType, "::pto::Space":$space)> {
  let genVerifyDecl = 1;
  let builders = [TypeBuilderWithInferredContext<(ins "::mlir::Type":$elementType, "::pto::Space":$space),
                                                 "return $_get(elementType.getContext(), elementType, space);">];
}

def PTO_VReg : PTO_ParametricType<"VReg", "vreg", "a vector register", (ins "::mlir::Type":$elementType)> {
  let builders = [TypeBuilderWithInferredContext<(ins "::mlir::Type":$elementType),
                                                 "return $_get(elementType.getContext(), elementType);">];
  let extraClassDeclaration = [{
    unsigned getLanes() const;
    /// The mask that governs this register's lanes. 64-bit lanes use b32.
    MaskType getMaskType() const;
  }];
}

def PTO_Mask : PTO_ParametricType<"Mask", "mask", "a mask", (ins "::pto::Granularity":$granularity)> {
  let extraClassDeclaration = [{
    unsigned getLaneBits() const { return static_cast<unsigned>(getGranularity()); }
    unsigned getLanes() const { return registerBits / getLaneBits(); }
  }];
}

def PTO_Struct : PTO_Type<"Struct", "struct", "a record of scalars and other records"> {
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$fields);
  let assemblyFormat = "`<` $fields `>`";
  let genVerifyDecl = 1;
}

def PTO_LocalArray : PTO_ParametricType<"LocalArray", "local_array", "an array of scalars on the stack",
                                        (ins ArrayRefParameter<"int64_t">:$shape, "::mlir::Type":$elementType)> {
  let genVerifyDecl = 1;
}

def PTO_EventIdArray : PTO_Type<"EventIdArray", "eventid_array", "an array of event ids on the stack"> {
  let parameters = (ins "unsigned":$size);
  let assemblyFormat = "`<` $size `>`";
}

def PTO_VMIVReg : PTO_ParametricType<"VMIVReg", "vmi.vreg", "a logical vector",
                                     (ins "int64_t":$length, "::mlir::Type":$elementType)> {
  let genVerifyDecl = 1;
}

def PTO_VMIMask : PTO_ParametricType<"VMIMask", "vmi.mask", "a logical mask", (ins "int64_t":$length)> {
  let genVerifyDecl = 1;
}

//===--- Constraints ---===//

class PTO_Int<int width> : Type<CPred<"$_self.isInteger(" # width # ")">, width # "-bit integer"> {
  int bitwidth = width;
}
defvar Ints = [PTO_Int<8>, PTO_Int<16>, PTO_Int<32>];
defvar Floats = [F16, BF16, F32];
defvar Numbers = Ints # Floats;
def PTO_UpTo32Bits : Type<CPred<"::pto::elementBits($_self) <= 32">, "8-, 16- or 32-bit">;
def PTO_Integer : AnyTypeOf<[AnyInteger, Index], "an integer">;
def PTO_Scalar : AnyTypeOf<Numbers, "an integer of 8, 16 or 32 bits, f16, bf16 or f32">;

class PTO_VRegOf<list<Type> elements> : Type<
    And<[PTO_VReg.predicate, SubstLeaves<"$_self", "::llvm::cast<::pto::VRegType>($_self).getElementType()",
                                         AnyTypeOf<elements>.predicate>]>,
    "a vector register of " # AnyTypeOf<elements>.summary # " elements", "::pto::VRegType"> {
  list<Type> elementTypes = elements;
}

class PTO_MaskOf<int width> : Type<
    And<[PTO_Mask.predicate, CPred<"::llvm::cast<::pto::MaskType>($_self).getLaneBits() == " # width>]>,
    "!pto.mask<b" # width # ">", "::pto::MaskType"> {
  int laneBits = width;
}

class PTO_PtrIn<string space> : Type<
    And<[PTO_Ptr.predicate, CPred<"::llvm::cast<::pto::PtrType>($_self).getSpace() == ::pto::Space::" # space>]>,
    "a pointer into " # space, "::pto::PtrType">;
def PTO_GMPtr : PTO_PtrIn<"GM">;
def PTO_UBPtr : PTO_PtrIn<"UB">;

#endif
