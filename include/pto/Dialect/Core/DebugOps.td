// Printing from the device, and the performance monitor. pto-expand-debug-ops turns these into ordinary ops.
// They declare no effects, so nothing moves across them.
include "pto/Dialect/Core/Base.td"

defvar DebugPages = "SIMD-API/基础API/调试接口/";

class PTO_DebugOp<string mnemonic, string text, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits> {
  let hasVerifier = 1;
}

defvar RecordId = (ins OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<0xFFFFFFFF>]>>:$id);

def PrintOp : PTO_DebugOp<"print", "Prints scalars by a printf format"> {
  let manual = DebugPages # "上板打印/printf.md";
  let arguments = (ins StrAttr:$format, Variadic<AnyType>:$values);
  let assemblyFormat = "custom<Message>($format, $values, type($values)) attr-dict";
}

def AssertOp : PTO_DebugOp<"assert", "Prints a message and stops the kernel unless the condition holds"> {
  let manual = DebugPages # "异常检测/assert.md";
  let arguments = (ins I1:$condition, OptionalAttr<StrAttr>:$format, Variadic<AnyType>:$values);
  let assemblyFormat = "$condition (`,` custom<Message>($format, $values, type($values))^)? attr-dict";
}

def DumpOp : PTO_DebugOp<"dump", "Prints `count` elements of GM or UB, labelled with `id` or else the line"> {
  let manual = DebugPages # "上板打印/DumpTensor.md";
  let arguments = !con((ins AnyTypeOf<[PTO_GMPtr, PTO_UBPtr], "a pointer into GM or UB", "::pto::PtrType">:$source,
                            Index:$count), RecordId);
  let assemblyFormat = "$source `,` $count attr-dict `:` qualified(type($source))";
  let accesses = "MemoryAccess::read(getSource(), elementsOf(getSource(), getCount()))";
}

def VdumpOp : PTO_VectorOp<"vdump", "Prints a vector or mask, labelled with `id` or else the line"> {
  let manual = "Utils-API/调测接口/asc_dump.md";
  let arguments = !con((ins AnyTypeOf<[PTO_VReg, PTO_Mask, PTO_VMIVReg, PTO_VMIMask]>:$value), RecordId);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

let placement = "OutsideScope" in {
def TimestampOp : PTO_Op<"timestamp", "Prints the system counter, labelled with `id` or else the line"> {
  let manual = DebugPages # "上板打印/PrintTimeStamp.md";
  let arguments = RecordId;
  let assemblyFormat = "attr-dict";
}

def GetSysCntOp : PTO_Op<"get_sys_cnt", "Reads the system counter, which runs at 1 GHz"> {
  let manual = "SIMD-API/C-API/sys_var/asc_get_system_cycle.md";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
  let intrinsic = "GET.SYS.CNT";
}

def PmuOp : PTO_Op<"pmu", "Counts the work in its body and stores one record",
                   [SingleBlock, NoTerminator, NoRegionArguments]> {
  let manual = DebugPages # "性能统计/MetricsProfStart.md";
  let description = "Without a `task`, a core numbers its records from 0.";
  let arguments = (ins Optional<AnyTypeOf<Ints # [PTO_Int<64>, Index]>>:$task,
                       DefaultValuedOptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<0xFFFFFFFF>]>, "0">:$func_id);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "($task^ `:` type($task))? $body attr-dict";
}

def PmuBaseOp : PTO_Op<"pmu_base", "Loads the address of this core's PMU registers; null if the host gave none"> {
  let manual = "none";
  let results = (outs PTO_GMPtr:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

//===--- What the expansion is made of ---===//

def PrintSpaceOp : PTO_Op<"print_space", "The address of the print buffer, or 0; asks the loader for that buffer"> {
  let manual = "none";
  let arguments = (ins UnitAttr:$asserts);
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def PmuSpaceOp : PTO_Op<"pmu_space", "The address of the PMU buffer, or 0"> {
  let manual = "none";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}
}

def DebugPtrOp : PTO_Op<"debug_ptr", "An address as a pointer that may write to the print and PMU buffers", [Pure]> {
  let manual = "none";
  let arguments = (ins I64:$address);
  let results = (outs PTO_Ptr:$result);
  let assemblyFormat = "$address attr-dict `:` qualified(type($result))";
}
