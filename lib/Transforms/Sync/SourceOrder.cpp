// The order that a kernel's author has already written.
#include "Steps.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

namespace {

class SourceReader {
public:
  explicit SourceReader(Kernel &kernel) : kernel(kernel), source(kernel.source) {}

  void run() {
    read(kernel.root);
    for (Pipe from : lockPipes)
      for (Pipe to : lockPipes)
        leads[from][to] = true;
    // The other core may hand order back, and its part is not at hand.
    for (Pipe from : source.isEmpty ? ArrayRef<Pipe>() : signalling.getArrayRef())
      for (Pipe to : awaiting)
        leads[from][to] = isHidden = true;
    if (!isHidden)
      return;
    for (Pipe through : allPipes)
      for (Pipe from : allPipes)
        for (Pipe to : allPipes)
          leads[from][to] |= leads[from][through] && (leads[through][to] || through == Pipe::S);
    source.hasHiddenPath = leads;
  }

private:
  void read(Step &step) {
    if (step.kind == Step::Kind::Order)
      return readOrder(step);
    if (step.kind == Step::Kind::Work && step.op->hasAttr("unit_flag")) {
      // The matrix unit and the fixpipe then hand over each box of a result by themselves.
      leads[Pipe::M][Pipe::FIX] = leads[Pipe::FIX][Pipe::M] = isHidden = true;
      source.isEmpty = false;
    }
    SetVector<Channel *> channels;
    for (Sequence &body : step.bodies) {
      DenseMap<Channel *, int> balance;
      for (Step &inner : body.steps) {
        read(inner);
        channels.insert(inner.sourceChannels.begin(), inner.sourceChannels.end());
        if (inner.channel)
          balance[inner.channel] +=
              llvm::is_contained({Ordering::Kind::SetFlag, Ordering::Kind::Release}, inner.ordering.kind)
                  ? 1
                  : -1;
      }
      // As in `if (i > 0) wait`, whose set is under another condition.
      if (isa<scf::IfOp>(step.op))
        isHidden |= llvm::any_of(balance, [](auto entry) { return entry.second != 0; });
    }
    step.sourceChannels.assign(channels.begin(), channels.end());
  }

  void readOrder(Step &step) {
    using Kind = Ordering::Kind;
    const Ordering &ordering = step.ordering;
    if (ordering.kind == Kind::SignalCore || ordering.kind == Kind::AwaitCore)
      for (Pipe pipe : allPipes)
        if (pipe == ordering.from || ordering.from == Pipe::All)
          (ordering.kind == Kind::SignalCore ? signalling : awaiting).insert(pipe);
    bool isFlag = ordering.kind == Kind::SetFlag || ordering.kind == Kind::WaitFlag;
    if ((!isFlag && ordering.kind != Kind::Acquire && ordering.kind != Kind::Release) ||
        ordering.from == Pipe::All || ordering.to == Pipe::All)
      return;
    source.isEmpty = false;

    int64_t count = isFlag ? chip::eventIds : chip::bufferLocks;
    Interval ids = ordering.id ? Interval{*ordering.id, *ordering.id}
                               : kernel.analysis.scalars().rangeOf(ordering.runTimeId);
    uint32_t taken = 0;
    for (int64_t id = 0; id < count; ++id)
      taken |= static_cast<uint32_t>(ids.least <= id && id <= ids.greatest) << id;
    if (isFlag) {
      source.flagIds[ordering.from][ordering.to] |= taken;
      leads[ordering.from][ordering.to] = true;
    } else {
      source.lockIds |= taken;
      lockPipes.insert(ordering.from);
    }

    // In mode 1 a lock does not make its pipe wait.
    auto mode = step.op->getAttrOfType<IntegerAttr>("mode");
    if (ids.least != ids.greatest || (mode && mode.getInt())) {
      isHidden = true;
      return;
    }
    auto id = static_cast<uint32_t>(ids.least);
    step.channel = &kernel.sourceChannels[isFlag ? std::tuple(ordering.from, ordering.to, id)
                                                 : std::tuple(Pipe::All, Pipe::All, id)];
    step.sourceChannels.push_back(step.channel);
  }

  Kernel &kernel;
  SourceOrder &source;
  ByPipe<ByPipe<bool>> leads{};
  llvm::SmallSetVector<Pipe, pipeCount> lockPipes, signalling, awaiting;
  bool isHidden = false;
};

} // namespace

void pto::sync::readSourceOrder(Kernel &kernel) { SourceReader(kernel).run(); }
