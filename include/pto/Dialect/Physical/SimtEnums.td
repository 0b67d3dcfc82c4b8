// The clauses of SIMT ops. A cache policy's value is the hardware's encoding.
#ifndef PTO_SIMT_ENUMS_TD
#define PTO_SIMT_ENUMS_TD

// Not Attributes.td, whose enums would be generated a second time.
include "mlir/IR/EnumAttr.td"

// The cases are numbered by position, and "" leaves a number out.
class PTO_Words<string name, list<string> words> : I32EnumAttr<name, name,
    !foreach(index, !filter(index, !range(words), !not(!empty(words[index]))),
             I32EnumAttrCase<!toupper(words[index]), index, words[index]>)> {
  let cppNamespace = "::pto";
  let genSpecializedAttr = 0;
}

def PTO_Signedness : PTO_Words<"Signedness", ["signed", "unsigned"]>;
def PTO_L1Policy : PTO_Words<"L1Policy", ["uncache", "cache"]>;

def PTO_L2LoadPolicy : PTO_Words<"L2LoadPolicy", [
  "nmfv", "nmlv", "nmprs", "nmpref", "nakeep", "naclean", "nadrop", "",
  "idsfv", "idslv", "idsprs", "idspref", "exfv", "exlv", "exprs", "expref"]>;

def PTO_L2StorePolicy : PTO_Words<"L2StorePolicy", [
  "nmfv", "nmlv", "nmprs", "nmred", "naci", "napw", "napi", "nared",
  "wbhfv", "wbhlv", "wbhprs", "wbhred", "wtsfv", "wtslv", "wtsprs", "wtsred"]>;

#endif
