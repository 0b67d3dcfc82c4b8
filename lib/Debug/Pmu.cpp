#include "pto/Debug/Pmu.h"

#include "llvm/Support/Format.h"

namespace pto::debug {

llvm::Expected<Blocks> openPmuBuffer(Bytes bytes) { return Blocks::open(bytes, pmu::magic, pmu::headBytes); }

bool isPmuBuffer(Bytes bytes) {
  return bytes.size() >= pmu::headBytes &&
         (read(bytes, head::magic) == pmu::magic || !llvm::errorToBool(openPmuBuffer(bytes).takeError()));
}

static PmuRecord readPmuRecord(Bytes line, uint64_t slot) {
  auto word = [&](Field field) { return static_cast<uint32_t>(read(line, field)); };
  PmuRecord record{static_cast<uint32_t>(slot), read(line, pmu::record::taskId),
                   word(pmu::record::functionId), word(pmu::record::coreType),
                   read(line, pmu::record::total)};
  for (unsigned index = 0; index < pmu::counterCount; ++index)
    record.counters[index] = word(pmu::record::counter(index));
  return record;
}

llvm::Expected<PmuRecords> readPmuRecords(const Blocks &blocks, uint64_t slot) {
  if (llvm::Error error = blocks.check(slot))
    return error;
  Bytes lines = blocks[slot].drop_front(pmu::headBytes);
  uint64_t regions = read(blocks[slot], pmu::regionCount),
           stored = std::min<uint64_t>(regions, lines.size() / pmu::record::bytes);
  PmuRecords all{.dropped = regions - stored};
  for (uint64_t index = 0; index < stored; ++index) {
    PmuRecord record = readPmuRecord(lines.drop_front(index * pmu::record::bytes), slot);
    if (record.coreType > pmu::record::vectorCore)
      return blocks.corrupt(slot, "record " + llvm::Twine(index), pmu::record::coreType, record.coreType,
                            "should be 0 or 1");
    all.records.push_back(record);
  }
  return all;
}

void writePmuCsv(llvm::raw_ostream &out, llvm::ArrayRef<PmuRecord> records) {
  out << "thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles";
  for (const auto &[event, column] : pmu::defaultEvents)
    out << ',' << column;
  out << ",event_type\n";
  for (const PmuRecord &record : records) {
    // One host thread collects all records.
    out << "0," << record.core << ',' << llvm::format_hex(record.taskId, 18) << ',' << record.functionId
        << ',' << record.coreType << ',' << record.totalCycles;
    for (uint32_t count : llvm::ArrayRef(record.counters).take_front(std::size(pmu::defaultEvents)))
      out << ',' << count;
    out << ',' << pmu::defaultEventType << '\n';
  }
}

} // namespace pto::debug
