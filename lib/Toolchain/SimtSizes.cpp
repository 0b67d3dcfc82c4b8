#include "pto/Toolchain/SimtSizes.h"

#include "pto/Toolchain/HIVMText.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Object/ELF.h"

using namespace llvm;
using namespace pto;

namespace {

using CodeWord = support::ulittle32_t;
using DeviceELF = object::ELF64LEFile;

constexpr uint16_t deviceMachine = 0x1029;
constexpr uint32_t unknownSize = 0xFFFF;
/// The size is bits 37-52 of the instruction, so these of its second word.
constexpr unsigned sizeShift = 5;
/// The words before a VF_SIMT that compute the callee's address.
constexpr size_t addressWords = 6;

struct FunctionCode {
  unsigned section;
  /// In words from the start of the section.
  int64_t start;
  MutableArrayRef<CodeWord> words;
};

Expected<StringMap<FunctionCode>> readFunctions(MutableArrayRef<char> bytes) {
  Expected<DeviceELF> file = DeviceELF::create({bytes.data(), bytes.size()});
  if (!file)
    return file.takeError();
  const DeviceELF::Elf_Ehdr &header = file->getHeader();
  if (!header.checkMagic() || header.getFileClass() != ELF::ELFCLASS64 || header.e_type != ELF::ET_REL ||
      header.e_machine != deviceMachine)
    return createStringError("Bisheng's output is not a relocatable object for the device");
  DeviceELF::Elf_Shdr_Range sections;
  if (Error error = file->sections().moveInto(sections))
    return error;
  const auto *table =
      find_if(sections, [](const auto &section) { return section.sh_type == ELF::SHT_SYMTAB; });
  if (table == sections.end())
    return createStringError("Bisheng's output has no symbol table");
  DeviceELF::Elf_Sym_Range symbols;
  StringRef names;
  if (Error error = joinErrors(file->symbols(table).moveInto(symbols),
                               file->getStringTableForSymtab(*table).moveInto(names)))
    return error;

  StringMap<FunctionCode> functions;
  for (const DeviceELF::Elf_Sym &symbol : symbols) {
    if (symbol.getType() != ELF::STT_FUNC || symbol.isUndefined() || symbol.st_shndx >= sections.size())
      continue;
    StringRef name;
    ArrayRef<uint8_t> code;
    if (Error error = joinErrors(symbol.getName(names).moveInto(name),
                                 file->getSectionContents(sections[symbol.st_shndx]).moveInto(code)))
      return error;
    uint64_t start = symbol.st_value, size = symbol.st_size;
    if (start > code.size() || size > code.size() - start || (start | size) % sizeof(CodeWord))
      return createStringError("the symbol '" + name + "' is not a run of instructions in its section");
    auto *first = reinterpret_cast<CodeWord *>(bytes.data() + sections[symbol.st_shndx].sh_offset + start);
    functions[name] = {
        symbol.st_shndx, static_cast<int64_t>(start / sizeof(CodeWord)), {first, size / sizeof(CodeWord)}};
  }
  return functions;
}

/// All but the size, two registers, and the join offset and exit mode below them.
bool isLaunchInstruction(uint32_t low, uint32_t high) {
  return low >> 21 == 0x15200000 >> 21 && (high & ~(unknownSize << sizeShift)) == 0x15E0001C;
}

/// `code` is the address words and the VF_SIMT. They must be these, where a NOP may stand for a MOVK of 0:
///
///     p = PC;  t = MOVI bits 0-15;  t = MOVK bits 16-31;  t = MOVK bits 32-47;  t <<= 2;  t += p;  VF_SIMT t
///
/// Gives the distance in words from the first of them to the callee.
std::optional<int64_t> decodeDistance(ArrayRef<CodeWord> code) {
  constexpr uint32_t nop = 0x41400000, moves[] = {0x07000000, 0x07410000, 0x07810000};
  uint32_t pc = code[0] >> 17 & 31, target = code[addressWords] >> 16 & 31;
  if (code[0] != (0x02000880 | pc << 17) || code[4] != (0x02C00202 | target << 17) ||
      code[5] != (1 | target << 17 | target << 12 | pc << 7))
    return std::nullopt;
  uint64_t distance = 0;
  for (auto [piece, move] : enumerate(moves)) {
    uint32_t word = code[1 + piece];
    if ((word & 0xFFFF0000) != (move | target << 17) && (piece == 0 || word != nop))
      return std::nullopt;
    distance |= uint64_t{word & 0xFFFF} << 16 * piece;
  }
  return SignExtend64<48>(distance);
}

Error checkSize(CodeWord &word, const SimtLaunch &launch, size_t calleeWords, bool repair) {
  uint32_t size = word >> sizeShift & unknownSize;
  // A right size may leave out the function's last instructions.
  if (size != 0 && size != unknownSize && size <= calleeWords)
    return Error::success();
  if (!repair || size != unknownSize || !launch.calleeHasAssembly || calleeWords == 0 ||
      calleeWords >= unknownSize)
    return createStringError("the launch of '" + launch.callee + "' gives its size as " + Twine(size) +
                             " words, but it has " + Twine(calleeWords * sizeof(CodeWord)) + " bytes");
  word = (word & ~(unknownSize << sizeShift)) | calleeWords << sizeShift;
  return Error::success();
}

/// `launches` are those of one caller. Bisheng may have copied each any number of times.
Error checkCaller(const StringMap<FunctionCode> &functions, ArrayRef<const SimtLaunch *> launches,
                  bool repair) {
  StringRef callerName = launches.front()->caller;
  FunctionCode caller = functions.lookup(callerName);
  auto calleeOf = [&](const SimtLaunch *launch) { return functions.lookup(launch->callee + "_simt_entry"); };
  SmallPtrSet<const SimtLaunch *, 8> found;
  for (size_t at = 0; at + 1 < caller.words.size(); ++at) {
    if (!isLaunchInstruction(caller.words[at], caller.words[at + 1]))
      continue;
    std::optional<int64_t> distance =
        at < addressWords ? std::nullopt
                          : decodeDistance(caller.words.slice(at - addressWords, addressWords + 1));
    const auto *launch = find_if(launches, [&](const SimtLaunch *each) {
      FunctionCode callee = calleeOf(each);
      return callee.section == caller.section &&
             distance == callee.start - caller.start - static_cast<int64_t>(at - addressWords);
    });
    if (launch == launches.end())
      return createStringError("cannot tell which function '" + callerName + "' launches at its byte " +
                               Twine(at * sizeof(CodeWord)));
    found.insert(*launch);
    if (Error error = checkSize(caller.words[++at], **launch, calleeOf(*launch).words.size(), repair))
      return error;
  }
  for (const SimtLaunch *launch : launches)
    if (!found.contains(launch))
      return createStringError("found no instruction in '" + callerName + "' that launches '" +
                               launch->callee + "'");
  return Error::success();
}

} // namespace

std::vector<SimtLaunch> pto::findSimtLaunches(const Module &module) {
  std::vector<SimtLaunch> launches;
  for (const Function &callee : module) {
    if (callee.getCallingConv() != simtEntryConvention)
      continue;
    bool hasAssembly = any_of(instructions(callee), [](const Instruction &instruction) {
      return isa<CallInst>(instruction) && cast<CallInst>(instruction).isInlineAsm();
    });
    SmallPtrSet<const Function *, 4> callers;
    for (const User *call : callee.users())
      if (const Function *caller = cast<CallInst>(call)->getFunction(); callers.insert(caller).second)
        launches.push_back({caller->getName().str(), callee.getName().str(), hasAssembly});
  }
  return launches;
}

Error pto::checkSimtSizes(MutableArrayRef<char> object, ArrayRef<SimtLaunch> launches, bool repair) {
  Expected<StringMap<FunctionCode>> functions = readFunctions(object);
  if (!functions)
    return functions.takeError();
  MapVector<StringRef, SmallVector<const SimtLaunch *>> byCaller;
  for (const SimtLaunch &launch : launches)
    byCaller[launch.caller].push_back(&launch);
  for (const auto &[caller, own] : byCaller)
    if (Error error = checkCaller(*functions, own, repair))
      return error;
  return Error::success();
}
