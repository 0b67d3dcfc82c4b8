// Launch queries, the CTRL register, and GM accesses that bypass or maintain the data cache.
#include "Core/DataCache.h"
#include "Core/Signals.h"
#include "Debug/Host.h"
#include "Intrinsics.h"
#include "Launch.h"
#include "Loader/SubBlocks.h"

namespace pto::sim {
namespace {

void give(const Call &call, uint64_t value) { *call.out<uint64_t>() = value; }
uint64_t bitOperand(const Call &call) { return uint64_t{1} << call.arg(1) % 64; }

void readSubBlock(Call call) {
  give(call, call.core().subBlock);
  if (call.data<bool>() && call.core().cluster.checker && !call.core().launch.entry.cube)
    call.report(
        "idle-subblock",
        "this kernel has no cube part, so each block is one vector core, and the work of subblock 1 is "
        "never done; spread it over blocks, or divide it by get_subblock_num");
}

void setControl(Call call) {
  call.registers().ctrl = call.arg(0);
  if (DebugHost *host = call.core().launch.debugHost.get())
    host->noteControl(call, call.arg(0));
}

bool accessPmu(const Call &call, Address address, bool writes) {
  DebugHost *host = call.core().launch.debugHost.get();
  return host && host->accessRegister(call, address, call.data<unsigned>(), writes);
}

void loadDevice(Call call) {
  Address address{Space::GM, call.arg(0) + call.arg(1)};
  call.checkAlignment(address, call.data<unsigned>());
  if (!accessPmu(call, address, /*writes=*/false))
    call.read(address, call.out(), call.data<unsigned>(), Path::Device);
}

void storeDevice(Call call) {
  Address address{Space::GM, call.arg(1) + call.arg(2)};
  call.checkAlignment(address, call.data<unsigned>());
  if (!accessPmu(call, address, /*writes=*/true))
    call.write(address, call.in(0), call.data<unsigned>(), Path::Device);
}

/// The destination is all, UB, GM or the atomic lines. Only ordinary GM accesses are cached here.
void flushCache(Call call) {
  constexpr uint64_t entireCache = 1, allLines = 0, gmLines = 2;
  if (call.data<bool>() && call.arg(2) != allLines && call.arg(2) != gmLines)
    return;
  if (call.arg(1) == entireCache)
    call.core().cache->flushAll(/*atExit=*/false);
  else
    call.core().cache->flushLine(call.arg(0));
  if (DebugHost *host = call.core().launch.debugHost.get())
    host->noteCacheFlush(call);
}

void awaitMemory(Call call) { drainPipe(call, Pipe::All); }

} // namespace

void addScalarUnit(IntrinsicTable &table) {
  auto addOutsideScopes = [&](llvm::StringRef name, llvm::StringRef signature, Handler handler) {
    table.add(name, signature, Pipe::S, [=](Binder &binder) {
      binder.outsideScopesOnly();
      binder.bind(handler);
    });
  };
  addOutsideScopes("GET.BLOCK.IDX", "s:", [](Call call) { give(call, call.core().cluster.blockInRank()); });
  addOutsideScopes("GET.BLOCK.NUM", "s:", [](Call call) { give(call, call.core().launch.blocksInRank); });
  table.add("GET.SUBBLOCKID", "s:", Pipe::S,
            [](Binder &binder) { binder.bind(readSubBlock, givesWorkToSecondCore(binder.call)); });
  table.add("GET.SUBBLOCKDIM", "s:", Pipe::S, [](Call call) {
    give(call, call.core().kind == CoreKind::Vector && call.core().launch.entry.cube ? 2 : 1);
  });
  table.add("GET.CTRL", "s:", Pipe::S, [](Call call) { give(call, call.registers().ctrl); });
  table.add("SET.CTRL", ":s", Pipe::S, setControl);
  table.add("GET.SYS.CNT", "s:", Pipe::S, [](Binder &binder) {
    binder.isControl();
    binder.bind([](Call call) { give(call, call.core().launch.debugHost->readClock(call)); });
  });
  table.add("SBITSET0", "s:ss", Pipe::S, [](Call call) { give(call, call.arg(0) & ~bitOperand(call)); });
  table.add("SBITSET1", "s:ss", Pipe::S, [](Call call) { give(call, call.arg(0) | bitOperand(call)); });
  table.add("TRAP", ":", Pipe::S, [](Call call) { call.fail("trap", "the kernel trapped"); });

  for (unsigned bytes : {1, 2, 4, 8}) {
    std::string type = "u" + std::to_string(8 * bytes);
    table.add("LD.DEV." + type + ".GM", "s:1s", Pipe::S, [=](Binder &binder) {
      binder.communicates();
      binder.bind(loadDevice, bytes);
    });
    table.add("ST.DEV." + type, ":s1s", Pipe::S, [=](Binder &binder) { binder.bind(storeDevice, bytes); });
  }
  // Only the scalar unit's atomic store reads this register, and no op lowers to that.
  table.add("SET.ST.ATOMIC.CFG", ":s", Pipe::S, [](Call) {});
  auto addMaintenance = [&](llvm::StringRef name, llvm::StringRef signature, Handler handler) {
    table.add(name, signature, Pipe::S, [=](Binder &binder) {
      binder.outsideScopesOnly();
      binder.isControl();
      if (handler == flushCache)
        binder.communicates();
      bool hasDestination = binder.argCount() == 3;
      binder.bind(handler, hasDestination);
    });
  };
  addMaintenance("DSB", ":s", awaitMemory);
  addMaintenance("DCCI", ":1s", flushCache);
  addMaintenance("DCCI.DST", ":1ss", flushCache);
  addMaintenance("DCCI.UB", ":6s", [](Call) {});
  addMaintenance("DCCI.DST.UB", ":6ss", [](Call) {});
}

} // namespace pto::sim
