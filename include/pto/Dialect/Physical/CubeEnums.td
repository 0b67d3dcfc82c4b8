// The keywords of the cube ops' clauses. A case's value is the hardware's encoding.
#ifndef PTO_CUBE_ENUMS_TD
#define PTO_CUBE_ENUMS_TD

include "mlir/IR/EnumAttr.td"

// Numbers `spellings` from `first`.
class PTO_CubeEnum<string name, int first, list<string> spellings> : I32EnumAttr<name, name,
    !foreach(index, !range(spellings), I32EnumAttrCase<spellings[index], !add(first, index)>)> {
  let cppNamespace = "::pto";
  let genSpecializedAttr = 0;
}

def PTO_FractalMode : PTO_CubeEnum<"FractalMode", 0, ["nd2nz", "dn2nz"]>;

def PTO_MadUnitFlag : PTO_CubeEnum<"MadUnitFlag", 2, ["check_only", "check_and_set"]>;
def PTO_MadSaturation : PTO_CubeEnum<"MadSaturation", 0, ["sat", "nosat"]>;
def PTO_Tf32Mode : PTO_CubeEnum<"Tf32Mode", 0, ["round_even", "round_away"]>;

def PTO_FixpipeUnitFlag : PTO_CubeEnum<"FixpipeUnitFlag", 2, ["check_only", "check_and_clear"]>;
def PTO_ReluMode : PTO_CubeEnum<"ReluMode", 0, ["no_relu", "normal_relu", "scalar_relu", "vector_relu"]>;
def PTO_SplitMode : PTO_CubeEnum<"SplitMode", 1, ["split_m", "split_n"]>;
def PTO_FixpipeAtomicType : PTO_CubeEnum<"FixpipeAtomicType", 1, ["f32", "f16", "s16", "s32", "s8", "bf16"]>;
def PTO_FixpipeAtomicOp : PTO_CubeEnum<"FixpipeAtomicOp", 0, ["add", "max", "min"]>;

// These two set separate bits, so their values only number the cases.
def PTO_FixpipeLayout : PTO_CubeEnum<"FixpipeLayout", 0, ["nz2nd", "nz2dn", "nz2nz"]>;
def PTO_FixpipeSaturation : PTO_CubeEnum<"FixpipeSaturation", 0, ["sat", "nosat", "sat_preserve_nan"]>;

// Each family has a mode with a scale for each column, and then one with a single scale.
class ScaledModes<list<string> families> {
  list<string> names = !foldl([]<string>, families, all, family, all # [family # "_vec", family # "_scalar"]);
}

def PTO_QuantMode : PTO_CubeEnum<"QuantMode", 0, !listconcat(
    ["no_convert", "f32_f16"],
    ScaledModes<["qf322hif8_pre", "qf322hif8_pre_hybrid", "deqs32_int", "req8", "deqf16", "qf322fp8_pre",
                 "qf322f32_pre"]>.names,
    ["f32_bf16"],
    ScaledModes<["qf162b8_pre", "qf162s4_pre", "req4", "qf322b8_pre", "qf322s4_pre", "deqs16", "qf162s16_pre",
                 "qf322f16_pre", "qf322bf16_pre", "qs322bf16_pre"]>.names)>;

#endif
