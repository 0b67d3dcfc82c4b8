// Tile ops in which an element's position matters: sequences, gathers, sorts and single elements.
// docs/reference/tile-ops.md explains them.
include "pto/Dialect/Tile/Computation.td"

//===--- Values from positions ---===//

def TCIOp : PTO_VectorTileOp<"tci", "Counts from `start` through the valid region, row by row",
    !con((ins PTO_Integer:$start), Tmp), (ins Writes<IntegerTile>:$dst),
    (ins DefaultValuedOptionalAttr<BoolAttr, "false">:$descending)> {
  let cppTemplateArguments = "<#dst, [#tmp, ]#dst::DType, [$descending|false]>";
  let ownPipe = "(*this)->hasAttr(scalarLoopAttrName) ? Pipe::S : Pipe::V";
  let members = [{
    /// Marks a call of the vendor's tile library that has no `tmp`, and so counts on the scalar unit.
    static constexpr llvm::StringLiteral scalarLoopAttrName = "pto.scalar_loop";
  }];
}

def TTriOp : PTO_VectorTileOp<"ttri", "1 where j - i is at most `diagonal`, or at least that if `upperOrLower` is 1; else 0",
    (ins PTO_Integer:$diagonal), (ins Writes<NumberTile>:$dst),
    (ins DefaultValuedOptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<1>]>, "0">:$upperOrLower)>,
    TemplateArguments<"<#dst, [$upperOrLower|0]>">;

def TRandomOp : PTO_VectorTileOp<"trandom", "Random words from the Philox 4x32 generator",
    (ins PTO_Int<32>:$key0, PTO_Int<32>:$key1, PTO_Int<32>:$counter0, PTO_Int<32>:$counter1, PTO_Int<32>:$counter2,
         PTO_Int<32>:$counter3),
    (ins Writes<WordTile>:$dst), (ins DefaultValuedOptionalAttr<I32Attr, "10">:$rounds)> {
  let cpp = "{ TRandomKey randomKey{uint32_t($key0), uint32_t($key1)}; TRandomCounter randomCounter{uint32_t($counter0), " #
            "uint32_t($counter1), uint32_t($counter2), uint32_t($counter3)}; TRANDOM[<$rounds>]($dst, randomKey, randomCounter); }";
}

//===--- Rearranging ---===//

def TTransOp : PTO_VectorTileOp<"ttrans", "dst[j, i] = src[i, j]", !con((ins Reads<MovableTile>:$src), Tmp), (ins Writes<MovableTile>:$dst)>,
               NeedsTmp<"$src">;

defvar TwoSources = (ins Reads<MovableTile>:$src0, Reads<MovableTile>:$src1);
def TConcatOp : PTO_VectorTileOp<"tconcat", "The valid columns of src0, and then those of src1", TwoSources, (ins Writes<MovableTile>:$dst)>;
def TConcatIdxOp : PTO_VectorTileOp<"tconcatidx", "In row i, src0Idx[i, 0] columns of src0, and then src1Idx[i, 0] of src1",
    !con(TwoSources, (ins Reads<IntegerTile>:$src0Idx, Reads<IntegerTile>:$src1Idx)), (ins Updates<MovableTile>:$dst)> {
  let cppName = "TCONCAT";
}

// A pattern picks one of each two or four elements of a row, or with `axis = "col"` one of each two or four rows.
defvar ByPattern = (ins OptionalAttr<PTO_ElementPatternAttr>:$maskPattern, OptionalAttr<StrAttr>:$axis);

let hasInsOutsSyntax = 0, hasCustomAssemblyFormat = 1 in {
def TGatherOp : PTO_VectorTileOp<"tgather", "Picks elements by index or by a pattern, or lists the positions that pass a comparison",
    !con((ins Reads<MovableTile>:$src, Reads<Optional<IndexTile>>:$indices, Optional<TileScalar>:$kValue), Tmp),
    (ins Writes<MovableTile>:$dst, Writes<Optional<WordTile>>:$cdst),
    !con(ByPattern, (ins OptionalAttr<PTO_CmpModeAttr>:$cmpMode, OptionalAttr<I32Attr>:$offset)), [AttrSizedOperandSegments]>,
    Cpp<"TGATHER($dst, $src, $indices, [$tmp|$indices])" #
        "|TGATHER<#dst, #src, MaskPattern::$maskPattern[, GatherAxis::GATHER_$axis]>($dst, $src)">;

def TScatterOp : PTO_VectorTileOp<"tscatter", "Zeroes the result, and places elements in it by index or by a pattern",
    (ins Reads<MovableTile>:$src, Reads<Optional<IndexTile>>:$indexes), (ins Writes<MovableTile>:$dst), ByPattern>,
    Cpp<"TSCATTER($dst, $src, $indexes)|TSCATTER<MaskPattern::$maskPattern[, ScatterAxis::SCATTER_$axis]>($dst, $src)">;
}

def TGatherBOp : PTO_VectorTileOp<"tgatherb", "Each 32-byte block of the result comes from its own byte offset in src",
    (ins Reads<MovableTile>:$src, Reads<WordTile>:$offsets), (ins Writes<MovableTile>:$dst)>;

//===--- Sorting, highest first. A record is 8 bytes: a value, and in the second word its index ---===//

def ScoreTile : PTO_VecTileOf<AnyTypeOf<[F16, F32], "f16 or f32">>;

def TSort32Op : PTO_VectorTileOp<"tsort32", "Sorts each 32 elements of a row, with their indices, into records",
    !con((ins Reads<ScoreTile>:$src, Reads<WordTile>:$idx), Tmp), (ins Writes<ScoreTile>:$dst)>;

def TMrgSortOp : PTO_VectorTileOp<"tmrgsort", "Merges each four sorted blocks of one tile, or two to four sorted tiles",
    (ins Reads<Variadic<ScoreTile>>:$srcs, Optional<PTO_Integer>:$blockLen, Writes<Optional<ScoreTile>>:$tmp),
    (ins Writes<ScoreTile>:$dst, Optional<VectorOfLengthAndType<[4], [I16]>>:$executed),
    (ins DefaultValuedOptionalAttr<BoolAttr, "false">:$exhausted), [AttrSizedOperandSegments, ChecksConstants]> {
  let description = "`executed` is a value, which no op can change; pto.get_vms4_sr gives the counts.";
  let hasInsOutsSyntax = 0;
  let hasCustomAssemblyFormat = 1;
  let cpp = "TMRGSORT($dst, $srcs, uint32_t($blockLen))" #
            "|TMRGSORT<#dst, #tmp, #srcs, [$exhausted|false]>($dst, [$executed|$keyword], $tmp, $srcs)";
  let members = "static constexpr int64_t recordBytes = 8, longestList = 4095;";
}

//===--- On the scalar unit ---===//

let pipe = "S" in {
def TGetValOp : PTO_VectorTileOp<"tgetval", "The element `offset` elements past the tile's first",
                                 (ins Reads<AnyVecTile>:$src, Index:$offset), (ins), (ins), [ChecksConstants]> {
  let results = (outs AnyTypeOf<[AnyInteger, AnyFloat]>:$value);
  let hasInsOutsSyntax = 0;
  let assemblyFormat = "`ins` `(` $src `,` $offset `:` qualified(type($src)) `,` type($offset) `)` `outs` `:` type($value) attr-dict";
  let cpp = "$src.GetValue($offset)";
  let accesses = "MemoryAccess::read(Tile::of(getSrc()).pointer, elementBits(getType()) / 8).at(Quantity(getOffset()) * (elementBits(getType()) / 8))";
}

def TSetValOp : PTO_VectorTileOp<"tsetval", "Sets the element `offset` elements past the tile's first",
                                 (ins Index:$offset, AnyTypeOf<[AnyInteger, AnyFloat]>:$val), (ins Updates<AnyVecTile>:$dst),
                                 (ins), [ChecksConstants]> {
  let cpp = "$dst.SetValue($offset, $val)";
  let accesses = [{MemoryAccess::write(Tile::of(getDst()).pointer, getDst().getType().getElementBytes())
                       .at(Quantity(getOffset()) * getDst().getType().getElementBytes())}];
}
}

def TPrintOp : PTO_TileOp<"tprint", "Prints the valid region of a vec tile, or a view",
    (ins Reads<AnyTypeOf<[PTO_Tile, PTO_View]>>:$src, Optional<PTO_View>:$tmp), (ins),
    (ins OptionalAttr<AnyAttrOf<[PTO_TilePrintFormatAttr, ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<2>]>]>>:$printFormat),
    [MemoryEffects<[MemWrite]>]> {
  let description = "An acc tile is stored to `tmp`, and printed from there.";
  let cppTemplateArguments = "[<PrintFormat::$keyword>]";
  let hasVerifier = 1;
}

//===--- Tables in GM. pto-expand-table-ops leaves only those that the scalar unit does ---===//

defvar TableIndices = AnyTypeOf<[WordTile, PTO_View]>;

def MGatherOp : PTO_TileOp<"mgather", "dst[i, j] = mem[idx[i], j] by rows, or mem[idx[i, j]] by elements",
    (ins Reads<PTO_View>:$mem, Reads<TableIndices>:$idx, Optional<PTO_View>:$scratch),
    (ins Writes<AnyTypeOf<[PTO_Tile, PTO_View]>>:$dst),
    (ins PTO_CoalesceAttr:$coalesce, DefaultValuedOptionalAttr<PTO_GatherBoundsAttr, "::pto::GatherBounds::Undefined">:$gatherOob)> {
  let description = "For a mat tile the indices are in GM, and elements are first gathered into `scratch`.";
  let cpp = "MGATHER<Coalesce::$coalesce[, GatherOOB::$gatherOob]>($dst, $mem, $idx[, $scratch])";
  let hasVerifier = 1;
}

def MScatterOp : PTO_TileOp<"mscatter", "mem[idx[i], j] = src[i, j] by rows, or mem[idx[i, j]] = src[i, j] by elements",
    (ins Reads<MovableTile>:$src, Reads<WordTile>:$idx), (ins Updates<PTO_View>:$mem),
    (ins OptionalAttr<PTO_CoalesceAttr>:$coalesce,
         DefaultValuedOptionalAttr<PTO_ScatterAtomicAttr, "::pto::ScatterAtomic::None">:$scatterAtomicOp,
         DefaultValuedOptionalAttr<PTO_ScatterBoundsAttr, "::pto::ScatterBounds::Undefined">:$scatterOob,
         OptionalAttr<PTO_ScatterConflictAttr>:$scatterConflict)> {
  let description = "Of equal indices the last wins, whatever `scatterConflict` says.";
  let core = "Vector";
  let hasVerifier = 1;
  let cpp = "MSCATTER<Coalesce::$keyword, ScatterAtomicOp::[$scatterAtomicOp|None], ScatterOOB::[$scatterOob|Undefined]" #
            "[, ScatterConflict::$scatterConflict]>($mem, $src, $idx)";
  let members = "bool goesByRows();";
}
