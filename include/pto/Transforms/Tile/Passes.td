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
