// What every op's record can say. docs/architecture.md shows how to add an op.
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
                    (ins "::pto::IntrinsicArgs &":$args)>
  ];
  let verify = "return ::pto::verifyAttributeNames($_op);";
}

class PTO_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<PTO_Dialect, mnemonic, traits # [PTO_Instruction]> {
  let summary = text;

  // Cases of the enums Pipe, Placement and Core.
  string pipe = "S";
  string placement = "Anywhere";
  string core = "Any";

  // The op's page in the vendor's manual, or "none". The op reference shows it.
  string manual = "";

  // The name after "llvm.hivm.", with the placeholders of IntrinsicName.h. Empty if a C++ function lowers the op.
  string intrinsic = "";
  // The name before CANN 9.0.0.
  string intrinsicBeta1 = intrinsic;
  // C++ expressions that convert to IntrinsicArg. Empty passes the operands in order.
  string intrinsicArgs = "";

  // The op's own members, since extraClassDeclaration is taken.
  code members = "";

  let extraClassDeclaration = [{
    static const OpInfo &getInfo() {
      static constexpr OpInfo info{Pipe::}] # pipe # ", Placement::" # placement # ", Core::" # core #
        ", \"" # intrinsic # "\", \"" # intrinsicBeta1 # "\"" # [{};
      return info;
    }
    void getIntrinsicArgs(IntrinsicArgs &args) { }] #
      !if(!empty(intrinsicArgs), "appendOperands(*this, args);", "args.append({" # intrinsicArgs # "});") # [{ }
  }] # members;
}

class PTO_Trait<string name> : NativeOpTrait<name> { let cppNamespace = "::pto"; }
def SameVectorTypes : PTO_Trait<"SameVectorTypes">;
def MasksMatchLanes : PTO_Trait<"MasksMatchLanes">;
def MasksAdaptToLanes : PTO_Trait<"MasksAdaptToLanes">;
def ScalarMatchesLanes : PTO_Trait<"ScalarMatchesLanes">;
def UpdatesBase : PTO_Trait<"UpdatesBase">;
def ChecksConstants : PTO_Trait<"ChecksConstants">;

// An instruction of the vector unit.
class PTO_VectorOp<string mnemonic, string text, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits> {
  let pipe = "V";
  let placement = "InScope";
  let core = "Vector";
}

// `%a, %b : A, B -> R`, and the same with keywords after the operands.
defvar OperandsFormat = "operands attr-dict `:` type(operands) `->` type(results)";
class KeywordFormat<dag arguments> {
  string text = !interleave(!foreach(index, !range(!size(arguments)), "$" # !getdagname(arguments, index)), " `,` ") #
                " attr-dict `:` type(operands) `->` type(results)";
}

// The AR and SQZN registers, which unaligned stores and `vsqz` share outside SSA.
def PTO_StreamRegisters : Resource<"::pto::StreamRegisters">;

#endif
