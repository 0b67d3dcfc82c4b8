// Aligned loads and stores of registers and masks. Offsets are in bytes. A `.post` form uses the pointer as
// it is, and also returns it with the offset added.
#include "Checks/Checker.h"
#include "Timing/CoreTimer.h"
#include "Vector/Rearrange.h"
#include "llvm/ADT/DenseSet.h"

namespace pto::sim {
namespace {

using Block = std::array<uint8_t, blockBytes>;
constexpr unsigned blocksPerRegister = vectorBytes / blockBytes;

/// Where a call has its pointer, whose offset is the next operand, and its updated pointer.
struct Addressing {
  uint8_t pointer = 0;
  int8_t update = -1;
  uint8_t alignment = blockBytes, offsetUnit = 1;

  PTO_INLINE Address resolve(const Call &call, int64_t offset) const {
    Address address{Space::UB, call.arg(pointer)};
    if (update < 0) {
      address.offset += offset;
    } else {
      *call.out<uint64_t>(update) = address.offset + offset;
      if (offset & (alignment - 1))
        reportStep(call, offset);
    }
    call.checkAlignment(address, alignment);
    return address;
  }

  void reportStep(const Call &call, int64_t step) const {
    call.report("misaligned", "this advances its pointer by " + llvm::Twine(step) +
                                  " bytes, which is not a multiple of " + llvm::Twine(unsigned{alignment}));
  }
};

PTO_INLINE Address addressOf(const Call &call) {
  const auto &addressing = call.data<Addressing>();
  return addressing.resolve(call, int64_t{call.arg<int32_t>(addressing.pointer + 1)} * addressing.offsetUnit);
}

using Shuffle = void (*)(void *, const void *);

PTO_INLINE void loadWhole(Call call) { call.read(addressOf(call), call.out(), vectorBytes); }

template <unsigned bytes, Shuffle shuffle> void loadShuffled(Call call) {
  alignas(64) uint8_t loaded[bytes];
  call.read(addressOf(call), loaded, bytes);
  shuffle(call.out(), loaded);
}

template <typename Unit, unsigned copies> void repeatEach(void *__restrict result, const void *source) {
  for (unsigned lane = 0; lane < laneCount<Unit>; ++lane)
    static_cast<Unit *>(result)[lane] = static_cast<const Unit *>(source)[lane / copies];
}

template <typename Unit, unsigned copies>
constexpr Handler loadRepeated = loadShuffled<vectorBytes / copies, repeatEach<Unit, copies>>;
template <typename Unit> constexpr Handler loadBroadcast = loadRepeated<Unit, laneCount<Unit>>;
template <typename From, typename To>
constexpr Handler loadWidened = loadShuffled<vectorBytes * sizeof(From) / sizeof(To), resizeLanes<From, To>>;

template <typename B> void keepEven(void *result, const void *source) {
  Register odd;
  deinterleave<B>(result, odd.bytes, source, laneCount<B>);
}

/// Reads each 32-byte block as a matrix of `columns` columns, and transposes it.
template <typename B, unsigned columns> void transposeBlocks(void *result, const void *source) {
  constexpr unsigned lanes = blockBytes / sizeof(B), rows = lanes / columns;
  for (unsigned lane = 0; lane < laneCount<B>; ++lane)
    static_cast<B *>(result)[lane] =
        static_cast<const B *>(source)[lane - lane % lanes + lane % rows * columns + lane % lanes / rows];
}

template <typename Unit> void loadDeinterleaved(Call call) {
  Register loaded[2];
  call.read(addressOf(call), loaded, sizeof loaded);
  deinterleave<Unit>(call.out(0), call.out(1), loaded, laneCount<Unit>);
}

/// Writes those of `count` lanes that are active in a mask for B, each `bytes` wide in `lanes` and in memory.
template <typename B, unsigned bytes>
PTO_INLINE void writeActive(const Call &call, Address address, const uint8_t *lanes, const B *mask,
                            unsigned count) {
  B all = 1;
  for (unsigned lane = 0; lane < count; ++lane)
    all &= mask[lane];
  if (all)
    return call.write(address, lanes, count * bytes);
  for (unsigned lane = 0; lane < count; ++lane) {
    unsigned first = lane;
    while (lane < count && (mask[lane] & 1))
      ++lane;
    if (lane > first)
      call.write(address + first * bytes, lanes + first * bytes, (lane - first) * bytes);
  }
}

template <typename B, unsigned bytes> PTO_INLINE void storeActive(const Call &call, const uint8_t *lanes) {
  writeActive<B, bytes>(call, addressOf(call), lanes, call.in<B>(5), laneCount<B>);
}

template <typename B> PTO_INLINE void storeWhole(Call call) { storeActive<B, sizeof(B)>(call, call.in(0)); }
template <typename B> void storeFirst(Call call) { call.write(addressOf(call), call.in(0), sizeof(B)); }

template <typename B, unsigned bytes, Shuffle shuffle> void storeShuffled(Call call) {
  Register shuffled;
  shuffle(shuffled.bytes, call.in(0));
  storeActive<B, bytes>(call, shuffled.bytes);
}

template <typename From, typename To>
constexpr Handler storeNarrowed = storeShuffled<From, sizeof(To), resizeLanes<From, To>>;

template <typename B> void storeInterleaved(Call call) {
  Register merged[2];
  interleave<B>(merged, call.in(0), call.in(1), laneCount<B>);
  call.write(addressOf(call), merged, sizeof merged);
}

/// Bit i of the mask is bit i * up / down in memory.
template <unsigned up, unsigned down> void loadMask(Call call) {
  uint8_t packed[blockBytes * up / down];
  call.read(addressOf(call), packed, sizeof packed);
  for (unsigned bit = 0; bit < vectorBytes; ++bit)
    call.out()[bit] = packed[bit * up / down / 8] >> (bit * up / down % 8) & 1;
}

template <unsigned stride> void storeMask(Call call) {
  uint8_t packed[blockBytes / stride] = {};
  for (unsigned bit = 0; bit < vectorBytes / stride; ++bit)
    packed[bit / 8] |= call.in(0)[bit * stride] << bit % 8;
  call.write(addressOf(call), packed, sizeof packed);
}

struct Distribution {
  uint8_t code;
  Handler handler;
  uint8_t alignment = blockBytes;
  bool worksOnDevice = true;
};

/// Adds a load or store and its `.post` form, whose signatures are given in that order.
struct Transfer {
  std::string name, suffix;
  std::array<llvm::StringRef, 2> signatures;
  std::vector<Distribution> distributions;
  bool offsetsAreAligned = false;

  void addTo(IntrinsicTable &table) const {
    for (bool post : {false, true}) {
      if (signatures[post].empty())
        continue;
      auto [results, operands] = signatures[post].split(':');
      Addressing addressing{static_cast<uint8_t>(operands.find('6')), static_cast<int8_t>(results.find('6'))};
      auto define = [*this, addressing](Binder &binder) { bind(binder, addressing); };
      std::string stem = name + (post ? ".post" : "");
      if (suffix.empty())
        addVectorOp(table, stem, signatures[post], [define](Binder &binder, Element) { define(binder); });
      else
        table.add(stem + suffix, signatures[post], Pipe::V, define);
    }
  }

  void bind(Binder &binder, Addressing addressing) const {
    uint64_t code = binder.immediate(addressing.pointer + 2).value_or(0);
    for (const Distribution &distribution : distributions) {
      if (distribution.code != code)
        continue;
      if (!distribution.worksOnDevice)
        warnUnsupported(binder, "access in distribution mode " + llvm::Twine(code));
      addressing.alignment = distribution.alignment;
      addressing.offsetUnit = offsetsAreAligned ? distribution.alignment : 1;
      return binder.bind(distribution.handler, addressing);
    }
    binder.reject("'" + binder.site.intrinsic + "' has no distribution mode " + llvm::Twine(code));
  }
};

/// The parts of an access that is not contiguous may want the same bank of UB.
void noteScattered(const Call &call, Address address, unsigned bytes) {
  if (CoreTimer *timer = timerOf(call))
    timer->banks.add(address.offset, bytes);
}

/// Calls `move(address, first byte)` for each block that has an active lane. The strides count blocks.
template <typename F> void forEachStridedBlock(const Call &call, F move) {
  const auto &addressing = call.data<Addressing>();
  uint64_t strides = call.arg(addressing.pointer + 1);
  Address base = addressing.resolve(call, static_cast<int64_t>(bitField(strides, 0, 16) * blockBytes));
  const auto *mask = call.in<Block>(addressing.pointer + 3);
  for (unsigned block = 0; block < blocksPerRegister; ++block)
    if (mask[block] != Block{}) {
      Address address = base + block * bitField(strides, 16, 16) * blockBytes;
      noteScattered(call, address, blockBytes);
      move(address, block * blockBytes);
    }
}

void loadStridedBlocks(Call call) {
  std::memset(call.out(), 0, vectorBytes);
  forEachStridedBlock(call,
                      [&](Address address, unsigned at) { call.read(address, call.out() + at, blockBytes); });
}

/// Unlike the load, this leaves out a block's inactive lanes.
template <typename B> void storeStridedBlocks(Call call) {
  forEachStridedBlock(call, [&](Address address, unsigned at) {
    writeActive<B, sizeof(B)>(call, address, call.in(0) + at, call.in<B>(4) + at / sizeof(B),
                              blockBytes / sizeof(B));
  });
}

void gatherBlocks(Call call) {
  Address base{Space::UB, call.arg(0)};
  call.checkAlignment(base, blockBytes);
  std::memset(call.out(), 0, vectorBytes);
  for (unsigned block = 0; block < blocksPerRegister; ++block)
    if (call.in<uint32_t>(2)[block] & 1) {
      Address address = base + call.in<uint32_t>(1)[block];
      call.checkAlignment(address, blockBytes);
      noteScattered(call, address, blockBytes);
      call.read(address, call.out() + block * blockBytes, blockBytes);
    }
}

/// An element lies at the bottom of a lane that is as wide as its index.
struct Indexing {
  unsigned elementBytes, laneBytes, pointer;
};

template <typename F> void forEachIndexed(const Call &call, F move) {
  auto [elementBytes, laneBytes, pointer] = call.data<Indexing>();
  Address base{Space::UB, call.arg(pointer)};
  call.checkAlignment(base, blockBytes);
  for (unsigned at = 0; at < vectorBytes; at += laneBytes)
    if (call.in(pointer + 2)[at]) {
      Address address = base + readLane(call.in(pointer + 1) + at, 0, laneBytes) * elementBytes;
      noteScattered(call, address, elementBytes);
      move(address, at, elementBytes);
    }
}

void gather(Call call) {
  std::memset(call.out(), 0, vectorBytes);
  forEachIndexed(call, [&](Address address, unsigned at, unsigned bytes) {
    call.read(address, call.out() + at, bytes);
  });
}

/// Of lanes with the same offset, the hardware may keep any. Here the last stays, and in the twin the first.
void scatter(Call call) {
  struct Lane {
    Address address;
    unsigned at;
  };
  llvm::SmallVector<Lane, vectorBytes / 2> lanes;
  forEachIndexed(call, [&](Address address, unsigned at, unsigned) { lanes.push_back({address, at}); });
  if (Checker *checker = call.core().cluster.checker.get()) {
    llvm::SmallDenseSet<uint64_t, vectorBytes> seen;
    if (!llvm::all_of(lanes, [&](const Lane &lane) {
          return seen.insert(static_cast<uint32_t>(lane.address.offset)).second;
        }))
      checker->twin.noteUndefined(call.site(),
                                  "lanes of this scatter have the same offset, and any of them may stay");
  }
  if (call.isTwin())
    std::ranges::reverse(lanes);
  for (const Lane &lane : lanes)
    call.write(lane.address, call.in(0) + lane.at, call.data<Indexing>().elementBytes);
}

} // namespace

void addLoadsAndStores(IntrinsicTable &table) {
  using u8 = uint8_t;
  using u16 = uint16_t;
  using u32 = uint32_t;
  using u64 = uint64_t;
  const std::vector<Distribution> loads = {
      {0, forHost<loadWhole>()},                                                   // NORM
      {1, loadBroadcast<u8>, 1},                                                   // BRC_B8
      {2, loadBroadcast<u16>, 2},                                                  // BRC_B16
      {3, loadBroadcast<u32>, 4},                                                  // BRC_B32
      {6, loadRepeated<u8, 2>},                                                    // US_B8
      {7, loadRepeated<u16, 2>},                                                   // US_B16
      {8, loadShuffled<2 * vectorBytes, keepEven<u8>>},                            // DS_B8
      {9, loadShuffled<2 * vectorBytes, keepEven<u16>>},                           // DS_B16
      {13, loadWidened<u8, u16>},                                                  // UNPK_B8
      {14, loadWidened<u16, u32>},                                                 // UNPK_B16
      {15, loadBroadcast<Block>},                                                  // BRC_BLK
      {16, loadRepeated<u16, 16>, 16},                                             // E2B_B16
      {17, loadRepeated<u32, 8>},                                                  // E2B_B32
      {18, loadWidened<u32, u64>},                                                 // UNPK_B32
      {20, loadWidened<u8, u32>},                                                  // UNPK4
      {21, loadShuffled<vectorBytes, transposeBlocks<u8, 4>>, blockBytes, false},  // SPLT4CHN
      {22, loadShuffled<vectorBytes, transposeBlocks<u8, 2>>, blockBytes, false},  // SPLT2CHN_B8
      {23, loadShuffled<vectorBytes, transposeBlocks<u16, 2>>, blockBytes, false}, // SPLT2CHN_B16
  };
  const std::vector<Distribution> dualLoads = {
      {10, loadDeinterleaved<Block>, blockBytes, false}, // BDINTLV
      {11, loadDeinterleaved<u8>},                       // DINTLV_B8
      {12, loadDeinterleaved<u16>},                      // DINTLV_B16
      {19, loadDeinterleaved<u32>},                      // DINTLV_B32
  };
  const std::vector<Distribution> stores = {
      {0, forHost<storeWhole<u8>>()},                                          // NORM_B8
      {1, forHost<storeWhole<u16>>()},                                         // NORM_B16
      {2, forHost<storeWhole<u32>>()},                                         // NORM_B32
      {3, storeFirst<u8>, 1},                                                  // 1PT_B8
      {4, storeFirst<u16>, 2},                                                 // 1PT_B16
      {5, storeFirst<u32>, 4},                                                 // 1PT_B32
      {6, storeNarrowed<u16, u8>},                                             // PK_B16
      {7, storeNarrowed<u32, u16>},                                            // PK_B32
      {10, storeNarrowed<u64, u32>},                                           // PK_B64
      {12, storeNarrowed<u32, u8>},                                            // PK4_B32
      {13, storeShuffled<u32, 4, transposeBlocks<u8, 8>>, blockBytes, false},  // MRG4CHN_B8
      {14, storeShuffled<u16, 2, transposeBlocks<u8, 16>>, blockBytes, false}, // MRG2CHN_B8
      {15, storeShuffled<u32, 4, transposeBlocks<u16, 8>>, blockBytes, false}, // MRG2CHN_B16
  };
  const std::vector<Distribution> dualStores = {
      {8, storeInterleaved<u8>},   // INTLV_B8
      {9, storeInterleaved<u16>},  // INTLV_B16
      {11, storeInterleaved<u32>}, // INTLV_B32
  };
  const std::vector<Distribution> maskLoads = {
      {0, loadMask<1, 1>},     // NORM
      {1, loadMask<1, 2>, 16}, // US
      {2, loadMask<2, 1>},     // DS
  };
  const std::vector<Distribution> maskStores = {
      {0, storeMask<1>},     // NORM
      {1, storeMask<2>, 16}, // PK
  };
  const Transfer transfers[] = {
      {"vldsx1", "", {"V:6sss", "V6:6sss"}, loads},
      {"vldsx2", "", {"VV:6sss", "VV6:6sss"}, dualLoads},
      {"vstsx1", "", {":V6sssM", "6:V6sssM"}, stores},
      {"vstsx2", "", {":VV6sssM"}, dualStores},
      {"plds", ".b8", {"M:6sss", "M6:6sss"}, maskLoads},
      {"pldi", ".b8", {"M:6sss", "M6:6sss"}, maskLoads, true},
      {"psts", ".b8", {":M6sss", "6:M6sss"}, maskStores},
      {"psti", ".b8", {":M6sss", "6:M6sss"}, maskStores, true},
  };
  for (const Transfer &transfer : transfers)
    transfer.addTo(table);

  auto addStridedLoad = [&](llvm::StringRef name, llvm::StringRef signature, Addressing addressing) {
    addVectorOp(table, name, signature,
                [=](Binder &binder, Element) { binder.bind(loadStridedBlocks, addressing); });
  };
  addStridedLoad("vsldb", "V:6ssM", {0});
  addStridedLoad("vsldb.post", "V6:6ssM", {0, 1});
  auto addStridedStore = [&](llvm::StringRef name, llvm::StringRef signature, Addressing addressing) {
    addVectorOp(table, name, signature, [=](Binder &binder, Element type) {
      withLaneType<Raw>(type, [&]<typename B>() { binder.bind(storeStridedBlocks<B>, addressing); });
    });
  };
  addStridedStore("vsstb", ":V6ssM", {1});
  addStridedStore("vsstb.post", "6:V6ssM", {1, 0});

  auto addIndexed = [&](llvm::StringRef name, llvm::StringRef signature, Handler handler,
                        unsigned narrowestIndex, unsigned pointer) {
    addVectorOp(table, name, signature, [=](Binder &binder, Element type) {
      binder.bind(handler, Indexing{bytesOf(type), std::max(bytesOf(type), narrowestIndex), pointer});
    });
  };
  addIndexed("vgather2", "V:6VM", gather, 2, 0);
  addIndexed("vgather2.bc", "V:6VM", gather, 4, 0);
  addIndexed("vscatter", ":V6VM", scatter, 2, 1);
  addVectorOp(table, "vgatherb", "V:6VM", gatherBlocks);
}

} // namespace pto::sim
