// The lowerings from one layer of the dialect to the next.
include "pto/Transforms/PassBase.td"

def LowerVMI : PTO_Pass<"lower-vmi", "Assign layouts to logical vectors and lower them to registers"> {
  let description = [{
    A logical vector may be longer than a register, and ops disagree about which element belongs in which lane. For
    each scope, a solver picks the layouts that cost least. Each `pto.vmi` op then becomes physical ops, with shuffles
    where two layouts meet.
  }];
  let constructor = "::pto::createLowerVMI()";
}
