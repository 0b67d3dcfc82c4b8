// Enumerations. Unless a comment says otherwise, a case's value is the hardware's encoding.
#ifndef PTO_ATTRIBUTES_TD
#define PTO_ATTRIBUTES_TD

include "mlir/IR/EnumAttr.td"
include "pto/Dialect/Core/Dialect.td"

class Case<string spelling, int value, string symbol = spelling> : I32EnumAttrCase<symbol, value, spelling>;

class PTO_Enum<string name, list<I32EnumAttrCase> cases> : I32EnumAttr<name, name, cases> {
  let cppNamespace = "::pto";
  let genSpecializedAttr = 0;
}

// An enum written as a string, as in {dist = "NORM"}. The accessor returns the enum.
class PTO_Keyword<I32EnumAttr enum> : StringBasedAttr<
    CPred<"::pto::readKeyword<::pto::" # enum.className # ">($_self).has_value()">,
    "one of " # !interleave(!foreach(case, enum.enumerants, "\"" # case.str # "\""), ", ")> {
  list<string> keywords = !foreach(case, enum.enumerants, case.str);
  let returnType = "::pto::" # enum.className;
  let convertFromStorage = "*::pto::readKeyword<::pto::" # enum.className # ">($_self)";
  let constBuilderCall = "$_builder.getStringAttr(::pto::stringifyEnum($0))";
}

// An enum that is an attribute of the dialect, as in #pto.pipe<PIPE_V>.
class PTO_EnumAttr<PTO_Enum enum, string mnemonic> : EnumAttr<PTO_Dialect, enum, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

// The values are LLVM address spaces.
def PTO_Space : PTO_Enum<"Space", [
  Case<"local", 0, "Local">, Case<"gm", 1, "GM">, Case<"l1", 2, "L1">, Case<"l0a", 3, "L0A">, Case<"l0b", 4, "L0B">,
  Case<"l0c", 5, "L0C">, Case<"ub", 6, "UB">, Case<"fb", 7, "Fixpipe">, Case<"bt", 8, "Bias">]>;

// The values are the bits in a lane.
def PTO_Granularity : PTO_Enum<"Granularity", [
  Case<"b8", 8, "B8">, Case<"b16", 16, "B16">, Case<"b32", 32, "B32">]>;

def PTO_KernelKind : PTO_Enum<"KernelKind", [Case<"cube", 0, "Cube">, Case<"vector", 1, "Vector">]>;
def PTO_KernelKindAttr : PTO_EnumAttr<PTO_KernelKind, "kernel_kind">;

def PTO_Pipe : PTO_Enum<"Pipe", [
  Case<"PIPE_S", 0, "S">, Case<"PIPE_V", 1, "V">, Case<"PIPE_M", 2, "M">, Case<"PIPE_MTE1", 3, "MTE1">,
  Case<"PIPE_MTE2", 4, "MTE2">, Case<"PIPE_MTE3", 5, "MTE3">, Case<"PIPE_ALL", 6, "All">,
  Case<"PIPE_FIX", 10, "FIX">]>;
def PTO_PipeAttr : PTO_EnumAttr<PTO_Pipe, "pipe">;

def PTO_Event : PTO_Enum<"Event", !foreach(id, !range(8), Case<"EVENT_ID" # id, id, "Id" # id>)>;
def PTO_EventAttr : PTO_EnumAttr<PTO_Event, "event">;

// Each kind has its own intrinsic, so these values only number the cases.
def PTO_MemBarKind : PTO_Enum<"MemBarKind", [
  Case<"VV_ALL", 0>, Case<"VST_VLD", 1>, Case<"VLD_VST", 2>, Case<"VST_VST", 3>,
  Case<"VS_ALL", 4>, Case<"VST_LD", 5>, Case<"VLD_ST", 6>, Case<"VST_ST", 7>,
  Case<"SV_ALL", 8>, Case<"ST_VLD", 9>, Case<"LD_VST", 10>, Case<"ST_VST", 11>]>;
def PTO_MemBarKindAttr : PTO_EnumAttr<PTO_MemBarKind, "membar">;

def PTO_DsbDomain : PTO_Enum<"DsbDomain", [Case<"ALL", 0>, Case<"DDR", 1>, Case<"UB", 2>, Case<"SEQ", 3>]>;
def PTO_DsbDomainAttr : PTO_EnumAttr<PTO_DsbDomain, "dsb_mem">;

def PTO_CacheScope : PTO_Enum<"CacheScope", [
  Case<"SINGLE_CACHE_LINE", 0, "Line">, Case<"ENTIRE_DATA_CACHE", 1, "Entire">]>;
def PTO_CacheScopeAttr : PTO_EnumAttr<PTO_CacheScope, "dcci_cache_line">;

def PTO_CacheTarget : PTO_Enum<"CacheTarget", [
  Case<"CACHELINE_ALL", 0, "All">, Case<"CACHELINE_UB", 1, "UB">, Case<"CACHELINE_OUT", 2, "Out">,
  Case<"CACHELINE_ATOMIC", 3, "Atomic">]>;
def PTO_CacheTargetAttr : PTO_EnumAttr<PTO_CacheTarget, "dcci_dst">;

def PTO_LoadDist : PTO_Enum<"LoadDist", [
  Case<"NORM", 0>, Case<"BRC_B8", 1>, Case<"BRC_B16", 2>, Case<"BRC_B32", 3>, Case<"US_B8", 6>,
  Case<"US_B16", 7>, Case<"DS_B8", 8>, Case<"DS_B16", 9>, Case<"UNPK_B8", 13>, Case<"UNPK_B16", 14>,
  Case<"BRC_BLK", 15>, Case<"E2B_B16", 16>, Case<"E2B_B32", 17>, Case<"UNPK_B32", 18>, Case<"UNPK4", 20>,
  Case<"SPLT4CHN", 21>, Case<"SPLT2CHN_B8", 22>, Case<"SPLT2CHN_B16", 23>]>;

def PTO_PairLoadDist : PTO_Enum<"PairLoadDist", [
  Case<"BDINTLV", 10>, Case<"DINTLV_B8", 11>, Case<"DINTLV_B16", 12>, Case<"DINTLV_B32", 19>]>;

def PTO_StoreDist : PTO_Enum<"StoreDist", [
  Case<"NORM_B8", 0>, Case<"NORM_B16", 1>, Case<"NORM_B32", 2>, Case<"1PT_B8", 3, "ONEPT_B8">,
  Case<"1PT_B16", 4, "ONEPT_B16">, Case<"1PT_B32", 5, "ONEPT_B32">, Case<"PK_B16", 6>, Case<"PK_B32", 7>,
  Case<"PK_B64", 10>, Case<"PK4_B32", 12>, Case<"MRG4CHN_B8", 13>, Case<"MRG2CHN_B8", 14>,
  Case<"MRG2CHN_B16", 15>]>;

def PTO_PairStoreDist : PTO_Enum<"PairStoreDist", [
  Case<"INTLV_B8", 8>, Case<"INTLV_B16", 9>, Case<"INTLV_B32", 11>]>;

def PTO_MaskLoadDist : PTO_Enum<"MaskLoadDist", [Case<"NORM", 0>, Case<"US", 1>, Case<"DS", 2>]>;
def PTO_MaskStoreDist : PTO_Enum<"MaskStoreDist", [Case<"NORM", 0>, Case<"PK", 1>]>;
def PTO_PostUpdate : PTO_Enum<"PostUpdate", [Case<"NO_POST_UPDATE", 0, "No">, Case<"POST_UPDATE", 1, "Yes">]>;
def PTO_SpecialRegister : PTO_Enum<"SpecialRegister", [Case<"AR", 74>]>;

def PTO_MaskPattern : PTO_Enum<"MaskPattern", [
  Case<"PAT_ALL", 0, "All">, Case<"PAT_VL1", 1, "VL1">, Case<"PAT_VL2", 2, "VL2">, Case<"PAT_VL3", 3, "VL3">,
  Case<"PAT_VL4", 4, "VL4">, Case<"PAT_VL8", 5, "VL8">, Case<"PAT_VL16", 6, "VL16">,
  Case<"PAT_VL32", 7, "VL32">, Case<"PAT_VL64", 8, "VL64">, Case<"PAT_VL128", 9, "VL128">,
  Case<"PAT_M3", 10, "M3">, Case<"PAT_M4", 11, "M4">, Case<"PAT_H", 12, "H">, Case<"PAT_Q", 13, "Q">,
  Case<"PAT_ALLF", 15, "None">]>;

def PTO_Half : PTO_Enum<"Half", [Case<"LOWER", 0, "Lower">, Case<"HIGHER", 1, "Higher">]>;
def PTO_Order : PTO_Enum<"Order", [Case<"ASC", 0, "Asc">, Case<"DESC", 1, "Desc">]>;

// These two select an intrinsic, so their values only number the cases.
def PTO_Position : PTO_Enum<"Position", [Case<"LOWEST", 0, "Lowest">, Case<"HIGHEST", 1, "Highest">]>;
def PTO_Comparison : PTO_Enum<"Comparison", [
  Case<"eq", 0, "Eq">, Case<"ne", 1, "Ne">, Case<"lt", 2, "Lt">, Case<"le", 3, "Le">,
  Case<"gt", 4, "Gt">, Case<"ge", 5, "Ge">]>;

def PTO_Rounding : PTO_Enum<"Rounding", [
  Case<"R", 0, "NearestEven">, Case<"A", 1, "NearestAway">, Case<"F", 2, "Floor">, Case<"C", 3, "Ceil">,
  Case<"Z", 4, "TowardZero">, Case<"O", 5, "Odd">, Case<"H", 6, "Hybrid">]>;
def PTO_Saturation : PTO_Enum<"Saturation", [Case<"NOSAT", 0, "NoSat">, Case<"SAT", 1, "Sat">]>;

// The low two bits are the encoding: see partIndex.
def PTO_Part : PTO_Enum<"Part", [
  Case<"EVEN", 0, "Even">, Case<"ODD", 1, "Odd">, Case<"P0", 4>, Case<"P1", 5>, Case<"P2", 6>, Case<"P3", 7>]>;
def PTO_Parity : PTO_Enum<"Parity", [Case<"EVEN", 0, "Even">, Case<"ODD", 1, "Odd">]>;

#endif
