// The state of a running kernel, and the view of it that an instruction's handler gets.
//
// A Launch has a Cluster for each block. A Cluster has the local memories and up to three Cores. A Core runs
// one Thread, and more during a SIMT launch or while a pipe lags behind (Core/PipeQueues.h). Threads are
// plain data, so switching between them costs nothing.
#pragma once

#include "Code.h"
#include "llvm/ADT/Twine.h"

#include <bitset>
#include <cstring>
#include <new>

namespace pto::sim {

class Checker;
class CoreTimer;
class DataCache;
class Launch;
class PipeOrder;
class PipeQueues;
class RunAhead;
struct Cluster;
struct Core;

using Space = chip::Memory;
constexpr unsigned spaceCount = chip::memoryCount;
constexpr llvm::StringRef nameOf(Space space) { return chip::infoOf(space).name; }
/// Of a local memory.
constexpr size_t capacityOf(Space space) { return chip::infoOf(space).bytes; }

/// Its members are in the order that lets it travel in two of the host's registers.
struct Address {
  constexpr Address() = default;
  constexpr Address(Space space, uint64_t offset, uint8_t subBlock = 0)
      : offset(offset), space(space), subBlock(subBlock) {}

  uint64_t offset = 0;
  Space space = Space::Stack;
  /// Whose UB, when the cube core reaches into one. A vector core always gets its own.
  uint8_t subBlock = 0;

  Address operator+(uint64_t bytes) const { return {space, offset + bytes, subBlock}; }
};

constexpr bool isCopyPipe(Pipe pipe) { return pipe != Pipe::S && pipe != Pipe::V && pipe != Pipe::M; }

/// How an access reaches memory.
enum class Path : uint8_t {
  /// DMA, cube, vector and SIMT accesses.
  Direct,
  /// A thread's load whose value a select throws away, so that it races with nothing.
  Discarded,
  /// A scalar load or store, which for GM goes through the core's data cache.
  Scalar,
  /// `ld_dev` and `st_dev`.
  Device,
  /// Either half of a read-modify-write, or another write that gives the same result in any order with its
  /// like.
  Atomic,
};

constexpr uint64_t bitField(uint64_t word, unsigned low, unsigned count) {
  return (word >> low) & ((uint64_t{1} << count) - 1);
}

/// The two hardware loops around a DMA, as their registers were written.
struct DmaLoops {
  uint64_t sizes = 1 | 1 << 21, innerStrides = 0, outerStrides = 0;
};

/// The registers that the cube core's instructions read, as they were written.
struct CubeRegisters {
  DmaLoops gmToL1;
  uint64_t fractalPlacement = 0, loop3 = 0, channel = 0;
  uint64_t quantization = 0, reluSlope = 0, clip = 0, parameterRows = 0;
  /// One for each fractal of L0C.
  std::bitset<256> unitFlags;
};

/// A core's special registers.
struct Registers {
  /// While this bit of CTRL is set, as it is at first, other bits of CTRL overrule a conversion's own
  /// saturation.
  static constexpr unsigned globalSaturationBit = 60;
  /// Floats overflow to infinity and keep NaN while this bit is set, as it is at first on a cube core.
  static constexpr unsigned noSaturationBit = 48;

  uint64_t ctrl = uint64_t{1} << globalSaturationBit;
  DmaLoops gmToUb, ubToGm;
  uint64_t padValue = 0;
  /// The offset of `vstur`. It outlives a kernel, so it is unknown until the kernel clears it.
  std::optional<uint32_t> ar;
  /// How many bytes a storing `vsqz` kept, until a `vstur` takes them.
  std::optional<uint32_t> squeezedBytes;
  uint64_t mergeSortCounts = 0;
  CubeRegisters cube;
};

/// Zeroed memory on a cache line of the host.
class Storage {
public:
  Storage() = default;
  explicit Storage(size_t bytes);
  std::byte *data() const { return aligned; }
  size_t size() const { return bytes; }

private:
  struct Free {
    void operator()(void *memory) const { std::free(memory); }
  };
  std::unique_ptr<void, Free> owner;
  std::byte *aligned = nullptr;
  size_t bytes = 0;
};

class Thread {
public:
  enum class State : uint8_t { Running, Ready, Waiting, Finished, Failed };

  /// A thread that is about to enter `function`. Fill in its parameters before it runs.
  Thread(Core &core, const Function &function);
  std::byte *parameter(unsigned index) { return frame + frames.back().function->parameters[index].slot; }

  /// Runs until the thread finishes, fails, waits, yields or has used up its core's time slice.
  State resume();
  /// Runs one instruction of a thread whose state is `Running`.
  void step();

  void enter(const Function &function, Slot result);
  void leave(Span value);
  void enterBlock(uint32_t basicBlock, uint32_t cost);
  /// Starts a second copy of its frames and stack, unless there is one. See Checks/Twin.h.
  void makeTwin() {
    if (!twinFrame)
      copyFrames();
  }
  const Function &function() const { return *frames.back().function; }
  bool isNested() const { return frames.size() > 1; }
  llvm::ArrayRef<std::byte> currentFrame() const { return {frame, frames.back().function->frameBytes}; }

  Core &core;
  std::byte *frame = nullptr, *twinFrame = nullptr;
  const Instruction *next = nullptr;
  State state = State::Ready;
  /// What a waiting thread waits for.
  std::string awaited;
  /// What `alloca` hands out.
  std::vector<std::byte> stack, twinStack;
  /// In a checked run: 1 for each byte of the stack that holds junk. Those past its end do not.
  std::vector<uint8_t> unwrittenStack;

  /// Null except in a SIMT thread, where it belongs to the launch.
  void *simt = nullptr;
  /// A SIMT thread's linear index, and how many barriers it has passed.
  uint32_t simtIndex = 0, simtBarriers = 0;

private:
  void copyFrames();

  struct Frame {
    const Function *function;
    Storage slots, twinSlots;
    const Instruction *returnTo;
    Slot result;
    size_t stackBytes;
  };
  std::vector<Frame> frames;
};

enum class CoreKind : uint8_t { Cube, Vector };
/// Such as "block 3, vector core 1".
std::string nameOfCore(unsigned block, CoreKind kind, unsigned subBlock);

struct Signals;
class SimtUnit;

struct Core {
  Core(Cluster &cluster, CoreKind kind, unsigned subBlock, const Function &entry);
  ~Core();

  std::string name() const;
  /// Gives its scalar unit and its pipes a turn. It has finished when all of them have.
  Thread::State resume();
  /// Accounts for the time slice that has run out and grants another. False if the core must stop.
  bool refuel(const Site &site);

  Launch &launch;
  Cluster &cluster;
  const CoreKind kind;
  const unsigned subBlock;
  Registers registers;
  /// Those above, except while the twin runs.
  Registers *currentRegisters = &registers;
  std::unique_ptr<DataCache> cache;
  /// Null in an unchecked run.
  std::unique_ptr<PipeOrder> order;
  /// Null unless cycles are estimated.
  std::unique_ptr<CoreTimer> timer;
  /// Its flags and semaphores.
  std::unique_ptr<Signals> signals;
  std::unique_ptr<PipeQueues> queues;
  /// Made by its first SIMT instruction.
  std::shared_ptr<SimtUnit> simt;
  /// UB, for accesses that need nothing but a bounds check. `directBytes` is 0 if there are none.
  std::byte *ub = nullptr;
  size_t directBytes = 0;
  /// How often each basic block was entered, shared by the cores on one host thread.
  uint64_t *blockCounts;
  /// Steps that are left in the time slice, the length of that slice, and steps in all earlier ones.
  int64_t fuel = 0, slice = 0;
  uint64_t steps = 0;
  /// Counts what it does to memory and signals: as long as this stands still, it frees no other core.
  uint64_t changes = 0;
  bool isFinished = false;
  /// That of its scalar unit.
  Thread thread;
};

struct Cluster {
  Cluster(Launch &launch, unsigned block, uint64_t *blockCounts);
  ~Cluster();

  unsigned rank() const;
  /// What the kernel takes to be this block's number.
  unsigned blockInRank() const;

  /// Numbers the local memories: one for each space, and then the second UB.
  static unsigned memoryIndex(Space space, unsigned subBlock) {
    return space == Space::UB && subBlock ? spaceCount : static_cast<unsigned>(space);
  }
  /// Allocates it on first use.
  Storage &memory(Space space, unsigned subBlock) {
    Storage &storage = memories[memoryIndex(space, subBlock)];
    if (!storage.data())
      storage = Storage(capacityOf(space));
    return storage;
  }
  /// Null if the kernel has no such core.
  Core *find(CoreKind kind, unsigned subBlock = 0) const;
  bool finished() const;

  Launch &launch;
  const unsigned block;
  uint64_t *const blockCounts;
  std::array<Storage, spaceCount + 1> memories;
  /// Null in an unchecked run.
  std::unique_ptr<Checker> checker;
  /// Null unless the block of a checked run has started before its turn.
  std::unique_ptr<RunAhead> ahead;
  std::vector<std::unique_ptr<Core>> cores;
};

/// One execution of one instruction.
struct Call {
  Thread &thread;
  const Instruction &instruction;

  Core &core() const { return thread.core; }
  Registers &registers() const { return *thread.core.currentRegisters; }
  const Site &site() const { return *instruction.site; }

  template <typename T = std::byte> T *slot(Slot slot) const {
    return reinterpret_cast<T *>(thread.frame + slot);
  }
  /// A scalar operand.
  template <typename T = uint64_t> T arg(unsigned index) const { return *slot<T>(instruction.args[index]); }
  /// The lanes of a vector or mask operand.
  template <typename T = uint8_t> const T *in(unsigned index) const {
    return slot<T>(instruction.args[index]);
  }
  /// The result, or a member of it, which never overlaps an operand. Write a scalar with its own width.
  template <typename T = uint8_t> T *out(unsigned index = 0) const {
    return slot<T>(instruction.results[index]);
  }

  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  template <typename T> static constexpr bool isInline = sizeof(T) <= 16 && std::is_trivially_copyable_v<T>;
  /// What `Binder::bind` was given.
  template <typename T> const T &data() const {
    if constexpr (isInline<T>)
      return *reinterpret_cast<const T *>(instruction.data.data());
    else
      return *data<const T *>();
  }

  // Every access to the machine's memory passes through these, on the instruction's pipe. Bytes that are out
  // of bounds are a finding: they read as zero and are not written.
  void read(Address from, void *into, size_t bytes, Path path = Path::Direct) const {
    if (isDirect(from, bytes))
      std::memcpy(into, core().ub + from.offset, bytes);
    else
      readMemory(from, static_cast<std::byte *>(into), bytes, path);
  }
  void write(Address to, const void *from, size_t bytes, Path path = Path::Direct) const {
    ++core().changes;
    if (isDirect(to, bytes))
      std::memcpy(core().ub + to.offset, from, bytes);
    else
      writeMemory(to, static_cast<const std::byte *>(from), bytes, path);
  }
  void copy(Address to, Address from, size_t bytes) const;
  /// Writes to GM, or adds, or takes the maximum or minimum, as the atomic mode in CTRL says.
  void writeWithAtomicMode(Address to, const void *from, size_t bytes) const;
  bool hasAtomicMode() const { return bitField(registers().ctrl, 6, 3) != 0; }

  /// A finding unless `address` is a multiple of `alignment`, a power of two.
  void checkAlignment(Address address, unsigned alignment) const {
    if (address.offset & (alignment - 1))
      reportMisaligned(address, alignment);
  }
  /// Such as "UB address 0x40" or "byte 64 of buffer 'x'".
  std::string describe(Address address) const;

  /// Records a finding, and the kernel goes on.
  void report(llvm::StringRef kind, const llvm::Twine &message) const;
  /// Ends the run.
  void fail(llvm::StringRef kind, const llvm::Twine &message) const;
  /// Suspends the thread. This instruction runs again when it resumes.
  void wait(const llvm::Twine &awaited) const;
  /// Suspends the thread after this instruction.
  void yield() const { thread.state = Thread::State::Ready; }
  /// A loop whose length the kernel sets must call this as it goes, and return on false.
  bool charge(int64_t steps) const { return (core().fuel -= steps) >= 0 || refuel(); }

  /// Whether this is the repeat of an instruction on the twin, which must have no effect on anything else.
  bool isTwin() const;

private:
  /// Never of an empty access, whose host pointer may be null, nor of a copy whose bytes a timer must count.
  bool isDirect(Address address, size_t bytes) const {
    return address.space == Space::UB && address.offset < core().directBytes &&
           bytes - 1 < core().directBytes - address.offset && !(core().timer && isCopyPipe(site().pipe));
  }
  void readMemory(Address from, std::byte *into, size_t bytes, Path path) const;
  void writeMemory(Address to, const std::byte *from, size_t bytes, Path path) const;
  void reportMisaligned(Address address, unsigned alignment) const;
  bool refuel() const;
};

inline void Thread::enterBlock(uint32_t basicBlock, uint32_t cost) {
  ++core.blockCounts[basicBlock];
  core.fuel -= cost;
  if (core.fuel < 0)
    state = core.refuel(*next->site) ? State::Ready : State::Failed;
}

} // namespace pto::sim
