// Launching SIMT threads, and what they know about and exchange with each other.
include "mlir/IR/SymbolInterfaces.td"
include "pto/Dialect/Physical/SimtBase.td"

defvar WarpPages = "SIMT-API/Warp函数/";
defvar SyntaxPages = "SIMT-API/SIMD与SIMT混合编程简介/扩展语法/";

class PTO_LaunchOp<string mnemonic, string text, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits> {
  let manual = SyntaxPages # "核函数配置-147.md";
  let pipe = "V";
  let placement = "OutsideScope";
  let core = "Vector";
  let hasVerifier = 1;
}

def SectionSimtOp : PTO_LaunchOp<"section.simt", "Runs its body in x * y * z threads",
                                 [SingleBlock, NoTerminator, NoRegionArguments]> {
  let description = "Scalars and pointers may enter the section. Results leave it through memory.";
  let arguments = (ins I32Attr:$dimX, I32Attr:$dimY, I32Attr:$dimZ);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "`` `<` `` `<` `` `<` `` $dimX `,` $dimY `,` $dimZ `` `>` `` `>` `` `>` $body attr-dict";
  let members = "std::array<uint32_t, 3> getDims() { return {getDimX(), getDimY(), getDimZ()}; }";
}

def SimtLaunchOp : PTO_LaunchOp<"simt_launch", "Runs a pto.simt_entry function in x * y * z threads",
                                [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$callee, I32:$dimX, I32:$dimY, I32:$dimZ, Variadic<AnyType>:$args);
  let assemblyFormat = [{
    $callee `` `<` `` `<` `` `<` `` $dimX `,` $dimY `,` $dimZ `` `>` `` `>` `` `>` `` `(` $args `)` attr-dict
    `:` functional-type($args, results)
  }];
  let accesses = "MemoryAccess::anywhereIn(chip::Memory::UB), MemoryAccess::anywhereIn(chip::Memory::GM)";
}

def StoreVfSimtInfoOp : PTO_LaunchOp<"store_vfsimt_info", "Sets z, y and x for later calls of pto.simt_entry functions"> {
  let arguments = (ins I32:$dimZ, I32:$dimY, I32:$dimX);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
  let intrinsic = "store.vfsimt.info";
  let intrinsicArgs = [{packed({{getDimX(), 0, 12, "extent x"}, {getDimY(), 16, 12, "extent y"}, {getDimZ(), 32, 12, "extent z"}})}];
}

class PTO_ThreadQueryOp<string name, string text, string hivm, Type type = I32, list<Trait> traits = [Pure]>
    : PTO_ThreadOp<"get_" # name, text, traits> {
  let manual = SyntaxPages # "内置变量-145.md";
  let results = (outs type:$result);
  let assemblyFormat = "attr-dict `:` type(results)";
  let intrinsic = hivm;
}

foreach axis = ["X", "Y", "Z"] in {
defvar x = !tolower(axis);
def GetTid # axis # Op : PTO_ThreadQueryOp<"tid_" # x, "This thread's " # x, "get.TID." # axis>;
def GetBlockDim # axis # Op : PTO_ThreadQueryOp<"block_dim_" # x, "The launch's threads along " # x, "get.BLOCK.DIM." # axis>;
def GetBlockIdx # axis # Op : PTO_ThreadQueryOp<"block_idx_" # x, "This block's " # x,
                                                !if(!eq(axis, "X"), "tpe.get.BLOCK.IDX", "get.BLOCK.IDX." # axis)>;
def GetGridDim # axis # Op : PTO_ThreadQueryOp<"grid_dim_" # x, "The kernel's blocks along " # x, "get.GRID.DIM." # axis>;
}

foreach relation = ["EQ", "LT", "LE", "GT", "GE"] in
def GetLanemask # relation # Op : PTO_ThreadQueryOp<"lanemask_" # !tolower(relation),
    "A bit for each lane whose number is " # !tolower(relation) # " this one's", "get.LANEMASK." # relation> {
  let manual = WarpPages # "Lane-ID类函数/lanemask_" # !tolower(relation) # ".md";
}

def GetLaneIdOp : PTO_ThreadQueryOp<"laneid", "This thread's place in its warp", "get.laneID"> {
  let manual = WarpPages # "Lane-ID类函数/laneid.md";
}
def GetVecCoreIdOp : PTO_ThreadQueryOp<"veccoreid", "The number of this vector core", "tpe.get.VECCOREID"> {
  let manual = "none";
}
let manual = "Utils-API/调测接口/clock.md" in {
def GetClock32Op : PTO_ThreadQueryOp<"clock32", "The low half of the clock", "get.CLOCK32", I32, []>;
def GetClock64Op : PTO_ThreadQueryOp<"clock64", "The clock", "get.CLOCK64", I64, []>;
}

// What a vote, shuffle or reduction gives depends on which lanes reach it, so none of them is Pure.
class PTO_VoteOp<string name, string text, Type type = I1> : PTO_ThreadOp<"vote_" # name, text> {
  let manual = !if(!eq(name, "uni"), "none", WarpPages # "Warp-Vote类函数/asc_" # name # ".md");
  let arguments = (ins I1:$predicate);
  let results = (outs type:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = "vote." # name;
}

def VoteAllOp : PTO_VoteOp<"all", "Whether the predicate holds in every active lane">;
def VoteAnyOp : PTO_VoteOp<"any", "Whether the predicate holds in any active lane">;
def VoteUniOp : PTO_VoteOp<"uni", "Whether the active lanes agree">;
def VoteBallotOp : PTO_VoteOp<"ballot", "A bit for each active lane where the predicate holds", I32>;

def PTO_ShuffleWidth : AttrConstraint<CPred<"::llvm::is_contained({16, 32}, ::llvm::cast<::mlir::IntegerAttr>($_self).getInt())">,
                                      "that is 16 or 32">;
def PTO_RegisterValue : Type<CPred<"::llvm::is_contained({8U, 16U, 32U, 64U}, ::pto::elementBits($_self))">,
                             "a value of 8, 16, 32 or 64 bits">;

class PTO_LaneShuffleOp<string name, string text> : PTO_ThreadOp<"shuffle_" # name, text, [AllTypesMatch<["value", "result"]>]> {
  let manual = WarpPages # "Warp-Shfl类函数/asc_shfl" #
               !cond(!eq(name, "idx"): "", !eq(name, "bfly"): "_xor", true: "_" # name) # ".md";
  let description = "Lanes count within groups of `width`.";
  let arguments = (ins PTO_RegisterValue:$value, PTO_Int<32>:$lane,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [PTO_ShuffleWidth]>, "32">:$width);
  let results = (outs AnyType:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = "shfl." # name # ".i32";
}

def ShuffleIdxOp : PTO_LaneShuffleOp<"idx", "The value in lane `lane`">;
def ShuffleUpOp : PTO_LaneShuffleOp<"up", "The value `lane` lanes below this one">;
def ShuffleDownOp : PTO_LaneShuffleOp<"down", "The value `lane` lanes above this one">;
def ShuffleBflyOp : PTO_LaneShuffleOp<"bfly", "The value in the lane whose number is this one's xor `lane`">;

class PTO_ReduxOp<string name, string text, string needsSign>
    : PTO_ThreadOp<"redux_" # name, text, [AllTypesMatch<["value", "result"]>]> {
  let manual = WarpPages # "Warp-Reduce类函数/asc_reduce_" # name # ".md";
  let arguments = (ins AnyTypeOf<[PTO_Int<32>, F16, F32]>:$value, Sign:$signedness);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$value `` custom<Signedness>($signedness) attr-dict `:` type(operands) `->` type(results)";
  let intrinsic = "redux." # name;
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifySignedness(*this, getType(), " # needsSign # "); }";
}

def ReduxAddOp : PTO_ReduxOp<"add", "The sum over the warp's active lanes", "false">;
def ReduxMaxOp : PTO_ReduxOp<"max", "The maximum over the warp's active lanes", "true">;
def ReduxMinOp : PTO_ReduxOp<"min", "The minimum over the warp's active lanes", "true">;

class PTO_ThreadSyncOp<string mnemonic, string text, string hivm> : PTO_ThreadOp<mnemonic, text> {
  let manual = "SIMT-API/同步与内存栅栏/" # !if(!eq(mnemonic, "syncthreads"), "同步", "内存栅栏") # "接口/asc_" # mnemonic # ".md";
  let assemblyFormat = "attr-dict";
  let intrinsic = hivm;
}

def SyncThreadsOp : PTO_ThreadSyncOp<"syncthreads", "Waits for the launch's other threads and their accesses", "sync.workitems">;
def ThreadFenceOp : PTO_ThreadSyncOp<"threadfence", "Orders this thread's accesses for all cores", "fence.workitems">;
def ThreadFenceBlockOp : PTO_ThreadSyncOp<"threadfence_block", "Orders this thread's accesses for the launch's threads",
                                          "fenceblock.workitems">;

defvar Keepable = AnyTypeOf<[I1, PTO_RegisterValue]>;
let manual = "none", hasVerifier = 1 in {
def KeepOp : PTO_ThreadOp<"keep", "Leaves a value in a register for the same thread of the next launch"> {
  let description = "A slot holds 32 bits. A 64-bit value takes an even slot and the one after it.";
  let arguments = (ins Keepable:$value, I64Attr:$slot);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def ResumeOp : PTO_ThreadOp<"resume", "The value that the previous launch kept in a slot"> {
  let arguments = (ins I64Attr:$slot);
  let results = (outs Keepable:$value);
  let assemblyFormat = "attr-dict `:` type($value)";
}
}
