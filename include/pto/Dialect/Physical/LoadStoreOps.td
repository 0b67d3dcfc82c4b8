// Moves between UB and the vector unit. An op that returns `updated_base` is in its post-update form:
// it accesses the pointer as given, and returns the pointer advanced by the offset.
include "pto/Dialect/Core/Base.td"

class PTO_AccessOp<string mnemonic, string text, list<Trait> traits = []>
    : PTO_VectorOp<mnemonic, text, traits # [UpdatesBase]>;

// An op that makes `access` at `offset` bytes past its pointer, or else at the pointer, which it then advances.
class AtOffset<string access, string offset> {
  string pointerAdvance = offset;
  string accesses = access # ".at(isPostUpdate(*this) ? Quantity() : getPointerAdvance())";
}
defvar SourceElements = "elementsOf(getSource(), getOffset())";
defvar DestinationElements = "elementsOf(getDestination(), getOffset())";

defvar Source = Arg<PTO_UBPtr, "", [MemRead]>;
defvar Destination = Arg<PTO_UBPtr, "", [MemWrite]>;
defvar UpdatedBase = (outs Optional<PTO_UBPtr>:$updated_base);
defvar LoadTypes = " attr-dict `:` type(operands) `->` type(results)";
defvar StoreTypes = " attr-dict `:` type(operands) (`->` qualified(type($updated_base))^)?";

def VldsOp : PTO_AccessOp<"vlds", "Loads a register from `offset` elements past the pointer">, Takes<"load(9)">,
    AtOffset<"MemoryAccess::read(getSource(), bytesLoaded(getDist()))", SourceElements>,
    Page<"Reg数据搬入/连续对齐搬入（LoadAlign）"> {
  let arguments = (ins Source:$source, Index:$offset,
                       DefaultValuedOptionalAttr<PTO_Keyword<PTO_LoadDist>, "::pto::LoadDist::NORM">:$dist);
  let results = !con((outs PTO_VReg:$result), UpdatedBase);
  let assemblyFormat = "$source `[` $offset `]` attr-dict `:` qualified(type($source)) `->` type(results)";
  let intrinsic = "vldsx1{post}.{vec}";
  let intrinsicArgs = "getSource(), bytesOf(getOffset(), getSource()), getDist(), isPostUpdate(*this)";
}

def : PTO_Timed<"vldsx1", VldsOp.timing>;

def Vldsx2Op : PTO_AccessOp<"vldsx2", "Loads 512 bytes and deinterleaves them", [SameVectorTypes]>, Takes<"load(9)">,
    AtOffset<"MemoryAccess::read(getSource(), 512)", SourceElements>, Page<"Reg数据搬入/连续对齐搬入（LoadAlign）"> {
  let arguments = (ins Source:$source, Index:$offset, PTO_Keyword<PTO_PairLoadDist>:$dist);
  let results = !con((outs PTO_VReg:$low, PTO_VReg:$high), UpdatedBase);
  let assemblyFormat = !strconcat("$source `[` $offset `]` `,` $dist", LoadTypes);
  let intrinsic = "vldsx2{post}.{vec}";
  let intrinsicArgs = "getSource(), bytesOf(getOffset(), getSource()), getDist(), isPostUpdate(*this)";
}

def VstsOp : PTO_AccessOp<"vsts", "Stores the active lanes at `offset` elements past the pointer">, Takes<"store(9)">,
    AtOffset<"registerStore(getDestination(), getDistOrDefault(), getMask())", DestinationElements>,
    Page<"Reg数据搬出/连续对齐搬出（StoreAlign）"> {
  let arguments = (ins PTO_VReg:$value, Destination:$destination, Index:$offset,
                       OptionalAttr<PTO_Keyword<PTO_StoreDist>>:$dist, PTO_Mask:$mask);
  let results = UpdatedBase;
  let assemblyFormat = [{
    $value `,` $destination `[` $offset `]` `,` $mask attr-dict `:` qualified(type($value)) `,`
    qualified(type($destination)) `,` qualified(type($mask)) (`->` qualified(type($updated_base))^)?
  }];
  let intrinsic = "vstsx1{post}.{vec}";
  let intrinsicArgs = [{getValue(), getDestination(), bytesOf(getOffset(), getDestination()), getDistOrDefault(),
                        isPostUpdate(*this), getMask()}];
  let hasVerifier = 1;
  let members = "StoreDist getDistOrDefault();";
}

def : PTO_Timed<"vstsx1", VstsOp.timing>;

def Vstsx2Op : PTO_AccessOp<"vstsx2", "Interleaves two registers and stores all 512 bytes, whatever the mask",
                            [SameVectorTypes]>, Takes<"every(2, store(12))">,
    AtOffset<"MemoryAccess::write(getDestination(), 512)", DestinationElements>,
    Page<"Reg数据搬出/连续对齐搬出（StoreAlign）"> {
  let arguments = (ins PTO_VReg:$low, PTO_VReg:$high, Destination:$destination, Index:$offset,
                       PTO_Keyword<PTO_PairStoreDist>:$dist, PTO_Mask:$mask);
  let assemblyFormat = "$low `,` $high `,` $destination `[` $offset `]` `,` $dist `,` $mask attr-dict `:` type(operands)";
  let intrinsic = "vstsx2.{vec}";
  let intrinsicArgs = "getLow(), getHigh(), getDestination(), bytesOf(getOffset(), getDestination()), getDist(), 0, getMask()";
}

defvar BlockStrides = [{packed({{getRepeatStride(), 0, 16, "repeat stride"}, {getBlockStride(), 16, 16, "block stride"}}, 32)}];

def VsldbOp : PTO_AccessOp<"vsldb", "Loads block i from 32-byte block repeat_stride + i * block_stride">,
    Takes<"assumed(load(9))">,
    AtOffset<"MemoryAccess::read(getSource(), blockBytes).repeated(8, blocksOf(getBlockStride())).under(getMask(), 8)",
             "blocksOf(getRepeatStride())">, Page<"Reg数据搬入/非连续对齐搬入（LoadAlign）"> {
  let arguments = (ins Source:$source, I16:$block_stride, I16:$repeat_stride, PTO_Mask:$mask);
  let results = !con((outs PTO_VReg:$result), UpdatedBase);
  let assemblyFormat = !strconcat("operands", LoadTypes);
  let intrinsic = "vsldb{post}.{vec}";
  let intrinsicArgs = !strconcat("getSource(), ", BlockStrides, ", isPostUpdate(*this), getMask()");
}

def VsstbOp : PTO_AccessOp<"vsstb", "Stores the active lanes of block i to 32-byte block repeat_stride + i * block_stride">,
    Takes<"assumed(store(9))">,
    AtOffset<"MemoryAccess::write(getDestination(), blockBytes).repeated(8, blocksOf(getBlockStride()))"
             ".under(getMask(), 8).partly()",
             "blocksOf(getRepeatStride())">, Page<"Reg数据搬出/非连续对齐搬出（StoreAlign）"> {
  let arguments = (ins PTO_VReg:$value, Destination:$destination, I16:$block_stride, I16:$repeat_stride, PTO_Mask:$mask);
  let results = UpdatedBase;
  let assemblyFormat = !strconcat("operands", StoreTypes);
  let intrinsic = "vsstb{post}.{vec}";
  let intrinsicArgs = !strconcat("getValue(), getDestination(), ", BlockStrides, ", isPostUpdate(*this), getMask()");
}

//===--- Indexed ---===//

defvar Offsets = PTO_VRegOf<[PTO_Int<16>, PTO_Int<32>]>;

class PTO_GatherOp<string mnemonic, string text, Type offsets, Type result> : PTO_AccessOp<mnemonic, text> {
  let arguments = (ins Source:$source, offsets:$offsets, PTO_Mask:$mask);
  let results = (outs result:$result);
  let assemblyFormat = OperandsFormat;
  let accesses = "MemoryAccess::read(getSource(), pointeeBytes(getSource())).indexedBy(getOffsets(), pointeeBytes(getSource()))";
}

def Vgather2Op : PTO_GatherOp<"vgather2", "Lane i gets source[offsets[i]]; bytes are zero-extended to 16 bits",
                              Offsets, PTO_VRegOf<[PTO_UpTo32Bits]>>, Takes<"onFirstPort(every(10, load(28)))">,
    Page<"Reg数据搬入/离散搬入（Gather）"> {
  let intrinsic = "vgather2.v300.{pointer.svec}";
  let intrinsicArgs = "getSource(), asLanesOf(32, getOffsets()), getMask()";
  let hasVerifier = 1;
}

def Vgather2BcOp : PTO_GatherOp<"vgather2_bc", "The older form of vgather2, for 32-bit elements",
                                PTO_VRegOf<[PTO_Int<32>]>, PTO_VRegOf<[PTO_Int<32>, F32]>>,
    Takes<"onFirstPort(every(10, load(28)))">, Page<"Reg数据搬入/离散搬入（Gather）"> {
  let intrinsic = "vgather2.bc.{result.svec}";
  let accesses = "MemoryAccess::read(getSource(), 4).indexedBy(getOffsets(), 4)";
}

def VgatherbOp : PTO_GatherOp<"vgatherb", "Block i gets the 32 bytes at byte offset offsets[i]",
                              PTO_VRegOf<[PTO_Int<32>]>, PTO_VReg>, Takes<"load(21)">,
    Page<"Reg数据搬入/离散搬入（GatherB）"> {
  let intrinsic = "vgatherb.v310.{result.svec}";
  let accesses = "MemoryAccess::read(getSource(), blockBytes).indexedBy(getOffsets(), 1)";
}

def VscatterOp : PTO_AccessOp<"vscatter", "Stores lane i (2i for bytes) to destination[offsets[i]]">,
    Takes<"every(8, store(17))">, Page<"Reg数据搬出/离散搬出（Scatter）"> {
  let arguments = (ins PTO_VRegOf<[PTO_UpTo32Bits]>:$value, Destination:$destination, Offsets:$offsets, PTO_Mask:$mask);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
  let intrinsic = "vscatter.{svec}.v300";
  let hasVerifier = 1;
  let accesses = [{MemoryAccess::write(getDestination(), pointeeBytes(getDestination()))
                       .indexedBy(getOffsets(), pointeeBytes(getDestination()))}];
}

//===--- Unaligned streams ---===//
// A load stream fetches the rest of the block in which a load ends. A store stream holds back the block in which
// a store ends, and writes it with the next store.

def VldasOp : PTO_AccessOp<"vldas", "Starts an unaligned load stream">, Takes<"assumed(load(9))">,
    Page<"Reg数据搬入/连续非对齐搬入（LoadUnAlign）"> {
  let arguments = (ins Source:$source);
  let results = (outs PTO_Align:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = "vldas";
  let accesses = "MemoryAccess::read(getSource(), 0).toBlockEnd()";
}

def VldusOp : PTO_AccessOp<"vldus", "Loads a register from any element address">, Takes<"assumed(load(9))">,
    Page<"Reg数据搬入/连续非对齐搬入（LoadUnAlign）"> {
  let arguments = (ins Source:$source, PTO_Align:$align, Optional<Index>:$increment);
  let results = !con((outs PTO_VReg:$result, PTO_Align:$updated_align), UpdatedBase);
  let assemblyFormat = !strconcat("$source `,` $align (`,` $increment^)?", LoadTypes);
  let hasVerifier = 1;
  let accesses = "MemoryAccess::read(getSource(), chip::vectorBytes).toBlockEnd()";
  let pointerAdvance = "elementsOf(getSource(), getIncrement())";
}

// Each stream has a state register of its own, so two of these are never the same value.
def InitAlignOp : PTO_VectorOp<"init_align", "Starts an unaligned store stream">,
    Page<"寄存器数据类型/UnalignRegForLoad-UnalignRegForStore"> {
  let results = (outs Res<PTO_Align, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type(results)";
  let intrinsic = "init.vector.align.data";
}

def VstusOp : PTO_AccessOp<"vstus", "Appends the first `offset` elements of a register to a store stream",
                           [ChecksConstants]>, Takes<"assumed(store(9))">,
    Page<"Reg数据搬出/连续非对齐搬出（StoreUnAlign）"> {
  let hasVerifier = 1;
  let arguments = (ins PTO_Align:$align_in, I32:$offset, PTO_VReg:$value, Destination:$base);
  let results = !con((outs PTO_Align:$align_out), UpdatedBase);
  let assemblyFormat = !strconcat("operands", LoadTypes);
  let intrinsic = "vstus{post}.v256i8";
  let intrinsicArgs = "asLanesOf(8, getValue()), getBase(), bytesOf(getOffset(), getBase()), getAlignIn()";
  let accesses = "MemoryAccess::write(getBase(), getPointerAdvance()).fromBlockStart().partly()";
  let pointerAdvance = "elementsOf(getBase(), getOffset())";
}

defvar UsesStreamRegisters = MemoryEffects<[MemRead<PTO_StreamRegisters>, MemWrite<PTO_StreamRegisters>]>;

def VsturOp : PTO_AccessOp<"vstur", "Appends the lanes that vsqz kept to a store stream, at base + AR",
                           [UsesStreamRegisters]>, Takes<"assumed(store(9))">,
    Page<"Reg数据搬出/连续非对齐搬出（StoreUnAlign）"> {
  let arguments = (ins PTO_Align:$align_in, PTO_VReg:$value, Destination:$base, PTO_Keyword<PTO_PostUpdate>:$mode);
  let results = (outs PTO_Align:$align_out);
  let assemblyFormat = KeywordFormat<arguments>.text;
  let intrinsic = "vstur";
  // The name has no overload suffix, so one module can declare it for only one type.
  let intrinsicArgs = "asLanesOf(8, getValue()), getBase(), getAlignIn(), getMode(), 0";
  let accesses = "MemoryAccess::write(getBase(), Quantity::unknown()).fromBlockStart()";
}

def VstasOp : PTO_AccessOp<"vstas", "Ends a store stream that has reached `offset` elements past the pointer">,
    Takes<"assumed(store(9))">,
    AtOffset<"MemoryAccess::write(getDestination(), 0).fromBlockStart()", DestinationElements>,
    Page<"Reg数据搬出/连续非对齐搬出（StoreUnAlign）"> {
  let arguments = (ins PTO_Align:$value, Destination:$destination, I32:$offset);
  let results = UpdatedBase;
  let assemblyFormat = !strconcat("operands", StoreTypes);
  let intrinsic = "vstas{post}";
  let intrinsicArgs = "getValue(), getDestination(), bytesOf(getOffset(), getDestination()), isPostUpdate(*this)";
}

def VstarOp : PTO_AccessOp<"vstar", "Ends a store stream that has reached base + AR", [UsesStreamRegisters]>,
    Takes<"assumed(store(9))">, Page<"Reg数据搬出/连续非对齐搬出（StoreUnAlign）"> {
  let arguments = (ins PTO_Align:$value, Destination:$destination);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
  let intrinsic = "vstar";
  let intrinsicArgs = "getValue(), getDestination(), 0";
  let accesses = "MemoryAccess::write(getDestination(), Quantity::unknown()).fromBlockStart()";
}

def SprclrOp : PTO_VectorOp<"sprclr", "Clears the AR register", [UsesStreamRegisters]>, Page<"系统变量访问/ClearSpr"> {
  let arguments = (ins PTO_Keyword<PTO_SpecialRegister>:$spr);
  let assemblyFormat = "$spr attr-dict";
  let intrinsic = "sprclr";
  let intrinsicArgs = "immediate(static_cast<int>(getSpr()), 16)";
}

class PTO_StoreSprOp<string mnemonic, string text, int unitBytes>
    : PTO_AccessOp<mnemonic, text, [UsesStreamRegisters]>, Takes<"assumed(store(9))">,
    AtOffset<"MemoryAccess::write(getDestination(), 4)", "Quantity(getOffset()) * " # unitBytes>, NoPage {
  let arguments = (ins PTO_Keyword<PTO_SpecialRegister>:$spr, Destination:$destination, I32:$offset);
  let results = UpdatedBase;
  let assemblyFormat = !strconcat("$spr `,` $destination `[` $offset `]`", StoreTypes);
  let intrinsic = mnemonic # "{post}";
  let intrinsicArgs = "immediate(static_cast<int>(getSpr()), 16), getDestination(), getOffset(), isPostUpdate(*this)";
}

def SprstsOp : PTO_StoreSprOp<"sprsts", "Stores the AR register at an offset in bytes", 1>;
def SprstiOp : PTO_StoreSprOp<"sprsti", "Stores the AR register at a constant offset in 4-byte words", 4>;

//===--- Masks ---===//

class PTO_LoadMaskOp<string mnemonic, string text, string unitBytes> : PTO_AccessOp<mnemonic, text>,
    Takes<"assumed(load(9))">,
    AtOffset<"MemoryAccess::read(getSource(), bytesLoaded(getDist()))", "Quantity(getOffset()) * " # unitBytes>,
    Page<"Reg数据搬入/MaskReg搬入（LoadAlign）"> {
  let arguments = (ins Source:$source, Index:$offset, PTO_Keyword<PTO_MaskLoadDist>:$dist);
  let results = !con((outs PTO_Mask:$result), UpdatedBase);
  let assemblyFormat = !strconcat("$source `[` $offset `]` `,` $dist", LoadTypes);
  let intrinsic = mnemonic # "{post}.b8";
  let intrinsicArgs = "getSource(), asInteger(getOffset(), 32), getDist(), isPostUpdate(*this)";
}

def PldsOp : PTO_LoadMaskOp<"plds", "Loads a mask from an offset in bytes", "1">;
def PldiOp : PTO_LoadMaskOp<"pldi", "Loads a mask from a constant offset in units of 32 bytes (16 for US)",
                            "std::min(bytesLoaded(getDist()), blockBytes)">;

class PTO_StoreMaskOp<string mnemonic, string text, string unitBytes> : PTO_AccessOp<mnemonic, text>,
    Takes<"assumed(store(9))">,
    AtOffset<"MemoryAccess::write(getDestination(), bytesStored(getDist()))",
             "Quantity(getOffset()) * " # unitBytes>, Page<"Reg数据搬出/MaskReg搬出（StoreAlign）"> {
  let arguments = (ins PTO_Mask:$value, Destination:$destination, Index:$offset, PTO_Keyword<PTO_MaskStoreDist>:$dist);
  let results = UpdatedBase;
  let assemblyFormat = !strconcat("$value `,` $destination `[` $offset `]` `,` $dist", StoreTypes);
  let intrinsic = mnemonic # "{post}.b8";
  let intrinsicArgs = "getValue(), getDestination(), asInteger(getOffset(), 32), getDist(), isPostUpdate(*this)";
}

def PstsOp : PTO_StoreMaskOp<"psts", "Stores a mask at an offset in bytes", "1">;
def PstiOp : PTO_StoreMaskOp<"psti", "Stores a mask at a constant offset in units of 32 bytes (16 for PK)",
                             "bytesStored(getDist())">;

def PstuOp : PTO_AccessOp<"pstu", "Appends one bit for each lane of a mask to a store stream">,
    Takes<"assumed(store(9))">, Page<"Reg数据搬出/MaskReg非对齐搬出（StoreUnAlign）"> {
  let arguments = (ins PTO_Align:$align_in, AnyTypeOf<[PTO_MaskOf<16>, PTO_MaskOf<32>]>:$value, Destination:$base);
  let results = (outs PTO_Align:$align_out, PTO_UBPtr:$base_out);
  let assemblyFormat = OperandsFormat;
  let intrinsic = "pstu.{mask}";
  let intrinsicArgs = "getValue(), getBase(), getAlignIn()";
  let accesses = "MemoryAccess::write(getBase(), getPointerAdvance()).fromBlockStart().partly()";
  let pointerAdvance = "llvm::cast<MaskType>(getValue().getType()).getLanes() / 8";
}
