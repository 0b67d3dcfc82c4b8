// Tile ops that compute each element of the result's valid region. docs/reference/tile-ops.md explains them.
include "pto/Dialect/Tile/Computation.td"

defvar Precise = (ins OptionalAttr<PTO_PrecisionAttr>:$precisionType);

class PTO_MapOp<string mnemonic, string text, string formula, dag inputs, Type result, dag attributes = (ins),
                string form = "Elementwise">
    : PTO_ComputeOp<mnemonic, text, form, formula, inputs, (ins Writes<result>:$dst), attributes, [WorksInPlace]>;

//===--- One tile ---===//

class PTO_UnaryTileOp<string mnemonic, string text, string formula, Type tile, dag attributes = (ins), dag tmp = (ins)>
    : PTO_MapOp<mnemonic, text, formula, !con((ins Reads<tile>:$src), tmp), tile, attributes>;

def TAbsOp : PTO_UnaryTileOp<"tabs", "Absolute value", "Abs", NumberTile>;
def TNegOp : PTO_UnaryTileOp<"tneg", "Negation", "Neg", NumberTile>;
def TNotOp : PTO_UnaryTileOp<"tnot", "Complement", "Not", IntegerTile>;
def TReluOp : PTO_UnaryTileOp<"trelu", "src where it is positive, else zero", "Relu", NumberTile>;
def TExpOp : PTO_UnaryTileOp<"texp", "e to the power of src", "Exp", FloatTile, Precise>, Algorithm<"Exp">;
def TLogOp : PTO_UnaryTileOp<"tlog", "Natural logarithm", "Log", FloatTile, Precise>, Algorithm<"Log">;
def TSqrtOp : PTO_UnaryTileOp<"tsqrt", "Square root", "Sqrt", FloatTile, Precise>, Algorithm<"Sqrt">;
def TRsqrtOp : PTO_UnaryTileOp<"trsqrt", "1 / sqrt(src)", "Rsqrt", FloatTile, Precise, Tmp>, Algorithm<"Rsqrt">;
def TRecipOp : PTO_UnaryTileOp<"trecip", "1 / src", "Recip", NumberTile, Precise>, Algorithm<"Recip">;

def TCvtOp : PTO_UnaryTileOp<"tcvt", "Converts to the result's element type", "Convert", AnyVecTile,
    (ins DefaultValuedOptionalAttr<PTO_RoundModeAttr, "::pto::RoundMode::CastRint">:$rmode,
         OptionalAttr<PTO_SaturationModeAttr>:$satmode, OptionalAttr<PTO_SaturationModeAttr>:$sat_mode), Tmp> {
  let description = "`sat_mode` is another spelling of `satmode`.";
  let check = "verifyConversion(*this)";
  let cppLastArguments = ", RoundMode::[$rmode|CAST_RINT][, SaturationMode::$satmode|, SaturationMode::$sat_mode]";
}

//===--- Two and three tiles ---===//

class PTO_BinaryTileOp<string mnemonic, string text, string formula, Type tile = NumberTile, dag attributes = (ins),
                       dag tmp = (ins), string form = "Elementwise">
    : PTO_MapOp<mnemonic, text, formula, !con((ins Reads<tile>:$src0, Reads<tile>:$src1), tmp), tile, attributes, form>;

def TAddOp : PTO_BinaryTileOp<"tadd", "Sum", "Add">;
def TSubOp : PTO_BinaryTileOp<"tsub", "Difference", "Sub">;
def TMulOp : PTO_BinaryTileOp<"tmul", "Product", "Mul">;
def TDivOp : PTO_BinaryTileOp<"tdiv", "Quotient, rounded toward zero for integers", "Div", NumberTile, Precise>, Algorithm<"Div">;
def TMaxOp : PTO_BinaryTileOp<"tmax", "Maximum", "Max">;
def TMinOp : PTO_BinaryTileOp<"tmin", "Minimum", "Min">;
def TRemOp : PTO_BinaryTileOp<"trem", "Remainder with the sign of src1", "Rem", NumberTile, Precise, Tmp>, Algorithm<"Rem">, NeedsTmp<>;
def TFModOp : PTO_BinaryTileOp<"tfmod", "Remainder with the sign of src0", "Fmod", NumberTile, Precise>, Algorithm<"Fmod">;
def TPowOp : PTO_BinaryTileOp<"tpow", "src0 to the power of src1", "Pow", NumberTile, Precise, Tmp>, Algorithm<"Pow">, NeedsTmp<>;
def TAndOp : PTO_BinaryTileOp<"tand", "And", "And", IntegerTile>;
def TOrOp : PTO_BinaryTileOp<"tor", "Or", "Or", IntegerTile>;
def TXorOp : PTO_BinaryTileOp<"txor", "Exclusive or", "Xor", IntegerTile, (ins), Tmp>, NeedsTmp<>;
def TShlOp : PTO_BinaryTileOp<"tshl", "Left shift", "Shl", IntegerTile>;
def TShrOp : PTO_BinaryTileOp<"tshr", "Right shift, arithmetic unless the elements are unsigned", "Shr", IntegerTile>;
def TPReluOp : PTO_BinaryTileOp<"tprelu", "src0 where it is positive, else src0 * src1", "LeakyRelu", FloatTile, (ins), Tmp>, NeedsTmp<>;
def TAddReluOp : PTO_BinaryTileOp<"taddrelu", "trelu of the sum", "AddRelu">, Cpp<"">;

defvar ThreeTiles = (ins Reads<NumberTile>:$src0, Reads<NumberTile>:$src1, Reads<NumberTile>:$src2);
def TAddCOp : PTO_MapOp<"taddc", "src0 + src1 + src2", "AddAdd", ThreeTiles, NumberTile>, Cpp<"">;
def TSubCOp : PTO_MapOp<"tsubc", "src0 - src1 + src2", "SubAdd", ThreeTiles, NumberTile>, Cpp<"">;

//===--- A tile and a scalar ---===//

class PTO_WithScalarTileOp<string mnemonic, string text, string formula, Type tile = NumberTile, dag attributes = (ins),
                           dag tmp = (ins)>
    : PTO_MapOp<mnemonic, text, formula, !con((ins Reads<tile>:$src, TileScalar:$scalar), tmp), tile, attributes>;

def TAddSOp : PTO_WithScalarTileOp<"tadds", "tadd with a scalar", "Add">;
def TSubSOp : PTO_WithScalarTileOp<"tsubs", "tsub with a scalar", "Sub">;
def TMulSOp : PTO_WithScalarTileOp<"tmuls", "tmul with a scalar", "Mul">;
def TMaxSOp : PTO_WithScalarTileOp<"tmaxs", "tmax with a scalar", "Max">;
def TMinSOp : PTO_WithScalarTileOp<"tmins", "tmin with a scalar", "Min">;
def TRemSOp : PTO_WithScalarTileOp<"trems", "trem with a scalar", "Rem", NumberTile, Precise, Tmp>, Algorithm<"RemS">, NeedsTmp<>;
def TFModSOp : PTO_WithScalarTileOp<"tfmods", "tfmod with a scalar", "Fmod", NumberTile, Precise>, Algorithm<"FmodS">;
def TPowSOp : PTO_WithScalarTileOp<"tpows", "tpow with a scalar", "Pow", NumberTile, Precise, Tmp>, Algorithm<"Pow">, NeedsTmp<>;
def TAndSOp : PTO_WithScalarTileOp<"tands", "tand with a scalar", "And", IntegerTile>;
def TOrSOp : PTO_WithScalarTileOp<"tors", "tor with a scalar", "Or", IntegerTile>;
def TXorSOp : PTO_WithScalarTileOp<"txors", "txor with a scalar", "Xor", IntegerTile, (ins), Tmp>, NeedsTmp<>;
def TShlSOp : PTO_WithScalarTileOp<"tshls", "tshl with a scalar", "Shl", IntegerTile>;
def TShrSOp : PTO_WithScalarTileOp<"tshrs", "tshr with a scalar", "Shr", IntegerTile>;
def TLReluOp : PTO_WithScalarTileOp<"tlrelu", "tprelu with a scalar", "LeakyRelu", FloatTile>;

defvar TileOrScalar = AnyTypeOf<[NumberTile, TileScalar]>;
def TDivSOp : PTO_MapOp<"tdivs", "tdiv with a scalar, which may be either operand", "Div",
                        (ins Reads<TileOrScalar>:$src0, Reads<TileOrScalar>:$src1), NumberTile, Precise>, Algorithm<"Div"> {
  let check = "verifyOneScalar(*this)";
}

defvar ScalarBetweenTiles = (ins Reads<NumberTile>:$src0, TileScalar:$scalar, Reads<NumberTile>:$src1);
def TAddSCOp : PTO_MapOp<"taddsc", "src0 + scalar + src1", "AddAdd", ScalarBetweenTiles, NumberTile>, Cpp<"">;
def TSubSCOp : PTO_MapOp<"tsubsc", "src0 - scalar + src1", "SubAdd", ScalarBetweenTiles, NumberTile>, Cpp<"">;

def TAxpyOp : PTO_ComputeOp<"taxpy", "dst += src * scalar, rounded once", "Elementwise", "Axpy",
                            (ins Reads<NumberTile>:$src, TileScalar:$scalar), (ins Updates<NumberTile>:$dst)> {
  let description = "An f32 result may have a source of f16 or bf16.";
}

def TExpandsOp : PTO_ComputeOp<"texpands", "Fills the valid region of a vec tile, or all of a mat tile", "Elementwise", "Copy",
                               (ins TileScalar:$scalar), (ins Writes<>:$dst)> {
  let core = "Any";
  let ownPipe = "getDst().getType().getSpace() == Space::L1 ? Pipe::MTE2 : Pipe::V";
  let check = "verifyFill(*this)";
}

//===--- Broadcasts ---===//

def TRowExpandOp : PTO_MapOp<"trowexpand", "dst[i, j] = src[i, 0]", "Copy", (ins Reads<MovableTile>:$src), MovableTile, (ins), "RowBroadcast">;
def TColExpandOp : PTO_MapOp<"tcolexpand", "dst[i, j] = src[0, j]", "Copy", (ins Reads<MovableTile>:$src), MovableTile, (ins), "ColumnBroadcast">;

// Some front ends write these. They change nothing.
defvar Stray = (ins OptionalAttr<AnyAttr>:$src1Col, OptionalAttr<AnyAttr>:$src0eqdst, OptionalAttr<AnyAttr>:$highPrecision);

multiclass PTO_BroadcastOps<string name, string text, string formula, Type tile = NumberTile, dag attributes = (ins)> {
  defvar precision = !if(!empty(attributes), "", Algorithm<formula>.cppTemplateArguments);
  def TRowExpand # NAME # Op : PTO_BinaryTileOp<"trowexpand" # name, text # " of src0[i, j] and src1[i, 0]", formula, tile,
                                                !con(attributes, Stray), Tmp, "RowBroadcast">, TemplateArguments<precision>;
  def TColExpand # NAME # Op : PTO_BinaryTileOp<"tcolexpand" # name, text # " of src0[i, j] and src1[0, j]", formula, tile,
                                                attributes, (ins), "ColumnBroadcast">, TemplateArguments<precision>;
}

defm Add : PTO_BroadcastOps<"add", "Sum", "Add">;
defm Sub : PTO_BroadcastOps<"sub", "Difference", "Sub">;
defm Mul : PTO_BroadcastOps<"mul", "Product", "Mul">;
defm Div : PTO_BroadcastOps<"div", "Quotient", "Div", NumberTile, Precise>;
defm Max : PTO_BroadcastOps<"max", "Maximum", "Max">;
defm Min : PTO_BroadcastOps<"min", "Minimum", "Min">;
defm Expdif : PTO_BroadcastOps<"expdif", "Exponential of the difference", "ExpDif", FloatTile>;

//===--- Sources with smaller valid regions ---===//

foreach formula = ["Add", "Mul", "Max", "Min"] in
def TPart # formula # Op : PTO_BinaryTileOp<"tpart" # !tolower(formula),
    "t" # !tolower(formula) # " where both sources are valid, else the one that is", formula, NumberTile, (ins), (ins), "Partial">;

foreach extreme = ["Max", "Min"] in
def TPartArg # extreme # Op : PTO_ComputeOp<"tpartarg" # !tolower(extreme),
    "tpart" # !tolower(extreme) # ", with the index that goes with each value", "Partial", "Arg" # extreme,
    (ins Reads<NumberTile>:$src0, Reads<NumberTile>:$src1, Reads<IndexTile>:$src0Idx, Reads<IndexTile>:$src1Idx),
    (ins Writes<NumberTile>:$dst, Writes<IndexTile>:$dstIdx)>,
    Cpp<"TPARTARG" # !toupper(extreme) # "($dst, $src0, $src1, $dstIdx, $src0Idx, $src1Idx)">;

//===--- Masks, which have one bit for each element ---===//

class PTO_CompareTileOp<string mnemonic, string text, dag inputs>
    : PTO_ComputeOp<mnemonic, text, "Elementwise", "Compare", inputs, (ins Writes<MovableTile>:$dst),
                    (ins OptionalAttr<PTO_CmpModeAttr>:$cmpMode)> {
  let cppLastArguments = ", CmpMode::[$cmpMode|EQ]";
}

def TCmpOp : PTO_CompareTileOp<"tcmp", "The mask of where src0 is `cmpMode` to src1", (ins Reads<NumberTile>:$src0, Reads<NumberTile>:$src1)>;
def TCmpSOp : PTO_CompareTileOp<"tcmps", "tcmp with a scalar", (ins Reads<NumberTile>:$src, TileScalar:$scalar)>;
def TSelOp : PTO_MapOp<"tsel", "src0 where the mask is set, else src1", "Select",
    !con((ins Reads<MovableTile>:$mask, Reads<MovableTile>:$src0, Reads<MovableTile>:$src1), Tmp), MovableTile>, NeedsTmp<>;
def TSelSOp : PTO_MapOp<"tsels", "src where the mask is set, else the scalar", "Select",
    !con((ins Reads<MovableTile>:$mask, Reads<NumberTile>:$src), Tmp, (ins TileScalar:$scalar)), NumberTile>, NeedsTmp<>;

//===--- Bytes with a scale for each row ---===//

def TDequantOp : PTO_ComputeOp<"tdequant", "(src[i, j] - offset[i, 0]) * scale[i, 0]", "RowBroadcast", "Dequantize",
    (ins Reads<IntegerTile>:$src, Reads<F32Tile>:$scale, Reads<F32Tile>:$offset), (ins Writes<F32Tile>:$dst)>;

def TQuantOp : PTO_ComputeOp<"tquant", "src[i, j] * fp[i, 0] + offset[i, 0], rounded and clamped to a byte", "RowBroadcast", "Quantize",
    (ins Reads<F32Tile>:$src, Reads<F32Tile>:$fp, Reads<Optional<F32Tile>>:$offset), !con((ins Writes<ByteTile>:$dst), Tmp),
    (ins PTO_QuantTypeAttr:$quant_type), [AttrSizedOperandSegments]> {
  let hasInsOutsSyntax = 0;
  let assemblyFormat = [{
    `ins` `(` $src `,` $fp (`,` $offset^)? `:` qualified(type($src)) `,` qualified(type($fp)) (`,` qualified(type($offset))^)? `)`
    `outs` `(` $dst (`,` $tmp^)? `:` qualified(type($dst)) (`,` qualified(type($tmp))^)? `)` attr-dict
  }];
  let check = "verifyQuantization(*this)";
  let cpp = "TQUANT<QuantType::$quant_type>($dst, $src, $fp[, $tmp][, &$offset])";
}
