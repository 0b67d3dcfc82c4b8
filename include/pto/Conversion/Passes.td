// The lowerings from one layer of the dialect to the next.
include "pto/Transforms/PassBase.td"

def ExpandTableOps : PTO_Pass<"expand-table-ops", "Split the tile ops that need several pipes"> {
  let description = [{
    An `mgather` or `mscatter` of rows becomes a loop that reads an index and copies a row. An `mgather` of elements into
    a mat tile, and a `tprint` of an acc tile, go by way of their view of GM. Each op that is left runs on one pipe.
  }];
  let options = [Option<"barriers", "barriers", "bool", "false", "Order the parts, since no flags will be added">];
  let constructor = "::pto::createExpandTableOps()";
}

def LowerTileOps : PTO_Pass<"lower-tile-ops", "Turn tile ops of the vector unit into loops over logical vectors"> {
  let description = [{
    An op gives its body on logical vectors and says where its operands' elements lie. One generator builds the loops
    and the tails for all, in an order that lets a result lie on its source. Sorts use their own instructions, and ops
    on single elements the scalar unit.

    Neighbouring ops over one region share their loops and pass values in registers. A tile that nothing reads afterwards
    is not stored. This changes no bit that is stored.
  }];
  let options = [Option<"fusion", "fuse", "bool", "true", "Let neighbouring ops share their loops">];
  let constructor = "::pto::createLowerTileOps()";
}

def LowerTileMoves : PTO_Pass<"lower-tile-moves", "Turn tile moves and matrix ops into copies, mads and fixpipe stores"> {
  let description = [{
    The memories and layouts of an op's two ends choose the instruction, and their valid shapes give its extents. What
    one instruction cannot move, such as a view with more levels than a copy has, takes a loop of them.
  }];
  let constructor = "::pto::createLowerTileMoves()";
}

def LowerVMI : PTO_Pass<"lower-vmi", "Assign layouts to logical vectors and lower them to registers"> {
  let description = [{
    A logical vector may be longer than a register, and ops disagree about which element belongs in which lane. For
    each scope, a solver picks the layouts that cost least. Each `pto.vmi` op then becomes physical ops, with shuffles
    where two layouts meet.
  }];
  let constructor = "::pto::createLowerVMI()";
}

def PrepareLibraryCalls : PTO_Pass<"prepare-library-calls", "Give tile ops the scratch space that the tile library needs"> {
  let description = [{
    Marks the operand in which the library works, so that the planner and the flags count it as written, and makes a
    `tmp` where the op has none. The chip's table says which ops need one. It also splits the ops that take several calls.
  }];
  let constructor = "::pto::createPrepareLibraryCalls()";
}

def FitLibraryOperands : PTO_Pass<"fit-library-operands", "Give tiles and views the form in which the tile library takes them"> {
  let description = [{
    The view of a load or store gets the tile's valid shape and a layout, and MX scales get a tile of their own. An op
    whose pipes the library chooses stands between two barriers.
  }];
  let constructor = "::pto::createFitLibraryOperands()";
}
