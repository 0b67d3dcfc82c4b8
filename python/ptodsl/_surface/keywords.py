"""Names for the keywords that ops take. Each is a plain string, and the string may be written in its place."""

__all__ = [
    "AccStoreUnitFlagCtrl",
    "BarrierType",
    "CmpMode",
    "DeinterleaveDist",
    "DivPrecision",
    "ExpPrecision",
    "FractalMode",
    "InterleaveDist",
    "LogPrecision",
    "MadUnitFlagMode",
    "MaskPattern",
    "MemorySpace",
    "OrderMode",
    "PartMode",
    "Pipe",
    "PositionMode",
    "PostUpdate",
    "PredicateDist",
    "PredicatePart",
    "RecipPrecision",
    "RoundMode",
    "RsqrtPrecision",
    "SatMode",
    "SplitMode",
    "SqrtPrecision",
    "Tf32Mode",
    "VPackPart",
    "VcvtPartMode",
    "VcvtRoundMode",
    "VcvtSatMode",
]  # fmt: skip


class MemorySpace:
    GM, UB, VEC, MAT, LEFT, RIGHT, ACC = "gm", "ub", "ub", "l1", "l0a", "l0b", "l0c"
    BIAS, SCALING, LOCAL = "bt", "fb", "local"


class Pipe:
    S, V, M, MTE1, MTE2, MTE3, FIX, ALL = "S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"


class BarrierType:
    VV_ALL, VST_VLD, VLD_VST, VST_VST = "VV_ALL", "VST_VLD", "VLD_VST", "VST_VST"
    VS_ALL, VST_LD, VLD_ST, VST_ST = "VS_ALL", "VST_LD", "VLD_ST", "VST_ST"
    SV_ALL, ST_VLD, LD_VST, ST_VST = "SV_ALL", "ST_VLD", "LD_VST", "ST_VST"


class MaskPattern:
    ALL, ALLF, H, Q, M3, M4 = "PAT_ALL", "PAT_ALLF", "PAT_H", "PAT_Q", "PAT_M3", "PAT_M4"
    VL1, VL2, VL3, VL4, VL8 = "PAT_VL1", "PAT_VL2", "PAT_VL3", "PAT_VL4", "PAT_VL8"
    VL16, VL32, VL64, VL128 = "PAT_VL16", "PAT_VL32", "PAT_VL64", "PAT_VL128"


class CmpMode:
    EQ, NE, LT, LE, GT, GE = "eq", "ne", "lt", "le", "gt", "ge"


class OrderMode:
    ASC, DESC = "ASC", "DESC"


class PositionMode:
    LOWEST, HIGHEST = "LOWEST", "HIGHEST"


class PostUpdate:
    OFF, ON = "NO_POST_UPDATE", "POST_UPDATE"


class PredicatePart:
    LOWER, HIGHER = "LOWER", "HIGHER"


class PredicateDist:
    NORM, US, DS, PK = "NORM", "US", "DS", "PK"


class DeinterleaveDist:
    DINTLV_B8, DINTLV_B16, DINTLV_B32, BDINTLV = "DINTLV_B8", "DINTLV_B16", "DINTLV_B32", "BDINTLV"


class InterleaveDist:
    INTLV_B8, INTLV_B16, INTLV_B32 = "INTLV_B8", "INTLV_B16", "INTLV_B32"


class VcvtRoundMode:
    R, A, F, C, Z, O, H = "R", "A", "F", "C", "Z", "O", "H"  # noqa: E741


class VcvtSatMode:
    SAT, NOSAT = "SAT", "NOSAT"


class VcvtPartMode:
    EVEN, ODD, P0, P1, P2, P3 = "EVEN", "ODD", "P0", "P1", "P2", "P3"


PartMode = VcvtPartMode
VPackPart = PredicatePart


class FractalMode:
    ND2NZ, DN2NZ, NZ2ND, NZ2DN, NZ2NZ = "nd2nz", "dn2nz", "nz2nd", "nz2dn", "nz2nz"


class MadUnitFlagMode:
    CHECK_ONLY, CHECK_AND_SET = "check_only", "check_and_set"


class AccStoreUnitFlagCtrl:
    CHECK_ONLY, CHECK_AND_CLEAR = "check_only", "check_and_clear"


class SatMode:
    ON, OFF, PRESERVE_NAN = "sat", "nosat", "sat_preserve_nan"


class Tf32Mode:
    ROUND_EVEN, ROUND_AWAY = "round_even", "round_away"


class SplitMode:
    M, N = "split_m", "split_n"


class RoundMode:
    NONE, RINT, ROUND, FLOOR, CEIL, TRUNC = "NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC"
    ODD, CAST_RINT = "ODD", "CAST_RINT"


class DivPrecision:
    Default, HighPrecision = "default", "high_precision"


ExpPrecision = LogPrecision = RecipPrecision = RsqrtPrecision = SqrtPrecision = DivPrecision
