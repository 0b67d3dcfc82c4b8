// The buffers that the command line names: how they are made and passed, and what is done with them
// afterwards.
#pragma once

#include "Inspect.h"
#include "pto/Simulator/Simulator.h"

namespace pto::sim {

class Buffers {
public:
  /// Each flag is NAME[:TYPE]=SOURCE.
  static llvm::Expected<Buffers> open(llvm::ArrayRef<std::string> flags);

  std::vector<Buffer> views() const;
  /// Each flag is a place or a number, or one for each rank with commas between. Gives one rank's arguments
  /// after another's.
  llvm::Expected<std::vector<Argument>> pass(llvm::ArrayRef<std::string> flags, const Kernel &kernel,
                                             unsigned ranks);
  /// PLACE=PLACE,...: fills a table at the first place with the addresses of the others.
  llvm::Error storeAddresses(llvm::StringRef flag, const Program &program);

  /// NAME[:TYPE]=FILE
  llvm::Error planSave(llvm::StringRef flag);
  /// NAME[:TYPE]
  llvm::Error planPrint(llvm::StringRef flag);
  /// NAME[:TYPE]=FILE
  llvm::Error planComparison(llvm::StringRef flag);

  llvm::Error save();
  llvm::Error print();
  llvm::Error compare(Tolerance tolerance);

private:
  struct Flag {
    std::string name, path;
    std::optional<Element> type;
  };
  struct Entry {
    Flag flag;
    Array array;
  };

  static llvm::Expected<Flag> parseFlag(llvm::StringRef option, llvm::StringRef text, bool takesPath);
  static llvm::Expected<Entry> openEntry(Flag flag);
  /// Also checks that the flag suits a buffer.
  llvm::Expected<Flag> parseUse(llvm::StringRef option, llvm::StringRef text, bool takesPath);
  /// A buffer without a type takes that of its parameter.
  llvm::Expected<std::vector<Argument>> passToRank(llvm::ArrayRef<std::string> flags, const Kernel &kernel);
  /// NAME, or NAME+BYTES within the buffer. No value for any other text.
  std::optional<BufferArgument> findPlace(llvm::StringRef text);
  Entry *find(llvm::StringRef name);
  /// "; did you mean ...?", or else `otherwise`.
  std::string suggest(llvm::StringRef name, const llvm::Twine &otherwise) const;
  /// The buffer of a checked flag, which takes on the flag's type if there is one.
  Array &use(const Flag &flag);

  std::vector<Entry> entries, comparisons;
  std::vector<Flag> saves, prints;
};

} // namespace pto::sim
