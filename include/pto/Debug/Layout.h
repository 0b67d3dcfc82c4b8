// The one definition of the print and PMU buffers. The compiler writes by it, and the simulator and the
// decoder read by it. A buffer is a row of equal blocks, one for each core; numbers are little-endian.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <cstdint>

namespace pto::debug {

/// An unsigned number in a structure. Errors call it `name`.
struct Field {
  unsigned offset, bytes;
  const char *name;
};

/// The data cache writes back this much at once.
constexpr unsigned cacheLineBytes = 64;

/// Marks the `inttoptr` instructions whose pointers may write to the buffers and to the staging area.
constexpr llvm::StringLiteral pointerMetadata = "pto.debug";

//===--- Which block is whose ---===//
// `Number` is an integer on the host, and a value of the IR in the compiler.

inline uint64_t smallerOf(uint64_t left, uint64_t right) { return std::min(left, right); }

/// A slot for each core of each block. Cube cores come first, whether or not the kernel uses them.
template <typename Number>
Number slotOf(bool isCube, Number block, Number blockCount, Number subBlock, Number subBlockCount) {
  return isCube ? block : blockCount + block * subBlockCount + subBlock;
}

template <typename Number> Number addressOfSlot(Number buffer, Number slot, Number blockBytes) {
  return buffer + slot * blockBytes;
}

/// The start of every block.
namespace head {
constexpr Field blockBytes{0, 4, "block length"}, coreId{4, 4, "coreId"}, blockCount{8, 4, "blockNum"},
    magic{16, 2, "magic"};
/// pto-sim notes its launch in words that AscendC leaves unused, so that the decoder can name the cores.
constexpr Field launchedBlocks{40, 4, "launched blocks"}, vectorsPerBlock{44, 4, "vector cores a block"};
} // namespace head

//===--- Device print, in AscendC's format ---===//

namespace print {
/// The global that points to the buffer.
constexpr llvm::StringLiteral symbol = "g_sysPrintFifoSpace";
constexpr uint64_t magic = 0xAE86, defaultBlockBytes = 32 << 10;

/// The host allocates a slot for each core of the chip, however many blocks there are, and `blockNum` counts
/// the slots. Scalar code cannot ask which core it is on, so the blocks take the slots of their kind in turn.
constexpr uint64_t mostCubeSlots = 36, mostVectorSlots = 72;

/// The first of the slots for one kind of core, and their number.
template <typename Number> std::pair<Number, Number> slotsOfKind(bool isCube, Number blocks, Number slots) {
  Number cubes = smallerOf(smallerOf(blocks, mostCubeSlots), slots / 2);
  return isCube ? std::pair(cubes * 0, cubes) : std::pair(cubes, slots - cubes);
}

/// The loader sets the global only if this section has the record {u16 tag, u16 length, u32 enablesPrint}.
namespace meta {
constexpr llvm::StringLiteral section = ".ascend.meta";
constexpr Field tag{0, 2, "tag"}, length{2, 2, "length"}, feature{4, 4, "feature"};
constexpr unsigned bytes = 8, debugTag = 4, enablesPrint = 1, enablesAssert = 5;
} // namespace meta

// The rest of the head. AscendC leaves the last two words unused. `lock` is 1 while a core writes to a ring
// that it shares.
constexpr Field ringBytes{12, 4, "ringBufLen"}, ringAddress{24, 8, "ringBufAddr"}, lock{48, 4, "lock"},
    dropped{52, 4, "dropped"};
constexpr unsigned headBytes = 56;

enum class Type : uint8_t {
  Print = 1,
  Tensor = 2,
  Assert = 4,
  Timestamp = 6,
  WriteInfo = 8,
  ReadInfo = 9,
  Skip = 10
};

/// The start of every structure but the head. `length` leaves it out.
namespace prefix {
constexpr Field type{0, 4, "type"}, length{4, 4, "len"};
constexpr unsigned bytes = 8;
} // namespace prefix

/// The host's position follows the head, and the core's follows the ring. Equal offsets mean an empty ring.
namespace position {
constexpr Field offset{8, 8, "bufOffset"}, recordCount{16, 8, "packIdx"};
constexpr unsigned bytes = 24;
} // namespace position

/// A core drops a record for which there is still no room after this many waits. The host looks every 200 ms.
constexpr uint64_t waits = 15, ticksPerWait = 300'000'000;

/// A print or an assert: a slot for each argument, and then the format.
namespace message {
constexpr Field blockIndex{8, 4, "blockIdx"}, formatOffset{16, 8, "fmtOffset"};
constexpr unsigned slotBytes = 8, firstSlot = 24;
constexpr uint64_t formatStart(uint64_t arguments) { return firstSlot + arguments * slotBytes; }
/// `formatBytes` counts the NUL.
constexpr uint64_t bytes(uint64_t arguments, uint64_t formatBytes) {
  return (formatStart(arguments) + formatBytes + 7) / 8 * 8 + 8;
}
} // namespace message

namespace tensor {
constexpr Field address{8, 4, "address"}, dataType{12, 4, "dataType"}, id{16, 4, "id"},
    memory{24, 2, "position"}, blockIndex{26, 2, "blockIdx"}, dataBytes{68, 4, "data bytes"};
constexpr unsigned bytes = 72, padding = 32;
} // namespace tensor

enum class Memory : uint8_t { GM, UB, L1, L0A, L0B, L0C };
enum class DataType : uint8_t {
  F32 = 0,
  F16 = 1,
  I8 = 2,
  I32 = 3,
  U8 = 4,
  I16 = 6,
  U16 = 7,
  U32 = 8,
  I64 = 9,
  U64 = 10,
  Bool = 12,
  BF16 = 27,
  HiF8 = 34,
  E5M2 = 35,
  E4M3 = 36,
  E2M1 = 40,
  E1M2 = 41
};

namespace timestamp {
constexpr Field id{8, 4, "id"}, blockIndex{12, 2, "blockIdx"}, ticks{16, 8, "cycle"},
    entryTicks{32, 8, "entry cycle"};
constexpr unsigned bytes = 48;
} // namespace timestamp

/// A vector scope cannot reach GM, so its records wait in the first bytes of UB's reserved part.
constexpr uint64_t stagingBytes = 2 << 10;
/// The address in the record of a dumped vector, which lay in no memory. Any of `stagingBytes` addresses from
/// here on means the same.
constexpr uint64_t vectorAddress = 0x3E000;
} // namespace print

//===--- The performance monitor ---===//

namespace pmu {
/// The global that points to the buffer.
constexpr llvm::StringLiteral symbol = "g_ptoPmuSpace";
constexpr uint64_t magic = 0x4D50;

// The rest of the head. `regionCount` goes on when the block is full. It has a cache line to itself, because
// every core reads the first line of the first head.
constexpr Field registers{24, 8, "register base"}, regionCount{cacheLineBytes, 4, "region count"};
constexpr unsigned headBytes = 2 * cacheLineBytes;

constexpr unsigned counterCount = 10;

/// Records follow the head.
namespace record {
constexpr Field taskId{0, 8, "task id"}, functionId{8, 4, "function id"}, coreType{12, 4, "core type"},
    total{16, 8, "total"};
constexpr Field counter(unsigned index) { return {24 + 4 * index, 4, "counter"}; }
constexpr unsigned bytes = cacheLineBytes, cubeCore = 0, vectorCore = 1;
} // namespace record

/// The bit of CTRL that lets the counters run.
constexpr unsigned gateBit = 0;

// 32-bit registers, as offsets from a core's register base.
constexpr unsigned totalLowRegister = 0x4260, totalHighRegister = 0x4264;
constexpr unsigned eventRegister(unsigned index) { return 0x2500 + 4 * index; }
constexpr unsigned counterRegister(unsigned index) { return index < 9 ? 0x4210 + 8 * index : 0x4254; }
/// All of a core's registers lie within this many bytes.
constexpr unsigned registerBytes = 1 << 16;

enum class Event : uint16_t {
  Vector = 0x501,
  Cube = 0x301,
  Scalar = 0x1,
  MTE1 = 0x701,
  MTE2 = 0x202,
  MTE3 = 0x203,
  InstructionFetch = 0x34,
  InstructionMiss = 0x35,
  Fixpipe = 0x714
};

/// What the first counters count unless a kernel selects other events, and their columns in pmu.csv.
constexpr std::pair<Event, llvm::StringLiteral> defaultEvents[] = {
    {Event::Vector, "pmu_idc_aic_vec_busy_o"}, {Event::Cube, "cube_instr_busy"},
    {Event::Scalar, "scalar_instr_busy"},      {Event::MTE1, "mte1_instr_busy"},
    {Event::MTE2, "mte2_instr_busy"},          {Event::MTE3, "mte3_instr_busy"},
    {Event::InstructionFetch, "icache_req"},   {Event::InstructionMiss, "icache_miss"},
    {Event::Fixpipe, "pmu_fix_instr_busy"}};
/// The number of that set of events.
constexpr unsigned defaultEventType = 2;
} // namespace pmu

} // namespace pto::debug
