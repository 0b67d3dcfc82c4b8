#include "Timing/Banks.h"

#include "pto/Target/Chip.h"
#include "pto/Target/VectorUnit.h"
#include "llvm/ADT/STLExtras.h"

namespace pto::sim {

using vector_unit::subBankBytes;

void Banks::add(uint64_t address, unsigned bytes) {
  for (uint64_t word = address / subBankBytes; word <= (address + bytes - 1) / subBankBytes; ++word)
    if (words.empty() || words.back() != word)
      words.push_back(word);
}

/// A sub-bank serves one word a cycle, to all the lanes that want it.
unsigned Banks::countCycles(bool isWrite) {
  constexpr unsigned perBank = chip::blockBytes / subBankBytes;
  llvm::sort(words);
  words.erase(llvm::unique(words), words.end());
  unsigned ports = perBank * (isWrite ? vector_unit::bankGroups : vector_unit::banks);
  std::array<unsigned, perBank * vector_unit::banks> turns{};
  for (uint64_t word : words)
    ++turns[word % ports];
  words.clear();
  return *llvm::max_element(turns);
}

} // namespace pto::sim
