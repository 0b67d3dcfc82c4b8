// Orders one sequence at a time, the innermost first. A flag's set and wait always lie in the same sequence,
// so they meet on every path, and a loop or a branch counts as one step of the sequence that holds it.
#include "FindHandovers.h"

#include "IdLoad.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

namespace {

/// Work in the step at hand that is not yet known to follow the work numbered `number` on `from`.
struct Hazard {
  const Step *work;
  Pipe from;
  uint32_t number;
};

/// One hand-over that would order some hazards of the step at hand.
struct Need {
  Pipe from, to;
  unsigned sourceStep;
};

class SequenceOrder {
public:
  /// Without `load`, every hand-over is immediate.
  SequenceOrder(Kernel &kernel, Replay &replay, const Duty &duty, IdLoad *load)
      : kernel(kernel), replay(replay), duty(duty), load(load), history(duty) {
    replay.startAfresh();
  }

  /// Replays `sequence`, and orders each step after the work that `conflicts` with it. With `distance` 0 that
  /// is earlier work of this same run. Otherwise it is work of the first run, that many trips ago.
  void order(Sequence &sequence, unsigned distance, History::Conflicts conflicts) {
    for (unsigned index = 0; index < sequence.steps.size(); ++index) {
      replay.cross(sequence.gaps[index]);
      const Step &step = sequence.steps[index];
      Replay::Snapshot entry = replay.save(step);
      SmallVector<std::pair<const Step *, uint32_t>, 1> works;
      SmallVector<Need> needs = findNeeds(step, conflicts, works);
      if (!needs.empty()) {
        dropImplied(needs, step, entry);
        replay.restore(entry);
        // Barriers and other immediate hand-overs come after the waits, and so pass on what those bring.
        SmallVector<Need> immediate;
        for (const Need &need : needs)
          if (isImmediate(need) ||
              !(distance ? addCarried(sequence, index, need, distance) : addForward(sequence, index, need)))
            immediate.push_back(need);
        for (const Need &need : immediate) {
          sequence.gaps[index].immediate.push_back(&create(need));
          replay.deliver(replay.tokenOf(need.from), need.to);
        }
        replay.run(step, [](const Step &, uint32_t, const Clock &) {});
      }
      if (!distance)
        remember(index, works);
    }
    replay.cross(sequence.gaps.back());
  }

  /// Whether the work that `conflicts` would be in order if each flag's wait met the latest set, and the work
  /// were only one trip apart. It changes nothing.
  bool holdsForNextTrip(const Sequence &sequence, History::Conflicts conflicts) {
    for (unsigned index = 0; index < sequence.steps.size(); ++index) {
      replay.cross(sequence.gaps[index]);
      SmallVector<std::pair<const Step *, uint32_t>, 1> works;
      if (!findNeeds(sequence.steps[index], conflicts, works).empty())
        return false;
    }
    return true;
  }

  /// The flags that go round the loop.
  ArrayRef<Handover *> getCarried() const { return carried; }

private:
  bool isImmediate(const Need &need) const { return !load || need.from == need.to; }

  SmallVector<Need> findNeeds(const Step &step, History::Conflicts conflicts,
                              SmallVectorImpl<std::pair<const Step *, uint32_t>> &works) {
    hazards.clear();
    SmallVector<Need> needs;
    replay.run(step, [&](const Step &work, uint32_t number, const Clock &known) {
      works.emplace_back(&work, number);
      for (Pipe from : allPipes) {
        if (from == work.pipe && !kernel.reorders(from))
          continue;
        std::optional<History::Source> source = history.findLast(from, work, known[from], conflicts);
        if (!source)
          continue;
        hazards.push_back({&work, from, source->number});
        auto *same =
            llvm::find_if(needs, [&](const Need &need) { return need.from == from && need.to == work.pipe; });
        if (same == needs.end())
          needs.push_back({from, work.pipe, source->step});
        else
          same->sourceStep = std::max(same->sourceStep, source->step);
      }
    });
    return needs;
  }

  /// Order is transitive, so one flag often does for several. Barriers hold up a pipe's own work, so they are
  /// the first to go, and then the flags that carry the oldest news.
  void dropImplied(SmallVector<Need> &needs, const Step &step, const Replay::Snapshot &entry) {
    llvm::sort(needs, [](const Need &left, const Need &right) {
      return std::tuple(left.from != left.to, left.sourceStep, left.from, left.to) <
             std::tuple(right.from != right.to, right.sourceStep, right.from, right.to);
    });
    for (unsigned index = 0; index < needs.size() && needs.size() > 1;) {
      SmallVector<Need> fewer = needs;
      fewer.erase(fewer.begin() + index);
      replay.restore(entry);
      if (suffices(fewer, step))
        needs = fewer;
      else
        ++index;
    }
  }

  bool suffices(ArrayRef<Need> needs, const Step &step) {
    // One hand-over must not count on another that may end up after it, so all tokens are taken first.
    SmallVector<Clock, 4> tokens;
    for (const Need &need : needs)
      tokens.push_back(isImmediate(need) ? replay.tokenOf(need.from)
                                         : tokenAt(need.from, need.sourceStep + 1));
    for (auto [need, token] : llvm::zip_equal(needs, tokens))
      replay.deliver(token, need.to);
    ArrayRef<Hazard> left = hazards;
    replay.run(step, [&](const Step &work, uint32_t, const Clock &known) {
      while (!left.empty() && left.front().work == &work &&
             left.front().number < known[left.front().from].frontier())
        left = left.drop_front();
    });
    return left.empty();
  }

  void remember(unsigned index, ArrayRef<std::pair<const Step *, uint32_t>> works) {
    for (auto [work, number] : works) {
      history.add(*work, {number, index});
      auto &list = tokensAfter[work->pipe];
      if (list.empty() || list.back().first != index)
        list.emplace_back(index, replay.tokenOf(work->pipe));
    }
  }

  /// At least what a set in `gap` passed on in the first run. `pipe` must have work before the gap.
  const Clock &tokenAt(Pipe pipe, unsigned gap) const {
    return std::prev(
               llvm::partition_point(tokensAfter[pipe], [&](const auto &entry) { return entry.first < gap; }))
        ->second;
  }

  Handover &create(const Need &need) {
    Handover &handover = kernel.handovers.emplace_back();
    handover.from = need.from;
    handover.to = need.to;
    handover.isGuarded = duty.isForOverlappingArguments;
    return handover;
  }

  void place(Sequence &sequence, Handover &flag, unsigned setGap, unsigned waitGap) {
    flag.setGap = setGap;
    flag.waitGap = waitGap;
    sequence.gaps[setGap].sets.push_back(&flag);
    sequence.gaps[waitGap].waits.push_back(&flag);
    flag.tokens.assign(std::max(flag.distance, 1U), tokenAt(flag.from, setGap));
    replay.deliver(flag.tokens.front(), flag.to);
  }

  /// Short of ids, the set comes later, and so stands for the flags that would have followed it.
  bool addForward(Sequence &sequence, unsigned index, const Need &need) {
    std::optional<unsigned> setGap = load->takeUpTo(need.from, need.to, need.sourceStep + 1, index);
    if (setGap)
      place(sequence, create(need), *setGap, index);
    return setGap.has_value();
  }

  /// A flag among the vector unit's tile ops keeps them from sharing a scope. So one that only frees a buffer
  /// for a later trip waits for the end of their run, if the unit has enough else to do while that buffer is
  /// filled.
  static unsigned afterFusableRun(const Sequence &sequence, unsigned gap, unsigned distance) {
    auto isFusable = [](const Step &step) { return step.isTileOp && step.pipe == Pipe::V; };
    auto isInsideRun = [&](unsigned at) {
      const Gap &here = sequence.gaps[at];
      auto touchesV = [](const Handover *flag) { return flag->from == Pipe::V || flag->to == Pipe::V; };
      return at > 0 && at < sequence.steps.size() && isFusable(sequence.steps[at - 1]) &&
             isFusable(sequence.steps[at]) && here.immediate.empty() && llvm::none_of(here.sets, touchesV) &&
             llvm::none_of(here.waits, touchesV);
    };
    unsigned begin = gap - 1, end = gap;
    while (isInsideRun(end))
      ++end;
    while (isInsideRun(begin))
      --begin;
    return end > gap && (distance > 1 || llvm::count_if(sequence.steps, isFusable) >= 2 * (end - begin))
               ? end
               : gap;
  }

  bool addCarried(Sequence &sequence, unsigned index, const Need &need, unsigned distance) {
    // The wait has to come before the set, or the flag would be set twice.
    unsigned setGap = afterFusableRun(sequence, need.sourceStep + 1, distance),
             waitGap = std::min(index, need.sourceStep);
    if (unsigned ids = load->takeThroughout(need.from, need.to, distance)) {
      Handover &flag = create(need);
      flag.distance = ids;
      place(sequence, flag, setGap, waitGap);
      carried.push_back(&flag);
      return true;
    }
    // Out of ids, the closest flag widens to cover this hazard too.
    for (Handover *flag : llvm::reverse(carried)) {
      if (flag->from != need.from || flag->to != need.to)
        continue;
      llvm::erase(sequence.gaps[flag->setGap].sets, flag);
      llvm::erase(sequence.gaps[flag->waitGap].waits, flag);
      place(sequence, *flag, std::max(setGap, flag->setGap), std::min(waitGap, flag->waitGap));
      return true;
    }
    return false;
  }

  Kernel &kernel;
  Replay &replay;
  const Duty &duty;
  IdLoad *load;
  History history;
  SmallVector<Hazard> hazards;
  /// For each step with work on a pipe, what a set just after it passed on in the first run.
  ByPipe<std::vector<std::pair<unsigned, Clock>>> tokensAfter;
  Handovers carried;
};

class Finder {
public:
  Finder(Kernel &kernel, Replay &replay, const Duty &duty) : kernel(kernel), replay(replay), duty(duty) {}

  /// `loop` is set if `step` is all that its trips do, so that its body repeats as the loop's does.
  void orderInside(Step &step, scf::ForOp loop) {
    if (step.kind == Step::Kind::For)
      loop = cast<scf::ForOp>(step.op);
    else if (step.bodies.size() != 1)
      loop = nullptr;
    for (Sequence &body : step.bodies) {
      auto isBusy = [](const Step &inner) { return inner.kind != Step::Kind::Work || inner.pipe != Pipe::S; };
      bool isAlone = llvm::count_if(body.steps, isBusy) == 1;
      for (Step &inner : body.steps)
        orderInside(inner, isAlone ? loop : nullptr);
      orderBody(body, step, loop);
    }
    if (step.kind == Step::Kind::While)
      orderAcrossRegions(step);
  }

private:
  void orderBody(Sequence &body, Step &owner, scf::ForOp loop) {
    std::optional<IdLoad> load;
    if (!duty.isForOverlappingArguments)
      load.emplace(body, owner, owner.bodies.size() == 1, kernel.source);
    SequenceOrder order(kernel, replay, duty, load ? &*load : nullptr);
    order.order(body, 0,
                [&](const Access &earlier, const Access &later) { return mayOverlap(earlier, later); });

    // A branch may be skipped in some trips, so it cannot count them, and leaves greater distances to its
    // loop.
    bool countsTrips = owner.op == loop.getOperation();
    bool reachesFurther = loop && kernel.analysis.scalars().tripsOf(loop).greatest > 1;
    for (unsigned distance = 1; std::exchange(reachesFurther, false); ++distance) {
      order.order(body, distance, [&](const Access &earlier, const Access &later) {
        if (keepTurnsAcrossRuns(earlier, later, loop))
          return false;
        unsigned due = hazardDistance(earlier, later, loop, kernel.analysis.scalars()).value_or(0);
        reachesFurther |= countsTrips && due > distance;
        return due == distance;
      });
    }
    // Which of several ids a trip uses depends on its number, so those are usually primed round their own
    // loop.
    bool keepsTurns = countsTrips && ordersTurnsAcrossRuns(body, loop, order.getCarried());
    if (keepsTurns)
      loopsThatKeepTurns.insert(loop);
    for (Handover *flag : order.getCarried())
      (flag->distance > 1 && !keepsTurns ? owner.primed : owner.lent).push_back(flag);
    if (load)
      load->finish();
  }

  /// Whether both use one of two buffers, and the same one just if their trips of `loop` are both even or
  /// both odd.
  bool takeTurns(const Access &earlier, const Access &later, scf::ForOp loop) const {
    ScalarAnalysis &scalars = kernel.analysis.scalars();
    auto pitchOf = [&](const Access &access) -> int64_t {
      ArrayRef<Affine::Term> terms = access.start.terms;
      return terms.size() == 1 && scalars.cycleOf(terms[0].value, loop) == SmallVector<int64_t>{0, 1}
                 ? terms[0].factor
                 : 0;
    };
    int64_t pitch = pitchOf(earlier);
    Interval both = earlier.bytes.hull(later.bytes);
    return pitch > 0 && pitchOf(later) == pitch && both.isBounded() &&
           both.greatest - both.least < 2 * pitch && hazardDistance(earlier, later, loop, scalars) == 2;
  }

  /// A buffer and an id that both go by the parity of the trip stay paired from one run of a loop to the
  /// next. Such a loop need not drain at its end, so the first load of the next run starts beside the last
  /// work of this one. After an odd number of trips, two trips in a row use the same buffer, so the order
  /// must hold for that too.
  bool ordersTurnsAcrossRuns(Sequence &body, scf::ForOp loop, ArrayRef<Handover *> carried) {
    auto hasTwoIds = [](const Handover *flag) { return flag->distance == 2; };
    if (!loop->getParentOfType<scf::ForOp>() || llvm::none_of(carried, hasTwoIds) ||
        llvm::any_of(carried, [](const Handover *flag) { return flag->distance > 2; }))
      return false;
    SequenceOrder trial(kernel, replay, duty, nullptr);
    trial.order(body, 0, [](const Access &, const Access &) { return false; });
    for (Handover *flag : carried)
      flag->tokens.front() = flag->tokens.back();
    return trial.holdsForNextTrip(
        body, [&](const Access &earlier, const Access &later) { return takeTurns(earlier, later, loop); });
  }

  /// Whether a loop inside `outer` orders the two by itself, however many trips of `outer` lie between them.
  bool keepTurnsAcrossRuns(const Access &earlier, const Access &later, Operation *outer) const {
    if (loopsThatKeepTurns.empty())
      return false;
    for (Operation *inner = earlier.op->getParentOp(); inner != outer; inner = inner->getParentOp())
      if (loopsThatKeepTurns.contains(inner) && inner->isAncestor(later.op) &&
          takeTurns(earlier, later, cast<scf::ForOp>(inner)))
        return true;
    return false;
  }

  /// The two regions of a while loop do not run equally often, so no flag leads from one to the other.
  void orderAcrossRegions(Step &loop) {
    for (Sequence &first : loop.bodies) {
      SequenceOrder order(kernel, replay, duty, nullptr);
      Sequence &second = &first == &loop.bodies.front() ? loop.bodies.back() : loop.bodies.front();
      order.order(first, 0, [](const Access &, const Access &) { return false; });
      for (Sequence *next : {&second, &first})
        order.order(*next, 1, [&](const Access &earlier, const Access &later) {
          return mayOverlap(earlier, later, loop.op);
        });
    }
  }

  Kernel &kernel;
  Replay &replay;
  const Duty &duty;
  DenseSet<Operation *> loopsThatKeepTurns;
};

} // namespace

void pto::sync::findHandovers(Kernel &kernel, Replay &replay, const Duty &duty) {
  Finder(kernel, replay, duty).orderInside(kernel.root, nullptr);
  llvm::append_range(kernel.root.primed, std::exchange(kernel.root.lent, {}));
}
