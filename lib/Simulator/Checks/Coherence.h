// Checks how cores pass data through GM, whose caches are not coherent.
#pragma once

#include "Checks/Races.h"
#include "Core/DataCache.h"

namespace pto::sim {

/// A write that a core may be polling for carries what its pipe knows to whoever reads those `bytes` of
/// `line`. An atomic also passes on what the write before it carried.
GlobalChecks::Publication &publish(Core &core, Pipe pipe, uint64_t line, uint64_t bytes, bool isAtomic);
void learnFrom(const RaceCheck &read, uint64_t address, size_t bytes);

/// A finding if the access comes after a store to its bytes that is still in a data cache.
void checkUnpublished(const RaceCheck &check, uint64_t address, size_t bytes);

// The cache calls these before it changes `line`.
void checkCachedLoad(const Call &call, CacheLine &line, uint64_t address, size_t bytes);
void noteCachedStore(const Call &call, CacheLine &line);
void checkWriteBack(Core &core, const CacheLine &line, bool atExit);

} // namespace pto::sim
