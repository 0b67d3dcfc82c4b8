// Ops on logical vectors that pto-expand-composites builds from those of VMIOps.td. No later pass sees them.
include "pto/Dialect/VMI/VMIBase.td"

class VMI_CompositeOp<string mnemonic, string text, dag inputs, list<Trait> traits = []> : VMI_Op<mnemonic, text, traits> {
  let arguments = inputs;
  let results = (outs VMI_Vector:$result);
}

def VMI_ConstantOp : VMI_CompositeOp<"constant", "A vector given lane by lane", (ins ElementsAttr:$value), [Pure]> {
  let assemblyFormat = "attr-dict `:` type(results)";
  let hasVerifier = 1;
}

def VMI_FmaOp : VMI_CompositeOp<"fma", "lhs * rhs + acc", (ins VMI_Floats:$lhs, VMI_Vector:$rhs, VMI_Vector:$acc),
                                [VMI_SameElements, Pure]>;

class VMI_UnmaskedComparisonOp<string mnemonic, string text, Type type, list<string> more> : VMI_CompositeOp<
    mnemonic, text, (ins VMI_Keyword<["eq", "ne", "lt", "le", "gt", "ge"] # more>:$predicate, type:$lhs, VMI_Vector:$rhs),
    [VMI_SameLength, VMI_SameElements, Pure]> {
  let results = (outs PTO_VMIMask:$result);
  let assemblyFormat = "$predicate `,` operands attr-dict `:` type(operands) `->` type(results)";
}
def VMI_CmpFOp : VMI_UnmaskedComparisonOp<"cmpf", "vcmp of floats, in every lane", VMI_Floats,
                                          ["oeq", "one", "olt", "ole", "ogt", "oge"]>;
def VMI_CmpIOp : VMI_UnmaskedComparisonOp<"cmpi", "vcmp of integers, in every lane; the predicate may give their sign",
                                          VMI_Integers, ["slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]>;

//===--- Across lanes ---===//

let hasVerifier = 1 in {
def VMI_UnzipOp : VMI_CompositeOp<"vunzip", "The low and the high half of each lane", (ins VMI_Vector:$source),
                                  [VMI_SameLength, AllTypesMatch<["low", "high"]>, Pure]> {
  let results = (outs VMI_Vector:$low, VMI_Vector:$high);
}
def VMI_ZipOp : VMI_CompositeOp<"vzip", "Lanes from their low and high halves", (ins VMI_Vector:$low, VMI_Vector:$high),
                                [VMI_SameLength, AllTypesMatch<["low", "high"]>, Pure]>;

def VMI_ShuffleOp : VMI_CompositeOp<"shuffle", "Lane i gets source[indices[i]]",
                                    (ins VMI_Vector:$source, DenseI64ArrayAttr:$indices), [Pure]> {
  let assemblyFormat = "$source `` $indices attr-dict `:` type(operands) `->` type(results)";
}
def VMI_ChannelSplitOp : VMI_CompositeOp<"channel_split", "Deals the lanes out to the results in turn",
                                         (ins VMI_Vector:$source), [Pure]> {
  let results = (outs Variadic<VMI_Vector>:$channels);
}
def VMI_ChannelMergeOp : VMI_CompositeOp<"channel_merge", "Takes a lane from each operand in turn",
                                         (ins Variadic<VMI_Vector>:$channels), [Pure]>;
}

def VMI_ActivePrefixIndexOp : VMI_CompositeOp<"active_prefix_index", "Lane i gets the count of active lanes before it",
                                              (ins PTO_VMIMask:$mask), [VMI_SameLength, Pure]> {
  let results = (outs VMI_Integers:$result);
}
def VMI_CompressOp : VMI_CompositeOp<"compress", "The active lanes side by side, and then zeros",
                                     (ins VMI_Vector:$source, PTO_VMIMask:$mask), [VMI_SameLength, VMI_SameElements, Pure]>;

//===--- Memory ---===//

let accesses = "MemoryAccess::anywhereIn(chip::Memory::UB)" in {
class VMI_MergingLoadOp<string mnemonic, string text, dag position, string positionType = ""> : VMI_CompositeOp<
    mnemonic, text # ", and the others `passthru`",
    !con((ins Source:$source), position, (ins PTO_VMIMask:$mask, VMI_Vector:$passthru)),
    [VMI_SameLength, AllTypesMatch<["passthru", "result"]>]> {
  let assemblyFormat = "$source `[` $offset `]` `,` $mask `,` $passthru attr-dict `:` qualified(type($source)) `,`" #
                       positionType # "qualified(type($mask)) `,` qualified(type($passthru)) `->` type(results)";
}
def VMI_MaskedLoadOp : VMI_MergingLoadOp<"masked_load", "Active lane i gets source[offset + i]", (ins Index:$offset)>;
def VMI_ExpandLoadOp : VMI_MergingLoadOp<"expand_load", "The active lanes get consecutive elements", (ins Index:$offset)>;
def VMI_MergingGatherOp : VMI_MergingLoadOp<"gather", "Active lane i gets source[offset[i]]", (ins VMI_Offsets:$offset),
                                            "qualified(type($offset)) `,`">;

class VMI_PlacedStoreOp<string mnemonic, string text, dag position, string positionType = ""> : VMI_CompositeOp<
    mnemonic, text, !con((ins VMI_Vector:$value, Destination:$destination), position, (ins PTO_VMIMask:$mask)),
    [VMI_SameLength]> {
  let results = (outs);
  let assemblyFormat = "$value `,` $destination `[` $offset `]` `,` $mask attr-dict `:` qualified(type($value)) `,`" #
                       "qualified(type($destination)) `,`" # positionType # "qualified(type($mask))";
}
def VMI_CompressStoreOp : VMI_PlacedStoreOp<"compress_store", "Stores the active lanes side by side", (ins Index:$offset)>;
def VMI_IndexedStoreOp : VMI_PlacedStoreOp<"scatter", "Another spelling of vscatter", (ins VMI_Offsets:$offset),
                                           "qualified(type($offset)) `,`">;
}

def VMI_TransposeOp : PTO_Op<"vtranspose", "Transposes 16 x 16 elements of 16 bits in UB, by way of a gather",
                             [AllTypesMatch<["destination", "source"]>]> {
  let cppNamespace = "::pto::vmi";
  let manual = "none";
  let pipe = "V";
  let core = "Vector";
  let arguments = (ins Destination:$destination, Source:$source);
  let assemblyFormat = "operands attr-dict `:` qualified(type($destination)) `,` qualified(type($source))";
  let accesses = "MemoryAccess::anywhereIn(chip::Memory::UB)";
  let hasVerifier = 1;
}
