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

def FusionRegionOp : PTO_Op<"fusion_region", "Tile ops that PTOAS has grouped; ptoas fuses by itself, and drops the grouping",
                            [SingleBlock, NoRegionArguments, RecursiveMemoryEffects]> {
  let manual = "none";
  let regions = (region SizedRegion<1>:$body);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = "$body attr-dict `:` type(results)";
  let hasRegionVerifier = 1;
}

def FusionYieldOp : PTO_Op<"yield", "Ends a fusion_region, and gives its results", [HasParent<"FusionRegionOp">, Terminator, Pure]> {
  let manual = "none";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "`(` $values `)` attr-dict `:` functional-type($values, results)";
}

def UndefOp : PTO_Op<"undef", "A value that no path reads, left by turning branches into loops", [Pure]> {
  let manual = "none";
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type(results)";
}
