// The passes that give tiles their addresses.
include "pto/Transforms/PassBase.td"

def ResolveHandles : PTO_Pass<"resolve-handles", "Turn tile and view handles into pointers and extents"> {
  let description = [{
    A handle is a pointer and a few numbers. This pass follows them through subviews, changes of valid shape, loops
    and branches. Afterwards only tile ops take handles, and each comes straight from a `pto.bind_tile` or a
    `pto.make_tensor_view`, so later passes need to understand only pointers and integers. A tile with no address
    points into a `pto.tile_storage`.
  }];
  let options = [Option<"explicitAddresses", "explicit-addresses", "bool", "false",
                        "Level 3: the source gives every tile its address">];
}

def NoteTiles : PTO_Pass<"note-tiles", "Record in each op's location which placed tiles it names"> {
  let description = [{
    Lowering leaves only addresses, but hands locations on. So pto-sim can tell when an instruction leaves its op's
    tiles. An op gets no record unless each of its operands on the chip leads back to one tile.
  }];
}

def RenameTiles : PTO_Pass<"rename-tiles", "Move values that pass between pipes to memory that a level-3 kernel leaves free"> {
  let description = [{
    A front end that packs its tiles tightly makes a load wait for the last op that used its bytes. This finds each
    value from the writes that reach its reads. While there is room above the kernel's own tiles, a value that passes
    between pipes becomes a `pto.tile_storage`, which the planner can keep apart and give two buffers. A kernel with
    flags or signals of its own stays as written, and so does a memory that other than tile ops touch.
  }];
}

def PlanMemory : PTO_Pass<"plan-memory", "Give each tile an address"> {
  let description = [{
    Replaces each `pto.tile_storage` by a pointer. While there is room no two tiles share an address, and a tile that
    a loop passes between pipes gets two buffers. Otherwise tiles whose lifetimes do not meet share, and at last an op
    may write its result over a source that dies there.
  }];
  let options = [Option<"tileOpsOrdered", "tile-ops-ordered", "bool", "true", "Flags will order the hazards of tile ops">,
                 Option<"physicalOpsOrdered", "physical-ops-ordered", "bool", "false", "And those of all other ops">,
                 Option<"printPlan", "print", "bool", "false", "Give the plan as remarks">,
                 Option<"notesTiles", "note-tiles", "bool", "false", "Do as pto-note-tiles for the tiles that it places">];
}

def InferSections : PTO_Pass<"infer-sections", "Share a tile-level kernel's work and tiles out between the two kinds of core"> {
  let description = [{
    If a kernel has no kind and no section but needs both kinds of core, each core's ops go into sections. Unless it
    has signals of its own, the cores then take turns in program order. A tile with no address that both kinds of
    section use gets a reserved buffer, so that they agree on its address.
  }];
  let options = [Option<"everyFunction", "every-function", "bool", "false", "Take each public function as a kernel">];
}

def PairKernels : PTO_Pass<"pair-kernels", "Find the kernels of a tile-level program, and join the halves of mixed ones"> {
  let description = [{
    Tile-level front ends mark no function as a kernel, and write a mixed kernel as two functions. If no function is
    marked, `NAME_aic` and `NAME_aiv` become the sections of a new kernel `NAME`, and each other public function that
    has tiles, a kind and no caller is marked. Calls to functions of both kinds become sections too. The name of each
    reserved buffer gets its function's name in front, so that it stays unique once calls are inlined.
  }];
  let options = [Option<"keepsFunctions", "keep-functions", "bool", "false",
                        "Join no halves, and make public each function that nothing calls">];
}

def ExpandPipes : PTO_Pass<"expand-pipes", "Turn the pipes between cube and vector cores into moves and signals"> {
  let description = [{
    Pairs the two ends of each pipe, gives it signals, and places the reserved buffers. Each end counts its entries on
    the stack. A `pto.tclaim` stands beside each of the consumer's signals, so that the synchronisation orders the
    slot's readers with it. The `pto.reserve_buffer`s stay, each with a base, for the planner to keep clear of.
  }];
  let options = [Option<"explicitAddresses", "explicit-addresses", "bool", "false",
                        "Level 3: the source gives every reserved buffer its base">,
                 Option<"callsLibrary", "call-library", "bool", "false",
                        "Leave the signals and the moves to the vendor's tile library">];
}

def ExpandCommunication : PTO_Pass<"expand-communication", "Turn the ops between devices into tile moves and scalar accesses"> {
  let description = [{
    A transfer becomes a loop of `pto.tload` and `pto.tstore` through its staging tiles. A notification is an atomic
    update or an uncached store, and a wait polls with uncached loads.
  }];
  let options = [Option<"addBarriers", "add-barriers", "bool", "false",
                        "Order the moves with barriers, since no later pass will">,
                 Option<"callsLibrary", "call-library", "bool", "false",
                        "Leave the signals and syncall to the vendor's tile library">];
}

def BindMatrixOperands : PTO_Pass<"bind-matrix-operands", "Tie MX scales to their operand, and an accumulator to its result"> {
  let description = [{
    The cube finds MX scales beside the operand that they belong to, so a move of scales becomes a
    `pto.textract_scales` that names the operand. It also adds in place, so a result that starts where its accumulator
    ends takes over the accumulator's tile.
  }];
}

def NoteExtents : PTO_Pass<"note-extents", "Record how large each argument's views say its tensor is"> {
  let description = [{
    pto-insert-sync compares the arguments at run time, to see whether they overlap. A view is gone by then, and one
    that only scalar accesses stand beside is dead code, so the largest leaves a `pto.tensor_extent`.
  }];
}

def FlushScalarStores : PTO_Pass<"flush-scalar-stores", "Write back the data cache at the end of a tile-level kernel"> {
  let description = [{
    A runtime may start the next task as soon as a kernel returns, so a kernel that has tiles or views and stores
    scalars to GM ends by writing them back.
  }];
}
