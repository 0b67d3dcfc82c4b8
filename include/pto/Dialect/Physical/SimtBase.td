// What the groups of SIMT ops share. Where an op's `intrinsic` is only a stem, its lowering appends the types.
#ifndef PTO_SIMT_BASE_TD
#define PTO_SIMT_BASE_TD

include "pto/Dialect/Core/Base.td"
include "pto/Dialect/Physical/SimtEnums.td"

def ThreadOnly : PTO_Trait<"ThreadOnly">;
def AlsoInThreads : PTO_Trait<"AlsoInThreads">;

// An op that only a SIMT thread can run.
class PTO_ThreadOp<string mnemonic, string text, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits # [ThreadOnly]> {
  let pipe = "V";
  let placement = "OutsideScope";
  let core = "Vector";
}

class PTO_Word<PTO_Words enum> : StringBasedAttr<
    CPred<"::pto::readKeyword<::pto::" # enum.className # ">($_self).has_value()">,
    "one of " # !interleave(!foreach(case, enum.enumerants, case.str), ", ")> {
  list<string> keywords = !foreach(case, enum.enumerants, case.str);
  let returnType = "::pto::" # enum.className;
  let convertFromStorage = "*::pto::readKeyword<::pto::" # enum.className # ">($_self)";
  let constBuilderCall = "$_builder.getStringAttr(::pto::stringifyEnum($0))";
}
defvar Sign = OptionalAttr<PTO_Word<PTO_Signedness>>;

class PTO_Pair<Type element> : Type<
    And<[IsFixedVectorTypePred, IsVectorOfShape<[2]>,
         SubstLeaves<"$_self", "::llvm::cast<::mlir::VectorType>($_self).getElementType()", element.predicate>]>,
    "a pair of " # element.summary>;
defvar Words = [PTO_Int<32>, PTO_Int<64>];
def PTO_Storable : Type<CPred<"::pto::elementBits($_self) != 0">, "a number, or a vector of numbers">;

#endif
