// Transfers and signals between devices. A view of another device's GM is an ordinary view, at another address.
// pto-expand-communication turns these into tile moves and scalar accesses.
include "pto/Dialect/Tile/TileBase.td"

class PTO_CommOp<string mnemonic, string text, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits # [PTO_Trait<"IsCommOp">]> {
  let placement = "OutsideScope";
  let manual = "none";
}

//===--- Transfers ---===//

// The vec tiles in `staging` carry the data, a chunk of their valid shape at a time. With two, they take turns.
class PTO_TransferOp<string name, string text, list<Trait> traits = []> : PTO_CommOp<"comm." # name, text, traits> {
  let core = "Vector";
  let hasVerifier = 1;
}

class PTO_PointToPointOp<string name, string text, dag attributes = (ins)> : PTO_TransferOp<name, text> {
  let arguments = !con((ins PTO_View:$dst, PTO_View:$src, Variadic<PTO_Tile>:$staging), attributes);
  let assemblyFormat = "`(` $dst `,` $src `,` `buf` `(` $staging `)` `:` type(operands) `)` attr-dict";
  let extraClassDefinition = "::mlir::LogicalResult $cppClass::verify() { return verifyTransfer(*this, getDst(), getSrc(), getStaging()); }";
}

def TPutOp : PTO_PointToPointOp<"tput", "Copies a local view to a remote one, or adds it there",
                                (ins DefaultValuedOptionalAttr<PTO_AtomicTypeAttr, "::pto::AtomicType::None">:$atomicType)>;
def TGetOp : PTO_PointToPointOp<"tget", "Copies a remote view to a local one">;

// Only the root runs a collective. `group` has a view on each rank.
class PTO_CollectiveOp<string name, string text, bit stacks, dag accumulator = (ins), dag attributes = (ins)>
    : PTO_TransferOp<name, text, [AttrSizedOperandSegments]> {
  let arguments = !con((ins PTO_View:$local), accumulator, (ins Variadic<PTO_Tile>:$staging, Variadic<PTO_View>:$group, I32Attr:$root), attributes);
  let assemblyFormat = "`(` $local `,`" # !if(!empty(accumulator), "", "$acc `,`") #
                       "`recv` `(` $staging `)` `,` `group` `(` $group `)` `:` type(operands) `)` attr-dict";
  let extraClassDefinition = "::mlir::LogicalResult $cppClass::verify() { return verifyCollective(*this, " # !if(stacks, "true", "false") # "); }";
}

def CommBroadcastOp : PTO_CollectiveOp<"tbroadcast", "Copies a local view to every rank's", false>;
def CommGatherOp : PTO_CollectiveOp<"tgather", "Stacks the rows of every rank's view in a local one", true>;
def CommScatterOp : PTO_CollectiveOp<"tscatter", "Deals the rows of a local view out to the ranks' views", true>;
def CommReduceOp : PTO_CollectiveOp<"treduce", "The sum, maximum or minimum of the ranks' views, into a local one", false,
                                    (ins PTO_Tile:$acc), (ins PTO_ReduceKindAttr:$reduceOp)>;

//===--- Signals ---===//

class PTO_CommSignalOp<string name, string text, dag attributes> : PTO_CommOp<"comm." # name, text> {
  let arguments = !con((ins PTO_View:$signal, AnySignlessInteger:$value), attributes);
  let assemblyFormat = "`(` $signal `,` $value `:` type(operands) `)` attr-dict";
  let hasVerifier = 1;
  let extraClassDefinition = "::mlir::LogicalResult $cppClass::verify() { return verifySignal(*this, getSignal()); }";
}

def TNotifyOp : PTO_CommSignalOp<"tnotify", "Sets or adds to a counter, once all earlier work is done", (ins PTO_NotifyKindAttr:$notifyOp)>,
                Cpp<"comm::TNOTIFY($signal, int32_t($value), comm::NotifyOp::$notifyOp)">;
def TWaitOp : PTO_CommSignalOp<"twait", "Waits until every counter in a view compares so with `value`", (ins PTO_WaitCmpAttr:$cmp)>,
              Cpp<"comm::TWAIT($signal, int32_t($value), comm::WaitCmp::$cmp)">;
def TTestOp : PTO_CommSignalOp<"ttest", "Whether a twait would pass now", (ins PTO_WaitCmpAttr:$cmp)> {
  let results = (outs I1:$result);
  let cpp = "comm::TTEST($signal, int32_t($value), comm::WaitCmp::$cmp)";
  let assemblyFormat = "`(` $signal `,` $value `:` type(operands) `)` attr-dict `->` type($result)";
}

def CacheInvalidOp : PTO_CommOp<"cmo.cacheinvalid", "Writes back and drops the data cache's line at an address, or all lines"> {
  let arguments = (ins Optional<AnyTypeOf<[PTO_GMPtr, PTO_View]>>:$addr, OptionalAttr<PTO_AddressSpaceAttr>:$space);
  let assemblyFormat = "($addr^ `single_cache_line` `:` type($addr)):(`all` qualified($space))? attr-dict";
  let hasVerifier = 1;
}

def FenceOp : PTO_CommOp<"fence.barrier_all", "Waits until all earlier accesses are done"> {
  let arguments = (ins PTO_FenceScopeAttr:$scope);
  let assemblyFormat = "qualified($scope) attr-dict";
}

def TSyncOp : PTO_CommOp<"tsync", "Waits until the earlier ops on these tiles and views are done, as are all others"> {
  let arguments = (ins Variadic<AnyTypeOf<[PTO_Tile, PTO_View]>>:$events);
  let assemblyFormat = "`ins` `(` ($events^ `:` type($events))? `)` attr-dict";
}

def SyncAllOp : PTO_CommOp<"syncall", "Waits until the cores of all blocks have come this far", [AttrSizedOperandSegments]> {
  let description = "The soft mode counts arrivals in `gm_workspace`, which starts as zero. `used_cores` is how many cores take part.";
  let arguments = (ins Optional<AnyTypeOf<[PTO_GMPtr, PTO_View]>>:$gm_workspace, Optional<I32>:$used_cores,
                       PTO_SyncAllModeAttr:$mode, PTO_SyncCoresAttr:$core_type);
  let assemblyFormat = [{
    `(` ($gm_workspace^)? (`,` $used_cores^)? (`:` type($gm_workspace)^)? (`,` type($used_cores)^)? `)`
    `mode` `=` qualified($mode) `,` `core_type` `=` qualified($core_type) attr-dict
  }];
  let cpp = "SYNCALL<SyncAllMode::$mode, SyncCoreType::$core_type>($gm_workspace[, $used_cores])|SYNCALL<SyncCoreType::$core_type>()";
  let hasVerifier = 1;
}

def SetFftsOp : PTO_CommOp<"set_ffts", "Names the memory for signals between cores, which the A5 does not need"> {
  let arguments = (ins PTO_GMPtr:$ffts);
  let assemblyFormat = "$ffts attr-dict `:` qualified(type($ffts))";
  let cpp = "set_ffts_base_addr(reinterpret_cast<uint64_t>($ffts))";
}

//===--- Transfers that are started and awaited ---===//

defvar CallFormat = "`(` operands `:` type(operands) `)` attr-dict `->` type(results)";

def BuildAsyncSessionOp : PTO_CommOp<"comm.build_async_session", "Names the vec tile that carries the data of tput_async and tget_async"> {
  let description = "The workspace and the attributes configure a DMA engine that ptoas does not use.";
  let arguments = (ins PTO_Tile:$scratch, PTO_GMPtr:$workspace, OptionalAttr<APIntAttr>:$sync_id, OptionalAttr<APIntAttr>:$block_bytes,
                       OptionalAttr<APIntAttr>:$comm_block_offset, OptionalAttr<APIntAttr>:$queue_num,
                       OptionalAttr<APIntAttr>:$channel_group_idx);
  let results = (outs PTO_AsyncSession:$session);
  let assemblyFormat = CallFormat;
  let hasVerifier = 1;
}

class PTO_AsyncTransferOp<string name> : PTO_TransferOp<name # "_async", name # ", which gives an event to wait for"> {
  let arguments = (ins PTO_View:$dst, PTO_View:$src, PTO_AsyncSession:$session);
  let results = (outs PTO_AsyncEvent:$event);
  let assemblyFormat = CallFormat;
  let extraClassDefinition = "::mlir::LogicalResult $cppClass::verify() { return verifySameViews(*this, getDst(), getSrc()); }";
}

def TPutAsyncOp : PTO_AsyncTransferOp<"tput">;
def TGetAsyncOp : PTO_AsyncTransferOp<"tget">;

let arguments = (ins PTO_AsyncEvent:$event, PTO_AsyncSession:$session), results = (outs I1:$completed), assemblyFormat = CallFormat in {
def WaitAsyncEventOp : PTO_CommOp<"comm.wait_async_event", "Waits for a transfer, and gives true">;
def TestAsyncEventOp : PTO_CommOp<"comm.test_async_event", "The same as wait_async_event">;
}

def MakePrefetchContextOp : PTO_CommOp<"make_prefetch_async_context", "What tprefetch_async takes"> {
  let arguments = (ins PTO_GMPtr:$workspace);
  let results = (outs PTO_PrefetchContext:$ctx);
  let assemblyFormat = CallFormat;
}

def GetPrefetchSessionOp : PTO_CommOp<"get_prefetch_async_session", "The session in which to wait for a tprefetch_async"> {
  let arguments = (ins PTO_PrefetchContext:$ctx);
  let results = (outs PTO_AsyncSession:$session);
  let assemblyFormat = OperandsFormat;
}

def TPrefetchAsyncOp : PTO_CommOp<"tprefetch_async", "A hint that a view will be read soon, which ptoas drops"> {
  let arguments = (ins PTO_View:$src, PTO_PrefetchContext:$ctx);
  let results = (outs PTO_AsyncEvent:$event);
  let assemblyFormat = CallFormat;
}
