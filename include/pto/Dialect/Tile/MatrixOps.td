// Products of a left tile and a right tile into an acc tile.
include "pto/Dialect/Tile/TileBase.td"

// `start` is a case of Accumulator. MX scales have no role, since they lie beside their operand and are counted with it.
class PTO_ProductOp<string mnemonic, string text, string start, bit scaled, bit isVector> : PTO_TileOp<mnemonic, text,
    !con(!if(!eq(start, "Kept"), (ins Reads<>:$acc_in), (ins)),
         (ins Reads<>:$lhs), !if(scaled, (ins PTO_Tile:$lhs_scale), (ins)),
         (ins Reads<>:$rhs), !if(scaled, (ins PTO_Tile:$rhs_scale), (ins)),
         !if(!eq(start, "Bias"), (ins Reads<>:$bias), (ins))),
    (ins Writes<>:$dst), (ins DefaultValuedOptionalAttr<PTO_PhaseAttr, "::pto::Phase::Unspecified">:$accPhase)> {
  let pipe = "M";
  let core = "Cube";
  let hasVerifier = 1;
  let cppName = !if(isVector, "TGEMV", "TMATMUL") # !cond(scaled : "_MX", !eq(start, "Kept") : "_ACC", !eq(start, "Bias") : "_BIAS", true : "");
  let cppTemplateArguments = "[<AccPhase::$accPhase>]";
  let members = "Product getParts();";
  let definitions = [{
    Product $cppClass::getParts() {
      return {.lhs = getLhs(), .rhs = getRhs(), .dst = getDst(), }] #
          !if(!eq(start, "Kept"), ".accumulator = getAccIn(), ", "") # !if(!eq(start, "Bias"), ".bias = getBias(), ", "") #
          !if(scaled, ".lhsScale = getLhsScale(), .rhsScale = getRhsScale(), ", "") #
          ".isVector = " # !if(isVector, "true", "false") # [{, .phase = getAccPhase()};
    }
    ::mlir::LogicalResult $cppClass::verify() { return verifyProduct(*this, getParts()); }
  }];
}

class ProductShape<string className, string mnemonic, string text, bit vector> {
  string name = className;
  string op = mnemonic;
  string lhs = text;
  bit isVector = vector;
}

foreach shape = [ProductShape<"TMatmul", "tmatmul", "lhs", false>, ProductShape<"TGemv", "tgemv", "the one row of lhs", true>] in {
  defvar product = shape.lhs # " x rhs";
  defvar scales = ", with a power-of-two scale for each 32 elements along k";
  def shape.name # Op : PTO_ProductOp<shape.op, "dst = " # product, "Zero", false, shape.isVector>;
  def shape.name # AccOp : PTO_ProductOp<shape.op # ".acc", "dst = acc_in + " # product, "Kept", false, shape.isVector>;
  def shape.name # BiasOp : PTO_ProductOp<shape.op # ".bias", "dst = " # product # " + a bias for each column", "Bias", false, shape.isVector>;
  def shape.name # MxOp : PTO_ProductOp<shape.op # ".mx", shape.op # scales, "Zero", true, shape.isVector>;
  def shape.name # MxAccOp : PTO_ProductOp<shape.op # ".mx.acc", shape.op # ".acc" # scales, "Kept", true, shape.isVector>;
  def shape.name # MxBiasOp : PTO_ProductOp<shape.op # ".mx.bias", shape.op # ".bias" # scales, "Bias", true, shape.isVector>;
}

def TGetScaleAddrOp : PTO_TileOp<"tget_scale_addr", "Makes dst name the MX scales of the left or right tile src",
                                 (ins PTO_Tile:$src), (ins PTO_Tile:$dst)> {
  let core = "Cube";
  let hasVerifier = 1;
}
