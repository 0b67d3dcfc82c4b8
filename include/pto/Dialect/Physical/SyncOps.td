// Ordering between pipes and between cores. These ops declare no MLIR effects, so nothing moves across them.
include "pto/Dialect/Core/Base.td"

defvar SyncPages = "SIMD-API/C-API/sync/";
defvar CrossCorePages = "SIMD-API/基础API/同步控制/核间同步/";

class PTO_SyncOp<string mnemonic, string text, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits> {
  let placement = "OutsideScope";
}

class FlagKind<string name> { string text = !if(!eq(name, "SET"), "Ordering::Kind::SetFlag", "Ordering::Kind::WaitFlag"); }

defvar FlagPage = "SIMD-API/基础API/同步控制/核内同步/SetFlag-WaitFlag(ISASI).md";

class PTO_FlagOp<string mnemonic, string text, string name> : PTO_SyncOp<mnemonic, text> {
  let manual = FlagPage;
  let arguments = (ins PTO_PipeAttr:$src_pipe, PTO_PipeAttr:$dst_pipe, PTO_EventAttr:$event_id);
  let assemblyFormat = "`[` custom<Pipe>($src_pipe) `,` custom<Pipe>($dst_pipe) `,` custom<Keyword>($event_id) `]` attr-dict";
  let cpp = mnemonic # "($src_pipe, $dst_pipe, $event_id)";
  let intrinsic = name # ".FLAG.IMM";
  let intrinsicArgs = "i64(getSrcPipe()), i64(getDstPipe()), i64(getEventId())";
  let ordering = FlagKind<name>.text # ", getSrcPipe(), getDstPipe(), static_cast<uint32_t>(getEventId())";
}

class PTO_DynamicFlagOp<string mnemonic, string name> : PTO_SyncOp<mnemonic # "_dyn", mnemonic # " with a run-time id"> {
  let manual = FlagPage;
  let arguments = (ins PTO_PipeAttr:$src_pipe, PTO_PipeAttr:$dst_pipe, Index:$event_id);
  let assemblyFormat = "`[` custom<Pipe>($src_pipe) `,` custom<Pipe>($dst_pipe) `,` $event_id `]` attr-dict";
  let cpp = mnemonic # "($src_pipe, $dst_pipe, event_t($event_id))";
  let intrinsic = name # ".FLAG.REG";
  let intrinsicArgs = [{i64(getSrcPipe()), i64(getDstPipe()), packed({{getEventId(), 0, 3, "event id"}})}];
  let ordering = FlagKind<name>.text # ", getSrcPipe(), getDstPipe(), std::nullopt, getEventId()";
}

def SetFlagOp : PTO_FlagOp<"set_flag", "Sets a flag once src_pipe has finished its work so far", "SET">;
def WaitFlagOp : PTO_FlagOp<"wait_flag", "Holds dst_pipe until the flag is set, and clears it", "WAIT">;
def SetFlagDynOp : PTO_DynamicFlagOp<"set_flag", "SET">;
def WaitFlagDynOp : PTO_DynamicFlagOp<"wait_flag", "WAIT">;

class PTO_BarrierOp<string mnemonic, string text> : PTO_SyncOp<mnemonic, text> {
  let manual = SyncPages # "asc_sync_pipe.md";
  let arguments = (ins PTO_PipeAttr:$pipe);
  let assemblyFormat = "custom<Pipe>($pipe) attr-dict";
  let cpp = "pipe_barrier($pipe)";
  let intrinsic = "BARRIER";
  let intrinsicArgs = "i64(getPipe())";
  let ordering = "Ordering::Kind::Barrier, getPipe(), getPipe()";
}

def BarrierOp : PTO_BarrierOp<"barrier", "Waits for all earlier work of a pipe, or of all pipes">;
def PipeBarrierOp : PTO_BarrierOp<"pipe_barrier", "Another spelling of barrier">;

// An id is an attribute, or else the operand `dynamic_id`. `ids` is how many the hardware has.
class PTO_NumberedOp<string mnemonic, string text, int ids> : PTO_SyncOp<mnemonic, text, [ChecksConstants]> {
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyId(*this, getStaticId(), getDynamicId(), " # ids # "); }";
}

class PTO_BufferLockOp<string mnemonic, string text, string name> : PTO_NumberedOp<mnemonic, text, 32> {
  let manual = SyncPages # !if(!eq(name, "GET"), "asc_lock.md", "asc_unlock.md");
  let description = "Mode 0 blocks in `get_buf`. Mode 1 does not, and defers `rls_buf` until all pipes are done.";
  let arguments = (ins PTO_PipeAttr:$op_type, OptionalAttr<I32Attr>:$buf_id, Optional<PTO_Integer>:$dynamic_id,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<1>]>, "0">:$mode);
  let assemblyFormat = "custom<BufferLock>($op_type, $buf_id, $dynamic_id, type($dynamic_id), $mode) attr-dict";
  let cpp = !tolower(name) # "_buf($op_type, [$buf_id|$dynamic_id], [$mode|0])";
  let intrinsic = name # ".BUF{immediate:I}.mode";
  let intrinsicArgs = "i64(getOpType()), idArgument(getBufId(), getDynamicId()), i64(getMode())";
  let members = "std::optional<uint32_t> getStaticId() { return getBufId(); }";
  let ordering = "Ordering::Kind::" # !if(!eq(name, "GET"), "Acquire", "Release") #
                 ", getOpType(), getOpType(), getBufId(), getDynamicId()";
}

def GetBufOp : PTO_BufferLockOp<"get_buf", "Takes a buffer lock for a pipe", "GET">;
def RlsBufOp : PTO_BufferLockOp<"rls_buf", "Releases a buffer lock", "RLS">;
def GetBufDynOp : PTO_BufferLockOp<"get_buf_dyn", "get_buf with a run-time id", "GET">;
def RlsBufDynOp : PTO_BufferLockOp<"rls_buf_dyn", "rls_buf with a run-time id", "RLS">;

class PTO_SignalOp<string mnemonic, string text, int ids, string name, dag extra = (ins)>
    : PTO_NumberedOp<mnemonic, text, ids> {
  defvar waits = !ge(!find(mnemonic, "wait"), 0);
  let manual = !if(!ge(!find(mnemonic, "intra"), 0), SyncPages # "asc_sync_intra_" # !if(waits, "wait.md", "arrive.md"),
                   CrossCorePages # "CrossCore" # !if(waits, "Wait", "Set") # "Flag(ISASI).md");
  let arguments = !con((ins PTO_PipeAttr:$pipe, OptionalAttr<I32Attr>:$event_id, Optional<PTO_Integer>:$dynamic_id), extra);
  let assemblyFormat = "custom<Signal>($pipe, $event_id, $dynamic_id, type($dynamic_id)) attr-dict";
  defvar id = "[$event_id|$dynamic_id]";
  let cpp = !cond(!ge(!find(mnemonic, "intra"), 0) : !if(waits, "wait", "set") # "_intra_block($pipe, " # id # ")",
                  waits : "wait_flag_dev([$keyword, ]" # id # ")",
                  true : "ffts_cross_core_sync($pipe, getFFTSMsg($ffts_mode, " # id # "))");
  let intrinsic = name;
  let intrinsicArgs = "i64(getPipe()), idArgument(getEventId(), getDynamicId())";
  let members = "std::optional<uint32_t> getStaticId() { return getEventId(); }";
  let ordering = "Ordering::Kind::" # !if(waits, "AwaitCore", "SignalCore") #
                 ", getPipe(), getPipe(), getEventId(), getDynamicId()";
}

def SetIntraBlockOp : PTO_SignalOp<"set_intra_block",
    "Signals between a block's cube core and a vector core; the cube adds 16 to reach the second", 32, "SET.INTRA.BLOCK.mode">;
def WaitIntraBlockOp : PTO_SignalOp<"wait_intra_block", "Holds a pipe until set_intra_block", 32, "WAIT.INTRA.BLOCK.mode">;
def SetIntraCoreOp : PTO_SignalOp<"set_intra_core", "Another spelling of set_intra_block", 32, "SET.INTRA.BLOCK.mode">;
def WaitIntraCoreOp : PTO_SignalOp<"wait_intra_core", "Another spelling of wait_intra_block", 32, "WAIT.INTRA.BLOCK.mode">;

// Mode 0 gathers all cores of one kind, 1 a block's two vector cores, 2 a block's cube and vector cores.
class FftsMode<string fallback> {
  dag argument = (ins DefaultValuedAttr<ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<2>]>, fallback>:$ffts_mode);
}
defvar WaitForCores = "WAIT.FLAG.DEV.PIPE.{immediate:IMM}{register:REG}";

def SetCrossBlockOp : PTO_SignalOp<"set_cross_block", "Signals the cores of all blocks", 16, "", FftsMode<"0">.argument>;
def WaitCrossBlockOp : PTO_SignalOp<"wait_cross_block", "Holds a pipe until all cores have signalled", 16, WaitForCores>;
def SyncSetOp : PTO_SignalOp<"sync.set", "Signals the cores that ffts_mode names", 16, "", FftsMode<"2">.argument>;
def SyncWaitOp : PTO_SignalOp<"sync.wait", "Holds a pipe until sync.set", 16, WaitForCores, FftsMode<"2">.argument>;

def MemBarOp : PTO_VectorOp<"mem_bar", "Orders UB accesses inside a vector scope"> {
  let manual = "SIMD-API/基础API/Reg矢量计算/同步控制/LocalMemBar.md";
  let arguments = (ins PTO_MemBarKindAttr:$kind);
  let assemblyFormat = "custom<Keyword>($kind) attr-dict";
  let ordering = "Ordering::of(getKind())";
}

def DsbOp : PTO_SyncOp<"dsb", "Waits for earlier scalar memory accesses"> {
  let manual = SyncPages # "asc_sync_data_barrier.md";
  let arguments = (ins PTO_DsbDomainAttr:$mem);
  let assemblyFormat = "custom<Keyword>($mem) attr-dict";
  let cpp = "dsb(DSB_$mem)";
  let intrinsic = "DSB";
  let intrinsicArgs = "i64(getMem())";
  let ordering = "Ordering::Kind::Barrier, Pipe::S, Pipe::All";
}

def DcciOp : PTO_SyncOp<"dcci", "Writes a line of the data cache, or all of it, back and invalidates it"> {
  let manual = "SIMD-API/C-API/cache_ctrl/asc_dcci.md";
  let arguments = (ins AnyTypeOf<[PTO_GMPtr, PTO_UBPtr]>:$ptr, PTO_CacheScopeAttr:$cache,
                       OptionalAttr<PTO_CacheTargetAttr>:$dst);
  let assemblyFormat = "$ptr custom<Keyword>($cache) (`,` custom<Keyword>($dst)^)? attr-dict `:` qualified(type($ptr))";
  let cpp = "dcci(reinterpret_cast<$keyword void *>($ptr), cache_line_t::$cache[, dcci_dst_t::$dst])";
}
