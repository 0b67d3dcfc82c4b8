// What every op's record can say. CONTRIBUTING.md shows how to add an op.
#ifndef PTO_BASE_TD
#define PTO_BASE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "pto/Dialect/Core/Attributes.td"
include "pto/Dialect/Core/Types.td"

def PTO_Instruction : OpInterface<"Instruction"> {
  let cppNamespace = "::pto";
  let description = "Gives passes and the lowering the facts in an op's record.";
  let methods = [
    InterfaceMethod<"The facts that hold for every op of this name.", "const ::pto::OpInfo &", "getInfo">,
    InterfaceMethod<"The arguments of the op's intrinsic.", "void", "getIntrinsicArgs",
                    (ins "::pto::IntrinsicArgs &":$args)>,
    InterfaceMethod<"The pipe that the op is issued to. See also pto::pipeOf.", "::pto::Pipe", "getOwnPipe">,
    InterfaceMethod<"The bytes that the op itself touches, not counting the ops inside it.",
                    "::pto::MemoryAccesses", "getAccesses">,
    InterfaceMethod<"The bytes by which the pointer that the op returns is past the one that it takes.",
                    "::pto::Quantity", "getPointerAdvance">,
    InterfaceMethod<"What the op orders.", "::pto::Ordering", "getOrdering">,
    InterfaceMethod<"Where the operands that the record declares as one start, and how many they are.",
                    "std::pair<unsigned, unsigned>", "getODSOperandIndexAndLength", (ins "unsigned":$index)>
  ];
  let verify = "return ::pto::verifyAttributeNames($_op);";
}

class NamesOf<dag arguments, string prefix, string separator> {
  string text = !interleave(!foreach(index, !range(!size(arguments)), prefix # !getdagname(arguments, index)), separator);
}

class PTO_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<PTO_Dialect, mnemonic, traits # [PTO_Instruction]> {
  let summary = text;

  // Cases of the enums Pipe, Placement and Core.
  string pipe = "S";
  string placement = "Anywhere";
  string core = "Any";

  // A C++ expression, for an op whose pipe depends on its operands.
  string ownPipe = "getInfo().pipe";

  // C++ expressions for the MemoryAccesses that the op makes. With hasCustomAccesses, a source file defines
  // getAccesses instead.
  string accesses = "";
  bit hasCustomAccesses = 0;
  // A Quantity, for an op that returns its pointer advanced.
  string pointerAdvance = "Quantity::unknown()";
  // The members of the op's Ordering.
  string ordering = "";

  // The op's page in the vendor's manual, or "none". The op reference shows it.
  string manual = "";

  // The name after "llvm.hivm.", with the placeholders of IntrinsicName.h. Empty if a C++ function lowers the op.
  string intrinsic = "";
  // The name before CANN 9.0.0.
  string intrinsicBeta1 = intrinsic;
  // C++ expressions that convert to IntrinsicArg. Empty passes the operands in order.
  string intrinsicArgs = "";

  // The op in C++; empty if that back end has no call for it. `$name` is an operand or an attribute, and `#name` an
  // operand's type. `[a|b]` is the first choice whose names are all there, or else nothing; the whole text is such a
  // list of choices too. `$keyword` is what lib/Conversion/ToCpp/Keywords.cpp works out for the op.
  string cpp = "";

  // The op's own members, since extraClassDeclaration is taken.
  code members = "";

  let extraClassDeclaration = [{
    static const OpInfo &getInfo() {
      static constexpr OpInfo info{Pipe::}] # pipe # ", Placement::" # placement # ", Core::" # core #
        ", \"" # intrinsic # "\", \"" # intrinsicBeta1 # "\", \"" # cpp # "\", \"" #
        !if(!empty(cpp), "", NamesOf<arguments, "", " ">.text) # "\"" # [{};
      return info;
    }
    void getIntrinsicArgs(IntrinsicArgs &args) { }] #
      !if(!empty(intrinsicArgs), "appendOperands(*this, args);", "args.append({" # intrinsicArgs # "});") # [{ }
    Pipe getOwnPipe() { return }] # ownPipe # [{; }
    MemoryAccesses getAccesses()}] # !if(hasCustomAccesses, ";", " { return {" # accesses # "}; }") # [{
    Quantity getPointerAdvance() { return }] # pointerAdvance # [{; }
    Ordering getOrdering() { return {}] # ordering # [{}; }
  }] # members;
}

// Sets an op's C++: `def TConcatIdxOp : PTO_VectorTileOp<...>, Cpp<"TCONCAT(...)">;`
class Cpp<string text> { string cpp = text; }

class PTO_Trait<string name> : NativeOpTrait<name> { let cppNamespace = "::pto"; }
def SameVectorTypes : PTO_Trait<"SameVectorTypes">;
def MasksMatchLanes : PTO_Trait<"MasksMatchLanes">;
def MasksAdaptToLanes : PTO_Trait<"MasksAdaptToLanes">;
def ScalarMatchesLanes : PTO_Trait<"ScalarMatchesLanes">;
def UpdatesBase : PTO_Trait<"UpdatesBase">;
def ChecksConstants : PTO_Trait<"ChecksConstants">;
def MaskedLanewise : PTO_Trait<"MaskedLanewise">;
def ReducesLanes : PTO_Trait<"ReducesLanes">;
def CastsRegister : PTO_Trait<"CastsRegister">;
def CheapToRebuild : PTO_Trait<"CheapToRebuild">;
def SetsCopyLoops : PTO_Trait<"SetsCopyLoops">;

// How long the vector unit takes over an op, in the words of lib/Target/VectorUnit.cpp. The simulator knows an
// instruction by the first word of its intrinsic, so where that is not the op's name it has a record of its own.
class PTO_Timed<string name, string figures = "assumed(bypassed(6))"> {
  string timedName = name;
  string timing = figures;
}
// Sets the timing of an op: `def VaddOp : PTO_BinaryOp<...>, Takes<"bypassed(7)">;`
class Takes<string figures> { string timing = figures; }
// Sets the manual page of a vector instruction.
class Page<string name> { string manual = "SIMD-API/基础API/Reg矢量计算/" # name # ".md"; }
class NoPage { string manual = "none"; }

// An instruction of the vector unit.
class PTO_VectorOp<string mnemonic, string text, list<Trait> traits = []>
    : PTO_Op<mnemonic, text, traits>, PTO_Timed<mnemonic> {
  let pipe = "V";
  let placement = "InScope";
  let core = "Vector";
}

// `%a, %b : A, B -> R`, and the same with keywords after the operands.
defvar OperandsFormat = "operands attr-dict `:` type(operands) `->` type(results)";
class KeywordFormat<dag arguments> {
  string text = NamesOf<arguments, "$", " `,` ">.text # " attr-dict `:` type(operands) `->` type(results)";
}

// The AR and SQZN registers, which unaligned stores and `vsqz` share outside SSA.
def PTO_StreamRegisters : Resource<"::pto::StreamRegisters">;

#endif
