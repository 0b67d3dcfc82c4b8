#ifndef PTO_TILE_TYPES_TD
#define PTO_TILE_TYPES_TD

// Not Core/Types.td, whose definitions would be generated a second time.
include "mlir/IR/AttrTypeBase.td"
include "pto/Dialect/Core/Dialect.td"

class PTO_HandleType<string name, string typeMnemonic, string text> : TypeDef<PTO_Dialect, name> {
  let mnemonic = typeMnemonic;
  let summary = text;
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def PTO_Tile : PTO_HandleType<"Tile", "tile_buf", "a tile"> {
  // A valid extent is ShapedType::kDynamic if it is known only at run time.
  let parameters = (ins "::pto::Space":$space, "::mlir::Type":$elementType, "int64_t":$rows, "int64_t":$cols,
                        "int64_t":$validRows, "int64_t":$validCols, "::pto::Major":$major, "::pto::BoxMajor":$boxMajor,
                        "unsigned":$fractal, "::pto::Pad":$pad, "::pto::Compact":$compact);
  let extraClassDeclaration = [{
    unsigned getElementBytes() const { return elementBits(getElementType()) / 8; }
    PtrType getPointerType() const { return PtrType::get(getElementType(), getSpace()); }
    /// How the elements really lie. The cube's own memories have one arrangement each, whatever the type says.
    Arrangement getArrangement() const;
    bool isBoxed() const { return getArrangement() != Arrangement::ND && getArrangement() != Arrangement::DN; }
    /// Whether rows, or rows of boxes, follow one another: ND, ZN and ZZ.
    bool runsAcross() const;
    /// The rows and columns of one box; 1 x 1 if there are none.
    Extents getBox() const;
    /// Whether this holds the scales of an MX product, which lie beside L0A and L0B and not in its `loc`.
    bool isMxScale() const { return getSpace() == Space::Fixpipe && getFractal() == 32; }
    /// The pitch of a tile that is no subview: see Tile::pitch.
    int64_t getPitch() const;
    /// The memory that such a tile takes, in whole blocks.
    int64_t getBytes() const;
    TileType withShape(Extents shape, Extents valid) const;
  }];
}

def PTO_MultiTile : PTO_HandleType<"MultiTile", "multi_tile_buf", "several tiles of one type"> {
  let parameters = (ins "::pto::TileType":$slot, "unsigned":$count);
}

class PTO_ViewType<string name, string typeMnemonic, string text> : PTO_HandleType<name, typeMnemonic, text> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "::mlir::Type":$elementType);
}

def PTO_TensorView : PTO_ViewType<"TensorView", "tensor_view", "a tensor view">;
def PTO_Partition : PTO_ViewType<"Partition", "partition_tensor_view", "a partition of a tensor view">;

// These have no value at run time. The passes that expand their ops follow them back to where they were made.
class PTO_TokenType<string name, string typeMnemonic, string text> : TypeDef<PTO_Dialect, name> {
  let mnemonic = typeMnemonic;
  let summary = text;
}

def PTO_PipeHandle : PTO_TokenType<"PipeHandle", "pipe", "a pipe">;
def PTO_AsyncSession : PTO_TokenType<"AsyncSession", "async_session", "a session">;
def PTO_AsyncEvent : PTO_TokenType<"AsyncEvent", "async_event", "an event">;
def PTO_PrefetchContext : PTO_TokenType<"PrefetchContext", "prefetch_async_context", "a prefetch context">;

#endif
