#include "Replay.h"

using namespace pto;
using namespace pto::sync;

void Replay::startAfresh() { deliver(tokenOf(Pipe::All), Pipe::All); }

Clock Replay::tokenOf(Pipe pipe) const {
  Clock token = pipe == Pipe::All ? Clock{} : state.known[pipe];
  for (Pipe other : allPipes)
    if (pipe == other || pipe == Pipe::All)
      token[other].add(0, state.issued[other]);
  return token;
}

/// The scalar pipe issues every instruction, so when it waits they all do.
void Replay::deliver(const Clock &token, Pipe pipe) {
  if (pipe != Pipe::S && pipe != Pipe::All)
    return unite(state.known[pipe], token);
  for (Clock &known : state.known)
    unite(known, token);
}

void Replay::set(Channel &channel, Pipe pipe) {
  channel.tokens.erase(channel.tokens.begin());
  channel.tokens.push_back(tokenOf(pipe));
}

void Replay::cross(const Gap &gap) {
  for (Handover *flag : gap.sets)
    set(*flag, flag->from);
  for (Handover *flag : gap.waits)
    deliver(flag->tokens.front(), flag->to);
  for (Handover *handover : gap.immediate)
    deliver(tokenOf(handover->from), handover->to);
}

void Replay::obey(const Step &order) {
  const Ordering &ordering = order.ordering;
  if (ordering.kind == Ordering::Kind::Barrier)
    deliver(tokenOf(ordering.from), ordering.to);
  else if (!order.channel)
    return;
  else if (ordering.kind == Ordering::Kind::SetFlag || ordering.kind == Ordering::Kind::Release)
    set(*order.channel, ordering.from);
  else
    deliver(order.channel->tokens.front(), ordering.to);
}

void Replay::run(const Sequence &sequence, Visitor visit) {
  for (auto [gap, step] : llvm::zip(sequence.gaps, sequence.steps)) {
    cross(gap);
    run(step, visit);
  }
  cross(sequence.gaps.back());
}

void Replay::run(const Step &step, Visitor visit) {
  if (step.kind == Step::Kind::Work)
    return visit(step, state.issued[step.pipe]++, state.known[step.pipe]);
  if (step.kind == Step::Kind::Order)
    return obey(step);

  for (Handover *flag : step.primed)
    flag->tokens.assign(flag->distance, tokenOf(flag->from));
  llvm::ArrayRef<Sequence> bodies = step.bodies;
  if (step.kind == Step::Kind::While) {
    run(bodies.front(), visit);
    runOneOf(step, bodies.drop_front(), true, visit);
  } else {
    runOneOf(step, bodies, step.maySkip, visit);
  }
  for (Handover *flag : step.primed)
    deliver(flag->tokens.back(), flag->to);
}

Replay::Snapshot Replay::save(const Step &step) const {
  Snapshot snapshot{state};
  for (Channel *channel : step.sourceChannels)
    snapshot.channels.emplace_back(channel, *channel);
  for (Channel *channel : llvm::concat<Handover *const>(step.primed, step.lent))
    snapshot.channels.emplace_back(channel, *channel);
  return snapshot;
}

void Replay::restore(const Snapshot &snapshot) {
  state = snapshot.state;
  for (const auto &[channel, saved] : snapshot.channels)
    *channel = saved;
}

static llvm::SmallVector<Clock *> clocksIn(Replay::Snapshot &snapshot) {
  llvm::SmallVector<Clock *> clocks;
  for (Clock &known : snapshot.state.known)
    clocks.push_back(&known);
  for (auto &[channel, saved] : snapshot.channels)
    for (Clock &token : saved.tokens)
      clocks.push_back(&token);
  return clocks;
}

/// Work on a path that was not taken is as good as over.
static void skipTo(Replay::Snapshot &snapshot, const ByPipe<uint32_t> &issued) {
  for (Clock *clock : clocksIn(snapshot))
    for (Pipe pipe : allPipes)
      (*clock)[pipe].add(snapshot.state.issued[pipe], issued[pipe]);
  snapshot.state.issued = issued;
}

void Replay::runOneOf(const Step &step, llvm::ArrayRef<Sequence> bodies, bool maySkip, Visitor visit) {
  if (bodies.size() == 1 && !maySkip)
    return run(bodies.front(), visit);
  Snapshot entry = save(step);
  std::optional<Snapshot> common;
  if (maySkip)
    common = entry;
  for (const Sequence &body : bodies) {
    skipTo(entry, state.issued);
    restore(entry);
    run(body, visit);
    Snapshot exit = save(step);
    if (common) {
      skipTo(*common, state.issued);
      for (auto [clock, other] : llvm::zip_equal(clocksIn(exit), clocksIn(*common)))
        for (Pipe pipe : allPipes)
          (*clock)[pipe].intersect((*other)[pipe]);
    }
    common = std::move(exit);
  }
  if (common)
    restore(*common);
}
