// The regions that say where code runs.
include "pto/Dialect/Core/Base.td"

class PTO_RegionOp<string mnemonic, string text, list<Trait> traits = []>
    : PTO_Op<mnemonic, text, traits # [SingleBlock, NoTerminator]> {
  let manual = "none";
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$body attr-dict";
  let placement = "OutsideScope";
  let hasVerifier = 1;
}

let pipe = "V", core = "Vector" in {
def VecScopeOp : PTO_RegionOp<"vecscope", "Code that the vector unit runs as one launch",
                              [NoRegionArguments, RecursiveMemoryEffects]> {
  let description = "Vectors, masks and stream states cannot leave a scope. Scalars and pointers may enter it.";
}

def StrictVecScopeOp : PTO_RegionOp<"strict_vecscope", "A vecscope that lists the values it uses", [IsolatedFromAbove]> {
  let arguments = (ins Variadic<AnyType>:$captures);
  let assemblyFormat = "`(` $captures `)` $body attr-dict `:` functional-type($captures, results)";
}
}

def SectionVectorOp : PTO_RegionOp<"section.vector", "The part of a kernel that the vector cores run", [NoRegionArguments]>;
def SectionCubeOp : PTO_RegionOp<"section.cube", "The part of a kernel that the cube core runs", [NoRegionArguments]>;

def UndefOp : PTO_Op<"undef", "A value that no path reads, left by turning branches into loops", [Pure]> {
  let manual = "none";
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type(results)";
}
