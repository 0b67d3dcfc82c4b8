// Sorting of (score, index) records in UB, highest score first. Ties keep their order.
#include "Vector/Lanes.h"

#include <algorithm>

namespace pto::sim {
namespace {

struct Proposal {
  uint32_t score, index;
};

/// NaN sorts above everything.
template <typename T> bool scoresHigher(const Proposal &first, const Proposal &second) {
  float a = valueOf<T>(first.score), b = valueOf<T>(second.score);
  return a > b || (__builtin_isnan(a) && !__builtin_isnan(b));
}

void checkRepeats(const Call &call, uint64_t repeats) {
  if (repeats == 0)
    call.report("bad-operand",
                "this sort has 0 repeats in its field of 8 bits, and the A5 may run it all the same");
}

template <typename T> void sortGroups(Call call) {
  checkRepeats(call, bitField(call.arg(3), 56, 8));
  constexpr unsigned groupSize = 32;
  Address to{Space::UB, call.arg(0)}, scoresAt{Space::UB, call.arg(1)}, indicesAt{Space::UB, call.arg(2)};
  for (Address address : {to, scoresAt, indicesAt})
    call.checkAlignment(address, blockBytes);
  for (uint64_t group = 0; group < bitField(call.arg(3), 56, 8); ++group) {
    Bits<T> scores[groupSize];
    uint32_t indices[groupSize];
    Proposal sorted[groupSize];
    call.read(scoresAt + group * sizeof scores, scores, sizeof scores);
    call.read(indicesAt + group * sizeof indices, indices, sizeof indices);
    for (unsigned at = 0; at < groupSize; ++at) {
      sorted[at] = {scores[at], indices[at]};
      std::rotate(std::upper_bound(sorted, sorted + at, sorted[at], scoresHigher<T>), sorted + at,
                  sorted + at + 1);
    }
    call.write(to + group * sizeof sorted, sorted, sizeof sorted);
  }
}

constexpr unsigned listCount = 4;

/// Operand 1 holds four addresses and operand 2 four lengths, all in records. Operand 3 has the repeats, the
/// lists in use, and whether to stop when a list runs out.
struct Merge {
  explicit Merge(const Call &call)
      : repeats(bitField(call.arg(3), 0, 8)), listsInUse(bitField(call.arg(3), 8, listCount)),
        stopsEarly(bitField(call.arg(3), 12, 1)), destination(call.arg(0) / sizeof(Proposal)) {
    for (unsigned list = 0; list < listCount; ++list) {
      starts[list] = bitField(call.arg(1), 16 * list, 16);
      lengths[list] = bitField(listsInUse, list, 1) * bitField(call.arg(2), 16 * list, 16);
      total += lengths[list];
    }
  }

  /// Why the hardware does not define this merge; empty if it does.
  llvm::StringRef flaw() const {
    constexpr uint64_t longestList = 4095;
    if (!llvm::is_contained({0b11U, 0b111U, 0b1111U}, listsInUse))
      return "must use its first two, three or four lists";
    for (unsigned list = 0; list < listCount; ++list) {
      if (lengths[list] > longestList)
        return "takes lists of at most 4,095 records";
      if (repeats > 1 &&
          (stopsEarly || lengths[list] != lengths[0] || starts[list] != starts[0] + list * lengths[0]))
        return "repeats only on four lists of one length that lie back to back, and cannot then stop early";
      uint64_t end = starts[list] + (repeats - 1) * total + lengths[list];
      if (repeats && lengths[list] && starts[list] < destination + repeats * total && destination < end)
        return "cannot write over its own lists";
    }
    return {};
  }

  uint64_t repeats;
  unsigned listsInUse;
  bool stopsEarly;
  uint64_t destination, total = 0;
  std::array<uint64_t, listCount> starts{}, lengths{};
};

template <typename T> void mergeLists(Call call) {
  Merge merge(call);
  checkRepeats(call, merge.repeats);
  if (llvm::StringRef flaw = merge.flaw(); !flaw.empty())
    call.report("bad-operand", "vmrgsort4 " + flaw);
  Address to{Space::UB, call.arg(0)};
  call.checkAlignment(to, blockBytes);
  uint64_t total = merge.total;
  std::array<std::vector<Proposal>, listCount> lists;
  for (uint64_t repeat = 0; repeat < merge.repeats && call.charge(static_cast<int64_t>(total / 8));
       ++repeat) {
    for (unsigned list = 0; list < listCount; ++list) {
      lists[list].resize(merge.lengths[list]);
      call.read({Space::UB, (merge.starts[list] + repeat * total) * sizeof(Proposal)}, lists[list].data(),
                lists[list].size() * sizeof(Proposal));
    }
    std::array<size_t, listCount> taken{};
    std::vector<Proposal> merged;
    while (merged.size() < total) {
      unsigned best = listCount;
      for (unsigned list = 0; list < listCount; ++list)
        if (taken[list] < lists[list].size() &&
            (best == listCount || scoresHigher<T>(lists[list][taken[list]], lists[best][taken[best]])))
          best = list;
      merged.push_back(lists[best][taken[best]++]);
      if (merge.stopsEarly && taken[best] == lists[best].size())
        break;
    }
    call.write(to + repeat * total * sizeof(Proposal), merged.data(), merged.size() * sizeof(Proposal));
    call.registers().mergeSortCounts =
        merge.stopsEarly ? taken[0] | taken[1] << 16 | taken[2] << 32 | taken[3] << 48 : 0;
  }
}

} // namespace

void addSorts(IntrinsicTable &table) {
  auto add = [&](llvm::StringRef name, llvm::StringRef signature, Handler handler) {
    table.add(name, signature, Pipe::V, [handler](Binder &binder) {
      binder.outsideScopesOnly();
      binder.bind(handler);
    });
  };
  add("VBS32.V300.f32", ":666s", sortGroups<float>);
  add("VBS32.V300.f16", ":666s", sortGroups<Half>);
  add("VMRGSORT.f32.V300", ":66ss", mergeLists<float>);
  add("VMRGSORT.f16.V300", ":66ss", mergeLists<Half>);
  table.add("GET.VMS4.SR", "s:", Pipe::S,
            [](Call call) { *call.out<uint64_t>() = call.registers().mergeSortCounts; });
}

} // namespace pto::sim
