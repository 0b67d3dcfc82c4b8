// Per-thread buffers, GM accesses with cache policies, and atomics.
include "pto/Dialect/Physical/SimtBase.td"

def AllocBufferOp : PTO_Op<"alloc_buffer", "A buffer of `size` elements that belongs to one thread", [AlsoInThreads]> {
  let manual = "none";
  let description = [{
    One that is made outside the SIMT sections that use it keeps each thread's elements from one section to the next.
  }];
  let arguments = (ins I64Attr:$size);
  let results = (outs Res<PTO_PtrIn<"Local">, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$result);
  let assemblyFormat = "$size attr-dict `:` qualified(type($result))";
  let placement = "OutsideScope";
  let hasVerifier = 1;
  let members = "int64_t getBytes() { return getSize() * elementBits(getType().getElementType()) / 8; }";
}

defvar L1Clause = [{`` custom<Clause>("\"l1cache\"", $l1cache)}];
defvar L2Clause = [{`` custom<Clause>("\"l2cache\"", $l2cache)}];
defvar L1 = OptionalAttr<PTO_Word<PTO_L1Policy>>;
defvar L2Store = OptionalAttr<PTO_Word<PTO_L2StorePolicy>>;

let hasVerifier = 1 in {
// Another core may be writing what an uncached load reads, so the load is never dropped or merged.
def LdgOp : PTO_ThreadOp<"ldg", "Reads one element of GM with a cache policy"> {
  let manual = "SIMT-API/访存函数/asc_ldca.md";
  let arguments = (ins PTO_GMPtr:$ptr, Index:$offset, L1:$l1cache, OptionalAttr<PTO_Word<PTO_L2LoadPolicy>>:$l2cache);
  let results = (outs AnyType:$value);
  let assemblyFormat = !strconcat("$ptr `[` $offset `]`", L1Clause, L2Clause, "attr-dict `:` qualified(type($ptr)) `->` type($value)");
  let accesses = "MemoryAccess::read(getPtr(), pointeeBytes(getPtr())).at(elementsOf(getPtr(), getOffset()))";
}

def StgOp : PTO_ThreadOp<"stg", "Writes one element of GM with a cache policy"> {
  let manual = "SIMT-API/访存函数/asc_stwt.md";
  let arguments = (ins Arg<PTO_GMPtr, "", [MemWrite]>:$ptr, Index:$offset, AnyType:$value, L1:$l1cache, L2Store:$l2cache);
  let assemblyFormat = !strconcat("$value `,` $ptr `[` $offset `]`", L1Clause, L2Clause,
                                  "attr-dict `:` qualified(type($ptr)) `,` type($value)");
  let accesses = "MemoryAccess::write(getPtr(), pointeeBytes(getPtr())).at(elementsOf(getPtr(), getOffset()))";
}
}

defvar AtomicPtr = AnyTypeOf<[PTO_GMPtr, PTO_UBPtr], "a pointer into GM or UB", "::pto::PtrType">;
defvar AtomicNumber = AnyTypeOf<Words # Floats # [PTO_Pair<F16>, PTO_Pair<BF16>]>;

class PTO_AtomicOp<string name, string text, dag values, string valuesFormat, list<Trait> traits>
    : PTO_Op<"atomic_" # name, text # ", and gives the old value", traits # [AlsoInThreads]> {
  let manual = "SIMT-API/原子操作/asc_atomic_" # name # ".md";
  let arguments = !con((ins AtomicPtr:$ptr), values, (ins L2Store:$l2cache, Sign:$signedness));
  let results = (outs AnyType:$old);
  let assemblyFormat = !strconcat("$ptr `,` ", valuesFormat, L2Clause,
      "`` custom<Signedness>($signedness) attr-dict `:` qualified(type($ptr)) `,` type($value) `->` type($old)");
  let placement = "OutsideScope";
  let intrinsic = "atom." # !toupper(name);
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyAtomic(*this, getPtr(), getValue()); }";
  let accesses = "MemoryAccess::update(getPtr(), pointeeBytes(getPtr()))";
}

class PTO_AtomicUpdateOp<string name, string text, Type type = AtomicNumber>
    : PTO_AtomicOp<name, text, (ins type:$value), "$value", [AllTypesMatch<["value", "old"]>]>;

def AtomicExchOp : PTO_AtomicUpdateOp<"exch", "Replaces an element">;
def AtomicAddOp : PTO_AtomicUpdateOp<"add", "Adds to an element">;
def AtomicSubOp : PTO_AtomicUpdateOp<"sub", "Subtracts from an element">;
def AtomicMinOp : PTO_AtomicUpdateOp<"min", "Lowers an element to `value`">;
def AtomicMaxOp : PTO_AtomicUpdateOp<"max", "Raises an element to `value`">;
def AtomicAndOp : PTO_AtomicUpdateOp<"and", "Clears bits of an element", AnyTypeOf<Words>>;
def AtomicOrOp : PTO_AtomicUpdateOp<"or", "Sets bits of an element", AnyTypeOf<Words>>;
def AtomicXorOp : PTO_AtomicUpdateOp<"xor", "Flips bits of an element", AnyTypeOf<Words>>;
def AtomicCasOp : PTO_AtomicOp<"cas", "Replaces an element that equals `compare`", (ins AnyType:$compare, AtomicNumber:$value),
                               "$compare `,` $value", [AllTypesMatch<["value", "compare", "old"]>]>;
