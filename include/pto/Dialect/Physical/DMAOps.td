// Bulk moves between GM, UB and L1, and the sorts that work on UB directly.
include "pto/Dialect/Core/Base.td"

defvar CopyPages = "SIMD-API/C-API/vector_datamove/";

// These ops read state that other ops set, and order memory, so they declare no effects: nothing moves them.
class PTO_BulkOp<string mnemonic, string text, string onPipe, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits> {
  let pipe = onPipe;
  let placement = "OutsideScope";
  let core = "Vector";
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

class PTO_GroupedCopyOp<string mnemonic, string text, string onPipe>
    : PTO_BulkOp<mnemonic, text, onPipe, [AttrSizedOperandSegments, ChecksConstants]> {
  let description = [{
    Copies `n_burst` rows of `len_burst` bytes. Strides are in bytes, from the start of one row to the next.
    Each `loop(count, source stride, destination stride)` repeats all that comes before it.
  }];
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasCustomAccesses = 1;
}

defvar Rows = (ins I64:$len_burst, I64:$n_burst, I64:$nburst_src_stride, I64:$nburst_dst_stride);
defvar Loops = (ins Variadic<I64>:$loop_counts, Variadic<I64>:$loop_src_strides, Variadic<I64>:$loop_dst_strides);

def MteGmUbOp : PTO_GroupedCopyOp<"mte_gm_ub", "Copies from GM to UB, and may pad each row", "MTE2"> {
  let manual = CopyPages # "asc_copy_gm2ub_align/asc_copy_gm2ub_align_arch_3510.md";
  let arguments = !con((ins PTO_GMPtr:$source, PTO_UBPtr:$destination, I64:$l2_cache_ctl), Rows, Loops,
                       (ins Optional<PTO_Scalar>:$pad_value, Optional<I64>:$left_padding_count,
                            Optional<I64>:$right_padding_count));
}

def MteUbGmOp : PTO_GroupedCopyOp<"mte_ub_gm", "Copies from UB to GM", "MTE3"> {
  let manual = CopyPages # "asc_copy_ub2gm_align/asc_copy_ub2gm_align_arch_3510.md";
  let arguments = !con((ins PTO_UBPtr:$source, PTO_GMPtr:$destination), Rows, (ins Optional<I64>:$l2_cache_ctl), Loops);
}

defvar Bursts = [{{getSid(), 0, 4, "stream id"}, {getNBurst(), 4, 21, "row count"}, {getLenBurst(), 25, 21, "row length"},
                  {getL2CacheCtl(), 60, 4, "L2 cache control"} }];
defvar Strides = [{packed({{getGmStride(), 0, 40, "GM stride"}, {getUbStride(), 40, 21, "UB stride"}})}];

def CopyGmToUbufOp : PTO_BulkOp<"copy_gm_to_ubuf", "mte_gm_ub, with loops and padding set beforehand", "MTE2",
                                [ChecksConstants]> {
  let hasVerifier = 1;
  let manual = CopyPages # "asc_copy_gm2ub_align/asc_copy_gm2ub_align_arch_3510.md";
  let arguments = (ins PTO_GMPtr:$source, PTO_UBPtr:$destination, I64:$sid, I64:$n_burst, I64:$len_burst,
                       I64:$left_padding_count, I64:$right_padding_count, I1:$data_select_bit, I64:$l2_cache_ctl,
                       I64:$gm_stride, I64:$ub_stride);
  let intrinsic = "MOV.OUT.TO.UB.ALIGN.V2.{pointer.dma}.DV";
  let intrinsicArgs = !strconcat("getDestination(), getSource(), packed({", Bursts, [{,
      {getLeftPaddingCount(), 46, 6, "left padding"}, {getRightPaddingCount(), 52, 6, "right padding"},
      {getDataSelectBit(), 58, 1, "padding switch"}}), }], Strides);
  let hasCustomAccesses = 1;
}

def CopyUbufToGmOp : PTO_BulkOp<"copy_ubuf_to_gm", "mte_ub_gm, with loops set beforehand", "MTE3"> {
  let manual = CopyPages # "asc_copy_ub2gm_align/asc_copy_ub2gm_align_arch_3510.md";
  let arguments = (ins PTO_UBPtr:$source, PTO_GMPtr:$destination, I64:$sid, I64:$n_burst, I64:$len_burst,
                       I64:$l2_cache_ctl, I64:$gm_stride, I64:$ub_stride);
  let intrinsic = "MOV.UB.TO.OUT.ALIGN.V2.DV";
  let intrinsicArgs = !strconcat("getDestination(), getSource(), packed({", Bursts, "}), ", Strides);
  let hasCustomAccesses = 1;
}

// Copies on the chip count in 32-byte blocks, and give the gap between rows in place of a stride.
class PTO_BlockCopyOp<string mnemonic, string text, string onPipe, string name, int countShift>
    : PTO_BulkOp<mnemonic, text, onPipe> {
  let manual = CopyPages # !if(!eq(onPipe, "V"), "asc_copy_ub2ub.md", "asc_copy_ub2l1.md");
  let intrinsic = name;
  let intrinsicArgs = "getDestination(), getSource(), packed({{getNBurst(), " # countShift # ", " # !sub(16, countShift) #
      [{, "row count"}, {getLenBurst(), 16, 16, "row length"}, {getSrcGap(), 32, 16, "source gap"},
        {getDstGap(), 48, 16, "destination gap"}})}];
  let accesses = "copyWithGaps(getSource(), getDestination(), getNBurst(), getLenBurst(), getSrcGap(), getDstGap())";
}

defvar Blocks = (ins I64:$n_burst, I64:$len_burst, I64:$src_gap, I64:$dst_gap);

let assemblyFormat = [{
  $source `,` $destination `,` $len_burst `nburst` `(` $n_burst `,` $src_gap `,` $dst_gap `)` attr-dict `:` type(operands)
}] in {
def MteUbUbOp : PTO_BlockCopyOp<"mte_ub_ub", "Copies rows of 32-byte blocks within UB", "V", "MOV.UB.TO.UB.v310", 0> {
  let arguments = !con((ins PTO_UBPtr:$source, PTO_UBPtr:$destination), Blocks);
}
def MteUbL1Op : PTO_BlockCopyOp<"mte_ub_l1", "Copies rows of 32-byte blocks from UB to L1", "MTE3", "MOV.UB.TO.L1.v310", 4> {
  let arguments = !con((ins PTO_UBPtr:$source, PTO_PtrIn<"L1">:$destination), Blocks);
}
}

def CopyUbufToUbufOp : PTO_BlockCopyOp<"copy_ubuf_to_ubuf", "The older spelling of mte_ub_ub", "V", "MOV.UB.TO.UB.v310", 0> {
  let arguments = !con((ins PTO_UBPtr:$source, PTO_UBPtr:$destination, I64:$sid), Blocks);
}

class LoopPage<string direction, string register> {
  string path = CopyPages # "asc_set_" # !if(!eq(direction, "outtoub"), "gm2ub_", "ub2gm_") # register # ".md";
}

class PTO_LoopSizeOp<string direction>
    : PTO_BulkOp<"set_loop_size_" # direction, "Sets how often the two hardware loops repeat a copy", "S",
                 [SetsCopyLoops]> {
  let manual = LoopPage<direction, "loop_size">.path;
  let arguments = (ins I64:$loop1_count, I64:$loop2_count);
  let intrinsic = "SET.LOOP.SIZE." # !toupper(direction);
  let intrinsicArgs = [{packed({{getLoop1Count(), 0, 21, "loop count"}, {getLoop2Count(), 21, 21, "loop count"}})}];
}

class PTO_LoopStrideOp<int loop, string direction, dag strides>
    : PTO_BulkOp<"set_loop" # loop # "_stride_" # direction, "Sets a hardware loop's source and destination strides", "S"> {
  let manual = LoopPage<direction, "loop" # loop # "_stride">.path;
  let arguments = strides;
  let intrinsic = "SET.LOOP" # loop # ".STRIDE." # !toupper(direction);
  let intrinsicArgs = Strides;
}

def SetLoopSizeOutToUbOp : PTO_LoopSizeOp<"outtoub">;
def SetLoopSizeUbToOutOp : PTO_LoopSizeOp<"ubtoout">;
foreach loop = [1, 2] in {
  def SetLoop # loop # StrideOutToUbOp : PTO_LoopStrideOp<loop, "outtoub", (ins I64:$gm_stride, I64:$ub_stride)>;
  def SetLoop # loop # StrideUbToOutOp : PTO_LoopStrideOp<loop, "ubtoout", (ins I64:$ub_stride, I64:$gm_stride)>;
}

def SetMovPadValOp : PTO_BulkOp<"set_mov_pad_val", "Sets the value that copies from GM pad with", "S"> {
  let manual = CopyPages # "asc_set_copy_pad_val.md";
  let arguments = (ins AnyTypeOf<[PTO_Scalar, I64]>:$value);
  let core = "Any";
  let intrinsic = "SET.MOV.PAD.VAL";
  let intrinsicArgs = "asInteger(getValue(), 64)";
}

def PTO_ScorePtr : Type<
    And<[PTO_UBPtr.predicate, SubstLeaves<"$_self", "::llvm::cast<::pto::PtrType>($_self).getElementType()",
                                          AnyTypeOf<[F16, F32]>.predicate>]>,
    "a pointer to f16 or f32 scores in UB", "::pto::PtrType">;

def VbitsortOp : PTO_BulkOp<"vbitsort", "Sorts each 32 scores, highest first, into 8-byte records of score and index", "V"> {
  let manual = "SIMD-API/基础API/Memory矢量计算/排序组合（ISASI）/Sort32.md";
  let arguments = (ins PTO_UBPtr:$destination, PTO_ScorePtr:$source, PTO_UBPtr:$indices, Index:$repeat_times);
  let hasCustomAccesses = 1;
}

def Vmrgsort4Op : PTO_BulkOp<"vmrgsort4", "Merges up to four sorted lists of records", "V", [ChecksConstants]> {
  let hasVerifier = 1;
  let manual = "SIMD-API/基础API/Memory矢量计算/排序组合（ISASI）/MrgSort.md";
  let arguments = (ins PTO_ScorePtr:$destination, PTO_UBPtr:$source0, PTO_UBPtr:$source1, PTO_UBPtr:$source2,
                       PTO_UBPtr:$source3, I64:$count, I64:$config);
  let hasCustomAccesses = 1;
}

def GetVms4SrOp : PTO_BulkOp<"get_vms4_sr", "How many records the last vmrgsort4 took from each list", "S"> {
  let manual = "SIMD-API/基础API/Memory矢量计算/排序组合（ISASI）/GetMrgSortResult.md";
  let results = (outs I16:$list0, I16:$list1, I16:$list2, I16:$list3);
  let assemblyFormat = "attr-dict `:` type(results)";
}
