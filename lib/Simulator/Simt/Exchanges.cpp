// Votes, shuffles and reductions among the active lanes of a warp.
#include "Simt/SimtUnit.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

#include <cmath>

namespace pto::sim {
namespace {

struct BoundExchange {
  SimtUnit::Combine combine;
  Element type;
  bool hasControl;
  uint8_t resultBytes;
};

void runExchange(Call call) {
  const auto &bound = call.data<BoundExchange>();
  if (SimtUnit *unit = SimtUnit::of(call))
    if (std::optional<uint64_t> result =
            unit->exchange(call, bound.combine, call.arg(0), bound.hasControl ? call.arg(1) : 0))
      *call.out<uint64_t>() = *result & llvm::maxUIntN(8 * bound.resultBytes);
}

void bindExchange(Binder &binder, SimtUnit::Combine combine, Element type = Element::U32) {
  binder.isControl();
  auto bytes = static_cast<uint8_t>(llvm::divideCeil(binder.call.getType()->getPrimitiveSizeInBits(), 8));
  binder.bind(runExchange,
              BoundExchange{combine, type, binder.argCount() > 1, std::clamp<uint8_t>(bytes, 1, 8)});
}

uint32_t ballotOf(const Exchange &meeting) {
  uint32_t ballot = 0;
  for (unsigned lane = 0; lane < warpLanes; ++lane)
    ballot |= (meeting.values[lane] & 1) << lane;
  return ballot;
}

enum class Shuffle : uint8_t { Index, Up, Down, Butterfly };

/// The control word has the lane or distance in bits 0-4, the group's last lane (for Up its first) in bits
/// 8-12, and the lane bits that number the groups in bits 16-20. A lane whose source is beyond that gets its
/// own value. An idle source gives whatever its register holds, which here is NaN in every float type.
template <Shuffle kind> void shuffleLanes(Exchange &meeting) {
  constexpr uint64_t junk = 0x7FD57FD57FD57FD5;
  for (int lane = 0; lane < static_cast<int>(warpLanes); ++lane) {
    auto field = [&](unsigned low) { return static_cast<int>(bitField(meeting.controls[lane], low, 5)); };
    int operand = field(0), groupBits = field(16), limit = (lane & groupBits) | (field(8) & ~groupBits);
    int source = kind == Shuffle::Index  ? (lane & groupBits) | (operand & ~groupBits)
                 : kind == Shuffle::Up   ? lane - operand
                 : kind == Shuffle::Down ? lane + operand
                                         : lane ^ operand;
    if (kind == Shuffle::Up ? source < limit : source > limit)
      source = lane;
    meeting.results[lane] = meeting.isActive(source) ? meeting.values[source] : junk;
  }
}

/// Neighbours are combined first, and then neighbouring pairs, with a rounding at each level.
template <auto combine> void reduceLanes(Exchange &meeting) {
  Element type = reinterpret_cast<const BoundExchange *>(meeting.instruction.data.data())->type;
  std::array<std::optional<uint64_t>, warpLanes> partial;
  for (unsigned lane = 0; lane < warpLanes; ++lane)
    if (meeting.isActive(lane))
      partial[lane] = meeting.values[lane];
  for (unsigned distance = 1; distance < warpLanes; distance *= 2)
    for (unsigned lane = 0; lane < warpLanes; lane += 2 * distance) {
      std::optional<uint64_t> &own = partial[lane], other = partial[lane + distance];
      if (other)
        own = own ? encode(type, combine(decode(type, *own), decode(type, *other))) : *other;
    }
  meeting.results.fill(partial[0].value_or(0));
}

bool isExchange(const llvm::Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::StringRef name = call ? call->getCalledOperand()->getName() : "";
  return name.consume_front("llvm.hivm.") &&
         llvm::is_contained({"vote", "shfl", "redux"}, name.split('.').first);
}

} // namespace

bool closesLoopWithExchange(const llvm::BasicBlock &latch) {
  const llvm::BasicBlock *exchanging = &latch;
  while (exchanging && llvm::none_of(*exchanging, isExchange))
    exchanging = exchanging->getPrevNode();
  for (const llvm::BasicBlock *earlier = exchanging; earlier; earlier = earlier->getPrevNode())
    if (llvm::is_contained(llvm::successors(&latch), earlier))
      return true;
  return false;
}

void addSimtExchanges(IntrinsicTable &table) {
  auto addVote = [&](llvm::StringRef name, SimtUnit::Combine combine) {
    table.add(name, "s:s", Pipe::V, [=](Binder &binder) { bindExchange(binder, combine); });
  };
  addVote("vote.ballot", [](Exchange &meeting) { meeting.results.fill(ballotOf(meeting)); });
  addVote("vote.all", [](Exchange &meeting) { meeting.results.fill(ballotOf(meeting) == meeting.active); });
  addVote("vote.any", [](Exchange &meeting) { meeting.results.fill(ballotOf(meeting) != 0); });
  addVote("vote.uni", [](Exchange &meeting) {
    meeting.results.fill(ballotOf(meeting) == 0 || ballotOf(meeting) == meeting.active);
  });

  auto addShuffle = [&](llvm::StringRef name, SimtUnit::Combine combine) {
    table.addFamily(name, "s:ss", Pipe::V, [=](Binder &binder) {
      if (binder.suffix.size() == 1 &&
          llvm::is_contained({"i32", "i64", "f16", "f32", "v2f16"}, binder.suffix[0]))
        bindExchange(binder, combine);
    });
  };
  addShuffle("shfl.idx", shuffleLanes<Shuffle::Index>);
  addShuffle("shfl.up", shuffleLanes<Shuffle::Up>);
  addShuffle("shfl.down", shuffleLanes<Shuffle::Down>);
  addShuffle("shfl.bfly", shuffleLanes<Shuffle::Butterfly>);

  auto addReduction = [&](llvm::StringRef name, SimtUnit::Combine combine) {
    table.addFamily(name, "s:s", Pipe::V, [=](Binder &binder) {
      std::optional<Element> type = binder.suffix.size() == 1 ? parseElement(binder.suffix[0]) : std::nullopt;
      if (type && llvm::is_contained({Element::S32, Element::U32, Element::F16, Element::F32}, *type))
        bindExchange(binder, combine, *type);
    });
  };
  addReduction("redux.add", reduceLanes<[](double a, double b) { return a + b; }>);
  addReduction("redux.max", reduceLanes<[](double a, double b) { return std::fmax(a, b); }>);
  addReduction("redux.min", reduceLanes<[](double a, double b) { return std::fmin(a, b); }>);
}

} // namespace pto::sim
