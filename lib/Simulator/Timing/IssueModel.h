// The cycles of a vector scope, from the order in which its instructions run.
//
// The unit issues out of order, oldest first, so an instruction hardly depends on younger ones. The model
// therefore takes each instruction once, in program order, and books the first cycle that suits it in a
// calendar of the ports.
#pragma once

#include "Code.h"
#include "Timing/Chains.h"
#include "Timing/RegisterFile.h"
#include "pto/Target/VectorUnit.h"
#include "llvm/ADT/SmallVector.h"

namespace pto::sim {

struct VectorOperation {
  struct Result {
    Slot slot;
    /// Masks and alignment state are renamed too, but not to vector registers.
    bool isVector, isMask;
  };
  vector_unit::Timing timing;
  uint32_t site = 0;
  llvm::SmallVector<Slot, 4> operands;
  llvm::SmallVector<Result, 2> results;
};

/// Up to four instructions share a cycle, so costs are counted in twelfths of one.
constexpr uint64_t sharesPerCycle = 12;

struct ScopeCost {
  enum Resource : uint8_t {
    ComputePorts,
    FirstPort,
    Sfus,
    MemoryPorts,
    StorePort,
    BankConflicts,
    ScalarArithmetic,
    Barriers,
    Spills,
    ControlFlow,
    StartAndDrain,
    ResourceCount
  };
  uint64_t runs = 0, cycles = 0, instructions = 0;
  /// The time that each would need if nothing else held it up, in shares.
  std::array<uint64_t, ResourceCount> demand{};
  /// Of any one run, in a profile.
  std::vector<Chains::Step> longestChain;
  uint64_t chainCycles = 0;
};

class IssueModel {
public:
  /// Unless it is empty, `sharesBySite` gets the cycles between the start and the drain of each scope.
  explicit IssueModel(llvm::MutableArrayRef<uint64_t> sharesBySite) : sharesBySite(sharesBySite) {}

  void beginScope();
  /// `bankCycles` is how long the banks of UB take for it, if it is an access that is not contiguous.
  void issue(const VectorOperation &operation, unsigned bankCycles);
  void issueScalar();
  void enterLoop();
  void repeatLoop() { endDecodeCycle(); }
  void leaveLoop() { stallDecoder(vector_unit::loopExitCycles); }
  void branch() { stallDecoder(vector_unit::branchCycles); }
  /// Later loads and stores wait until the earlier ones are done.
  void memoryBarrier() { waitForAccesses(ScopeCost::Barriers); }
  /// A value goes on under another name, as at a phi.
  void rename(Slot to, Slot from);
  /// Adds the scope to `total`, and returns its cycles.
  uint64_t endScope(ScopeCost &total);

private:
  using Time = uint64_t;

  struct Value {
    const VectorOperation *producer = nullptr;
    Time start = 0;
    /// When its register is free again, unless a later instruction reads it.
    Time heldUntil = 0;
    /// When it was last written or read, counting instructions.
    uint64_t lastUse = 0;
    bool isVector = false, isMask = false, isOnStack = false;
    Chains::Link link = 0;
  };
  struct Port {
    bool starts, writesBack;
    std::array<bool, 2> isUnitBusy;
    uint8_t inFlight;
  };
  struct Cycle {
    std::array<Port, vector_unit::computePorts> ports;
    std::array<bool, vector_unit::memoryPorts> isMemoryPortBusy;
    bool hasStore;
    uint8_t freedEntries, startCount;
    uint16_t freedRegisters;
  };
  struct Start {
    uint32_t site;
    unsigned forwarding;
  };
  using Starts = std::array<Start, vector_unit::computePorts + vector_unit::memoryPorts>;
  /// Longer than a full queue of the slowest dependent instructions takes.
  static constexpr Time calendarCycles = 2048;

  Cycle &at(Time time) { return calendar[time % calendarCycles]; }
  Value &valueIn(Slot slot);
  void tick();
  void chargeCycle();
  void decode(const VectorOperation &operation);
  void waitForAccesses(ScopeCost::Resource cause);
  void endDecodeCycle();
  void stallDecoder(unsigned cycles);
  void bringToRegister(Value &value, uint32_t site);
  /// These return the start.
  Time run(const VectorOperation &operation, const vector_unit::Timing &timing, Time ready, uint32_t site);
  Time book(const VectorOperation &operation, const vector_unit::Timing &timing, Time ready);
  Time bookCompute(const vector_unit::Timing &timing, Time ready);
  Time bookMemory(const vector_unit::Timing &timing, Time ready, bool needsBothPorts);
  void hold(Value &value, Time until);
  void countDemand(const vector_unit::Timing &timing);

  std::vector<Cycle> calendar{calendarCycles};
  /// By slot. Time runs on from scope to scope, so what an earlier scope left here is long ready.
  std::vector<Value> values;
  /// The last search for a port of some instructions. Cycles only fill up, so those it passed are still
  /// taken.
  struct Search {
    const VectorOperation *operation = nullptr;
    Time from = 0, to = 0;
    unsigned interval = 0;
  };
  std::array<Search, 64> searches;
  /// The cycle that the decoder is in.
  Time now = 0;
  Time begin = 0, lastStart = 0, lastDone = 0, lastMemoryDone = 0, fence = 0;
  unsigned decodedNow = 0, usedEntries = 0, usedRegisters = 0;
  bool hasDecodedScalar = false, hasJustEnteredLoop = false;
  /// When the last instruction starts, if it is a load that has no partner yet.
  std::optional<Time> loneLoad;
  uint64_t position = 0;
  RegisterFile<vector_unit::vectorRegisters> vectors;
  RegisterFile<vector_unit::predicateRegisters> masks;
  ScopeCost cost;

  llvm::MutableArrayRef<uint64_t> sharesBySite;
  std::vector<Starts> starts{sharesBySite.empty() ? 0 : calendarCycles};
  Chains chains;
  /// Of the instructions that have started, the site of the one whose result comes last.
  std::optional<uint32_t> awaited;
  Time awaitedUntil = 0;
};

} // namespace pto::sim
