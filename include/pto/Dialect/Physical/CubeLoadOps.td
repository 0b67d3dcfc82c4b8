// Moves into L1, and from L1 to the cube's operand buffers.
include "pto/Dialect/Physical/CubeBase.td"

//===--- GM to L1 ---===//

class PTO_LoopedCopyOp<string mnemonic, string text, string onPipe, Type from, Type to> : PTO_CubeOp<mnemonic, text, onPipe> {
  let arguments = (ins from:$source, to:$destination, I64:$len_burst, I64:$n_burst, I64:$nburst_src_stride,
                       I64:$nburst_dst_stride, Variadic<I64>:$loops);
  let assemblyFormat = [{
    $source `,` $destination `,` $len_burst `nburst` `(` $n_burst `,` $nburst_src_stride `,` $nburst_dst_stride `)` ``
    custom<Loops>($loops) attr-dict `:` qualified(type($source)) `,` qualified(type($destination)) ``
    custom<LoopTypes>(ref($loops))
  }];
  let hasVerifier = 1;
  let extraClassDefinition = "LogicalResult $cppClass::verify() { return verifyLoopTriples(*this, getLoops()); }";
  let hasCustomAccesses = 1;
}

def MteGmL1Op : PTO_LoopedCopyOp<"mte_gm_l1", "Copies rows of bytes from GM to L1", "MTE2", PTO_GMPtr, PTO_L1Ptr> {
  let manual = CubeMovePages # "asc_copy_gm2l1_align.md";
  let description = [{
    Strides are in bytes, from the start of one row to the next.
    Each `loop(count, source stride, destination stride)` repeats all that comes before it.
  }];
}

def CopyGmToCbufOp : PTO_CubeOp<"copy_gm_to_cbuf", "mte_gm_l1, with its loops set beforehand", "MTE2"> {
  let manual = CubeMovePages # "asc_copy_gm2l1_align.md";
  let arguments = (ins PTO_GMPtr:$source, PTO_L1Ptr:$destination, I64:$n_burst, I64:$len_burst, I64:$src_stride,
                       I64:$dst_stride);
  // The type in the name only sets the unit of padding, and this op does not pad.
  let intrinsic = "MOV.OUT.TO.L1.ALIGN.V2.u8.DV";
  let intrinsicArgs = [{getDestination(), getSource(),
      packed({{getNBurst(), 4, 21, "row count"}, {getLenBurst(), 25, 21, "row length"}}),
      packed({{getSrcStride(), 0, 40, "GM stride"}, {getDstStride(), 40, 21, "L1 stride"}})}];
  let accesses = [{
      MemoryAccess::read(getSource(), getLenBurst()).repeated(getNBurst(), getSrcStride()).inCopyLoops(),
      MemoryAccess::write(getDestination(), getLenBurst()).repeated(getNBurst(), getDstStride()).toBlockEnd().inCopyLoops()}];
}

def SetLoopSizeOutToL1Op : PTO_CubeRegisterOp<"set_loop_size_outtol1", "Sets the two loop counts of copy_gm_to_cbuf",
                                              "SET.LOOP.SIZE.OUTTOL1", [SetsCopyLoops]> {
  let manual = CubeMovePages # "asc_set_gm2l1_loop_size.md";
}
foreach loop = [1, 2] in
def SetLoop # loop # StrideOutToL1Op : PTO_CubeRegisterOp<
    "set_loop" # loop # "_stride_outtol1", "Sets a loop's strides for copy_gm_to_cbuf", "SET.LOOP" # loop # ".STRIDE.OUTTOL1"> {
  let manual = CubeMovePages # "asc_set_gm2l1_loop" # loop # "_stride.md";
}

defvar Nd2NzPage = CubeMovePages # "asc_copy_gm2l1_nd2nz/asc_copy_gm2l1_nd2nz_arch_3510.md";

def MteGmL1FracOp : PTO_CubeOp<"mte_gm_l1_frac", "Loads n x d matrices from GM into fractals in L1", "MTE2"> {
  let manual = Nd2NzPage;
  let description = [{
    `nd2nz` reads rows of d elements, and `dn2nz` rows of n. The source strides, between rows and between
    matrices, are in bytes. The destination strides, between rows, between columns of blocks and between matrices,
    are in 32-byte blocks.
  }];
  let arguments = (ins PTO_GMPtr:$source, PTO_L1Ptr:$destination, PTO_Keyword<PTO_FractalMode>:$mode, I64:$n_value,
                       I64:$d_value, I64:$src_inner_stride, Optional<I64>:$src_outer_stride, I64:$group_count,
                       I64:$dst_loop2_stride, I64:$dst_loop3_stride, I64:$dst_loop4_stride, I64:$l2_cache_ctrl,
                       I1:$smallc0_en);
  let assemblyFormat = [{
    $source `,` $destination `,` custom<Word>($mode) `,` `shape` `(` $n_value `,` $d_value `)` `,`
    `src_layout` `(` $src_inner_stride (`,` $src_outer_stride^)? `)` `,`
    `dst_group` `(` $group_count `,` $dst_loop2_stride `,` $dst_loop3_stride `,` $dst_loop4_stride `)` `,`
    `ctrl` `(` $l2_cache_ctrl `,` $smallc0_en `)` attr-dict `:`
    qualified(type($source)) `,` qualified(type($destination)) `,` custom<SameWord>(ref($mode)) `,`
    `shape` type($n_value) `,` type($d_value) `,`
    `src_layout` `(` type($src_inner_stride) (`,` type($src_outer_stride)^)? `)` `,`
    `dst_group` type($group_count) `,` type($dst_loop2_stride) `,` type($dst_loop3_stride) `,` type($dst_loop4_stride) `,`
    `ctrl` type($l2_cache_ctrl) `,` type($smallc0_en)
  }];
  let hasVerifier = 1;
  let hasCustomAccesses = 1;
}

class PTO_RawFractalOp<string mode>
    : PTO_CubeOp<"copy_gm_to_cbuf_multi_" # mode, "mte_gm_l1_frac, with set_mte2_nz_para done beforehand", "MTE2"> {
  let manual = !if(!eq(mode, "nd2nz"), Nd2NzPage, CubeMovePages # "asc_copy_gm2l1_dn2nz.md");
  let arguments = (ins PTO_GMPtr:$source, PTO_L1Ptr:$destination, I64:$sid, I64:$src_inner_stride, I64:$l2_cache_ctrl,
                       I64:$n_value, I64:$d_value, I64:$src_outer_stride, I1:$smallc0_en);
  let intrinsic = !if(!eq(mode, "nd2nz"), "MOV.OUT.TO.L1.MULTI.ND2NZ.U{pointer.bits}.V310", "MOV.OUT.TO.L1.MULTI.DN2NZ.u{pointer.bits}");
  let intrinsicArgs = [{getDestination(), getSource(),
      packed({{getSid(), 0, 4, "stream id"}, {getSrcInnerStride(), 4, 40, "stride between source rows"},
              {getL2CacheCtrl(), 44, 4, "L2 cache control"}, {getNValue(), 48, 16, "extent n"}}),
      packed({{getDValue(), 0, 21, "extent d"}, {getSrcOuterStride(), 21, 40, "stride between source matrices"},
              {getSmallc0En(), 61, 1, "small-C0 switch"}})}];
  let hasVerifier = 1;
  let extraClassDefinition = "LogicalResult $cppClass::verify() { return verifyFractalLoad(*this, FractalMode::" # mode #
                             ", getDValue(), getSmallc0En()); }";
  let accesses = "fractalSource(getSource(), FractalMode::" # mode # [{, getNValue(), getDValue(), getSrcInnerStride())
                     .repeated(Quantity::unknown(), getSrcOuterStride()),
                 MemoryAccess::write(getDestination(), Quantity::unknown())}];
}

def CopyGmToCbufMultiNd2NzOp : PTO_RawFractalOp<"nd2nz">;
def CopyGmToCbufMultiDn2NzOp : PTO_RawFractalOp<"dn2nz">;

let manual = RegisterPages # "asc_set_gm2l1_nz_para.md" in {
def SetMte2NzParaOp : PTO_CubeRegisterOp<"set_mte2_nz_para", "Sets a fractal load's dst_group, in four 16-bit fields",
                                         "SET.MTE2.NZ.PARA">;
def SetMte2NzGroupOp : PTO_CubeRegisterOp<"set_mte2_nz_group", "set_mte2_nz_para, with an operand for each field",
                                          "SET.MTE2.NZ.PARA"> {
  let arguments = (ins I64:$group_count, I64:$loop2_stride, I64:$loop3_stride, I64:$loop4_stride);
  // The count's field has 16 bits, but the manual allows only 4,095 matrices.
  let intrinsicArgs = [{packed({{getGroupCount(), 0, 12, "count of matrices"}, {getLoop2Stride(), 16, 16, "stride between rows"},
      {getLoop3Stride(), 32, 16, "stride between columns of blocks"}, {getLoop4Stride(), 48, 16, "stride between matrices"}})}];
}
}

def RawFillL1Op : PTO_CubeOp<"raw_fill_l1", "Fills runs of 32-byte blocks in L1 with a 16- or 32-bit word", "MTE2"> {
  let manual = CubeMovePages # "asc_fill_l1.md";
  let arguments = (ins PTO_L1Ptr:$dst, I64:$byte_offset, I32:$raw_value, I64:$repeat_times, I64:$block_num_32b,
                       I64:$dst_gap_32b, I64Attr:$fill_word_bits);
  let hasVerifier = 1;
  let accesses = [{MemoryAccess::write(getDst(), blocksOf(getBlockNum_32b())).at(getByteOffset())
      .repeated(getRepeatTimes(), blocksOf(Quantity(getBlockNum_32b()) + getDstGap_32b()))}];
}

//===--- Between L1 and UB ---===//

def MteL1UbOp : PTO_LoopedCopyOp<"mte_l1_ub", "Copies rows of 32-byte blocks from L1 to vector core 0's UB", "MTE1",
                                 PTO_L1Ptr, PTO_UBPtr> {
  let manual = CubeMovePages # "asc_copy_l12ub.md";
  let description = "The length and the two gaps between rows are in 32-byte blocks. A loop's strides are in bytes.";
}

defvar Gapped = (ins I64:$n_burst, I64:$len_burst, I64:$src_gap, I64:$dst_gap);
class GappedArgs<string destination, string lowFields = ""> {
  string text = destination # ", getSource(), packed({" # lowFields # [{ {getNBurst(), 4, 12, "row count"},
      {getLenBurst(), 16, 16, "row length"}, {getSrcGap(), 32, 16, "source gap"}, {getDstGap(), 48, 16, "destination gap"}})}];
}

def CopyCbufToUbufOp : PTO_CubeOp<"copy_cbuf_to_ubuf", "mte_l1_ub, to the vector core that `sid` names", "MTE1"> {
  let manual = CubeMovePages # "asc_copy_l12ub.md";
  let arguments = !con((ins PTO_L1Ptr:$source, PTO_UBPtr:$destination, I64:$sid), Gapped);
  let intrinsic = "MOV.L1.TO.UB.v310";
  let intrinsicArgs = GappedArgs<"getDestination()", [{{getSid(), 0, 1, "vector core's number"},}]>.text;
  let accesses = "copyWithGaps(getSource(), getDestination(), getNBurst(), getLenBurst(), getSrcGap(), getDstGap())";
}

def CopyUbufToCbufOp : PTO_CubeOp<"copy_ubuf_to_cbuf", "The older spelling of mte_ub_l1", "MTE3"> {
  let manual = "SIMD-API/C-API/vector_datamove/asc_copy_ub2l1.md";
  let arguments = !con((ins PTO_UBPtr:$source, PTO_L1Ptr:$destination, I64:$sid), Gapped);
  let core = "Vector";
  let intrinsic = "MOV.UB.TO.L1.v310";
  let intrinsicArgs = GappedArgs<"getDestination()", [{{getSid(), 0, 4, "stream id"},}]>.text;
  let accesses = "copyWithGaps(getSource(), getDestination(), getNBurst(), getLenBurst(), getSrcGap(), getDstGap())";
}

//===--- L1 to the bias table and the fixpipe buffer ---===//

defvar BiasAccesses = "biasLoad(getSource(), getDestination(), getNBurst(), getLenBurst(), getSrcGap(), getDstGap())";
defvar GappedFormat = [{
  $source `,` $destination `,` $len_burst `nburst` `(` $n_burst `,` $src_gap `,` $dst_gap `)` attr-dict `:` type(operands)
}];

let manual = CubeMovePages # "asc_copy_l12bt/asc_copy_l12bt_arch_3510.md", accesses = BiasAccesses, hasVerifier = 1,
    extraClassDefinition = "LogicalResult $cppClass::verify() { return verifyBiasLoad(*this); }" in {
def MteL1BtOp : PTO_CubeOp<"mte_l1_bt", "Loads biases, counting in 32-byte blocks; f16 and bf16 widen to f32", "MTE1"> {
  let arguments = !con((ins PTO_L1Ptr:$source, PTO_BiasPtr:$destination), Gapped);
  let assemblyFormat = GappedFormat;
}
def CopyCbufToBtOp : PTO_CubeOp<"copy_cbuf_to_bt", "mte_l1_bt, where f16 widens only if `convert` is set", "MTE1"> {
  let arguments = !con((ins PTO_L1Ptr:$source, PTO_BiasPtr:$destination, I1:$convert), Gapped);
  let intrinsic = "MOV.L1.TO.BT.{pointer.elem}";
  let intrinsicArgs = GappedArgs<"asInteger(getDestination(), 64)", [{{getConvert(), 3, 1, "conversion switch"},}]>.text;
}
}

let arguments = !con((ins PTO_L1Ptr:$source, PTO_FixpipePtr:$destination), Gapped),
    manual = CubeMovePages # "asc_copy_l12fb/asc_copy_l12fb_arch_3510.md",
    description = "The length and the destination's gap count 64-byte units, but the source's gap counts 32-byte blocks.",
    accesses = [{MemoryAccess::read(getSource(), blocksOf(getLenBurst()) * 2)
                     .repeated(getNBurst(), blocksOf(Quantity(getLenBurst()) * 2 + getSrcGap())),
                 MemoryAccess::write(getDestination(), blocksOf(getLenBurst()) * 2)
                     .repeated(getNBurst(), blocksOf(Quantity(getLenBurst()) + getDstGap()) * 2)}],
    intrinsic = "MOV.L1.TO.FB.v220", intrinsicArgs = GappedArgs<"getDestination()">.text in {
def MteL1FbOp : PTO_CubeOp<"mte_l1_fb", "Loads the fixpipe's scales or ReLU slopes", "FIX"> {
  let assemblyFormat = GappedFormat;
}
def CopyCbufToFbufOp : PTO_CubeOp<"copy_cbuf_to_fbuf", "The older spelling of mte_l1_fb", "FIX">;
}

//===--- L1 to L0A and L0B ---===//

// `controls` is a shape and a start, or else the hardware's six fields. `kind` is a case of OperandLoad::Kind.
class PTO_OperandLoadOp<string mnemonic, string text, Type to, string kind> : PTO_CubeOp<mnemonic, text, "MTE1"> {
  defvar isData = !eq(kind, "Data");
  defvar page = !if(!eq(to, PTO_L0APtr), "asc_copy_l12l0a", "asc_copy_l12l0b");
  let manual = CubeMovePages # page # !if(isData, "/" # page # "_arch_3510.md", "_mx.md");
  let arguments = !con((ins PTO_L1Ptr:$source, to:$destination, Variadic<I64>:$controls),
                       !if(isData, (ins DefaultValuedAttr<BoolAttr, "false">:$transpose), (ins)));
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let members = "OperandLoad getParts();";
  let extraClassDefinition = [{
    OperandLoad $cppClass::getParts() {
      return {OperandLoad::Kind::}] # kind # ", getSource(), getDestination(), getControls(), " #
          !if(isData, "getTranspose()", "false") # [{};
    }
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      return parseOperandLoad(parser, state, OperandLoad::Kind::}] # kind # ", " # !if(!eq(to, PTO_L0APtr), "true", "false") # [{);
    }
    void $cppClass::print(OpAsmPrinter &printer) { printOperandLoad(printer, *this); }
    LogicalResult $cppClass::verify() { return verifyOperandLoad(*this, getParts()); }
  }];
  let accesses = "getParts().getAccesses()";
}

def MteL1L0aOp : PTO_OperandLoadOp<"mte_l1_l0a", "Loads the left operand's fractals", PTO_L0APtr, "Data">;
def MteL1L0bOp : PTO_OperandLoadOp<"mte_l1_l0b", "Loads the right operand's fractals", PTO_L0BPtr, "Data">;
def MteL1L0aMxOp : PTO_OperandLoadOp<"mte_l1_l0a_mx", "Loads the scales of the left operand at `destination`", PTO_L0APtr, "Scales">;
def MteL1L0bMxOp : PTO_OperandLoadOp<"mte_l1_l0b_mx", "Loads the scales of the right operand at `destination`", PTO_L0BPtr, "Scales">;

def LoadCbufToCaOp : PTO_OperandLoadOp<"load_cbuf_to_ca", "The older spelling of mte_l1_l0a", PTO_L0APtr, "Data">;
def LoadCbufToCbOp : PTO_OperandLoadOp<"load_cbuf_to_cb", "The older spelling of mte_l1_l0b", PTO_L0BPtr, "Data">;
def LoadCbufToCaMxOp : PTO_OperandLoadOp<"load_cbuf_to_ca_mx", "mte_l1_l0a_mx, given the operand's address / 16", PTO_L0APtr, "RawScales">;
def LoadCbufToCbMxOp : PTO_OperandLoadOp<"load_cbuf_to_cb_mx", "mte_l1_l0b_mx, given the operand's address / 16", PTO_L0BPtr, "RawScales">;
