// Maths on the scalars and short vectors of a SIMT thread or of the scalar unit.
include "pto/Dialect/Physical/SimtBase.td"

defvar MathPages = "SIMT-API/数学函数/";

class PTO_ScalarMathOp<string mnemonic, string text, Type type, list<string> names, string name, list<Trait> traits = []>
    : PTO_Op<mnemonic, text, traits # [AllTypesMatch<names # ["result"]>, Pure]> {
  let manual = MathPages # "float类型数学库函数/" # !if(!eq(mnemonic, "absf"), "fabs", mnemonic) # "f.md";
  let arguments = !dag(ins, !listsplat(type, !size(names)), names);
  let results = (outs AnyType:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = name;
}

defvar AnyFloats = AnyTypeOf<Floats # [PTO_Pair<F16>, PTO_Pair<BF16>]>;
defvar IEEEFloats = AnyTypeOf<[F16, F32, PTO_Pair<F16>]>;

// These become LLVM's own intrinsics.
def AbsFOp : PTO_ScalarMathOp<"absf", "The magnitude", AnyTypeOf<[F16, F32, PTO_Pair<F16>, PTO_Pair<BF16>]>, ["x"], "fabs"> {
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}
def SqrtOp : PTO_ScalarMathOp<"sqrt", "The square root", IEEEFloats, ["x"], "sqrt">;
def ExpOp : PTO_ScalarMathOp<"exp", "e to the power of x", IEEEFloats, ["x"], "exp">;
def LogOp : PTO_ScalarMathOp<"log", "The natural logarithm", IEEEFloats, ["x"], "log">;
def PowOp : PTO_ScalarMathOp<"pow", "x to the power of y", IEEEFloats, ["x", "y"], "pow">;
def FMinOp : PTO_ScalarMathOp<"fmin", "The smaller value; a NaN gives the other", AnyFloats, ["x", "y"], "minnum">;
def FMaxOp : PTO_ScalarMathOp<"fmax", "The larger value; a NaN gives the other", AnyFloats, ["x", "y"], "maxnum">;

class PTO_ToIntegralOp<string name, string text> : PTO_ScalarMathOp<name, text, AnyTypeOf<Floats>, ["x"], name>;
def CeilOp : PTO_ToIntegralOp<"ceil", "Rounds up to a whole number">;
def FloorOp : PTO_ToIntegralOp<"floor", "Rounds down to a whole number">;
def RintOp : PTO_ToIntegralOp<"rint", "The nearest whole number, ties to even">;
def RoundOp : PTO_ToIntegralOp<"round", "The nearest whole number, ties away from zero">;

def FmaOp : PTO_ScalarMathOp<"fma", "x * y + z, rounded once", AnyFloats, ["x", "y", "z"], "ffma">;
def SinOp : PTO_ScalarMathOp<"sin", "The sine of x radians, in software", F32, ["x"], "", [ThreadOnly]>;
def CosOp : PTO_ScalarMathOp<"cos", "The cosine of x radians, in software", F32, ["x"], "", [ThreadOnly]>;

def PrmtOp : PTO_ScalarMathOp<"prmt", "Byte i is the byte of high:low that nibble i of the selector names", PTO_Int<32>,
                              ["high", "low", "selector"], "prmt"> {
  let manual = MathPages # "整型数学库函数/__byte_perm.md";
}

class PTO_WideProductOp<string mnemonic, string text, Type factor, Type product, list<string> sameTypes>
    : PTO_Op<mnemonic, text, [AllTypesMatch<sameTypes>, Pure]> {
  let manual = MathPages # "整型数学库函数/__" # mnemonic # ".md";
  let arguments = (ins factor:$lhs, factor:$rhs, Sign:$signedness);
  let results = (outs product:$result);
  let assemblyFormat = "operands `` custom<Signedness>($signedness) attr-dict `:` type(operands) `->` type(results)";
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifySignedness(*this, getLhs().getType(), true); }";
}

def MulHiOp : PTO_WideProductOp<"mulhi", "The high half of the full product", AnyTypeOf<Words>, AnyType, ["lhs", "rhs", "result"]>;
def MulI32ToI64Op : PTO_WideProductOp<"mul_i32toi64", "The full product", PTO_Int<32>, PTO_Int<64>, ["lhs", "rhs"]>;

// The other generic scalar ops are read as ops of arith, which has none for this.
def NegIOp : PTO_Op<"negi", "Zero minus an integer", [AllTypesMatch<["x", "result"]>, Pure]> {
  let manual = "none";
  let arguments = (ins SignlessIntegerLike:$x);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$x `` custom<Overflow>(attr-dict) `:` type($x)";
}

def ConvertOp : PTO_Op<"convert", "Converts a number, or each lane of a short vector", [Pure]> {
  let manual = MathPages # "数据类型转换/概述-258.md";
  let arguments = (ins AnyType:$input, PTO_Keyword<PTO_Rounding>:$rounding, PTO_Keyword<PTO_Saturation>:$saturation,
                       Sign:$signedness);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $input `round` `(` custom<LowerCase>($rounding) `)` custom<LowerCase>($saturation) `` custom<Signedness>($signedness)
    attr-dict `:` type(operands) `->` type(results)
  }];
  let hasVerifier = 1;
}

def BitcastOp : PTO_Op<"bitcast", "The same bits as another scalar or short vector; of a tile, a treshape", [Pure]> {
  let manual = "none";
  let arguments = (ins PTO_Storable:$input);
  let results = (outs PTO_Storable:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

class PTO_LaneOf<string value> : TypesMatchWith<value # " has the vector's element type", "vector", value,
                                                "::llvm::cast<::mlir::VectorType>($_self).getElementType()">;
defvar ShortVector = FixedVectorOfRank<[1]>;

def ExtractLaneOp : PTO_Op<"extract_lane", "One element of a short vector", [PTO_LaneOf<"result">, Pure]> {
  let manual = "none";
  let arguments = (ins ShortVector:$vector, Index:$lane);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$vector `[` $lane `]` attr-dict `:` type($vector)";
  let hasVerifier = 1;
}

def InsertLaneOp : PTO_Op<"insert_lane", "A short vector with one element replaced",
                          [PTO_LaneOf<"value">, AllTypesMatch<["vector", "result"]>, Pure]> {
  let manual = "none";
  let arguments = (ins AnyType:$value, ShortVector:$vector, Index:$lane);
  let results = (outs ShortVector:$result);
  let assemblyFormat = "$value `,` $vector `[` $lane `]` attr-dict `:` type($vector)";
  let hasVerifier = 1;
}
