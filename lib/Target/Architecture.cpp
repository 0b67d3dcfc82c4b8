#include "pto/Target/Architecture.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace pto::chip;
using llvm::StringRef;
using enum Scratch::Shape;

static constexpr std::pair<Memory, Memory> pathsNotOnA5[] = {{Memory::L1, Memory::GM}};

static constexpr Scratch scratchOnA5[] = {
    {"tcolsum tmov", Optional},
    {"tsort32", LikeSource, blockBytes, 1},
    {"tmrgsort", LikeResult},
};

const Architecture pto::chip::a5{
    .name = "A5",
    .libraryMacro = "PTO_NPU_ARCH_A5",
    .memories = memories,
    .scaleBytes = fixpipeBankBytes,
    .hasMemoryVectorUnit = false,
    .coresShareMemory = true,
    .waitsOnOnePipe = true,
    .leftRunsAcross = false,
    .hasByteFloats = true,
    .packsLoadedSlots = true,
    .missingOps = "",
    .missingPaths = pathsNotOnA5,
    .scratch = scratchOnA5,
};

static constexpr std::pair<Memory, Memory> pathsNotOnA3[] = {
    {Memory::UB, Memory::L1}, {Memory::L1, Memory::UB}, {Memory::L0C, Memory::UB}};

/// The sizes follow the library's manual, rounded up to a simple shape.
static constexpr Scratch scratchOnA3[] = {
    {"trecip tdivs", InResult},
    {"tci tcolsum tcvt trsqrt trowexpandadd trowexpandsub trowexpandmul trowexpanddiv trowexpandmax "
     "trowexpandmin trowexpandexpdif",
     Optional},
    {"trowsum trowprod trowmax trowmin txor txors tpow tpows tquant", LikeSource},
    {"trowargmax trowargmin tcolargmax tcolargmin", LikeSource, kibibyte},
    {"trem trems", LikeSource, blockBytes, 2},
    {"tsort32", LikeSource, blockBytes, 1},
    {"tmrgsort", LikeResult},
    {"tgather", LikeIndices},
    {"ttrans", Turned},
    {"tprelu", Mask},
    {"tsels", Row},
    {"tsel", Words},
};

const Architecture pto::chip::a3{
    .name = "A2 and A3",
    .libraryMacro = "PTO_NPU_ARCH_A2A3",
    .memories = {{
        {"stack", 0, 1},
        {"GM", 0, 1},
        {"L1", 512 * kibibyte, blockBytes},
        {"L0A", 64 * kibibyte, 512},
        {"L0B", 64 * kibibyte, 512},
        {"L0C", 128 * kibibyte, 1024},
        {"UB", 192 * kibibyte, blockBytes, 8 * kibibyte},
        {"fixpipe buffer", 2 * kibibyte, 128},
        {"bias table", kibibyte, 64},
        {"L0A scale", 0, blockBytes},
        {"L0B scale", 0, blockBytes},
    }},
    .scaleBytes = 2 * kibibyte,
    .hasMemoryVectorUnit = true,
    .coresShareMemory = false,
    .waitsOnOnePipe = false,
    .leftRunsAcross = true,
    .hasByteFloats = false,
    .packsLoadedSlots = false,
    .missingOps =
        "tmatmul.mx tmatmul.mx.acc tmatmul.mx.bias tgemv.mx tgemv.mx.acc tgemv.mx.bias tquant.mx "
        "textract_scales thistogram trandom get_buf rls_buf get_buf_dyn rls_buf_dyn set_intra_block "
        "wait_intra_block set_intra_core wait_intra_core",
    .missingPaths = pathsNotOnA3,
    .scratch = scratchOnA3,
};

static bool lists(StringRef names, StringRef name) {
  return llvm::is_contained(llvm::split(names, ' '), name);
}

bool Architecture::hasOp(StringRef mnemonic) const { return !lists(missingOps, mnemonic); }

bool Architecture::hasPath(Memory from, Memory to) const {
  return !llvm::is_contained(missingPaths, std::pair(from, to));
}

const Scratch *Architecture::scratchFor(StringRef mnemonic) const {
  const Scratch *found =
      llvm::find_if(scratch, [&](const Scratch &each) { return lists(each.ops, mnemonic); });
  return found == scratch.end() ? nullptr : found;
}

const Architecture *pto::chip::findArchitecture(StringRef name) {
  if (name.equals_insensitive("a5"))
    return &a5;
  return name.equals_insensitive("a3") || name.equals_insensitive("a2") ? &a3 : nullptr;
}
