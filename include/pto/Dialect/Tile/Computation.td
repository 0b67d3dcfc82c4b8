// What the records of tile ops on the vector unit share.
#ifndef PTO_TILE_COMPUTATION_TD
#define PTO_TILE_COMPUTATION_TD

include "pto/Dialect/Tile/TileBase.td"

def PTO_Computes : OpInterface<"Computes"> {
  let cppNamespace = "::pto";
  let description = "A tile op that applies one formula over a valid region.";
  let methods = [InterfaceMethod<"What the op computes, and from what.", "::pto::Computation", "getComputation">];
}

class PTO_VecTileOf<Type element> : Type<
    And<[PTO_Tile.predicate, CPred<"::llvm::cast<::pto::TileType>($_self).getSpace() == ::pto::Space::UB">,
         SubstLeaves<"$_self", "::llvm::cast<::pto::TileType>($_self).getElementType()", element.predicate>]>,
    "a vec tile of " # element.summary, "::pto::TileType">;

def AnyVecTile : PTO_VecTileOf<AnyTypeOf<[AnyType], "any elements">>;
def MovableTile : PTO_VecTileOf<AnyTypeOf<[PTO_UpTo32Bits], "8-, 16- or 32-bit elements">>;
def NumberTile : PTO_VecTileOf<AnyTypeOf<Numbers, "8-, 16- or 32-bit integers, f16, bf16 or f32">>;
def IntegerTile : PTO_VecTileOf<AnyTypeOf<Ints, "8-, 16- or 32-bit integers">>;
def FloatTile : PTO_VecTileOf<AnyTypeOf<Floats, "f16, bf16 or f32">>;
def F32Tile : PTO_VecTileOf<AnyTypeOf<[F32], "f32">>;
def IndexTile : PTO_VecTileOf<AnyTypeOf<[PTO_Int<16>, PTO_Int<32>], "16- or 32-bit integers">>;
def WordTile : PTO_VecTileOf<AnyTypeOf<[PTO_Int<32>], "32-bit integers">>;
def ByteTile : PTO_VecTileOf<AnyTypeOf<[PTO_Int<8>], "8-bit integers">>;

// It is converted to the type of the elements beside it.
def TileScalar : AnyTypeOf<[PTO_Scalar, PTO_Int<64>, Index, F8E4M3FN, F8E5M2], "an integer, an index, f16, bf16 or f32">;

// Scratch space that only earlier chips need. It has no role, so it gets no memory.
defvar Tmp = (ins Optional<PTO_Tile>:$tmp);

class PTO_VectorTileOp<string mnemonic, string text, dag inputs, dag outputs, dag attributes = (ins), list<Trait> traits = []>
    : PTO_TileOp<mnemonic, text, inputs, outputs, attributes, traits> {
  let pipe = "V";
  let core = "Vector";
  let hasVerifier = 1;
}

// `form` and `formula` are cases of the enums in Computation.h.
class PTO_ComputeOp<string mnemonic, string text, string form, string formula, dag inputs, dag outputs,
                    dag attributes = (ins), list<Trait> traits = []>
    : PTO_VectorTileOp<mnemonic, text, inputs, outputs, attributes, traits # [PTO_Computes]> {
  // A C++ expression for further checks.
  string check = "::mlir::success()";

  let members = "Computation getComputation() { return {*this, Form::" # form # ", Formula::" # formula # "}; }";
  let definitions = "::llvm::LogicalResult $cppClass::verify() { return ::mlir::failed(" # check #
                    ") ? ::mlir::failure() : getComputation().verify(); }";
}

#endif
