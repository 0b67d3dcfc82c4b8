// What the cube core's ops share. docs/reference/cube.md describes the layouts and units.
#ifndef PTO_CUBE_BASE_TD
#define PTO_CUBE_BASE_TD

include "pto/Dialect/Core/Base.td"
include "pto/Dialect/Physical/CubeEnums.td"

defvar CubeMovePages = "SIMD-API/C-API/cube_datamove/";
defvar RegisterPages = "SIMD-API/C-API/sys_var/";

// These ops read registers that other ops set, and order memory, so they declare no effects: nothing moves them.
class PTO_CubeOp<string mnemonic, string text, string onPipe, list<Trait> traits = []> : PTO_Op<mnemonic, text, traits> {
  let pipe = onPipe;
  let placement = "OutsideScope";
  let core = "Cube";
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

// Writes a special register that a later raw op reads.
class PTO_CubeRegisterOp<string mnemonic, string text, string name, list<Trait> traits = []>
    : PTO_CubeOp<mnemonic, text, "S", traits> {
  let arguments = (ins I64:$value);
  let intrinsic = name;
}

def PTO_L1Ptr : PTO_PtrIn<"L1">;
def PTO_L0APtr : PTO_PtrIn<"L0A">;
def PTO_L0BPtr : PTO_PtrIn<"L0B">;
def PTO_L0CPtr : PTO_PtrIn<"L0C">;
def PTO_BiasPtr : PTO_PtrIn<"Bias">;
def PTO_FixpipePtr : PTO_PtrIn<"Fixpipe">;

#endif
