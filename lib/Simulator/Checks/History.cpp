#include "Checks/History.h"

namespace pto::sim {

void GlobalHistory::visit(uint64_t begin, uint64_t end, llvm::function_ref<void(Cell &, uint64_t)> update) {
  constexpr size_t mostRuns = 1 << 19;
  if (runs.size() > mostRuns)
    runs.clear();
  auto split = [&](auto run, uint64_t at) {
    auto tail = runs.emplace_hint(std::next(run), at, run->second);
    run->second.end = at;
    return tail;
  };
  auto run = runs.lower_bound(begin);
  if (run != runs.begin() && std::prev(run)->second.end > begin)
    run = split(std::prev(run), begin);
  for (uint64_t at = begin; at < end;) {
    if (run == runs.end() || run->first > at)
      run = runs.emplace_hint(run, at, Run{run == runs.end() ? end : std::min(end, run->first)});
    else if (run->second.end > end)
      split(run, end);
    update(run->second.cell, at);
    Run *before = run == runs.begin() ? nullptr : &std::prev(run)->second;
    bool continues = before && before->end == at && before->cell == run->second.cell;
    at = run->second.end;
    if (continues)
      before->end = at;
    run = continues ? runs.erase(run) : std::next(run);
  }
}

} // namespace pto::sim
