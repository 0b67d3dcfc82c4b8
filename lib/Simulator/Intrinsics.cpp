#include "Intrinsics.h"

namespace pto::sim {

const IntrinsicTable &IntrinsicTable::get() {
  static const IntrinsicTable table = [] {
    IntrinsicTable all;
    addSignals(all);
    addScalarUnit(all);
    addDma(all);
    addCubeStaging(all);
    addCubeOperands(all);
    addCubeMultiply(all);
    addCubeFixpipe(all);
    addAtomics(all);
    addElementwise(all);
    addCompare(all);
    addReductions(all);
    addConversions(all);
    addRearrangements(all);
    addPredicates(all);
    addLoadsAndStores(all);
    addUnaligned(all);
    addSorts(all);
    addSimtThreads(all);
    addSimtExchanges(all);
    addSimtMaths(all);
    return all;
  }();
  return table;
}

void IntrinsicTable::add(llvm::StringRef name, llvm::StringRef signature, Pipe pipe, Handler handler) {
  add(name, signature, pipe, Definition([handler](Binder &binder) { binder.bind(handler); }));
}

void IntrinsicTable::add(llvm::StringRef name, llvm::StringRef signature, Pipe pipe, Definition definition) {
  items[name] = {signature, pipe, false, std::move(definition)};
}

void IntrinsicTable::addFamily(llvm::StringRef name, llvm::StringRef signature, Pipe pipe,
                               Definition definition) {
  items[name] = {signature, pipe, true, std::move(definition)};
}

void IntrinsicTable::define(llvm::StringRef name, Binder &binder) const {
  binder.name = name;
  for (llvm::StringRef stem = name;; stem = stem.rsplit('.').first) {
    if (auto found = items.find(stem); found != items.end() && (found->second.isFamily || stem == name)) {
      const Item &item = found->second;
      if (stem != name)
        name.substr(stem.size() + 1).split(binder.suffix, '.');
      binder.site.pipe = item.pipe;
      if (binder.expect(item.signature))
        item.definition(binder);
      return;
    }
    if (!stem.contains('.'))
      return;
  }
}

} // namespace pto::sim
