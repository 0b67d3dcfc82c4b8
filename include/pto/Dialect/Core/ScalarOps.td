// Pointers, scalar memory, and the core's own state.
include "pto/Dialect/Core/Base.td"

defvar ScalarPages = "SIMD-API/C-API/";

def CastPtrOp : PTO_Op<"castptr", "An address as a pointer, a pointer as an address, or a pointer with a new element type",
                       [Pure]> {
  let manual = "none";
  let arguments = (ins AnyTypeOf<[PTO_Ptr, PTO_Integer]>:$input);
  let results = (outs AnyTypeOf<[PTO_Ptr, PTO_Integer]>:$result);
  let assemblyFormat = OperandsFormat;
  let hasVerifier = 1;
  let hasFolder = 1;
}

def PtrToIntOp : PTO_Op<"ptrtoint", "castptr from a pointer", [Pure]> {
  let manual = "none";
  let arguments = (ins PTO_Ptr:$ptr);
  let results = (outs I64:$result);
  let assemblyFormat = "$ptr attr-dict `:` type($ptr) `->` type($result)";
}

def IntToPtrOp : PTO_Op<"inttoptr", "castptr from an address", [Pure]> {
  let manual = "none";
  let arguments = (ins AnyInteger:$addr);
  let results = (outs PTO_Ptr:$result);
  let assemblyFormat = "$addr attr-dict `:` type($addr) `->` type($result)";
}

def AddPtrOp : PTO_Op<"addptr", "The pointer `offset` elements further on", [AllTypesMatch<["ptr", "result"]>, Pure]> {
  let manual = "none";
  let arguments = (ins PTO_Ptr:$ptr, Index:$offset);
  let results = (outs PTO_Ptr:$result);
  let assemblyFormat = "$ptr `,` $offset attr-dict `:` custom<Pointer>(type($ptr)) `->` custom<Pointer>(type($result))";
  let hasFolder = 1;
  let pointerAdvance = "elementsOf(getPtr(), getOffset())";
}

class PTO_ScalarAccessOp<string mnemonic, string text> : PTO_Op<mnemonic, text> {
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyAccess(*this, getPtr(), getValue()); }";
}

class PTO_ScalarLoadOp<string mnemonic, string text, Type pointer, Type value> : PTO_ScalarAccessOp<mnemonic, text> {
  let manual = "SIMD-API/基础API/数据结构/GlobalTensor/GetValue.md";
  let arguments = (ins Arg<pointer, "", [MemRead]>:$ptr, Index:$offset);
  let results = (outs value:$value);
  let assemblyFormat = "$ptr `[` $offset `]` attr-dict `:` custom<Pointer>(type($ptr)) `->` type($value)";
  let accesses = "MemoryAccess::read(getPtr(), pointeeBytes(getPtr())).at(elementsOf(getPtr(), getOffset()))";
}

class PTO_ScalarStoreOp<string mnemonic, string text, Type pointer, Type value> : PTO_ScalarAccessOp<mnemonic, text> {
  let manual = "SIMD-API/基础API/数据结构/GlobalTensor/SetValue.md";
  let arguments = (ins Arg<pointer, "", [MemWrite]>:$ptr, Index:$offset, value:$value);
  let assemblyFormat = "$value `,` $ptr `[` $offset `]` attr-dict `:` custom<Pointer>(type($ptr)) `,` type($value)";
  let accesses = "MemoryAccess::write(getPtr(), pointeeBytes(getPtr())).at(elementsOf(getPtr(), getOffset()))";
}

defvar Addressable = AnyTypeOf<[PTO_GMPtr, PTO_UBPtr, PTO_PtrIn<"Local">], "a pointer into GM, UB or a local buffer",
                               "::pto::PtrType">;
def LoadOp : PTO_ScalarLoadOp<"load", "Reads one element; GM is read through the data cache", Addressable, AnyType>;
def StoreOp : PTO_ScalarStoreOp<"store", "Writes one element; GM is written through the data cache", Addressable, AnyType>;
def LoadScalarOp : PTO_ScalarLoadOp<"load_scalar", "Another spelling of load", Addressable, AnyType>;
def StoreScalarOp : PTO_ScalarStoreOp<"store_scalar", "Another spelling of store", Addressable, AnyType>;

defvar DeviceWord = AnyTypeOf<Ints # [PTO_Int<64>]>;
let placement = "OutsideScope" in {
def LdDevOp : PTO_ScalarLoadOp<"ld_dev", "Reads an integer from GM, past the data cache", PTO_GMPtr, DeviceWord> {
  let manual = "SIMD-API/基础API/标量计算/ReadGmByPassDCache(ISASI).md";
  // Device registers change by themselves and may clear on a read, so the load is never dropped or merged.
  let arguments = (ins PTO_GMPtr:$ptr, Index:$offset);
}
def StDevOp : PTO_ScalarStoreOp<"st_dev", "Writes an integer to GM, past the data cache", PTO_GMPtr, DeviceWord> {
  let manual = "SIMD-API/基础API/标量计算/WriteGmByPassDCache(ISASI).md";
}
}

class PTO_QueryOp<string mnemonic, string text, string name, string page = mnemonic> : PTO_Op<mnemonic, text, [Pure]> {
  let manual = ScalarPages # "sys_var/asc_" # page # ".md";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
  let placement = "OutsideScope";
  let intrinsic = name;
  let cpp = mnemonic # "()";
}

def GetBlockIdxOp : PTO_QueryOp<"get_block_idx", "This block's number", "GET.BLOCK.IDX">;
def GetBlockNumOp : PTO_QueryOp<"get_block_num", "How many blocks were launched", "GET.BLOCK.NUM">;
def GetSubblockIdxOp : PTO_QueryOp<"get_subblock_idx", "This core's number within its block", "GET.SUBBLOCKID", "get_sub_block_id">,
                       Cpp<"get_subblockid()">;
def GetSubblockNumOp : PTO_QueryOp<"get_subblock_num", "How many cores of this kind a block has", "GET.SUBBLOCKDIM",
                                   "get_sub_block_num">, Cpp<"get_subblockdim()">;

class PTO_ControlOp<string mnemonic, string text, string name = ""> : PTO_Op<mnemonic, text> {
  let placement = "OutsideScope";
  let intrinsic = name;
}

def GetCtrlOp : PTO_ControlOp<"get_ctrl", "Reads the CTRL register", "GET.CTRL">, Cpp<"get_ctrl()"> {
  let manual = ScalarPages # "sys_var/asc_get_ctrl.md";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict `:` type(results)";
}

let arguments = (ins I64:$value), assemblyFormat = "$value attr-dict `:` type(operands)" in {
def SetCtrlOp : PTO_ControlOp<"set_ctrl", "Writes the CTRL register", "SET.CTRL">, Cpp<"set_ctrl($value)"> {
  let manual = "SIMD-API/基础API/特殊寄存器访问/SetCtrlSpr(ISASI).md";
}
def SetStoreAtomicCfgOp : PTO_ControlOp<"set_store_atomic_cfg", "Has no effect: only scalar atomic stores read it, and no op is one"> {
  let manual = "SIMD-API/基础API/原子操作/SetStoreAtomicConfig(ISASI).md";
}
}

foreach level = [0, 1] in
def Sbitset # level # Op : PTO_Op<"sbitset" # level, "`first` with bit number `second` set to " # level, [Pure]> {
  let manual = ScalarPages # "scalar_compute/asc_" # !if(level, "set", "clear") # "_nthbit.md";
  let arguments = (ins I64:$first, I64:$second);
  let results = (outs I64:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = "SBITSET" # level;
  let cpp = "sbitset" # level # "($first, $second)";
}

// Writes `value` to one field of CTRL, which turns later copies to GM into read-modify-writes.
class PTO_AtomicModeOp<string name, string text, int shift, int width, int value> : PTO_ControlOp<"set_atomic_" # name, text> {
  let manual = !if(!or(!eq(shift, 9), !eq(value, 0)), ScalarPages # "simd_atomic/asc_set_atomic_" # name # ".md",
                   "SIMD-API/基础API/原子操作/SetAtomicType.md");
  let assemblyFormat = "attr-dict";
  let cpp = "set_atomic_" # name # "()";
  let members = "static constexpr ControlField field{" # shift # ", " # width # ", " # value # "};";
}
class PTO_AtomicKindOp<string name, int value> : PTO_AtomicModeOp<name, "Atomic copies to GM combine by " # name, 9, 2, value>;
class PTO_AtomicTypeOp<string name, int value> : PTO_AtomicModeOp<name, "Makes copies to GM atomic, on " # name, 6, 3, value>;

def SetAtomicAddOp : PTO_AtomicKindOp<"add", 0>;
def SetAtomicMaxOp : PTO_AtomicKindOp<"max", 1>;
def SetAtomicMinOp : PTO_AtomicKindOp<"min", 2>;
def SetAtomicNoneOp : PTO_AtomicModeOp<"none", "Makes copies to GM plain again", 6, 3, 0>;
def SetAtomicF32Op : PTO_AtomicTypeOp<"f32", 1>;
def SetAtomicF16Op : PTO_AtomicTypeOp<"f16", 2>;
def SetAtomicS16Op : PTO_AtomicTypeOp<"s16", 3>;
def SetAtomicS32Op : PTO_AtomicTypeOp<"s32", 4>;
def SetAtomicS8Op : PTO_AtomicTypeOp<"s8", 5>;
def SetAtomicBF16Op : PTO_AtomicTypeOp<"bf16", 6>;

def TrapOp : PTO_ControlOp<"trap", "Stops the kernel with an error", "TRAP">, Cpp<"trap()"> {
  let manual = "SIMD-API/基础API/调试接口/异常检测/Trap.md";
  let assemblyFormat = "attr-dict";
}

def OpaqueOp : PTO_ControlOp<"opaque", "Its operand, by way of a stack slot that no compiler can see through"> {
  let manual = "none";
  let arguments = (ins PTO_Scalar:$value);
  let results = (outs PTO_Scalar:$result);
  let assemblyFormat = OperandsFormat;
}
