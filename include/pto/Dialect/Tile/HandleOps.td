// Ops that name memory and move no data. pto-resolve-handles replaces most of them by make_tensor_view and the last two.
include "pto/Dialect/Tile/TileBase.td"

class PTO_HandleOp<string mnemonic, string text, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits> {
  let manual = "none";
}

//===--- Views of GM ---===//

def MakeTensorViewOp : PTO_HandleOp<"make_tensor_view", "A tensor in GM, from its shape and its strides in elements",
                                    [SameVariadicOperandSize, Pure]> {
  let arguments = (ins PTO_GMPtr:$ptr, Variadic<Index>:$shape, Variadic<Index>:$strides, OptionalAttr<PTO_ViewLayoutAttr>:$layout);
  let results = (outs PTO_View:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def PartitionViewOp : PTO_HandleOp<"partition_view", "A window of a view", [SameVariadicOperandSize, Pure]> {
  let arguments = (ins PTO_View:$source, Variadic<Index>:$offsets, Variadic<Index>:$sizes, OptionalAttr<PTO_ViewLayoutAttr>:$layout);
  let results = (outs PTO_View:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

class PTO_ViewQueryOp<string mnemonic, string text> : PTO_HandleOp<mnemonic, text, [Pure]> {
  let arguments = (ins PTO_View:$tensor_view, Index:$dim_index);
  let results = (outs Index:$result);
  let assemblyFormat = "$tensor_view `,` $dim_index `:` qualified(type($tensor_view)) `->` type($result) attr-dict";
}

def GetTensorViewDimOp : PTO_ViewQueryOp<"get_tensor_view_dim", "One extent of a view">;
def GetTensorViewStrideOp : PTO_ViewQueryOp<"get_tensor_view_stride", "One stride of a view, in elements">;

class PTO_HandleQueryOp<string mnemonic, string text, Type from, Type to, list<Trait> traits = []>
    : PTO_HandleOp<mnemonic, text, traits> {
  let arguments = (ins from:$src);
  let results = (outs to:$result);
  let assemblyFormat = "$src attr-dict `:` qualified(type($src)) `->` qualified(type($result))";
}

def TensorViewAddrOp : PTO_HandleQueryOp<"tensor_view_addr", "A pointer to a view's first element", PTO_View, PTO_GMPtr>;

//===--- Tiles ---===//
// `set_validshape` and `tassign` change a handle in place, so no op that reads a tile's handle is pure.

class PTO_AllocOp<string mnemonic, string text, Type type> : PTO_HandleOp<mnemonic, text, [AttrSizedOperandSegments]> {
  let description = "`addr` is in bytes, and is given at level 3 only. A valid extent that the type leaves as `?` is whole unless it is given.";
  let arguments = (ins Optional<I64>:$addr, Optional<Index>:$valid_row, Optional<Index>:$valid_col);
  let results = (outs type:$result);
  let assemblyFormat = [{
    (`addr` `=` $addr^)? (`valid_row` `=` $valid_row^)? (`valid_col` `=` $valid_col^)? attr-dict `:` qualified(type($result))
  }];
}

def AllocTileOp : PTO_AllocOp<"alloc_tile", "A tile", PTO_Tile>;
def AllocMultiTileOp : PTO_AllocOp<"alloc_multi_tile", "Several tiles of one type, one after another", PTO_MultiTile>;

def MultiTileGetOp : PTO_HandleOp<"multi_tile_get", "One of several tiles"> {
  let arguments = (ins PTO_MultiTile:$source, Index:$slot);
  let results = (outs PTO_Tile:$result);
  let assemblyFormat = "$source `[` $slot `]` attr-dict `:` qualified(type($source)) `->` qualified(type($result))";
  let hasVerifier = 1;
}

def DeclareTileOp : PTO_HandleOp<"declare_tile", "A tile with no address yet"> {
  let results = (outs PTO_Tile:$tile);
  let assemblyFormat = "attr-dict `->` qualified(type($tile))";
}

def TAssignOp : PTO_HandleOp<"tassign", "Gives a tile a new address", [AllTypesMatch<["tile", "result"]>]> {
  let description = "An address in bytes is for level 3 only. A pointer may be given at any level.";
  let arguments = (ins PTO_Tile:$tile, AnyTypeOf<[I64, PTO_Ptr]>:$addr);
  let results = (outs PTO_Tile:$result);
  let assemblyFormat = "$tile `,` $addr `` custom<AddressType>(type($addr)) attr-dict `:` qualified(type($tile)) `->` qualified(type($result))";
}

def SubViewOp : PTO_HandleOp<"subview", "A window of a tile, which keeps its parent's pitch"> {
  let arguments = (ins PTO_Tile:$source, Index:$row, Index:$col, Variadic<Index>:$valid);
  let results = (outs PTO_Tile:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

let hasVerifier = 1 in {
def TReshapeOp : PTO_HandleQueryOp<"treshape", "A tile's bytes in another shape", PTO_Tile, PTO_Tile>;
def TileBufAddrOp : PTO_HandleQueryOp<"tile_buf_addr", "A pointer to a tile's first element", PTO_Tile, PTO_Ptr>;
}
def TileValidRowsOp : PTO_HandleQueryOp<"tile_valid_rows", "A tile's valid rows", PTO_Tile, Index>;
def TileValidColsOp : PTO_HandleQueryOp<"tile_valid_cols", "A tile's valid columns", PTO_Tile, Index>;

def SetValidShapeOp : PTO_HandleOp<"set_validshape", "Changes a tile's valid extents from here on"> {
  let arguments = (ins PTO_Tile:$source, Index:$valid_row, Index:$valid_col);
  let assemblyFormat = "$source `,` $valid_row `,` $valid_col attr-dict `:` qualified(type($source))";
}

def GetValidShapeOp : PTO_HandleOp<"get_validshape", "A tile's valid extents"> {
  let arguments = (ins PTO_Tile:$source);
  let results = (outs Index:$valid_row, Index:$valid_col);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source))";
}

//===--- What handles resolve to ---===//

def TileStorageOp : PTO_HandleOp<"tile_storage", "Memory that the planner has yet to place"> {
  let description = "Its contents are undefined each time that the op runs. `label` says what it holds, for messages.";
  let arguments = (ins I64Attr:$bytes, StrAttr:$label);
  let results = (outs Res<PTO_Ptr, "", [MemAlloc]>:$pointer);
  let assemblyFormat = "$bytes `,` $label attr-dict `:` qualified(type($pointer))";
}

def BindTileOp : PTO_HandleOp<"bind_tile", "A tile, from its pointer, valid extents and pitch", [Pure,
    TypesMatchWith<"the pointer is to the tile's elements", "result", "pointer", "::llvm::cast<::pto::TileType>($_self).getPointerType()">]> {
  let arguments = (ins PTO_Ptr:$pointer, Index:$valid_row, Index:$valid_col, ConfinedAttr<I64Attr, [IntPositive]>:$pitch);
  let results = (outs PTO_Tile:$result);
  let assemblyFormat = "$pointer `valid` `[` $valid_row `,` $valid_col `]` `pitch` $pitch attr-dict `:` qualified(type($result))";
}

def TensorExtentOp : PTO_HandleOp<"tensor_extent", "Says that the tensor at an argument has `bytes` bytes"> {
  let description = "It keeps what a view has told of its tensor until pto-insert-sync, which compares the arguments.";
  let arguments = (ins PTO_GMPtr:$pointer, Index:$bytes);
  let assemblyFormat = "$pointer `,` $bytes attr-dict `:` qualified(type($pointer))";
}
