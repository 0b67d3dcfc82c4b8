// The passes that steer around the faults of the vendor's compiler.
include "pto/Transforms/PassBase.td"

def AvoidFaults : PTO_Pass<"avoid-faults", "Steer around the known faults of Bisheng and the device">;

def ProtectVciBase : PTO_Pass<"protect-vci-base", "Keep a vci's base from becoming an immediate, which reads as 0"> {
  let options = [Option<"strategy", "strategy", "::pto::VciBase", "::pto::VciBase::ScalarRegister",
                        "How a base reaches the instruction", "::pto::vciBaseValues()">];
}

def NarrowLoopCounters : PTO_Pass<"narrow-loop-counters", "Count vector loops in 16 bits where the bounds provably fit">;
