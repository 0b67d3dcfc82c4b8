// The keywords of tile types and tile ops. A case's number means nothing to the hardware.
#ifndef PTO_TILE_ATTRIBUTES_TD
#define PTO_TILE_ATTRIBUTES_TD

// Not Core/Attributes.td, whose definitions would be generated a second time.
include "mlir/IR/EnumAttr.td"
include "pto/Dialect/Core/Dialect.td"

// `cases` alternates between a case's name in C++ and its spelling. The cases are numbered from `first`.
class PTO_TileEnum<string name, list<string> cases, int first = 0> : I32EnumAttr<name, name,
    !foreach(index, !range(!div(!size(cases), 2)),
             I32EnumAttrCase<cases[!mul(index, 2)], !add(first, index), cases[!add(!mul(index, 2), 1)]>)> {
  let cppNamespace = "::pto";
  let genSpecializedAttr = 0;
}

// Written either `#pto.NAME<case>` or `#pto<NAME case>`.
class PTO_TileEnumAttr<PTO_TileEnum cases, string name> : EnumAttr<PTO_Dialect, cases, name> {
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = [{
    ::mlir::Attribute $cppClass::parse(::mlir::AsmParser &parser, ::mlir::Type) { return parseCase<$cppClass>(parser); }
    void $cppClass::print(::mlir::AsmPrinter &printer) const { printer << "<" << stringifyEnum(getValue()) << ">"; }
  }];
}

//===--- Parts of the tile type ---===//

def PTO_Major : PTO_TileEnum<"Major", ["Row", "row_major", "Column", "col_major"]>;
def PTO_BoxMajor : PTO_TileEnum<"BoxMajor", ["None", "none_box", "Row", "row_major", "Column", "col_major"]>;
def PTO_Compact : PTO_TileEnum<"Compact", ["None", "null", "Valid", "normal", "OneMore", "row_plus_one"]>;
def PTO_Pad : PTO_TileEnum<"Pad", ["None", "null", "Zero", "zero", "Max", "max", "Min", "min"]>;
def PTO_PadAttr : PTO_TileEnumAttr<PTO_Pad, "pad_value">;
def PTO_ViewLayout : PTO_TileEnum<"ViewLayout",
  ["ND", "nd", "DN", "dn", "NZ", "nz", "MxLeft", "mx_a_zz", "MxRight", "mx_b_nn"]>;
def PTO_ViewLayoutAttr : PTO_TileEnumAttr<PTO_ViewLayout, "layout">;

def PTO_AddressSpaceAttr : AttrDef<PTO_Dialect, "AddressSpace"> {
  let mnemonic = "address_space";
  let parameters = (ins "::pto::Space":$value);
  let returnType = "::pto::Space";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::pto::AddressSpaceAttr::get($_builder.getContext(), $0)";
  let hasCustomAssemblyFormat = 1;
}

//===--- Vector ops ---===//

def PTO_CmpMode : PTO_TileEnum<"CmpMode", ["Eq", "eq", "Ne", "ne", "Lt", "lt", "Le", "le", "Gt", "gt", "Ge", "ge"]>;
def PTO_CmpModeAttr : PTO_TileEnumAttr<PTO_CmpMode, "cmp">;
def PTO_RoundMode : PTO_TileEnum<"RoundMode",
  ["None", "NONE", "Rint", "RINT", "Round", "ROUND", "Floor", "FLOOR", "Ceil", "CEIL", "Trunc", "TRUNC", "Odd", "ODD",
   "CastRint", "CAST_RINT"]>;
def PTO_RoundModeAttr : PTO_TileEnumAttr<PTO_RoundMode, "round_mode">;
def PTO_SaturationMode : PTO_TileEnum<"SaturationMode", ["On", "ON", "Off", "OFF"]>;
def PTO_SaturationModeAttr : PTO_TileEnumAttr<PTO_SaturationMode, "saturation_mode">;
// Also read with an op's name in front, as in `div_precision`.
def PTO_Precision : PTO_TileEnum<"Precision", ["Default", "default", "High", "high_precision"]>;
def PTO_PrecisionAttr : PTO_TileEnumAttr<PTO_Precision, "precision">;
def PTO_ElementPattern : PTO_TileEnum<"ElementPattern",
  ["P0101", "P0101", "P1010", "P1010", "P0001", "P0001", "P0010", "P0010", "P0100", "P0100", "P1000", "P1000",
   "P1111", "P1111"], 1>;
def PTO_ElementPatternAttr : PTO_TileEnumAttr<PTO_ElementPattern, "mask_pattern">;
def PTO_QuantType : PTO_TileEnum<"QuantType",
  ["Int8Symmetric", "INT8_SYM", "Int8Asymmetric", "INT8_ASYM", "MxFp8", "MXFP8", "MxFp4", "MXFP4_E2M1"]>;
def PTO_QuantTypeAttr : PTO_TileEnumAttr<PTO_QuantType, "quant_type">;
def PTO_ScaleAlgorithm : PTO_TileEnum<"ScaleAlgorithm", ["Ocp", "ocp", "Nv", "nv"]>;
def PTO_ScaleAlgorithmAttr : PTO_TileEnumAttr<PTO_ScaleAlgorithm, "quant_scale_alg">;
def PTO_GroupAxis : PTO_TileEnum<"GroupAxis", ["Axis0", "axis0", "Axis1", "axis1"]>;
def PTO_GroupAxisAttr : PTO_TileEnumAttr<PTO_GroupAxis, "mx_group_axis">;
def PTO_VecStoreMode : PTO_TileEnum<"VecStoreMode", ["ND", "nd", "NZ", "nz"]>;
def PTO_VecStoreModeAttr : PTO_TileEnumAttr<PTO_VecStoreMode, "vec_store_mode">;
def PTO_TilePrintFormat : PTO_TileEnum<"TilePrintFormat",
  ["Width8Precision4", "width8_precision4", "Width8Precision2", "width8_precision2", "Width10Precision6", "width10_precision6"]>;
def PTO_TilePrintFormatAttr : PTO_TileEnumAttr<PTO_TilePrintFormat, "print_format">;

//===--- Gathers and scatters in GM ---===//

def PTO_Coalesce : PTO_TileEnum<"Coalesce", ["Row", "row", "Element", "elem"]>;
def PTO_CoalesceAttr : PTO_TileEnumAttr<PTO_Coalesce, "coalesce">;
def PTO_GatherBounds : PTO_TileEnum<"GatherBounds",
  ["Undefined", "undefined", "Clamp", "clamp", "Wrap", "wrap", "Zero", "zero"]>;
def PTO_GatherBoundsAttr : PTO_TileEnumAttr<PTO_GatherBounds, "gather_oob">;
def PTO_ScatterBounds : PTO_TileEnum<"ScatterBounds",
  ["Undefined", "undefined", "Skip", "skip", "Clamp", "clamp", "Wrap", "wrap"]>;
def PTO_ScatterBoundsAttr : PTO_TileEnumAttr<PTO_ScatterBounds, "scatter_oob">;
def PTO_ScatterAtomic : PTO_TileEnum<"ScatterAtomic", ["None", "none", "Add", "add", "Max", "max", "Min", "min"]>;
def PTO_ScatterAtomicAttr : PTO_TileEnumAttr<PTO_ScatterAtomic, "scatter_atomic_op">;
def PTO_ScatterConflict : PTO_TileEnum<"ScatterConflict", ["Default", "default", "Last", "last"]>;
def PTO_ScatterConflictAttr : PTO_TileEnumAttr<PTO_ScatterConflict, "scatter_conflict">;

//===--- Moves and matrix ops ---===//

def PTO_PadMode : PTO_TileEnum<"PadMode", ["None", "PadNull", "FirstElement", "PadFirstElem", "Value", "PadValue"]>;
def PTO_PadModeAttr : PTO_TileEnumAttr<PTO_PadMode, "padmode">;
// Also read as `st_phase` and `acc_phase`.
def PTO_Phase : PTO_TileEnum<"Phase", ["Unspecified", "unspecified", "Partial", "partial", "Final", "final"]>;
def PTO_PhaseAttr : PTO_TileEnumAttr<PTO_Phase, "phase">;
def PTO_AtomicType : PTO_TileEnum<"AtomicType", ["None", "atomic_none", "Add", "atomic_add"]>;
def PTO_AtomicTypeAttr : PTO_TileEnumAttr<PTO_AtomicType, "atomic_type">;
def PTO_ReluPreMode : PTO_TileEnum<"ReluPreMode",
  ["None", "no_relu", "Normal", "normal_relu", "Scalar", "scalar_relu", "Vector", "vector_relu", "Piecewise", "pwl"]>;
def PTO_ReluPreModeAttr : PTO_TileEnumAttr<PTO_ReluPreMode, "relu_pre_mode">;
def PTO_AccToVecMode : PTO_TileEnum<"AccToVecMode",
  ["Core0", "single_mode_vec0", "Core1", "single_mode_vec1", "SplitRows", "dual_mode_split_m", "SplitColumns", "dual_mode_split_n"]>;
def PTO_AccToVecModeAttr : PTO_TileEnumAttr<PTO_AccToVecMode, "acc_to_vec_mode">;
def PTO_InsertMode : PTO_TileEnum<"InsertMode", ["Split2", "split2", "Split4", "split4"], 2>;
def PTO_InsertModeAttr : PTO_TileEnumAttr<PTO_InsertMode, "tinsert_mode">;

def PTO_PushEpilogueAttr : AttrDef<PTO_Dialect, "PushEpilogue"> {
  let mnemonic = "acc_push_epilogue";
  // Each is a keyword of pto.mte_l0c_ub.
  let parameters = (ins StringRefParameter<>:$layout, StringRefParameter<>:$quant, StringRefParameter<>:$relu);
  let hasCustomAssemblyFormat = 1;
}

//===--- Between devices ---===//

def PTO_NotifyKind : PTO_TileEnum<"NotifyKind", ["Add", "atomic_add", "Set", "set"]>;
def PTO_NotifyKindAttr : PTO_TileEnumAttr<PTO_NotifyKind, "notify_op">;
def PTO_WaitCmp : PTO_TileEnum<"WaitCmp", ["Eq", "eq", "Ne", "ne", "Gt", "gt", "Ge", "ge", "Lt", "lt", "Le", "le"]>;
def PTO_WaitCmpAttr : PTO_TileEnumAttr<PTO_WaitCmp, "wait_cmp">;
def PTO_ReduceKind : PTO_TileEnum<"ReduceKind", ["Sum", "sum", "Max", "max", "Min", "min"]>;
def PTO_ReduceKindAttr : PTO_TileEnumAttr<PTO_ReduceKind, "reduce_op">;
def PTO_FenceScope : PTO_TileEnum<"FenceScope", ["Local", "local_memory", "GM", "gm", "All", "all"]>;
def PTO_FenceScopeAttr : PTO_TileEnumAttr<PTO_FenceScope, "fence_scope">;
def PTO_SyncAllMode : PTO_TileEnum<"SyncAllMode", ["Hard", "hard", "Soft", "soft"]>;
def PTO_SyncAllModeAttr : PTO_TileEnumAttr<PTO_SyncAllMode, "sync_all_mode">;
def PTO_SyncCores : PTO_TileEnum<"SyncCores", ["Vector", "aiv_only", "Cube", "aic_only", "Both", "mix"]>;
def PTO_SyncCoresAttr : PTO_TileEnumAttr<PTO_SyncCores, "sync_core_type">;

#endif
