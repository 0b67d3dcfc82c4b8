// Logical vectors: any length, and no layout. Lanes that a mask leaves out become zero.
// docs/reference/vmi.md explains how they reach registers.
include "pto/Dialect/VMI/VMIBase.td"

//===--- Lane by lane ---===//

class VMI_LanewiseOp<string mnemonic, string text, dag inputs, list<Trait> traits = [VMI_SameElements]>
    : VMI_Op<mnemonic, text, [VMI_Lanewise, VMI_SameLength, VMI_Zeroing, Pure] # traits> {
  let arguments = !con(inputs, MaybeMasked);
  let results = (outs VMI_Vector:$result);
}
class VMI_UnaryOp<string mnemonic, string text, Type type> : VMI_LanewiseOp<mnemonic, text, (ins type:$source)>;
class VMI_BinaryOp<string mnemonic, string text, Type type = VMI_Numbers>
    : VMI_LanewiseOp<mnemonic, text, (ins type:$lhs, VMI_Vector:$rhs)>;
class VMI_WithScalarOp<string mnemonic, string text, Type type = VMI_Numbers>
    : VMI_LanewiseOp<mnemonic, text, (ins type:$source, PTO_Scalar:$scalar)>;

def VMI_AbsOp : VMI_UnaryOp<"vabs", "Absolute value", VMI_SignedNumbers>;
def VMI_NegOp : VMI_UnaryOp<"vneg", "Negation", VMI_Numbers>;
def VMI_ReluOp : VMI_UnaryOp<"vrelu", "The lane if it is positive, else zero", VMI_SignedNumbers>;
def VMI_ExpOp : VMI_UnaryOp<"vexp", "e to the power of each lane", VMI_Floats>;
def VMI_LnOp : VMI_UnaryOp<"vln", "Natural logarithm", VMI_Floats>;
def VMI_SqrtOp : VMI_UnaryOp<"vsqrt", "Square root", VMI_Floats>;
def VMI_RoundOp : VMI_UnaryOp<"vtrc", "Rounds each lane to a whole number", VMI_Floats> {
  let arguments = !con((ins VMI_Floats:$source, PTO_Keyword<PTO_Rounding>:$rounding), MaybeMasked);
  let hasVerifier = 1;
}

def VMI_AddOp : VMI_BinaryOp<"vadd", "Sum">;
def VMI_SubOp : VMI_BinaryOp<"vsub", "Difference">;
def VMI_MulOp : VMI_BinaryOp<"vmul", "Product">;
def VMI_DivOp : VMI_BinaryOp<"vdiv", "Quotient, rounded toward zero for integers">;
def VMI_MaxOp : VMI_BinaryOp<"vmax", "Maximum">;
def VMI_MinOp : VMI_BinaryOp<"vmin", "Minimum">;
def VMI_PReluOp : VMI_BinaryOp<"vprelu", "lhs where it is not negative, else lhs * rhs", VMI_Floats>;

def VMI_AddScalarOp : VMI_WithScalarOp<"vadds", "Sum with a scalar">;
def VMI_MulScalarOp : VMI_WithScalarOp<"vmuls", "Product with a scalar">;
def VMI_MaxScalarOp : VMI_WithScalarOp<"vmaxs", "Maximum with a scalar">;
def VMI_MinScalarOp : VMI_WithScalarOp<"vmins", "Minimum with a scalar">;
def VMI_LeakyReluOp : VMI_WithScalarOp<"vlrelu", "The lane where it is not negative, else lane * scalar", VMI_Floats>;

class VMI_BitwiseOp<string mnemonic, string text, dag inputs = (ins VMI_Bits:$lhs, VMI_Bits:$rhs)>
    : VMI_LanewiseOp<mnemonic, text # ", of integers or of masks", inputs, []> {
  let results = (outs VMI_Bits:$result);
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyBitwise(*this, getMask()); }";
}
def VMI_AndOp : VMI_BitwiseOp<"vand", "And">;
def VMI_OrOp : VMI_BitwiseOp<"vor", "Or">;
def VMI_XorOp : VMI_BitwiseOp<"vxor", "Exclusive or">;
def VMI_NotOp : VMI_BitwiseOp<"vnot", "Complement", (ins VMI_Bits:$source)>;

class VMI_SameWidth<string a, string b, string text> : PredOpTrait<text,
    CPred<"::pto::vmi::laneBits($" # a # ".getType()) == ::pto::vmi::laneBits($" # b # ".getType())">>;
class VMI_ShiftOp<string mnemonic, string text>
    : VMI_LanewiseOp<mnemonic, text, (ins VMI_Integers:$lhs, VMI_Integers:$rhs),
                     [AllTypesMatch<["lhs", "result"]>,
                      VMI_SameWidth<"lhs", "rhs", "the counts are as wide as the shifted lanes">]>;
def VMI_ShlOp : VMI_ShiftOp<"vshl", "Left shift by each lane's count">;
def VMI_ShrOp : VMI_ShiftOp<"vshr", "Right shift by each lane's count; arithmetic only for signed lanes">;
class VMI_ShiftByScalarOp<string mnemonic, string text>
    : VMI_LanewiseOp<mnemonic, text, (ins VMI_Integers:$source, PTO_Int<16>:$scalar),
                     [AllTypesMatch<["source", "result"]>]>;
def VMI_ShlScalarOp : VMI_ShiftByScalarOp<"vshls", "Left shift by one count">;
def VMI_ShrScalarOp : VMI_ShiftByScalarOp<"vshrs", "Right shift by one count; arithmetic only for signed lanes">;

def VMI_MulAddOp : VMI_LanewiseOp<"vmula", "acc + lhs * rhs", (ins VMI_Numbers:$acc, VMI_Vector:$lhs, VMI_Vector:$rhs)>;
def VMI_AxpyOp : VMI_LanewiseOp<"vaxpy", "alpha * x + acc", (ins VMI_Floats:$x, VMI_Vector:$acc, PTO_Scalar:$alpha)>;
def VMI_MulLongOp : VMI_BinaryOp<"vmull", "Both halves of the 64-bit product; signless lanes count as signed", VMI_Words> {
  let results = (outs VMI_Vector:$low, VMI_Vector:$high);
}
let results = (outs VMI_Vector:$result, PTO_VMIMask:$carry) in {
def VMI_AddCarryOp : VMI_BinaryOp<"vaddc", "Sum and its carry", VMI_Words>;
def VMI_AddCarryChainOp : VMI_LanewiseOp<"vaddcs", "vaddc with an incoming carry", (ins)> {
  let arguments = !con((ins VMI_Words:$lhs, VMI_Vector:$rhs, PTO_VMIMask:$carry_in), Masked);
}
def VMI_SubBorrowOp : VMI_BinaryOp<"vsubc", "Difference, and the lanes that need no borrow", VMI_Words>;
def VMI_SubBorrowChainOp : VMI_LanewiseOp<"vsubcs", "vsubc that also subtracts 1 where `carry_in` is clear", (ins)> {
  let arguments = !con((ins VMI_Words:$lhs, VMI_Vector:$rhs, PTO_VMIMask:$carry_in), Masked);
}
}

def VMI_ExpDifOp : VMI_Op<"vexpdif", "exp(x - max), in f32", [VMI_SameLength, VMI_Zeroing, AllTypesMatch<["x", "max"]>, Pure]> {
  let arguments = !con((ins VMI_Floats:$x, VMI_Vector:$max), MaybeMasked);
  let results = (outs VMI_VectorOf<[F32]>:$result);
}

class VMI_ComparisonOp<string mnemonic, string text, dag inputs> : VMI_LanewiseOp<mnemonic, text, (ins)> {
  let description = "With a NaN, only `ne` holds. The modes that start with `o` are for floats.";
  let arguments = !con(inputs, (ins PTO_VMIMask:$seed,
      VMI_Keyword<["eq", "ne", "lt", "le", "gt", "ge", "oeq", "one", "olt", "ole", "ogt", "oge"]>:$cmp), Mode);
  let results = (outs PTO_VMIMask:$result);
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyComparison(*this, getCmp()); }";
}
def VMI_CompareOp : VMI_ComparisonOp<"vcmp", "The lanes of `seed` in which the comparison holds",
                                     (ins VMI_Numbers:$lhs, VMI_Vector:$rhs)>;
def VMI_CompareScalarOp : VMI_ComparisonOp<"vcmps", "vcmp against a scalar", (ins VMI_Numbers:$source, PTO_Scalar:$scalar)>;

def VMI_SelectOp : VMI_Op<"vsel", "true_value in active lanes, false_value in the others",
                          [VMI_Lanewise, VMI_SameLength, VMI_SameElements, Pure]> {
  let arguments = !con((ins PTO_VMIMask:$mask, VMI_Vector:$true_value, VMI_Vector:$false_value), Mode);
  let results = (outs VMI_Vector:$result);
}

//===--- Changes of type ---===//

def VMI_ConvertOp : VMI_Op<"vcvt", "Converts each lane", [VMI_SameLength, VMI_Zeroing, Pure]> {
  let description = [{
    `rounding` defaults to `R`, or `A` for hif8. `saturate` defaults to `SAT` when lanes narrow or floats become
    integers, and otherwise to `NOSAT`. Pairs of fp4 convert to and from `!pto.bf16x2` only.
  }];
  let arguments = !con((ins VMI_Vector:$source, OptionalAttr<PTO_Keyword<PTO_Rounding>>:$rounding,
                            OptionalAttr<PTO_Keyword<PTO_Saturation>>:$saturate), Mode);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
  let members = "bool saturates();";
}

def VMI_InterpretCastOp : VMI_Op<"vinterpret_cast", "The same bytes, as lanes of another type", [Pure]> {
  let arguments = (ins VMI_Vector:$source);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
}

//===--- Making vectors and masks ---===//

def VMI_IotaOp : VMI_Op<"vci", "Lane i of each group gets base + i, or base - i for DESC", [VMI_SameElements, Pure]> {
  let arguments = (ins PTO_Scalar:$base, OptionalAttr<PTO_Keyword<PTO_Order>>:$order, OptionalAttr<VMI_Count>:$group);
  let results = (outs VMI_Numbers:$result);
  let hasVerifier = 1;
  let members = "bool isDescending() { return getOrder() == Order::Desc; }";
}

def VMI_BroadcastOp : VMI_Op<"vbrc", "A scalar in every lane, or each lane of a vector across its group", [Pure]> {
  let arguments = (ins AnyType:$value, OptionalAttr<VMI_Count>:$group);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
}

let results = (outs PTO_VMIMask:$result) in {
def VMI_CreateMaskOp : VMI_Op<"create_mask", "The first `active_lanes` lanes", [Pure]> {
  let arguments = (ins Index:$active_lanes);
}
def VMI_CreateGroupMaskOp : VMI_Op<"create_group_mask", "The first `active_lanes` lanes of each group", [Pure]> {
  let arguments = (ins Index:$active_lanes, VMI_Count:$num_groups, VMI_Count:$group_size);
  let hasVerifier = 1;
}
def VMI_ConstantMaskOp : VMI_Op<"constant_mask", "A mask given lane by lane", [Pure]> {
  let arguments = (ins SignlessIntElementsAttr<1>:$value);
  let assemblyFormat = "attr-dict `:` type(results)";
  let hasVerifier = 1;
}
}

def VMI_TakeLanesOp : VMI_Op<"plt", "The first `remaining` lanes, and how many remain after this vector", [Pure]> {
  let arguments = (ins I32:$remaining);
  let results = (outs PTO_VMIMask:$mask, I32:$rest);
}

//===--- Across lanes ---===//

class VMI_ReductionOp<string mnemonic, string text, dag extra = (ins)>
    : VMI_Op<mnemonic, text # " of the active lanes of each group", [VMI_Zeroing, Pure]> {
  let arguments = !con((ins VMI_Numbers:$source, PTO_VMIMask:$mask, OptionalAttr<VMI_Count>:$group), Mode, extra);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyReduction(*this, getGroup()); }";
}
// Floats need one of these. With `fixed_order`, the order depends only on the op's types, and not on the code around it.
defvar StepOrder = (ins UnitAttr:$reassoc, UnitAttr:$fixed_order);
def VMI_ReduceAddOp : VMI_ReductionOp<"vcadd", "Sum", StepOrder>;
def VMI_ReduceMulOp : VMI_ReductionOp<"vcmul", "Product", StepOrder>;
def VMI_ReduceMaxOp : VMI_ReductionOp<"vcmax", "Maximum">;
def VMI_ReduceMinOp : VMI_ReductionOp<"vcmin", "Minimum">;

class VMI_ArgReductionOp<string mnemonic, string extreme>
    : VMI_Op<mnemonic, "The least index among the active lanes of each group that hold its " # extreme, [Pure]> {
  let description = "A NaN counts as the extreme. A group with no active lane gives the largest index that its type has.";
  let arguments = (ins VMI_Numbers:$source, VMI_Integers:$index, PTO_VMIMask:$mask, OptionalAttr<VMI_Count>:$group);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyArgReduction(*this, getGroup()); }";
}
def VMI_ArgMaxOp : VMI_ArgReductionOp<"vcargmax", "maximum">;
def VMI_ArgMinOp : VMI_ArgReductionOp<"vcargmin", "minimum">;

class VMI_CountingOp<string mnemonic, string text>
    : VMI_Op<mnemonic, text, [VMI_Zeroing, AllTypesMatch<["acc", "result"]>, Pure]> {
  let arguments = !con((ins VMI_VectorOf<[UI16, I16]>:$acc, VMI_VectorOf<[UI8, I8]>:$source), Masked);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyHistogram(*this); }";
}
def VMI_HistogramOp : VMI_CountingOp<"vdhist", "Adds to lane i the count of active samples equal to i">;
def VMI_CumulativeHistogramOp : VMI_CountingOp<"vchist", "Adds to lane i the count of active samples up to i">;

def VMI_SelectLanesOp : VMI_Op<"vselr", "Lane i gets source[index[i]]",
    [VMI_SameLength, AllTypesMatch<["source", "result"]>, Pure,
     VMI_SameWidth<"source", "index", "the indices are as wide as the lanes they select">]> {
  let arguments = (ins VMI_Vector:$source, VMI_Integers:$index);
  let results = (outs VMI_Vector:$result);
}

def VMI_ResizeOp : VMI_Op<"resize", "The first lanes of the source, and after them lanes that are undefined", [Pure]> {
  let arguments = (ins VMI_Vector:$source);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
}

class VMI_PairOp<string mnemonic, string text> : VMI_Op<mnemonic, text, [VMI_SameLength, VMI_SameElements, VMI_Zeroing, Pure]> {
  let description = "The mask governs the lanes of both results.";
  let arguments = !con((ins VMI_Vector:$lhs, VMI_Vector:$rhs), MaybeMasked);
  let results = (outs VMI_Vector:$low, VMI_Vector:$high);
}
def VMI_InterleaveOp : VMI_PairOp<"vintlv", "The lanes of lhs and rhs in turn, over two vectors">;
def VMI_DeinterleaveOp : VMI_PairOp<"vdintlv", "The even and the odd lanes of lhs followed by rhs">;

//===--- Memory ---===//

defvar Strides = (ins Index:$offset, Optional<Index>:$stride, Optional<I16>:$block_stride, Optional<I16>:$repeat_stride);

class VMI_AccessOp<string mnemonic, string text, list<Trait> traits>
    : VMI_Op<mnemonic, text, traits # [AttrSizedOperandSegments, VMI_SameLength, VMI_SameElements]> {
  let description = [{
    With `group`, the vector is that many rows, `stride` elements apart. With `block_stride`, its 32-byte block i
    is block `repeat_stride + i * block_stride` of memory. `dist_mode = "dintlv"` moves two vectors, which hold
    the even and the odd elements. A load with a mask reads only the 32-byte blocks that hold an active element.
  }];
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasCustomAccesses = 1;
}

def VMI_LoadOp : VMI_AccessOp<"vload", "Loads from `offset` elements past the pointer", [VMI_Zeroing]> {
  let arguments = !con((ins Source:$source), Strides,
      (ins Optional<PTO_VMIMask>:$mask, OptionalAttr<VMI_Keyword<["continuous", "dintlv", "unpack", "brc"]>>:$dist_mode,
           OptionalAttr<VMI_Count>:$group), Mode);
  let results = (outs Variadic<VMI_Vector>:$results);
}

def VMI_StoreOp : VMI_AccessOp<"vstore", "Stores the active lanes at `offset` elements past the pointer", []> {
  let arguments = !con((ins Variadic<VMI_Vector>:$values, Destination:$destination), Strides,
      (ins Optional<PTO_VMIMask>:$mask, OptionalAttr<VMI_Keyword<["continuous", "dintlv"]>>:$dist_mode,
           OptionalAttr<VMI_Count>:$group), Mode);
  let members = [{
    /// Whether this grouped store keeps only the low bits of integers that are wider than the pointer's.
    bool truncates();
  }];
}

def VMI_LoadMaskOp : VMI_Op<"load_mask", "A mask from one bit for each lane, lowest bit first, `offset` bytes past the pointer"> {
  let arguments = (ins Source:$source, Index:$offset);
  let results = (outs PTO_VMIMask:$result);
  let assemblyFormat = "$source `[` $offset `]` attr-dict `:` qualified(type($source)) `->` type(results)";
  let hasVerifier = 1;
}

def VMI_StoreMaskOp : VMI_Op<"store_mask", "Stores a mask as load_mask reads it"> {
  let description = "With `bytes`, it stores at most that many.";
  let arguments = (ins PTO_VMIMask:$value, Destination:$destination, Index:$offset, Optional<Index>:$bytes);
  let assemblyFormat = [{
    $value `,` $destination `[` $offset `]` (`,` $bytes^)? attr-dict `:` qualified(type($value)) `,`
    qualified(type($destination))
  }];
  let hasVerifier = 1;
}

class VMI_IndexedLoadOp<string mnemonic, string text, list<Trait> traits> : VMI_Op<mnemonic, text, traits # [VMI_Zeroing]> {
  let arguments = !con((ins Source:$source, VMI_Offsets:$offsets), Masked);
  let results = (outs VMI_Vector:$result);
  let hasVerifier = 1;
}
def VMI_GatherOp : VMI_IndexedLoadOp<"vgather", "Lane i gets source[offsets[i]]", [VMI_SameLength]> {
  let accesses = "MemoryAccess::read(getSource(), pointeeBytes(getSource())).indexedBy(getOffsets(), pointeeBytes(getSource()))";
}
def VMI_GatherBytesOp : VMI_IndexedLoadOp<"vgatherb", "vgather with offsets in bytes, one for each lane or for each 32-byte block", []> {
  let accesses = "MemoryAccess::read(getSource(), blockBytes).indexedBy(getOffsets(), 1)";
}

def VMI_ScatterOp : VMI_Op<"vscatter", "Stores each active lane i to destination[offsets[i]]", [VMI_SameLength]> {
  let arguments = !con((ins VMI_Vector:$value, Destination:$destination, VMI_Offsets:$offsets), Masked);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
  let hasVerifier = 1;
  let accesses = [{MemoryAccess::write(getDestination(), pointeeBytes(getDestination()))
                       .indexedBy(getOffsets(), pointeeBytes(getDestination()))}];
}
