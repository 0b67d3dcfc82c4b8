// Gathers the timings in the ops' records into a plain table, which the simulator can read without MLIR.
include "llvm/TableGen/SearchableTable.td"
include "pto/Dialect/Physical/ArithmeticOps.td"
include "pto/Dialect/Physical/ConversionOps.td"
include "pto/Dialect/Physical/LoadStoreOps.td"
include "pto/Dialect/Physical/PredicateOps.td"
include "pto/Dialect/Physical/ReductionOps.td"
include "pto/Dialect/Physical/ShuffleOps.td"

def timings : GenericTable {
  let FilterClass = "PTO_Timed";
  let Fields = ["timedName", "timing"];
  string TypeOf_timing = "code";
}
