// Queues of tiles between a block's cube core and its vector cores. pto-expand-pipes turns them into moves and signals.
include "pto/Dialect/Tile/TileBase.td"

// Sources write these without a type, and the generic form gives them several.
def PTO_Count : Attr<CPred<"::llvm::isa<::mlir::IntegerAttr>($_self) && "
                           "::llvm::cast<::mlir::IntegerAttr>($_self).getValue().isIntN(31)">,
                     "an integer from 0 to 2^31 - 1"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "int64_t";
  let convertFromStorage = "static_cast<int64_t>($_self.getValue().getZExtValue())";
  let constBuilderCall = "$_builder.getI64IntegerAttr($0)";
}

def PTO_Entry : AnyTypeOf<[PTO_Tile, PTO_View], "a tile or a tensor view">;
def PTO_RingAddress : AnyTypeOf<[I32, I64, PTO_Ptr], "an address">;
defvar Id = (ins DefaultValuedOptionalAttr<PTO_Count, "0">:$id);
defvar SubBlock = "(`aiv_subblockid` `(` $aiv_subblockid^ `)`)?";

class PTO_PipeOp<string mnemonic, string text, string onCore = "Any", list<Trait> traits = []>
    : PTO_Op<mnemonic, text, traits # [PTO_Trait<"IsPipeOp">]> {
  let core = onCore;
  let placement = "OutsideScope";
  let manual = "none";
}

//===--- The rings' memory ---===//

def ReserveBufferOp : PTO_PipeOp<"reserve_buffer", "Keeps vec or mat memory free of tiles for the whole kernel, and gives its address"> {
  let description = "With `auto = true` the compiler picks the address. At level 3 the source gives it as `base`.";
  let arguments = (ins StrAttr:$name, I32Attr:$size, PTO_AddressSpaceAttr:$location, BoolAttr:$autoAlloc, OptionalAttr<I32Attr>:$base);
  let results = (outs I32:$addr);
  let assemblyFormat = [{
    `{` `name` `=` $name `,` `size` `=` $size `,` `location` `=` qualified($location) `,` `auto` `=` $autoAlloc
    (`,` `base` `=` $base^)? `}` attr-dict `->` type($addr)
  }];
  let hasVerifier = 1;
}

def ImportReservedBufferOp : PTO_PipeOp<"import_reserved_buffer", "The address of a reserve_buffer in another core's function"> {
  let arguments = (ins StrAttr:$name, FlatSymbolRefAttr:$peer_func);
  let results = (outs I32:$addr);
  let assemblyFormat = "attr-dict `->` type($addr)";
}

//===--- Opening a pipe ---===//

class PTO_OpenPipeOp<string mnemonic, string text, string onCore, dag operands, list<Trait> traits>
    : PTO_PipeOp<mnemonic, text, onCore, traits> {
  let description = "`dir_mask` is 1 from cube to vector, 2 from vector to cube, or 3 for both.";
  let arguments = !con(operands, Id,
      (ins PTO_Count:$dir_mask, PTO_Count:$slot_size, OptionalAttr<PTO_Count>:$slot_num, OptionalAttr<PTO_Count>:$local_slot_num,
           OptionalAttr<PTO_Count>:$flag_base, OptionalAttr<BoolAttr>:$nosplit, OptionalAttr<PTO_PushEpilogueAttr>:$acc_push_epilogue));
  let hasVerifier = 1;
  let extraClassDefinition = "::mlir::LogicalResult $cppClass::verify() { return verifyOpening(*this); }";
}

class PTO_NumberedPipeOp<string mnemonic, string onCore> : PTO_OpenPipeOp<mnemonic,
    "Opens the " # !tolower(onCore) # " core's end of pipe number `id`", onCore,
    (ins Optional<PTO_GMPtr>:$gm_slot_buffer, Optional<PTO_View>:$gm_slot_tensor, Optional<I32>:$c2v_consumer_buf,
         Optional<I32>:$v2c_consumer_buf), [AttrSizedOperandSegments]> {
  let assemblyFormat = [{
    attr-dict custom<Rings>($gm_slot_buffer, type($gm_slot_buffer), $gm_slot_tensor, type($gm_slot_tensor),
                            $c2v_consumer_buf, type($c2v_consumer_buf), $v2c_consumer_buf, type($v2c_consumer_buf))
  }];
}

def AicInitializePipeOp : PTO_NumberedPipeOp<"aic_initialize_pipe", "Cube">;
def AivInitializePipeOp : PTO_NumberedPipeOp<"aiv_initialize_pipe", "Vector">;

let results = (outs PTO_PipeHandle:$pipe), hasCustomAssemblyFormat = 1 in {
def InitializeLocalPipeOp : PTO_OpenPipeOp<"initialize_l2l_pipe", "Opens a pipe whose slots lie in the consumer's memory", "Any",
                                           (ins Variadic<PTO_RingAddress>:$addresses), []>;
def InitializeGlobalPipeOp : PTO_OpenPipeOp<"initialize_l2g2l_pipe", "Opens a pipe whose slots lie in GM", "Any",
                                            (ins AnyTypeOf<[PTO_GMPtr, PTO_View]>:$gm_addr, Variadic<PTO_RingAddress>:$addresses), []>;
}

//===--- Using a pipe by its number ---===//

class PTO_PipeStepOp<string mnemonic, string text, string onCore, dag operands, list<Trait> traits = []>
    : PTO_PipeOp<mnemonic, text, onCore, traits> {
  let arguments = !con(operands, Id, (ins PTO_Count:$split));
}

class PTO_AllocateOp<string mnemonic, string onCore>
    : PTO_PipeStepOp<mnemonic, "Waits for a free slot in GM, and gives a view of it", onCore, (ins)> {
  let results = (outs PTO_View:$entry);
  let assemblyFormat = "attr-dict `->` qualified(type($entry))";
}

class PTO_PushOp<string mnemonic, string onCore> : PTO_PipeStepOp<mnemonic,
    "Copies a tile into the next free slot, or hands over a slot in GM", onCore, (ins PTO_Entry:$entry, Optional<I64>:$aiv_subblockid)> {
  let assemblyFormat = !strconcat("`(` $entry `:` qualified(type($entry)) `)` attr-dict", SubBlock);
}

class PTO_PopOp<string mnemonic, string onCore> : PTO_PipeStepOp<mnemonic, "Waits for the next entry, and gives its slot", onCore,
    (ins Optional<Index>:$valid_row, Optional<Index>:$valid_col, Optional<I64>:$aiv_subblockid), [AttrSizedOperandSegments]> {
  let results = (outs PTO_Entry:$entry);
  let assemblyFormat = !strconcat("(`(` $valid_row^ `,` $valid_col `)`)? attr-dict", SubBlock, "`->` qualified(type($entry))");
}

class PTO_FreeOp<string mnemonic, string onCore>
    : PTO_PipeStepOp<mnemonic, "Gives the oldest popped slot back", onCore, (ins Optional<PTO_Entry>:$entry)> {
  let assemblyFormat = "(`(` $entry^ `:` qualified(type($entry)) `)`)? attr-dict";
}

def TAllocToAivOp : PTO_AllocateOp<"talloc_to_aiv", "Cube">;
def TAllocToAicOp : PTO_AllocateOp<"talloc_to_aic", "Vector">;
def TPushToAivOp : PTO_PushOp<"tpush_to_aiv", "Cube">;
def TPushToAicOp : PTO_PushOp<"tpush_to_aic", "Vector">;
def TPopFromAicOp : PTO_PopOp<"tpop_from_aic", "Vector">;
def TPopFromAivOp : PTO_PopOp<"tpop_from_aiv", "Cube">;
def TFreeFromAicOp : PTO_FreeOp<"tfree_from_aic", "Vector">;
def TFreeFromAivOp : PTO_FreeOp<"tfree_from_aiv", "Cube">;

class PTO_SetScaleOp<string mnemonic, string text, Type type> : PTO_PipeOp<mnemonic, text, "Cube"> {
  let arguments = !con((ins type:$scale), Id);
  let assemblyFormat = "`(` $scale `:` qualified(type($scale)) `)` attr-dict";
}

def SetQuantScalarOp : PTO_SetScaleOp<"set_quant_scalar", "Sets the scale of later pushes to a pipe with acc_push_epilogue", F32>;
def SetQuantVectorOp : PTO_SetScaleOp<"set_quant_vector", "set_quant_scalar, with a scale for each column", PTO_Tile>;

//===--- Using a pipe by its handle ---===//

class PTO_HandleStepOp<string mnemonic, string text> : PTO_PipeOp<mnemonic, text> {
  let arguments = (ins PTO_Entry:$entry, PTO_PipeHandle:$pipe, Optional<I64>:$aiv_subblockid, PTO_Count:$split);
  let assemblyFormat = !strconcat("`(` $entry `,` $pipe `:` qualified(type($entry)) `,` qualified(type($pipe)) `)` attr-dict", SubBlock);
}

def TAllocOp : PTO_HandleStepOp<"talloc", "Waits for a free slot in GM, and makes a declared view name it">;
def TPushOp : PTO_HandleStepOp<"tpush", "tpush_to_aiv or tpush_to_aic">;
def TPopOp : PTO_HandleStepOp<"tpop", "Waits for the next entry, and makes a declared tile or view name its slot">;

def TFreeOp : PTO_PipeOp<"tfree", "tfree_from_aic or tfree_from_aiv"> {
  let description = "The last operand is the pipe. The entry may stand before it.";
  let arguments = (ins Variadic<AnyTypeOf<[PTO_Entry, PTO_PipeHandle]>>:$handles, PTO_Count:$split);
  let assemblyFormat = "`(` $handles `:` type($handles) `)` attr-dict";
  let hasVerifier = 1;
}

def DeclareGlobalOp : PTO_PipeOp<"declare_global", "A view with no address until a talloc or tpop gives it one"> {
  let results = (outs PTO_View:$entry);
  let assemblyFormat = "attr-dict `->` qualified(type($entry))";
}

//===--- What pipes expand to ---===//

def TClaimOp : PTO_TileOp<"tclaim", "No instruction, but counts as a write of a slot", (ins Updates<>:$slot), (ins)>, Cpp<""> {
  let description = "It stands beside a signal, on the signal's pipe, so that the slot's accesses on other pipes are ordered with it.";
  let ownPipe = "signalPipeOf(getSlot().getType().getSpace())";
}

def RingOpenOp : PTO_PipeOp<"ring_open", "One end of a pipe, as the tile library's TPipe"> {
  let description = "The operands are the slots in GM, which may be null, and those in UB and in L1.";
  let arguments = (ins PTO_GMPtr:$global, I32:$to_vector, I32:$to_cube, PTO_Count:$first_signal, PTO_Count:$direction,
                       PTO_Count:$slot_size, PTO_Count:$slots, PTO_Count:$local_slots, BoolAttr:$is_split);
  let results = (outs PTO_PipeHandle:$pipe);
  let assemblyFormat = "operands attr-dict `:` type($global)";
}

// These are what the C++ back end makes of the steps. `on` is the pipe on which the library does the work.
class PTO_RingOp<string name, string text, dag operands, dag attributes = (ins), list<Trait> traits = []>
    : PTO_TileOp<"ring_" # name, text, !con((ins PTO_PipeHandle:$ring), operands), (ins),
                 !con((ins PTO_Count:$split, PTO_PipeAttr:$on), attributes), traits> {
  let ownPipe = "getOn()";
  let hasInsOutsSyntax = 0;
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  string call = !toupper("t" # name) # "<#ring, #entry, TileSplitAxis::$keyword>($ring, $entry";
  let cpp = call # "[, int32_t($sub_block)])";
}

def RingPushOp : PTO_RingOp<"push", "Copies a tile into a ring, or hands over a slot in GM",
    (ins PTO_Entry:$entry, Optional<I64>:$sub_block, Optional<F32>:$scale, Optional<PTO_Tile>:$scales),
    (ins OptionalAttr<PTO_PushEpilogueAttr>:$epilogue, OptionalAttr<TypeAttr>:$element), [AttrSizedOperandSegments]> {
  let cpp = "[SET_QUANT_SCALAR<$element>($scale); ][SET_QUANT_VECTOR($scales); ]TPUSH<#ring, #entry, $epilogue>($ring, $entry)|" #
            call # "[, int32_t($sub_block)])";
  let hasCustomAccesses = 1;
}

def RingPopOp : PTO_RingOp<"pop", "Waits for a tile, and loads it if it comes through GM", (ins Updates<>:$entry, Optional<I64>:$sub_block)>;

def RingFreeOp : PTO_RingOp<"free", "Gives the oldest slot back", (ins Optional<PTO_View>:$entry)> {
  let cpp = call # ")|TFREE<#ring, TileSplitAxis::$keyword>($ring)";
}

class PTO_RingSlotOp<string name, string text> : PTO_RingOp<name # "_slot", text, (ins PTO_View:$entry)> {
  let description = "`entry` gives only the slot's shape.";
  let results = (outs PTO_GMPtr:$address);
  let cpp = "(" # !subst("_SLOT", "", call) # "), $entry.data())";
}

def RingAllocSlotOp : PTO_RingSlotOp<"alloc", "Waits for a free slot in GM, and gives its address">;
def RingPopSlotOp : PTO_RingSlotOp<"pop", "Waits for a full slot in GM, and gives its address">;
