#include "Checks/History.h"

namespace pto::sim {

void LocalHistory::remember(size_t block, const Access &access) {
  Cell &cell = cells()[block];
  if (!cell.isCrowded()) {
    if (std::optional<Access> displaced = cell.remember(access)) {
      std::vector<Access> &crowd = crowds[block] = {*displaced};
      llvm::append_range(crowd, std::exchange(cell, Cell::crowded()).slots);
    }
    return;
  }
  std::vector<Access> &crowd = crowds[block];
  llvm::erase_if(crowd, [](const Access &earlier) { return !earlier.bytes; });
  crowd.push_back(access);
  if (crowd.size() <= cell.slots.size()) {
    cell = {};
    llvm::copy(crowd, cell.slots.begin());
    crowds.erase(block);
  }
}

/// A loop, where the members' own destructors would recurse once for each entry.
AccessList::Entry::~Entry() {
  while (next.use_count() == 1)
    next = std::exchange(next->next, nullptr);
}

std::optional<Access> AccessList::find(llvm::function_ref<bool(const Access &)> matches) const {
  for (const Entry *entry = first.get(); entry; entry = entry->next.get())
    if (matches(entry->access))
      return entry->access;
  return std::nullopt;
}

void GlobalPast::remember(const Access &access, bool blocksCommunicate) {
  std::optional<Access> displaced = cell.remember(access);
  if (!displaced)
    return;
  // Whatever conflicts with it then also races with one of two such accesses from different blocks.
  llvm::SmallVector<unsigned, 4> blocks;
  for (const Access &slot : cell.slots)
    if (slot.flags == displaced->flags)
      blocks.push_back(slot.agent / agentsPerBlock);
  if (blocksCommunicate || llvm::all_equal(blocks))
    (displaced->is(Access::Synchronises) ? synchronising : reads).push(*displaced);
}

void GlobalHistory::visit(uint64_t begin, uint64_t end,
                          llvm::function_ref<void(GlobalPast &, uint64_t)> update) {
  auto split = [&](auto run, uint64_t at) {
    auto tail = runs.emplace_hint(std::next(run), at, run->second);
    run->second.end = at;
    return tail;
  };
  // Joins a run to the one before it if they are alike, and returns the next.
  auto join = [&](auto run) {
    Run *before = run == runs.begin() ? nullptr : &std::prev(run)->second;
    if (!before || before->end != run->first || before->past != run->second.past)
      return std::next(run);
    before->end = run->second.end;
    return runs.erase(run);
  };
  auto run = runs.lower_bound(begin);
  if (run != runs.begin() && std::prev(run)->second.end > begin)
    run = split(std::prev(run), begin);
  for (uint64_t at = begin; at < end;) {
    if (run == runs.end() || run->first > at)
      run = runs.emplace_hint(run, at, Run{run == runs.end() ? end : std::min(end, run->first)});
    else if (run->second.end > end)
      split(run, end);
    update(run->second.past, at);
    at = run->second.end;
    run = join(run);
  }
  if (run != runs.end())
    join(run);
}

} // namespace pto::sim
