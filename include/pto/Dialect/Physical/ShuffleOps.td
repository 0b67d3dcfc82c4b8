// Ops that fill lanes or move them within registers.
include "pto/Dialect/Core/Base.td"

class PTO_ShuffleOp<string mnemonic, string text, list<Trait> traits> : PTO_VectorOp<mnemonic, text, traits> {
  let results = (outs PTO_VReg:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = mnemonic # ".{vec}";
  let intrinsicBeta1 = mnemonic # ".{svec}";
}

defvar Movable = PTO_VRegOf<[PTO_UpTo32Bits]>;

def VbrOp : PTO_ShuffleOp<"vbr", "A scalar in every lane", [ScalarMatchesLanes, CheapToRebuild, Pure]>, Takes<"bypassed(6)">,
    Page<"数据填充/Duplicate"> {
  let arguments = (ins AnyType:$value);
  let results = (outs Movable:$result);
  let intrinsicBeta1 = "vbr.{elem}.v300";
}

def VdupOp : PTO_ShuffleOp<"vdup", "A scalar, or the lowest or highest lane of a register, in every active lane",
                           [SameVectorTypes, ScalarMatchesLanes, MasksMatchLanes, Pure]>,
    Takes<"readingEarly(onFirstPort(bypassed(6)))">, Page<"数据填充/Duplicate"> {
  let arguments = (ins AnyType:$input, PTO_Mask:$mask, OptionalAttr<PTO_Keyword<PTO_Position>>:$position);
  let results = (outs Movable:$result);
  let intrinsic = "vdup{variant}.z.{vec}";
  let intrinsicBeta1 = "vdup{variant}.{svec}.z";
  let intrinsicArgs = "getInput(), getMask(), 1";
  let hasVerifier = 1;
}

foreach name = ["vdups", "vdupm"] in def : PTO_Timed<name, VdupOp.timing>;

// It is not CheapToRebuild, because each copy would need its base protected.
def VciOp : PTO_ShuffleOp<"vci", "Lane i of N gets index + i, or index + N - 1 - i for DESC",
                          [ScalarMatchesLanes, Pure]>, Takes<"assumed(bypassed(7))">, Page<"索引操作/Arange"> {
  let arguments = (ins PTO_Scalar:$index, DefaultValuedOptionalAttr<PTO_Keyword<PTO_Order>, "::pto::Order::Asc">:$order);
  let results = (outs PTO_VRegOf<Ints # [F16, F32]>:$result);
  // The overloads that name a sign ignore their base.
  let intrinsicBeta1 = intrinsic;
  let intrinsicArgs = "getIndex(), getOrder()";
}

def VselOp : PTO_ShuffleOp<"vsel", "src0 in active lanes, src1 in the others", [SameVectorTypes, MasksMatchLanes, Pure]>,
    Takes<"bypassed(6)">, Page<"比较与选择/Select"> {
  let arguments = (ins PTO_VReg:$src0, PTO_VReg:$src1, PTO_Mask:$mask);
}

// Lanes that move across the register pass through a crossbar, one result at a time.
class PTO_PermuteOp<string mnemonic, string text>
    : PTO_ShuffleOp<mnemonic, text, [AllTypesMatch<["src0", "result"]>, Pure,
        PredOpTrait<"the indices are as wide as the lanes they select",
                    CPred<"::llvm::cast<::pto::VRegType>($src0.getType()).getLanes() == "
                          "::llvm::cast<::pto::VRegType>($src1.getType()).getLanes()">>]>, Takes<"assumed(alu(9))">,
    Page<"离散操作/Gather"> {
  let arguments = (ins Movable:$src0, PTO_VRegOf<Ints>:$src1);
}

def VselrOp : PTO_PermuteOp<"vselr", "Lane i gets src0[src1[i]]">;
def Vselrv2Op : PTO_PermuteOp<"vselrv2", "Another spelling of vselr"> { let intrinsic = ""; let intrinsicBeta1 = ""; }

class PTO_PairOp<string mnemonic, string text> : PTO_ShuffleOp<mnemonic, text, [SameVectorTypes, Pure]>,
    Takes<"assumed(every(2, alu(9)))"> {
  let arguments = (ins Movable:$lhs, PTO_VReg:$rhs);
  let results = (outs PTO_VReg:$low, PTO_VReg:$high);
}

def VintlvOp : PTO_PairOp<"vintlv", "The lanes of lhs and rhs in turn, over two registers">,
    Page<"数据重排/Interleave">;
def VdintlvOp : PTO_PairOp<"vdintlv", "The even and the odd lanes of lhs followed by rhs">,
    Page<"数据重排/DeInterleave">;

class PTO_HalfOfPairOp<string mnemonic, string text> : PTO_VectorOp<mnemonic, text, [SameVectorTypes, Pure]>,
    Takes<"assumed(alu(9))"> {
  let arguments = (ins Movable:$lhs, PTO_VReg:$rhs, PTO_Keyword<PTO_Half>:$part);
  let results = (outs PTO_VReg:$result);
  let assemblyFormat = KeywordFormat<arguments>.text;
}

def Vintlvv2Op : PTO_HalfOfPairOp<"vintlvv2", "One result of vintlv">, Page<"数据重排/Interleave">;
def Vdintlvv2Op : PTO_HalfOfPairOp<"vdintlvv2", "One result of vdintlv">, Page<"数据重排/DeInterleave">;

def VsqzOp : PTO_ShuffleOp<"vsqz", "The active lanes, moved to the front; a vstur of the result stores just those",
                           [SameVectorTypes, MasksAdaptToLanes, MemoryEffects<[MemWrite<PTO_StreamRegisters>]>]>,
    Takes<"assumed(reduction(16, 17))">, Page<"比较与选择/Squeeze"> {
  let arguments = (ins Movable:$input, PTO_Mask:$mask);
  let intrinsic = "vsqz.x.{vec}";
  let intrinsicBeta1 = "vsqz.{svec}.x.v300";
  let intrinsicArgs = "getInput(), getMask(), feedsStore()";
  let members = [{
    /// The store hint may be set only then: without a vstur to take the count, the hardware waits for ever.
    bool feedsStore();
  }];
}

def VusqzOp : PTO_ShuffleOp<"vusqz", "Lane i gets the number of active lanes below it",
                            [SameVectorTypes, MasksAdaptToLanes, Pure]>, Takes<"assumed(reduction(16, 17))">,
    Page<"数据压缩/Unsqueeze"> {
  let arguments = (ins PTO_VRegOf<Ints>:$src, PTO_Mask:$mask);
  let intrinsic = "vusqz.m.{vec}";
  let intrinsicBeta1 = "vusqz.v{lanes}s{bits}.m";
}

def VpackOp : PTO_ShuffleOp<"vpack", "The low half of each lane, in one half of the result; zero in the other", [Pure]>,
    Takes<"assumed(alu(9))">, Page<"数据压缩/Pack"> {
  let arguments = (ins PTO_VRegOf<[PTO_Int<16>, PTO_Int<32>]>:$src, PTO_Keyword<PTO_Half>:$part);
  let results = (outs PTO_VRegOf<Ints>:$result);
  let assemblyFormat = KeywordFormat<arguments>.text;
  let intrinsic = "vpack.x.{vec}";
  let intrinsicBeta1 = "vpack.{elem}2u{result.bits}.x";
  let intrinsicArgs = "getSrc(), getPart()";
  let hasVerifier = 1;
}

class PTO_UnpackOp<string mnemonic, string text, string sign> : PTO_ShuffleOp<mnemonic, text, [ChecksConstants, Pure]>,
    Takes<"assumed(alu(9))">, Page<"数据压缩/UnPack"> {
  let arguments = (ins PTO_VRegOf<[PTO_Int<8>, PTO_Int<16>]>:$src, Index:$part);
  let results = (outs PTO_VRegOf<Ints>:$result);
  let assemblyFormat = "$src `,` $part attr-dict `:` custom<UnpackTypes>(type($src)) `->` qualified(type($result))";
  let intrinsic = mnemonic # ".{result.vec}";
  let intrinsicBeta1 = mnemonic # "." # sign # "{bits}2{result.elem}";
  let intrinsicArgs = "getSrc(), asInteger(getPart(), 32)";
  let hasVerifier = 1;
}

def VsunpackOp : PTO_UnpackOp<"vsunpack", "The lower (0) or upper (1) half of the lanes, sign-extended", "s">;
def VzunpackOp : PTO_UnpackOp<"vzunpack", "The lower (0) or upper (1) half of the lanes, zero-extended", "u">;
