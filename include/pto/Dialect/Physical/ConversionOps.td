// Changes of element type.
include "pto/Dialect/Core/Base.td"

def VcvtOp : PTO_VectorOp<"vcvt", "Converts the active lanes", [MasksMatchLanes, Pure]>, Takes<"bypassed(7)">,
    Page<"类型转换/Cast"> {
  let description = [{
    Where the width changes, `part` says which narrow lane inside each wide lane is read or written.
    `rnd` defaults to `R` (`A` for hif8), `sat` to `NOSAT`, and `part` to the first.
    Signless integers count as signed. From si16 to ui32, negative numbers become 0.
  }];
  let arguments = (ins PTO_VReg:$input, PTO_Mask:$mask, OptionalAttr<PTO_Keyword<PTO_Rounding>>:$rnd,
                       OptionalAttr<PTO_Keyword<PTO_Saturation>>:$sat, OptionalAttr<PTO_Keyword<PTO_Part>>:$part);
  let results = (outs PTO_VReg:$result);
  let assemblyFormat = "operands `` custom<ConversionAttributes>(attr-dict) `:` type(operands) `->` type(results)";
  let hasVerifier = 1;
  let members = [{
    const VectorConversion &getConversion();
    Rounding getRounding();
    /// Whether one instruction converts this pair of types in this rounding mode.
    bool hasInstruction();
    bool saturates() { return getSat() == Saturation::Sat; }
    unsigned getPartIndex() { return partIndex(getPart().value_or(Part::Even)); }
  }];
}

def : PTO_Timed<"vcvtff", VcvtOp.timing>;
foreach name = ["vcvtfi", "vcvtif"] in def : PTO_Timed<name, "bypassed(8)">;
foreach name = ["vcvtii", "vcvtff2"] in def : PTO_Timed<name, "assumed(bypassed(7))">;

def VtrcOp : PTO_VectorOp<"vtrc", "Rounds each lane to a whole number",
                          [SameVectorTypes, MasksMatchLanes, MaskedLanewise, Pure]>,
    Takes<"assumed(bypassed(7))">, Page<"类型转换/Truncate"> {
  let arguments = (ins PTO_VRegOf<Floats>:$input, PTO_Mask:$mask, PTO_Keyword<PTO_Rounding>:$round_mode);
  let results = (outs PTO_VReg:$result);
  let assemblyFormat = KeywordFormat<arguments>.text;
  let intrinsic = "vtrc.{elem}.x";
  let intrinsicArgs = "getInput(), getRoundMode(), getMask()";
  let hasVerifier = 1;
}

def VmulscvtOp : PTO_VectorOp<"vmulscvt", "input * scalar, narrowed to the even or odd f16 lanes",
                              [ScalarMatchesLanes, MasksMatchLanes, Pure]>, Takes<"assumed(bypassed(8))">,
    Page<"复合计算/MulsCast"> {
  let arguments = (ins PTO_VRegOf<[F32]>:$input, PTO_Scalar:$scalar, PTO_Mask:$mask, PTO_Keyword<PTO_Rounding>:$rnd,
                       PTO_Keyword<PTO_Parity>:$part);
  let results = (outs PTO_VRegOf<[F16]>:$result);
  let assemblyFormat = KeywordFormat<arguments>.text;
  let intrinsic = "vmulscvt.{result.vec}";
  let intrinsicArgs = "getInput(), getScalar(), getMask(), getPart()";
}

class PTO_BitcastOp<string mnemonic, string text, Type type> : PTO_VectorOp<mnemonic, text, [CastsRegister, Pure]>,
    NoPage {
  let arguments = (ins type:$input);
  let results = (outs type:$result);
  let assemblyFormat = OperandsFormat;
  let hasFolder = 1;
}

def VbitcastOp : PTO_BitcastOp<"vbitcast", "The same bits with another element type", PTO_VReg>;
def PbitcastOp : PTO_BitcastOp<"pbitcast", "The same mask bits at another granularity", PTO_Mask>;
