// Reductions over the active lanes. Results fill the low lanes, and the rest become zero.
include "pto/Dialect/Core/Base.td"

class PTO_ReductionOp<string mnemonic, string text, list<Type> elements = Ints # [F16, F32],
                      list<Trait> traits = [SameVectorTypes, MasksMatchLanes, ReducesLanes]>
    : PTO_VectorOp<mnemonic, text, traits # [Pure]> {
  let arguments = (ins PTO_VRegOf<elements>:$input, PTO_Mask:$mask);
  let results = (outs PTO_VReg:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = mnemonic # ".{sign}.x.{vec}";
  let intrinsicBeta1 = mnemonic # ".{svec}.x";
}

def VcaddOp : PTO_ReductionOp<"vcadd", "Sum, in lane 0; 8- and 16-bit integers widen to twice their bits",
                              Ints # [F16, F32], [MasksMatchLanes, ReducesLanes]>, Takes<"reduction(22, 24)">,
    Page<"归约计算/Reduce"> {
  let intrinsic = "vcadd.{sign}.x.{result.vec}.{vec}";
  let hasVerifier = 1;
}
def VcmaxOp : PTO_ReductionOp<"vcmax", "Maximum in lane 0, and its first position in lane 1", Numbers>,
    Takes<"reduction(16, 17)">, Page<"归约计算/Reduce">;
def VcminOp : PTO_ReductionOp<"vcmin", "Minimum in lane 0, and its first position in lane 1", Numbers>,
    Takes<"reduction(16, 17)">, Page<"归约计算/Reduce">;

class PTO_GroupOp<string mnemonic, string text, list<Type> elements = Ints # [F16, F32]>
    : PTO_ReductionOp<mnemonic, text, elements, [SameVectorTypes, MasksAdaptToLanes, ReducesLanes]>;

def VcgaddOp : PTO_ReductionOp<"vcgadd", "Sum of each 32-byte block, in lanes 0 to 7; 16-bit integers may widen to 32 bits",
                               Ints # [F16, F32], [MasksAdaptToLanes, ReducesLanes]>, Takes<"assumed(groupReduction())">,
    Page<"归约计算/ReduceDataBlock"> {
  let hasVerifier = 1;
}
def VcgmaxOp : PTO_GroupOp<"vcgmax", "Maximum of each 32-byte block, in lanes 0 to 7">, Takes<"groupReduction()">,
    Page<"归约计算/ReduceDataBlock">;
def VcgminOp : PTO_GroupOp<"vcgmin", "Minimum of each 32-byte block, in lanes 0 to 7">,
    Takes<"assumed(groupReduction())">, Page<"归约计算/ReduceDataBlock">;
def VcpaddOp : PTO_GroupOp<"vcpadd", "Sums of adjacent pairs, in the lower half", [F16, F32]>,
    Takes<"assumed(alu(10))">, Page<"归约计算/PairReduceElem"> {
  let intrinsic = "vcpadd.x.{vec}";
}

let results = (outs PTO_VReg:$value, PTO_Mask:$predicate) in {
def VcbmaxOp : PTO_ReductionOp<"vcbmax", "Maximum in lane 0, and the lanes that hold it", Ints # [F16, F32],
                               [SameVectorTypes, MasksMatchLanes]>, Takes<"assumed(reduction(16, 17))">, NoPage;
def VcbminOp : PTO_ReductionOp<"vcbmin", "Minimum in lane 0, and the lanes that hold it", Ints # [F16, F32],
                               [SameVectorTypes, MasksMatchLanes]>, Takes<"assumed(reduction(16, 17))">, NoPage;
}

class PTO_HistogramOp<string mnemonic, string text>
    : PTO_VectorOp<mnemonic, text, [AllTypesMatch<["acc", "result"]>, ChecksConstants, Pure]>,
      Takes<"assumed(reduction(16, 17))">, Page<"直方图计算/Histograms"> {
  let arguments = (ins PTO_VRegOf<[UI16, I16]>:$acc, PTO_VRegOf<[UI8, I8]>:$source, PTO_MaskOf<8>:$mask, I32:$bin);
  let results = (outs PTO_VReg:$result);
  let assemblyFormat = OperandsFormat;
  let intrinsic = mnemonic # ".m";
  let hasVerifier = 1;
}

def Dhistv2Op : PTO_HistogramOp<"dhistv2", "Adds to lane i the count of samples equal to 128 * bin + i">;
def Chistv2Op : PTO_HistogramOp<"chistv2", "Adds to lane i the count of samples up to 128 * bin + i">;
