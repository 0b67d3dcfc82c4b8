// Moves of tiles between memories and layouts. docs/reference/tile-moves.md says which moves exist.
include "pto/Dialect/Tile/TileBase.td"

// The memories of a move's operands decide its pipe and its core.
class PTO_MoveOp<string mnemonic, string text, dag inputs, dag outputs, dag attributes, list<Trait> traits = []>
    : PTO_TileOp<mnemonic, text, inputs, outputs, attributes, traits> {
  let hasInsOutsSyntax = 0;
  let hasVerifier = 1;
  let ownPipe = "findPipe(getSrc().getType(), getDst().getType()).value_or(Pipe::S)";
  let hasCustomAccesses = 1;
  string cppRelu = "ReluPreMode::[$reluPreMode|NoRelu]";
}

defvar Source = "`ins` `(` $src `:` qualified(type($src))";
defvar Destination = "`)` `outs` `(` $dst `:` qualified(type($dst)) `)` attr-dict ";

// What the fixpipe does to a result on its way out of an acc tile: see Epilogue.
defvar Scales = (ins Reads<Optional<PTO_Tile>>:$fp, Optional<I64>:$preQuantScalar);
defvar Relu = (ins DefaultValuedOptionalAttr<PTO_ReluPreModeAttr, "::pto::ReluPreMode::None">:$reluPreMode);
defvar ScaleTile = "(`fp` $fp^ `:` qualified(type($fp)))?";

//===--- Between GM and the chip ---===//

def TLoadOp : PTO_MoveOp<"tload", "Copies a view of GM into the valid region of a vec or mat tile",
    (ins Reads<PTO_View>:$src), (ins Writes<>:$dst),
    (ins OptionalAttr<PTO_PadModeAttr>:$pad_mode, Optional<AnyTypeOf<[AnyInteger, AnyFloat]>>:$pad_value,
         Optional<Index>:$left_padding_num, Optional<PTO_Integer>:$right_padding_num,
         OptionalAttr<BoolAttr>:$init_out_buffer, Optional<I1>:$init_condition), [AttrSizedOperandSegments]> {
  let description = "A vec tile's `pad`, or else `pad_value`, fills each row to the end of its last 32-byte block.";
  let assemblyFormat = !strconcat(Source, Destination, [{
    oilist(`pad_mode` `=` $pad_mode | `pad_value` `=` $pad_value `:` type($pad_value)
           | `left_padding_num` `=` $left_padding_num `:` type($left_padding_num)
           | `right_padding_num` `=` $right_padding_num `:` type($right_padding_num)
           | `init_out_buffer` `=` $init_out_buffer | `init_condition` `=` $init_condition `:` type($init_condition))
  }]);
  let cpp = "TLOAD($dst, $src)";
  let builders = [OpBuilder<(ins "::mlir::Value":$src, "::mlir::Value":$dst),
                            "build($_builder, $_state, src, dst, {}, {}, {}, {}, {}, {});">];
}

def TPrefetchOp : PTO_MoveOp<"tprefetch", "A tload that is done to bring its source into the L2 cache",
                             (ins Reads<PTO_View>:$src), (ins Writes<>:$dst), (ins)> {
  let assemblyFormat = !strconcat(Source, Destination);
}

def TStoreOp : PTO_MoveOp<"tstore", "Copies the valid region of a vec or acc tile, or on the A3 a mat tile, to a view of GM, or adds it there",
    (ins Reads<>:$src), (ins Writes<PTO_View>:$dst),
    !con(Scales, Relu, (ins DefaultValuedOptionalAttr<PTO_PhaseAttr, "::pto::Phase::Unspecified">:$stPhase,
                            DefaultValuedOptionalAttr<PTO_AtomicTypeAttr, "::pto::AtomicType::None">:$atomicType)),
    [AttrSizedOperandSegments]> {
  let assemblyFormat = !strconcat(Source, ScaleTile, "(`,` $preQuantScalar^ `:` type($preQuantScalar))?", Destination);
  let builders = [OpBuilder<(ins "::mlir::Value":$src, "::mlir::Value":$dst),
                            "build($_builder, $_state, src, dst, ::mlir::Value(), ::mlir::Value());">];
  defvar phase = "[STPhase::$stPhase, ]";
  defvar atomic = "AtomicType::[$atomicType|AtomicNone]";
  let cpp = "TSTORE_FP<#src, #dst, #fp, " # atomic # ", " # cppRelu # ">($dst, $src, $fp)" #
            "|TSTORE<" # phase # "#src, #dst, " # atomic # ", " # cppRelu # ">($dst, $src, uint64_t($preQuantScalar))" #
            "|TSTORE<" # phase # "#src, #dst, " # atomic # ", ReluPreMode::$reluPreMode>($dst, $src)" #
            "|TSTORE<" # phase # "#src, #dst, AtomicType::$atomicType>($dst, $src)" #
            "|TSTORE[<STPhase::$stPhase>]($dst, $src)";
  let definitions = "Epilogue $cppClass::getEpilogue() { return {getFp(), getPreQuantScalar(), getReluPreMode()}; }";
  let members = "Epilogue getEpilogue();";
}

//===--- On the chip ---===//

// `kind` is a case of TileMove::Kind.
class PTO_LocalMoveOp<string mnemonic, string text, string kind, dag output, dag attributes = (ins)>
    : PTO_MoveOp<mnemonic, text,
                 !con((ins Reads<>:$src), !if(!eq(kind, "Whole"), (ins), (ins Index:$indexRow, Index:$indexCol))), output,
                 !con(Scales, Relu, (ins OptionalAttr<PTO_AccToVecModeAttr>:$accToVecMode), attributes),
                 [AttrSizedOperandSegments, ChecksConstants]> {
  // A call that comes before those of every move.
  string cppSpecial = "";
  defvar scale = "[, uint64_t($preQuantScalar)]";
  defvar window = !if(!eq(kind, "Whole"), ")", ", uint16_t($indexRow), uint16_t($indexCol))");
  let cpp = cppSpecial #
            cppName # "<#dst, #src, #fp, AccToVecMode::$accToVecMode, " # cppRelu # ">($dst, $src, $fp" # window # "|" #
            cppName # "_FP<#dst, #src, #fp, " # cppRelu # ">($dst, $src, $fp" # window # "|" #
            cppName # "<#dst, #src, AccToVecMode::$accToVecMode, " # cppRelu # ">($dst, $src" # scale # window # "|" #
            cppName # "[<#dst, #src, ReluPreMode::$reluPreMode>]($dst, $src" # scale # window;
  let members = "TileMove getParts();";
  let definitions = [{
    TileMove $cppClass::getParts() {
      return {TileMove::Kind::}] # kind # ", getSrc(), getDst(), " #
          !if(!eq(kind, "Whole"), "{}, {}", "getIndexRow(), getIndexCol()") # [{,
              {getFp(), getPreQuantScalar(), getReluPreMode()}, getAccToVecMode()};
    }
  }];
}

defvar Indices = "`ins` `(` $src `,` $indexRow `,` $indexCol";
defvar IndexTypes = "`:` qualified(type($src)) `,` type($indexRow) `,` type($indexCol)";
defvar InsertFormat = !strconcat(Indices, IndexTypes, ScaleTile, "(`pre_quant` $preQuantScalar^ `:` type($preQuantScalar))?", Destination);

def TMovOp : PTO_LocalMoveOp<"tmov", "dst = src, in another memory or layout", "Whole", (ins Writes<>:$dst),
                             (ins OptionalAttr<PTO_GroupAxisAttr>:$grpAxis)> {
  let description = "Between vec tiles, a third vec tile asks for MX scales to be packed into boxes, along `grpAxis`.";
  let cppSpecial = "TMOV<$keyword>($dst, $src, $fp)|";
  let assemblyFormat = !strconcat(Source, "`` custom<Scales>($fp, type($fp), $preQuantScalar)", Destination);
}

def TExtractOp : PTO_LocalMoveOp<"textract", "dst[i, j] = src[indexRow + i, indexCol + j]", "Extract", (ins Writes<>:$dst)> {
  let assemblyFormat = !strconcat(Indices, "(`,` $preQuantScalar^)?", IndexTypes, "(`,` type($preQuantScalar)^)?", ScaleTile, Destination);
}

def TInsertOp : PTO_LocalMoveOp<"tinsert", "dst[indexRow + i, indexCol + j] = src[i, j]", "Insert", (ins Updates<>:$dst),
                                (ins OptionalAttr<PTO_InsertModeAttr>:$tinsertMode)> {
  let description = "`tinsertMode` is a hint on how to cut up the copy, and changes no value.";
  let cppSpecial = "TINSERT<TInsertMode::$tinsertMode>($dst, $src, uint16_t($indexRow), uint16_t($indexCol))|";
  let assemblyFormat = InsertFormat;
}

// Its accesses leave out `dst`, which lies in another core's memory, where the pipe's signals order it.
def TSendOp : PTO_LocalMoveOp<"tsend", "The tinsert by which a tpush fills its slot", "Insert", (ins Updates<>:$dst)>, Cpp<""> {
  let assemblyFormat = InsertFormat;
}

def TFillPadOp : PTO_TileOp<"tfillpad", "Copies the valid region of src, and fills the rest of dst with its pad value",
                            (ins Reads<>:$src), (ins Writes<>:$dst), (ins OptionalAttr<PTO_PadAttr>:$padValue), [WorksInPlace]> {
  let description = "A mat tile is padded in place, so it must be both src and dst.";
  let ownPipe = "getDst().getType().getSpace() == Space::UB ? Pipe::V : Pipe::MTE2";
  let hasVerifier = 1;
  let cppTemplateArguments = "[<$keyword>]";
  let members = "Pad getPad() { return getPadValue().value_or(getDst().getType().getPad()); }";
}

def TExtractScalesOp : PTO_TileOp<"textract_scales", "A textract of MX scales, which names the operand that they lie beside",
                                  (ins Reads<>:$src, Index:$indexRow, Index:$indexCol), (ins Updates<>:$dst)>, Cpp<""> {
  let pipe = "MTE1";
  let core = "Cube";
  let hasVerifier = 1;
}
