// The fixpipe, which converts results and moves them out of L0C.
include "pto/Dialect/Physical/CubeBase.td"

def PTO_FixpipeParameter : AnyTypeOf<[F16, BF16, F32, PTO_FixpipePtr], "f16, bf16, f32 or a pointer into fb">;
// An i64 is the fixpipe's own word: an f32 scale, and above it an offset and a sign for integer results.
def PTO_FixpipeScale : AnyTypeOf<[F16, BF16, F32, I64, PTO_FixpipePtr], "f16, bf16, f32, i64 or a pointer into fb">;

class FixpipePage<Type to> {
  string path = CubeMovePages # !cond(!eq(to, PTO_L1Ptr): "asc_copy_l0c2l1/asc_copy_l0c2l1_arch_3510.md",
                                      !eq(to, PTO_GMPtr): "asc_copy_l0c2gm/asc_copy_l0c2gm_arch_3510.md",
                                      true: "asc_copy_l0c2ub.md");
}

class PTO_FixpipeOp<string mnemonic, string text, Type to, dag route = (ins), string routeParts = "">
    : PTO_CubeOp<mnemonic, text, "FIX", [AttrSizedOperandSegments]> {
  let manual = FixpipePage<to>.path;
  let description = [{
    Writes an m x n result. `src_stride` counts the rows between one group of 16 columns and the next, and
    `dst_stride` the elements between rows of the destination.
  }];
  let arguments = !con(
      (ins PTO_L0CPtr:$source, to:$destination, I64:$m, I64:$n, I64:$src_stride, I64:$dst_stride), route,
      (ins Optional<PTO_FixpipeScale>:$pre_quant, Optional<PTO_FixpipeParameter>:$pre_relu,
           Optional<AnyTypeOf<[F16, PTO_Int<8>, PTO_Int<16>]>>:$clip, Optional<I64>:$layout_operand, Variadic<I64>:$loop3,
           OptionalAttr<PTO_Keyword<PTO_FixpipeUnitFlag>>:$unit_flag, OptionalAttr<PTO_Keyword<PTO_QuantMode>>:$pre_quant_mode,
           OptionalAttr<PTO_Keyword<PTO_ReluMode>>:$pre_relu_mode, OptionalAttr<PTO_Keyword<PTO_FixpipeLayout>>:$layout,
           OptionalAttr<PTO_Keyword<PTO_FixpipeSaturation>>:$sat_mode));
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let members = "Fixpipe getParts();";
  let extraClassDefinition = [{
    Fixpipe $cppClass::getParts() {
      return {.source = getSource(), .destination = getDestination(), .m = getM(), .n = getN(),
              .sourceStride = getSrcStride(), .destinationStride = getDstStride(), .quant = getPreQuant(),
              .relu = getPreRelu(), .clip = getClip(), .layoutOperand = getLayoutOperand(), .loop3 = getLoop3(),
              .unitFlag = getUnitFlag(), .quantMode = getPreQuantMode(), .reluMode = getPreReluMode(),
              .layout = getLayout(), .saturation = getSatMode(), }] # routeParts # [{};
    }
    void $cppClass::print(OpAsmPrinter &printer) { printFixpipe(printer, *this, getParts()); }
    LogicalResult $cppClass::verify() { return verifyFixpipe(*this, getParts()); }
  }];
  let accesses = "getParts().getAccesses()";
}

def MteL0cL1Op : PTO_FixpipeOp<"mte_l0c_l1", "Converts a result and writes it to L1", PTO_L1Ptr>;

def MteL0cGmOp : PTO_FixpipeOp<"mte_l0c_gm", "Converts a result and writes it to GM, atomically if asked", PTO_GMPtr,
    (ins I64:$sid, I64:$l2_cache_ctrl, OptionalAttr<PTO_Keyword<PTO_FixpipeAtomicType>>:$atomic_type,
         OptionalAttr<PTO_Keyword<PTO_FixpipeAtomicOp>>:$atomic_op),
    ".sid = getSid(), .l2Cache = getL2CacheCtrl(), .atomicType = getAtomicType(), .atomicOp = getAtomicOp()">;

def MteL0cUbOp : PTO_FixpipeOp<"mte_l0c_ub", "Converts a result and writes it to one vector core's UB, or half to each", PTO_UBPtr,
    (ins Optional<I64>:$sub_blockid, OptionalAttr<PTO_Keyword<PTO_SplitMode>>:$split),
    ".subBlock = getSubBlockid(), .split = getSplit()">;

//===--- The raw instructions, and the registers that they read ---===//

class PTO_RawFixpipeOp<string target, Type to>
    : PTO_CubeOp<"copy_matrix_cc_to_" # target, "The fixpipe's instruction, with its two control words", "FIX"> {
  let manual = FixpipePage<to>.path;
  let arguments = (ins PTO_L0CPtr:$source, to:$destination, I64:$xm, I64:$xt);
  let accesses = [{MemoryAccess::read(getSource(), Quantity::unknown()),
                   MemoryAccess::read(chip::Memory::Fixpipe, {}, Quantity::unknown()),
                   MemoryAccess::write(getDestination(), Quantity::unknown())}];
}

def CopyMatrixCcToCbufOp : PTO_RawFixpipeOp<"cbuf", PTO_L1Ptr>;
def CopyMatrixCcToGmOp : PTO_RawFixpipeOp<"gm", PTO_GMPtr>;
def CopyMatrixCcToUbOp : PTO_RawFixpipeOp<"ub", PTO_UBPtr>;

def SetQuantPreOp : PTO_CubeRegisterOp<"set_quant_pre", "Sets the scale of the _scalar modes", "SET.QUANT.PRE.v300"> {
  let manual = CubeMovePages # "asc_set_l0c_copy_prequant.md";
}
def SetReluAlphaOp : PTO_CubeRegisterOp<"set_relu_alpha", "Sets the slope of scalar_relu", "SET.RELU.ALPHA"> {
  let manual = RegisterPages # "asc_set_l0c2gm_relu_alpha.md";
}
def SetFixClipReluOp : PTO_CubeRegisterOp<"set_fix_clip_relu", "Sets the bound that results are clipped to", "SET.FIX.CLIP.RELU"> {
  let manual = "SIMD-API/基础API/矩阵计算（ISASI）/矩阵计算的搬出/寄存器配置说明/SetFixPipeClipRelu.md";
}
def SetFpcOp : PTO_CubeRegisterOp<"set_fpc", "Sets where in fb the scales and slopes are", "SET.FPC"> {
  let manual = "SIMD-API/C-API/cube_compute/asc_set_l0c2gm_config.md";
}

let arguments = (ins I64:$low, I64:$high),
    intrinsicArgs = [{packed({{getLow(), 0, 40, "low part"}, {getHigh(), 40, 24, "high part"}})}] in {
def SetLoop3ParaOp : PTO_CubeRegisterOp<"set_loop3_para", "Sets the fixpipe's loop3", "SET.LOOP3.PARA"> {
  let manual = CubeMovePages # "asc_set_l0c_copy_params.md";
}
def SetChannelParaOp : PTO_CubeRegisterOp<"set_channel_para", "Sets the source stride of nz2dn", "SET.CHANNEL.PARA"> {
  let manual = RegisterPages # "asc_set_l0c2gm_channel_para.md";
}
}
