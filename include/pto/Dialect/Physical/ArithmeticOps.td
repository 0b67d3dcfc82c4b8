// Lane-by-lane arithmetic. Lanes that the mask leaves out become zero.
// An element type with no working instruction is rewritten by the pass pto-expand-missing-ops.
include "pto/Dialect/Core/Base.td"

// `mode` is the intrinsic's predication letter; `bySign` says that it has signed and unsigned forms.
class PTO_LanewiseOp<string mnemonic, string text, bit bySign, string mode, list<Trait> traits,
                     Trait masks = MasksMatchLanes>
    : PTO_VectorOp<mnemonic, text, traits # [masks, MaskedLanewise, Pure]> {
  let assemblyFormat = OperandsFormat;
  let intrinsic = mnemonic # !if(bySign, ".{sign}.", ".") # mode # ".{vec}";
  let intrinsicBeta1 = mnemonic # ".{svec}." # mode;
}

class PTO_UnaryOp<string mnemonic, string text, list<Type> elements, Trait masks = MasksMatchLanes>
    : PTO_LanewiseOp<mnemonic, text, 0, "x", [SameVectorTypes], masks> {
  let arguments = (ins PTO_VRegOf<elements>:$input, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
}

def VabsOp : PTO_UnaryOp<"vabs", "Absolute value", Numbers>, Takes<"readingEarly(alu(5))">, Page<"基础算术/Abs">;
def VnegOp : PTO_UnaryOp<"vneg", "Negation", Numbers, MasksAdaptToLanes>, Takes<"bypassed(8)">, Page<"基础算术/Neg">;
def VexpOp : PTO_UnaryOp<"vexp", "e to the power of each lane", Floats>, Takes<"transcendental(16)">,
    Page<"基础算术/Exp">;
def VlnOp : PTO_UnaryOp<"vln", "Natural logarithm", Floats>, Takes<"transcendental(18)">, Page<"基础算术/Ln">;
def VsqrtOp : PTO_UnaryOp<"vsqrt", "Square root", Floats>, Takes<"transcendental(17)">, Page<"基础算术/Sqrt">;
def VreluOp : PTO_UnaryOp<"vrelu", "The lane if it is positive, else zero", Numbers>, Takes<"readingEarly(alu(5))">,
    Page<"基础算术/Relu">;
def VnotOp : PTO_UnaryOp<"vnot", "Bitwise complement", [PTO_UpTo32Bits, PTO_Int<64>]>, Page<"逻辑计算/Not">;

class PTO_BinaryOp<string mnemonic, string text, list<Type> elements, bit bySign = 1, Trait masks = MasksMatchLanes>
    : PTO_LanewiseOp<mnemonic, text, bySign, "x", [SameVectorTypes], masks> {
  let arguments = (ins PTO_VRegOf<elements>:$lhs, PTO_VReg:$rhs, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
}

def VaddOp : PTO_BinaryOp<"vadd", "Sum", Numbers # [PTO_Int<64>]>, Takes<"bypassed(7)">, Page<"基础算术/Add">;
def VsubOp : PTO_BinaryOp<"vsub", "Difference", Numbers # [PTO_Int<64>]>, Takes<"bypassed(7)">, Page<"基础算术/Sub">;
def VmulOp : PTO_BinaryOp<"vmul", "Product", Numbers>, Takes<"bypassed(8)">, Page<"基础算术/Mul">;
def VdivOp : PTO_BinaryOp<"vdiv", "Quotient; exact and rounded toward zero for integers", Numbers>,
    Takes<"transcendental(17)">, Page<"基础算术/Div">;
def VmaxOp : PTO_BinaryOp<"vmax", "Maximum", Numbers>, Takes<"bypassed(6)">, Page<"基础算术/Max">;
def VminOp : PTO_BinaryOp<"vmin", "Minimum", Numbers>, Takes<"bypassed(6)">, Page<"基础算术/Min">;
def VandOp : PTO_BinaryOp<"vand", "Bitwise and", [PTO_UpTo32Bits, PTO_Int<64>], 0>, Takes<"bypassed(6)">,
    Page<"逻辑计算/And">;
def VorOp : PTO_BinaryOp<"vor", "Bitwise or", [PTO_UpTo32Bits, PTO_Int<64>], 0>, Page<"逻辑计算/Or">;
def VxorOp : PTO_BinaryOp<"vxor", "Bitwise exclusive or", [PTO_UpTo32Bits, PTO_Int<64>], 0>, Page<"逻辑计算/Xor">;
def VpreluOp : PTO_BinaryOp<"vprelu", "lhs where it is positive, else lhs * rhs", Floats, 0, MasksAdaptToLanes>,
    Takes<"assumed(bypassed(8))">, Page<"基础算术/Prelu">;

class PTO_ShiftOp<string mnemonic, string text>
    : PTO_LanewiseOp<mnemonic, text, 1, "x", [AllTypesMatch<["lhs", "result"]>,
        PredOpTrait<"the counts are as wide as the shifted lanes",
                    CPred<"::llvm::cast<::pto::VRegType>($lhs.getType()).getLanes() == "
                          "::llvm::cast<::pto::VRegType>($rhs.getType()).getLanes()">>]> {
  let arguments = (ins PTO_VRegOf<Ints>:$lhs, PTO_VRegOf<Ints>:$rhs, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
}

def VshlOp : PTO_ShiftOp<"vshl", "Left shift by each lane's count; signed lanes keep their sign bit">,
    Page<"逻辑计算/ShiftLeft">;
def VshrOp : PTO_ShiftOp<"vshr", "Right shift by each lane's count; logical for unsigned lanes">,
    Page<"逻辑计算/ShiftRight">;

class PTO_WithScalarOp<string mnemonic, string text, list<Type> elements, bit bySign = 1>
    : PTO_LanewiseOp<mnemonic, text, bySign, "x", [SameVectorTypes, ScalarMatchesLanes], MasksAdaptToLanes> {
  let arguments = (ins PTO_VRegOf<elements>:$input, PTO_Scalar:$scalar, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
}

def VaddsOp : PTO_WithScalarOp<"vadds", "Sum with a scalar", Numbers>, Takes<"bypassed(7)">, Page<"基础算术/Adds">;
def VmulsOp : PTO_WithScalarOp<"vmuls", "Product with a scalar", Numbers>, Takes<"bypassed(8)">, Page<"基础算术/Muls">;
def VmaxsOp : PTO_WithScalarOp<"vmaxs", "Maximum with a scalar", Numbers>, Takes<"bypassed(6)">, Page<"基础算术/Maxs">;
def VminsOp : PTO_WithScalarOp<"vmins", "Minimum with a scalar", Numbers>, Takes<"bypassed(6)">, Page<"基础算术/Mins">;
def VlreluOp : PTO_WithScalarOp<"vlrelu", "The lane where it is positive, else lane * scalar", Floats, 0>,
    Takes<"assumed(bypassed(8))">, Page<"基础算术/LeakyRelu">;

class PTO_ShiftByScalarOp<string mnemonic, string text>
    : PTO_LanewiseOp<mnemonic, text, 1, "x", [SameVectorTypes, ChecksConstants], MasksAdaptToLanes> {
  let arguments = (ins PTO_VRegOf<Ints>:$input, PTO_Int<16>:$scalar, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
  let hasVerifier = 1;
}

def VshlsOp : PTO_ShiftByScalarOp<"vshls", "Left shift by one count; signed lanes keep their sign bit">,
    Takes<"bypassed(6)">, Page<"逻辑计算/ShiftLefts">;
def VshrsOp : PTO_ShiftByScalarOp<"vshrs", "Right shift by one count; logical for unsigned lanes">,
    Takes<"bypassed(6)">, Page<"逻辑计算/ShiftRights">;

class PTO_TernaryOp<string mnemonic, string text, list<Type> elements, bit bySign, Trait masks = MasksMatchLanes>
    : PTO_LanewiseOp<mnemonic, text, bySign, "m", [SameVectorTypes], masks>, Takes<"assumed(bypassed(8))"> {
  let arguments = (ins PTO_VRegOf<elements>:$acc, PTO_VReg:$lhs, PTO_VReg:$rhs, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
}

def VmulaOp : PTO_TernaryOp<"vmula", "acc + lhs * rhs, rounded once", Numbers, 1>, Page<"复合计算/MulAddDst">;
def VmaddOp : PTO_TernaryOp<"vmadd", "acc * lhs + rhs, rounded once", Floats, 0, MasksAdaptToLanes>,
    Page<"复合计算/MulDstAdd">;

def VaxpyOp : PTO_LanewiseOp<"vaxpy", "alpha * src0 + src1", 0, "m", [SameVectorTypes, ScalarMatchesLanes]>,
    Takes<"assumed(bypassed(8))">, Page<"复合计算/Axpy"> {
  let arguments = (ins PTO_VRegOf<Floats>:$src0, PTO_VReg:$src1, PTO_Scalar:$alpha, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
  let intrinsicArgs = "getSrc1(), getSrc0(), getAlpha(), getMask()";
}

def VexpdifOp : PTO_VectorOp<"vexpdif", "exp(input - max) in f32; `part` picks the even or odd f16 lanes",
                             [MasksMatchLanes, MaskedLanewise, AllTypesMatch<["input", "max"]>, Pure]>,
    Takes<"assumed(transcendental(18))">, Page<"复合计算/ExpSub"> {
  let arguments = (ins PTO_VRegOf<[F16, F32]>:$input, PTO_VReg:$max, PTO_Mask:$mask, PTO_Keyword<PTO_Parity>:$part);
  let results = (outs PTO_VRegOf<[F32]>:$result);
  let assemblyFormat = KeywordFormat<arguments>.text;
  let intrinsic = "vexpdif{widening:.interleave}.{vec}";
  let intrinsicBeta1 = "vexpdif.{vec}f32";
  let intrinsicArgs = "getInput(), getMax(), getMask(), getPart()";
}

class PTO_WordOp<string mnemonic, string text, dag carryIn, dag outputs>
    : PTO_VectorOp<mnemonic, text, [SameVectorTypes, MasksMatchLanes, Pure]>, Takes<"assumed(bypassed(7))"> {
  let arguments = !con((ins PTO_VRegOf<[PTO_Int<32>]>:$lhs, PTO_VReg:$rhs), carryIn, (ins PTO_Mask:$mask));
  let results = outputs;
  let assemblyFormat = OperandsFormat;
  let intrinsic = mnemonic # ".{svec}";
}

defvar CarryIn = (ins PTO_Mask:$carry_in);
defvar CarryOut = (outs PTO_VReg:$result, PTO_Mask:$carry);
def VaddcOp : PTO_WordOp<"vaddc", "Sum and its carry", (ins), CarryOut>, Page<"基础算术/Add">;
def VsubcOp : PTO_WordOp<"vsubc", "Difference, and a carry that is set where nothing was borrowed", (ins), CarryOut>,
    Page<"基础算术/Sub">;
def VaddcsOp : PTO_WordOp<"vaddcs", "vaddc with an incoming carry", CarryIn, CarryOut>, Page<"基础算术/AddC">;
def VsubcsOp : PTO_WordOp<"vsubcs", "vsubc with an incoming carry", CarryIn, CarryOut>, Page<"基础算术/SubC">;
def VmullOp : PTO_WordOp<"vmull", "Both halves of the 64-bit product", (ins), (outs PTO_VReg:$low, PTO_VReg:$high)>,
    Page<"基础算术/Mull"> {
  let timing = "assumed(every(2, bypassed(8)))";
}

class PTO_CompareOp<string mnemonic, string text, Trait sameType>
    : PTO_VectorOp<mnemonic, text, [sameType, MasksMatchLanes, Pure]> {
  let results = (outs PTO_Mask:$result);
  let assemblyFormat = KeywordFormat<arguments>.text;
  let intrinsic = mnemonic # ".{$cmp_mode}.{sign}.z.{vec}";
  let intrinsicBeta1 = mnemonic # ".{$cmp_mode}.{elem}.z";
}

defvar Comparable = PTO_VRegOf<Numbers # [I64, SI64]>;
def VcmpOp : PTO_CompareOp<"vcmp", "The active lanes in which the comparison holds", SameVectorTypes>,
    Takes<"bypassed(6)">, Page<"比较与选择/Compare"> {
  let arguments = (ins Comparable:$src0, PTO_VReg:$src1, PTO_Mask:$mask, PTO_Keyword<PTO_Comparison>:$cmp_mode);
}
def VcmpsOp : PTO_CompareOp<"vcmps", "vcmp against a scalar", ScalarMatchesLanes>, Page<"比较与选择/Compares"> {
  let arguments = (ins Comparable:$src, AnyTypeOf<[PTO_Scalar, PTO_Int<64>]>:$scalar, PTO_Mask:$mask,
                       PTO_Keyword<PTO_Comparison>:$cmp_mode);
}
