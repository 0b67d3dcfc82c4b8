// Launching SIMT threads, their queries and barriers, their GM accesses, and the registers that they keep.
#include "Launch.h"
#include "Simt/SimtUnit.h"
#include "pto/Target/Chip.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/MathExtras.h"

namespace pto::sim {
namespace {

struct SimtCallee {
  const Function *function;
  std::vector<Span> arguments;
  uint64_t maxThreads;
};

uint64_t annotatedThreads(const llvm::Function &function) {
  llvm::SmallVector<llvm::MDNode *> annotations;
  function.getMetadata("annotation", annotations);
  for (const llvm::MDNode *pair : annotations)
    if (pair->getNumOperands() == 2 && pair->getOperand(0).equalsStr("simt-max-threads"))
      if (const auto *threads = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(pair->getOperand(1)))
        return threads->getLimitedValue();
  return UINT64_MAX;
}

void launchThreads(Call call) {
  const auto &target = call.data<SimtCallee>();
  SimtUnit::of(call.core()).launch(call, *target.function, target.arguments, target.maxThreads);
}

void defineLaunch(Binder &binder) {
  SimtCallee callee{&binder.callee(), {}, annotatedThreads(*binder.call.getCalledFunction())};
  for (unsigned index = 0; index < binder.argCount(); ++index)
    callee.arguments.push_back(binder.argSpan(index));
  binder.isControl();
  binder.bind(launchThreads, std::move(callee));
}

/// One output of the empty assembly that pins values to registers. It is a keep if it is tied to an input.
struct PinnedValue {
  unsigned firstRegister, words;
  Slot result;
  std::optional<Slot> input;
};

void movePinnedValues(Call call) {
  SimtUnit *unit = SimtUnit::of(call);
  if (!unit)
    return;
  for (const PinnedValue &value : call.data<std::vector<PinnedValue>>()) {
    for (unsigned word = 0; word < value.words; ++word) {
      uint32_t &result = call.slot<uint32_t>(value.result)[word];
      if (value.input)
        unit->keep(call, value.firstRegister + word, result = call.slot<uint32_t>(*value.input)[word]);
      else
        result = unit->resume(call, value.firstRegister + word);
    }
  }
}

/// `{TPERn}` is register n, and `{TPERLn}` is registers 2n and 2n + 1.
void defineAssembly(Binder &binder) {
  const auto &assembly = *llvm::cast<llvm::InlineAsm>(binder.call.getCalledOperand());
  if (!assembly.getAsmString().empty())
    return;
  llvm::InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
  size_t outputs = constraints.size() - binder.argCount();
  std::vector<PinnedValue> values;
  for (const llvm::InlineAsm::ConstraintInfo &constraint : llvm::ArrayRef(constraints).take_front(outputs)) {
    llvm::StringRef name = constraint.Codes.empty() ? llvm::StringRef() : constraint.Codes.front();
    if (constraint.Type != llvm::InlineAsm::isOutput || constraint.isIndirect ||
        !name.consume_front("{TPER") || !name.consume_back("}"))
      return;
    unsigned words = name.consume_front("L") ? 2 : 1, number = 0;
    if (name.getAsInteger(10, number) || number >= threadRegisters / words)
      return;
    PinnedValue &value =
        values.emplace_back(PinnedValue{number * words, words, binder.resultSpan(values.size()).slot});
    if (constraint.hasMatchingInput())
      value.input = binder.argSpan(constraint.MatchingInput - outputs).slot;
  }
  binder.isControl();
  binder.bind(movePinnedValues, std::move(values));
}

using Query = uint64_t (*)(const Call &, const SimtUnit &, unsigned axis);

void addQuery(IntrinsicTable &table, const llvm::Twine &name, Query query, unsigned axis = 0) {
  struct Bound {
    Query query;
    unsigned axis;
    bool isWide;
  };
  table.add(name.str(), "s:", Pipe::V, [=](Binder &binder) {
    binder.isControl();
    binder.bind(
        [](Call call) {
          const auto &bound = call.data<Bound>();
          if (const SimtUnit *unit = SimtUnit::of(call))
            *call.out<uint64_t>() =
                bound.query(call, *unit, bound.axis) & (bound.isWide ? UINT64_MAX : UINT32_MAX);
        },
        Bound{query, axis, binder.call.getType()->isIntegerTy(64)});
  });
}

uint64_t threadCoordinate(const Call &call, const SimtUnit &unit, unsigned axis) {
  uint32_t index = call.thread.simtIndex;
  for (unsigned lower = 0; lower < axis; ++lower)
    index /= unit.dims[lower];
  return index % unit.dims[axis];
}

/// A launch from a kernel's scalar code sets up no grid: its size reads as 0 on the device.
uint64_t gridQuery(const Call &call, const SimtUnit &, unsigned axis) {
  if (axis == 0 && call.core().launch.blocksInRank > 1)
    call.report("bad-operand", "a SIMT launch has no grid, so this is 0 in every block; "
                               "use pto.get_block_idx and pto.get_block_num");
  return 0;
}

uint64_t clockOf(const Call &call, const SimtUnit &, unsigned) {
  return call.core().steps + call.core().slice - call.core().fuel;
}

void addQueries(IntrinsicTable &table) {
  for (auto [axis, letter] : llvm::enumerate(llvm::StringRef("XYZ"))) {
    addQuery(table, llvm::Twine("get.TID.") + llvm::Twine(letter), threadCoordinate, axis);
    addQuery(
        table, llvm::Twine("get.BLOCK.DIM.") + llvm::Twine(letter),
        [](const Call &, const SimtUnit &unit, unsigned along) -> uint64_t { return unit.dims[along]; },
        axis);
    addQuery(table, llvm::Twine("get.BLOCK.IDX.") + llvm::Twine(letter), gridQuery, axis);
    addQuery(table, llvm::Twine("get.GRID.DIM.") + llvm::Twine(letter), gridQuery, axis);
  }
  // The three bits choose the lanes below this one, this one, and those above.
  for (auto [relation, parts] : {std::pair("LT", 1), {"EQ", 2}, {"LE", 3}, {"GT", 4}, {"GE", 6}})
    addQuery(
        table, llvm::Twine("get.LANEMASK.") + relation,
        [](const Call &call, const SimtUnit &, unsigned chosen) {
          uint64_t own = uint64_t{1} << call.thread.simtIndex % warpLanes, below = own - 1;
          return (chosen & 1 ? below : 0) | (chosen & 2 ? own : 0) | (chosen & 4 ? ~(below | own) : 0);
        },
        parts);
  addQuery(table, "get.laneID", [](const Call &call, const SimtUnit &, unsigned) -> uint64_t {
    return call.thread.simtIndex % warpLanes;
  });
  addQuery(table, "get.CLOCK32", clockOf);
  addQuery(table, "get.CLOCK64", clockOf);
  addQuery(table, "tpe.get.BLOCK.IDX", [](const Call &call, const SimtUnit &, unsigned) -> uint64_t {
    return call.core().cluster.blockInRank();
  });
  addQuery(table, "tpe.get.BLOCK.NUM", [](const Call &call, const SimtUnit &, unsigned) -> uint64_t {
    return call.core().launch.blocksInRank;
  });
  addQuery(table, "tpe.get.VECCOREID", [](const Call &call, const SimtUnit &, unsigned) -> uint64_t {
    const Core &core = call.core();
    return core.cluster.blockInRank() * (core.launch.entry.cube ? 2 : 1) + core.subBlock;
  });
}

void loadGlobal(Call call) {
  unsigned bytes = call.data<unsigned>();
  Address address{Space::GM, call.arg(0)};
  call.checkAlignment(address, bytes);
  uint64_t bits = 0;
  call.read(address, &bits, bytes);
  *call.out<uint64_t>() = bytes < 4 ? static_cast<uint32_t>(llvm::SignExtend64(bits, 8 * bytes)) : bits;
}

void storeGlobal(Call call) {
  Address address{Space::GM, call.arg(0)};
  call.checkAlignment(address, call.data<unsigned>());
  call.write(address, call.in(1), call.data<unsigned>());
}

void addGlobalAccesses(IntrinsicTable &table) {
  for (std::string path : {"cache", "uncache"}) {
    for (unsigned bytes : {1, 2, 4, 8}) {
      table.add("ldg." + path + ".s" + std::to_string(8 * bytes), "s:1s", Pipe::V,
                [=, isShared = path == "uncache"](Binder &binder) {
                  if (isShared)
                    binder.communicates();
                  binder.bind(loadGlobal, bytes);
                });
      table.add("stg." + path + ".b" + std::to_string(8 * bytes), ":1ss", Pipe::V,
                [=](Binder &binder) { binder.bind(storeGlobal, bytes); });
    }
  }
}

} // namespace

uint64_t usableUBBytesOf(const Function *kernel) {
  auto isLaunch = [](const Instruction &instruction) { return instruction.run == launchThreads; };
  return kernel && llvm::any_of(kernel->instructions, isLaunch)
             ? chip::usableUBBytesWithSimt
             : chip::infoOf(chip::Memory::UB).usableBytes();
}

void addSimtThreads(IntrinsicTable &table) {
  auto addControl = [&](llvm::StringRef name, llvm::StringRef signature, Handler handler) {
    table.add(name, signature, Pipe::V, [=](Binder &binder) {
      binder.isControl();
      binder.bind(handler);
    });
  };
  addControl("store.vfsimt.info", ":s", [](Call call) {
    if (call.thread.simt)
      return call.fail("bad-operand", "a SIMT thread cannot change its launch's dimensions");
    for (auto [axis, threads] : llvm::enumerate(SimtUnit::of(call.core()).dims))
      threads = bitField(call.arg(0), 16 * axis, 12);
  });
  addControl("sync.workitems", ":", [](Call call) {
    if (SimtUnit *unit = SimtUnit::of(call))
      unit->awaitBarrier(call);
  });
  // Every access takes effect at once, so a fence has nothing to wait for.
  addControl("fence.workitems", ":", [](Call) {});
  addControl("fenceblock.workitems", ":", [](Call) {});
  table.add(IntrinsicTable::simtLaunch, "*", Pipe::V, defineLaunch);
  table.add(IntrinsicTable::inlineAssembly, "*", Pipe::V, defineAssembly);
  addQueries(table);
  addGlobalAccesses(table);
}

} // namespace pto::sim
