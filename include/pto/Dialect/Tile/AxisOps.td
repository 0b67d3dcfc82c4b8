// Tile ops that reduce each row or each column of the source's valid region. docs/reference/tile-ops.md explains them.
include "pto/Dialect/Tile/Computation.td"

multiclass PTO_AxisOps<string name, string text, string formula, Type result = NumberTile, string columnTmp = "",
                       dag columnAttributes = (ins)> {
  defvar Source = !con((ins Reads<NumberTile>:$src), Tmp);
  def TRow # NAME # Op : PTO_ComputeOp<"trow" # name, "dst[i, 0] is the " # text # " of row i", "RowReduction", formula,
                                       Source, (ins Writes<result>:$dst)>, NeedsTmp<"$src">;
  def TCol # NAME # Op : PTO_ComputeOp<"tcol" # name, "dst[0, j] is the " # text # " of column j", "ColumnReduction", formula,
                                       Source, (ins Writes<result>:$dst), columnAttributes> {
    let cppTmp = columnTmp;
  }
}

// `isBinary` asks for an order of additions, which only the C++ back end heeds.
defm Sum : PTO_AxisOps<"sum", "sum", "Add", NumberTile, "[, $tmp, [$isBinary|false]]", (ins OptionalAttr<BoolAttr>:$isBinary)>;
defm Prod : PTO_AxisOps<"prod", "product", "Mul">;
defm Max : PTO_AxisOps<"max", "maximum", "Max">;
defm Min : PTO_AxisOps<"min", "minimum", "Min">;
defm ArgMax : PTO_AxisOps<"argmax", "first position of the maximum", "ArgMax", IndexTile, NeedsTmp<"$src">.cppTmp>;
defm ArgMin : PTO_AxisOps<"argmin", "first position of the minimum", "ArgMin", IndexTile, NeedsTmp<"$src">.cppTmp>;

def THistogramOp : PTO_VectorTileOp<"thistogram", "dst[i, b] counts the elements of row i whose chosen byte is at most b",
    (ins Reads<IndexTile>:$src, Reads<ByteTile>:$idx), (ins Writes<WordTile>:$dst),
    (ins OptionalAttr<I32Attr>:$byte, OptionalAttr<BoolAttr>:$isMSB)> {
  let description = [{
    An element counts only if its higher bytes are those in `idx`: idx[i, 0] for 16-bit elements, and idx[0, 0],
    idx[1, 0] and idx[2, 0], from the top byte down, for 32-bit ones. `byte` defaults to 1; `isMSB` is that byte or byte 0.
  }];
  let cppTemplateArguments = "<HistByte::BYTE_$keyword>";
  let members = "unsigned getCountedByte() { return getByte().value_or(getIsMSB().value_or(true)); }";
}

def TQuantMxOp : PTO_VectorTileOp<"tquant.mx", "Quantises groups of 32 elements that share an exponent",
    (ins Reads<FloatTile>:$src),
    (ins Writes<MovableTile>:$dst, Writes<MovableTile>:$exp, Writes<FloatTile>:$max, Writes<FloatTile>:$scaling,
         Writes<Optional<MovableTile>>:$exp_zz),
    (ins PTO_QuantTypeAttr:$quant_type,
         DefaultValuedOptionalAttr<PTO_ScaleAlgorithmAttr, "::pto::ScaleAlgorithm::Ocp">:$quantScaleAlg,
         DefaultValuedOptionalAttr<PTO_GroupAxisAttr, "::pto::GroupAxis::Axis1">:$grpAxis,
         OptionalAttr<PTO_VecStoreModeAttr>:$storeMode, DefaultValuedOptionalAttr<BoolAttr, "false">:$interleave)> {
  let hasInsOutsSyntax = 0;
  let assemblyFormat = [{
    `ins` `(` $src `:` qualified(type($src)) `)` `outs` `(` $dst `,` $exp `,` $max `,` $scaling (`,` $exp_zz^)? `:`
    qualified(type($dst)) `,` qualified(type($exp)) `,` qualified(type($max)) `,` qualified(type($scaling))
    (`,` qualified(type($exp_zz))^)? `)` attr-dict
  }];
  defvar operands = "($dst, $src, &$exp, &$max, &$scaling";
  let cpp = "TQUANT<QuantType::$quant_type, VecStoreMode::[$storeMode|NZ]>" # operands # ", &$exp_zz)" #
            "|TQUANT<[$grpAxis|1], MxQuantAlg::$keyword[, $interleave]>" # operands # ")";
  let members = "static constexpr int64_t groupSize = chip::elementsForScale;";
}
