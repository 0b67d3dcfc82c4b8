// Ops that make and combine masks.
include "pto/Dialect/Core/Base.td"

class PTO_PredicateOp<string mnemonic, string text, list<Trait> traits = []>
    : PTO_VectorOp<mnemonic, text, traits # [Pure]> {
  let assemblyFormat = OperandsFormat;
  let intrinsic = !subst("_", ".", mnemonic);
}

class PTO_PatternOp<string mnemonic, int width>
    : PTO_PredicateOp<mnemonic # "_b" # width, "A mask from a named pattern", [CheapToRebuild]>,
    Page<"寄存器数据类型/MaskReg"> {
  let arguments = (ins PTO_Keyword<PTO_MaskPattern>:$pattern);
  let results = (outs PTO_MaskOf<width>:$result);
  let assemblyFormat = "$pattern attr-dict `:` type(results)";
}

class PTO_MaskPairOp<string mnemonic, string text, int width> : PTO_PredicateOp<mnemonic # "_b" # width, text> {
  let arguments = (ins PTO_MaskOf<width>:$lhs, PTO_MaskOf<width>:$rhs);
  let results = (outs PTO_MaskOf<width>:$low, PTO_MaskOf<width>:$high);
}

foreach width = [8, 16, 32] in {
  def PsetB # width # Op : PTO_PatternOp<"pset", width> { let intrinsicArgs = "getPattern()"; }
  def PgeB # width # Op : PTO_PatternOp<"pge", width> { let intrinsicArgs = "getPattern(), 0"; }

  def PltB # width # Op : PTO_PredicateOp<"plt_b" # width, "The first `scalar` lanes, and the count that is left",
                                          [CheapToRebuild]>, Page<"寄存器数据类型/MaskReg"> {
    let arguments = (ins I32:$scalar);
    let results = (outs PTO_MaskOf<width>:$mask, I32:$scalar_out);
    let intrinsic = "plt.b" # width # ".v300";
  }

  def PltmB # width # Op : PTO_PredicateOp<"pltm_b" # width, "The lanes i of N with loop * N + i < bound",
                                           [CheapToRebuild]>, NoPage {
    let arguments = (ins I16:$loop, I32:$bound);
    let results = (outs PTO_MaskOf<width>:$mask);
    let intrinsic = "pltm.b" # width # ".v300";
  }

  def PintlvB # width # Op : PTO_MaskPairOp<"pintlv", "vintlv for masks", width>, Page<"MaskReg计算/Interleave">;
  def PdintlvB # width # Op : PTO_MaskPairOp<"pdintlv", "vdintlv for masks", width>, Page<"MaskReg计算/DeInterleave">;
}

class PTO_MaskLogicOp<string mnemonic, string text, Trait masks = MasksAdaptToLanes>
    : PTO_PredicateOp<mnemonic, text, [masks]> {
  let arguments = (ins PTO_Mask:$src0, PTO_Mask:$src1, PTO_Mask:$mask);
  let results = (outs PTO_Mask:$result);
  let intrinsic = mnemonic # ".z";
}

def PandOp : PTO_MaskLogicOp<"pand", "And, in the active lanes">, Page<"逻辑计算/And">;
def PorOp : PTO_MaskLogicOp<"por", "Or, in the active lanes">, Page<"逻辑计算/Or">;
def PxorOp : PTO_MaskLogicOp<"pxor", "Exclusive or, in the active lanes">, Page<"逻辑计算/Xor">;
def PselOp : PTO_MaskLogicOp<"psel", "src0 in active lanes, src1 in the others", MasksMatchLanes>,
    Page<"MaskReg计算/Select"> { let intrinsic = "psel"; }
def PnotOp : PTO_MaskLogicOp<"pnot", "Complement, in the active lanes", MasksMatchLanes>, Page<"逻辑计算/Not"> {
  let arguments = (ins PTO_Mask:$input, PTO_Mask:$mask);
}

class PTO_MaskHalfOp<string mnemonic, string text> : PTO_PredicateOp<mnemonic, text> {
  let arguments = (ins PTO_Mask:$input, PTO_Keyword<PTO_Half>:$part);
  let results = (outs PTO_Mask:$result);
  let assemblyFormat = KeywordFormat<arguments>.text;
  let intrinsicArgs = "getInput(), getPart()";
}

def PpackOp : PTO_MaskHalfOp<"ppack", "Every second bit, in one half of the result">,
    Page<"MaskReg计算/Pack"> { let intrinsic = "ppack.z"; }
def PunpackOp : PTO_MaskHalfOp<"punpack", "One half of the bits, each followed by a zero">, Page<"MaskReg计算/UnPack">;
