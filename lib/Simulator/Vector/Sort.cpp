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

template <typename T> void sortGroups(Call call) {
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

/// Operands 1 and 2 hold four addresses, in records, and four lengths. Operand 3 has the repeats, the lists
/// in use, and whether to stop when a list runs out.
template <typename T> void mergeLists(Call call) {
  constexpr unsigned listCount = 4;
  bool stopsEarly = bitField(call.arg(3), 12, 1);
  Address to{Space::UB, call.arg(0)};
  call.checkAlignment(to, blockBytes);
  std::array<std::vector<Proposal>, listCount> lists;
  size_t total = 0;
  for (unsigned list = 0; list < listCount; ++list) {
    lists[list].resize(bitField(call.arg(3), 8 + list, 1) * bitField(call.arg(2), 16 * list, 16));
    total += lists[list].size();
  }
  for (uint64_t repeat = 0;
       repeat < bitField(call.arg(3), 0, 8) && call.charge(static_cast<int64_t>(total / 8)); ++repeat) {
    for (unsigned list = 0; list < listCount; ++list)
      call.read({Space::UB, (bitField(call.arg(1), 16 * list, 16) + repeat * total) * sizeof(Proposal)},
                lists[list].data(), lists[list].size() * sizeof(Proposal));
    std::array<size_t, listCount> taken{};
    std::vector<Proposal> merged;
    while (merged.size() < total) {
      unsigned best = listCount;
      for (unsigned list = 0; list < listCount; ++list)
        if (taken[list] < lists[list].size() &&
            (best == listCount || scoresHigher<T>(lists[list][taken[list]], lists[best][taken[best]])))
          best = list;
      merged.push_back(lists[best][taken[best]++]);
      if (stopsEarly && taken[best] == lists[best].size())
        break;
    }
    call.write(to + repeat * total * sizeof(Proposal), merged.data(), merged.size() * sizeof(Proposal));
    call.registers().mergeSortCounts =
        stopsEarly ? taken[0] | taken[1] << 16 | taken[2] << 32 | taken[3] << 48 : 0;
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
