// The passes that steer around the faults of the vendor's compiler.
include "pto/Transforms/PassBase.td"

def AvoidFaults : PTO_Pass<"avoid-faults", "Steer around the known faults of Bisheng and the device"> {
  let description = [{
    Each rewrite replaces code that is right, but that Bisheng refuses or the device gets wrong, with code that works.
    For example, a `vsldb` beside dense loads takes its post-update form, and scalar float arithmetic moves out of a
    scope.
  }];
}

def ProtectVciBase : PTO_Pass<"protect-vci-base", "Keep a vci's base from reading as 0, as an immediate or a run-time value may"> {
  let description = [{
    Bisheng encodes a constant base as 0, and finds constants by running its own optimiser on our output. This hides
    the base from it, or adds the base to `vci(0)`. It must run after all of our own folding.
  }];
  let options = [Option<"strategy", "strategy", "::pto::VciBase", "::pto::VciBase::ScalarRegister",
                        "How a base reaches the instruction", "::pto::vciBaseValues()">];
}

def NarrowLoopCounters : PTO_Pass<"narrow-loop-counters", "Count vector loops in 16 bits where the bounds provably fit"> {
  let description = [{
    The vector unit has hardware loops, whose counters have 16 bits. A loop in a scope gets an i16 counter if its
    bounds, and its counter's last value, are known to fit. Any loop whose counter would wrap after its last trip gets
    a wider one.
  }];
}
