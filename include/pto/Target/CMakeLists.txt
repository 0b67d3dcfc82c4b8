pto_tablegen(VectorTimings.td VectorTimings.inc TOOL llvm-tblgen -gen-searchable-tables)
