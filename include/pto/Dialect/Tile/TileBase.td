// What the record of a tile op can say.
#ifndef PTO_TILE_BASE_TD
#define PTO_TILE_BASE_TD

include "pto/Dialect/Core/Base.td"
include "pto/Dialect/Tile/TileAttributes.td"
include "pto/Dialect/Tile/TileTypes.td"

def PTO_View : Type<CPred<"::llvm::isa<::pto::ViewType>($_self)">, "a tensor view or a partition", "::pto::ViewType">;

// An operand's role is all that the planner and the synchronisation know of it. A tile with no role, such as a
// `tmp` that the A5 does not need, is never touched and gets no memory. To make one optional: Reads<Optional<PTO_Tile>>.
class Reads<TypeConstraint type = PTO_Tile> : Arg<type, "", [MemRead]>;
// The op sets the whole valid region, so what was there before is lost.
class Writes<TypeConstraint type = PTO_Tile> : Arg<type, "", [MemWrite]>;
// The op sets only part of the valid region, or reads it too.
class Updates<TypeConstraint type = PTO_Tile> : Arg<type, "", [MemRead, MemWrite]>;

def IsTileOp : PTO_Trait<"IsTileOp">;
// The result may be given the address of a source that has its shape and element size.
def WorksInPlace : PTO_Trait<"WorksInPlace">;

// An op that reads and writes tiles. It is written `ins(operands : types) outs(operands : types)`, with attributes
// at the end or before a colon. An op with other syntax sets `assemblyFormat` and clears `hasInsOutsSyntax`.
class PTO_TileOp<string mnemonic, string text, dag inputs, dag outputs, dag attributes = (ins), list<Trait> traits = []>
    : PTO_Op<mnemonic, text, traits # [IsTileOp]> {
  let arguments = !con(inputs, outputs, attributes);
  let placement = "OutsideScope";
  let manual = "none";
  // An op that knows better sets `accesses` from the pieces in TileBase.h.
  let accesses = "accessesByRole(*this)";

  // The parts of the call of the vendor's tile library, which by default takes the outputs and then the inputs.
  string cppName = !toupper(!subst(".", "_", mnemonic));
  string cppTemplateArguments = "";
  string cppTmp = "[, $tmp]";
  string cppLastArguments = "";
  let cpp = cppName # cppTemplateArguments # "(" # !subst(", $tmp", cppTmp, NamesOf<!con(outputs, inputs), "$", ", ">.text) #
            cppLastArguments # ")";

  bit hasInsOutsSyntax = 1;
  // The op's own definitions, since extraClassDefinition is taken.
  code definitions = "";

  let hasCustomAssemblyFormat = hasInsOutsSyntax;
  let extraClassDefinition = !if(hasInsOutsSyntax, [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser, ::mlir::OperationState &state) {
      return parseInsOuts(parser, state, }] # !size(outputs) # [{);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) { printInsOuts(printer, *this, }] # !size(outputs) # "); }\n", "") # definitions;
}

// The library's function has a `tmp` even where the chip does not use it. Then `standIn` fills the place.
class NeedsTmp<string standIn = "$dst"> { string cppTmp = ", [$tmp|" # standIn # "]"; }
class TemplateArguments<string text> { string cppTemplateArguments = text; }
class Algorithm<string name> : TemplateArguments<"[<" # name # "Algorithm::$precisionType>]">;

#endif
