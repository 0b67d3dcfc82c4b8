// Matrix multiplication from L0A and L0B into L0C.
include "pto/Dialect/Physical/CubeBase.td"

// `start` is a case of Accumulator.
class PTO_MadOp<string mnemonic, string text, string start, bit scaled> : PTO_CubeOp<mnemonic, text, "M"> {
  let manual = "SIMD-API/基础API/矩阵计算（ISASI）/Mmad计算/" # !if(scaled, "MmadMx.md", "Mmad.md");
  defvar hasBias = !eq(start, "Bias");
  let arguments = !con(
      (ins PTO_L0APtr:$lhs, PTO_L0BPtr:$rhs, PTO_L0CPtr:$dst), !if(hasBias, (ins PTO_BiasPtr:$bias), (ins)),
      (ins I64:$m, I64:$n, I64:$k, OptionalAttr<PTO_Keyword<PTO_MadUnitFlag>>:$unit_flag, UnitAttr:$disable_gemv,
           OptionalAttr<PTO_Keyword<PTO_MadSaturation>>:$sat_mode, OptionalAttr<PTO_Keyword<PTO_Tf32Mode>>:$tf32_mode,
           UnitAttr:$n_dir));
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let members = "Mad getParts();";
  let extraClassDefinition = [{
    Mad $cppClass::getParts() {
      return {Accumulator::}] # start # ", " # !if(scaled, "true", "false") # ", getLhs(), getRhs(), getDst(), " #
          !if(hasBias, "getBias()", "{}") # [{, getM(), getN(), getK(), getUnitFlag(), getDisableGemv(),
              getSatMode(), getTf32Mode(), getNDir()};
    }
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) { return parseMad(parser, state); }
    void $cppClass::print(OpAsmPrinter &printer) { printMad(printer, *this, getParts()); }
    LogicalResult $cppClass::verify() { return verifyMad(*this, getParts()); }
  }];
  let accesses = "getParts().getAccesses()";
}

def MadOp : PTO_MadOp<"mad", "dst = lhs x rhs, for an m x k lhs and a k x n rhs", "Zero", false>;
def MadAccOp : PTO_MadOp<"mad_acc", "dst += lhs x rhs", "Kept", false>;
def MadBiasOp : PTO_MadOp<"mad_bias", "dst = lhs x rhs + a bias for each column", "Bias", false>;
def MadMxOp : PTO_MadOp<"mad_mx", "mad, with a power-of-two scale for each 32 elements along k", "Zero", true>;
def MadMxAccOp : PTO_MadOp<"mad_mx_acc", "mad_acc, with the scales of mad_mx", "Kept", true>;
def MadMxBiasOp : PTO_MadOp<"mad_mx_bias", "mad_bias, with the scales of mad_mx", "Bias", true>;
