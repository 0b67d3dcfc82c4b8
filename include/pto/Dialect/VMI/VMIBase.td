// The traits, types and base class of the ops on logical vectors.
include "pto/Dialect/Core/Base.td"

// The op works on each lane alone, and lowers to the physical op of the same mnemonic.
def VMI_Lanewise : NativeOpTrait<"Lanewise"> { let cppNamespace = "::pto::vmi"; }
// All vectors and masks have one length.
def VMI_SameLength : NativeOpTrait<"SameLength"> { let cppNamespace = "::pto::vmi"; }
// All vectors have one type, and a scalar has their element type.
def VMI_SameElements : NativeOpTrait<"SameElements"> { let cppNamespace = "::pto::vmi"; }
// `pmode` is not "merge".
def VMI_Zeroing : NativeOpTrait<"Zeroing"> { let cppNamespace = "::pto::vmi"; }

class VMI_VectorOf<list<Type> elements> : Type<
    And<[PTO_VMIVReg.predicate, SubstLeaves<"$_self", "::llvm::cast<::pto::VMIVRegType>($_self).getElementType()",
                                            AnyTypeOf<elements>.predicate>]>,
    "a logical vector of " # AnyTypeOf<elements>.summary # " elements", "::pto::VMIVRegType">;
def VMI_Vector : VMI_VectorOf<[PTO_UpTo32Bits]>;
def VMI_Numbers : VMI_VectorOf<Numbers>;
def VMI_Integers : VMI_VectorOf<Ints>;
def VMI_Floats : VMI_VectorOf<Floats>;
def VMI_Words : VMI_VectorOf<[PTO_Int<32>]>;
// Signless integers count as unsigned, so they have no magnitude or negative part to take.
def VMI_SignedNumbers : VMI_VectorOf<[SI8, SI16, SI32] # Floats>;
def VMI_Bits : AnyTypeOf<[VMI_Integers, PTO_VMIMask]>;

class VMI_Keyword<list<string> words> : StringBasedAttr<
    CPred<"::pto::vmi::isOneOf($_self, {\"" # !interleave(words, "\", \"") # "\"})">,
    "one of \"" # !interleave(words, "\", \"") # "\""> {
  list<string> keywords = words;
}
def VMI_Count : ConfinedAttr<I64Attr, [IntPositive]>;
defvar Mode = (ins OptionalAttr<VMI_Keyword<["zero", "merge"]>>:$pmode);
defvar Masked = !con((ins PTO_VMIMask:$mask), Mode);
defvar MaybeMasked = !con((ins Optional<PTO_VMIMask>:$mask), Mode);
defvar Source = Arg<PTO_UBPtr, "", [MemRead]>;
defvar Destination = Arg<PTO_UBPtr, "", [MemWrite]>;
def VMI_Offsets : VMI_VectorOf<[PTO_Int<16>, PTO_Int<32>]>;

class VMI_Op<string mnemonic, string text, list<Trait> traits = []> : PTO_VectorOp<"vmi." # mnemonic, text, traits> {
  let cppNamespace = "::pto::vmi";
  let manual = "none";
  let assemblyFormat = OperandsFormat;
}
