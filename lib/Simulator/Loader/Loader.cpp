// From the text that Bisheng would get to stock LLVM modules, and from those to kernels.
#include "Loader/Loader.h"

#include "Loader/Decoder.h"
#include "pto/Support/TextLimits.h"
#include "pto/Toolchain/HIVMText.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

namespace pto::sim {
namespace {

/// LLVM's parser recurses at each bracket. Returns the line on which they nest too deeply, or 0.
unsigned findDeepNesting(llvm::StringRef text) {
  unsigned depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == ';' || c == '"')
      at = std::min(text.find(c == ';' ? '\n' : '"', at + 1), text.size());
    else if (c == ')' || c == ']' || c == '}' || c == '>')
      depth -= depth > 0;
    else if ((c == '(' || c == '[' || c == '{' || c == '<') && ++depth > pto::limits::nesting)
      return 1 + text.take_front(at).count('\n');
  }
  return 0;
}

/// The lines on which the instructions of each function stand, as LLVM's printer lays them out.
llvm::StringMap<std::vector<unsigned>> findInstructionLines(llvm::StringRef text, unsigned lineNumber) {
  llvm::StringMap<std::vector<unsigned>> lines;
  std::vector<unsigned> *body = nullptr;
  bool inSwitch = false;
  for (; !text.empty(); ++lineNumber) {
    auto [whole, rest] = text.split('\n');
    text = rest;
    llvm::StringRef line = whole.split(';').first.trim();
    if (line.starts_with("define "))
      body = &lines[line.split('@').second.split('(').first.trim('"')];
    else if (line == "}")
      body = nullptr;
    else if (body && !line.empty() && !line.ends_with(":")) {
      if (!inSwitch)
        body->push_back(lineNumber);
      inSwitch = (inSwitch || line.starts_with("switch ")) && !line.contains(']');
    }
  }
  return lines;
}

llvm::Expected<std::vector<Parameter>> describeParameters(const llvm::Function &function) {
  std::vector<Parameter> parameters;
  for (const llvm::Argument &argument : function.args()) {
    llvm::Type *type = argument.getType();
    if (type->isVectorTy() || type->isAggregateType())
      return llvm::createStringError("a parameter of kernel '" + function.getName() +
                                     "' is neither a pointer nor a number");
    auto attribute = [&](llvm::StringRef name) {
      return function.getAttributes().getParamAttr(argument.getArgNo(), name).getValueAsString();
    };
    Element element = type->isPointerTy()
                          ? parseElement(attribute(elementTypeAttribute)).value_or(Element::U8)
                          : elementOf(type);
    parameters.push_back(
        {type->isPointerTy(), element, laneBitsOf(type), attribute(parameterNameAttribute).str()});
  }
  return parameters;
}

llvm::Error addKernel(const llvm::Function &function, const Function &decoded, Code &code) {
  llvm::Expected<std::vector<Parameter>> parameters = describeParameters(function);
  if (!parameters)
    return parameters.takeError();
  llvm::StringRef name = function.getName();
  bool isCube = name.consume_back("_mix_aic") ||
                (!name.consume_back("_mix_aiv") &&
                 function.getFnAttribute("target-cpu").getValueAsString().ends_with("cube"));
  size_t index = llvm::find_if(code.kernels, [&](const Kernel &kernel) { return kernel.name == name; }) -
                 code.kernels.begin();
  if (index == code.kernels.size()) {
    code.kernels.push_back({name.str(), *parameters});
    code.entries.emplace_back();
  }
  auto typeOf = [](const Parameter &each) { return std::tuple(each.isPointer, each.type, each.bits); };
  if (!std::ranges::equal(code.kernels[index].parameters, *parameters, {}, typeOf, typeOf))
    return llvm::createStringError("the cube and vector parts of kernel '" + name +
                                   "' take different parameters");
  const Function *&entry = isCube ? code.entries[index].cube : code.entries[index].vector;
  if (entry)
    return llvm::createStringError("kernel '" + name + "' is defined twice");
  entry = &decoded;
  return llvm::Error::success();
}

/// The annotated functions; in a module without annotations, those that are named as entries.
llvm::SmallPtrSet<const llvm::Function *, 4> findKernels(const llvm::Module &module) {
  llvm::SmallPtrSet<const llvm::Function *, 4> kernels;
  if (const llvm::NamedMDNode *annotations = module.getNamedMetadata("hivm.annotations")) {
    for (const llvm::MDNode *node : annotations->operands())
      if (node->getNumOperands() >= 2 && node->getOperand(1).get() && node->getOperand(1).equalsStr("kernel"))
        kernels.insert(llvm::mdconst::dyn_extract_or_null<llvm::Function>(node->getOperand(0)));
    return kernels;
  }
  for (const llvm::Function &function : module)
    if (function.getName().ends_with("_mix_aiv") || function.getName().ends_with("_mix_aic"))
      kernels.insert(&function);
  return kernels;
}

llvm::Error loadModule(llvm::StringRef text, llvm::StringRef fileName, unsigned firstLine, Code &code) {
  auto errorInFile = [&](const llvm::Twine &message) {
    return llvm::createStringError(fileName + ": error: " + message);
  };
  if (unsigned line = findDeepNesting(text))
    return llvm::createStringError(fileName + ":" + llvm::Twine(firstLine + line - 1) +
                                   ": error: brackets are nested more than " +
                                   llvm::Twine(pto::limits::nesting) + " deep");
  std::string stock = toStockIR(text);
  llvm::LLVMContext context;
  llvm::Module module(fileName, context);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(stock), {});
  llvm::SMDiagnostic diagnostic;
  // Upgrading debug information would end the process on an invalid module.
  if (llvm::LLParser(stock, sources, diagnostic, &module, nullptr, context).Run(/*UpgradeDebugInfo=*/false)) {
    Location where{fileName.str(), firstLine + diagnostic.getLineNo() - 1, diagnostic.getColumnNo() + 1U};
    return llvm::createStringError(where.str() + ": error: " + diagnostic.getMessage());
  }
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream))
    return errorInFile("invalid IR: " + llvm::StringRef(problems).rtrim());

  ModuleDecoder decoder(module, code, fileName, findInstructionLines(stock, firstLine));
  if (llvm::Error error = decoder.decode())
    return error;
  auto kernels = findKernels(module);
  for (const llvm::Function &function : module)
    if (kernels.contains(&function) && !function.isDeclaration())
      if (llvm::Error error = addKernel(function, *decoder.functions.lookup(&function), code))
        return errorInFile(llvm::toString(std::move(error)));
  return llvm::Error::success();
}

} // namespace

llvm::Error loadModules(llvm::StringRef text, llvm::StringRef fileName, Code &code) {
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    return llvm::createStringError(fileName + ":1:1: error: the file is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  if (text.trim().empty())
    return llvm::createStringError(fileName + ":1:1: error: the file is empty");
  for (unsigned line = 1; !text.empty();) {
    size_t end = text.find("\n; ModuleID");
    llvm::StringRef module = end == llvm::StringRef::npos ? text : text.take_front(end + 1);
    if (llvm::Error error = loadModule(module, fileName, line, code))
      return error;
    line += module.count('\n');
    text = text.drop_front(module.size());
  }
  return llvm::Error::success();
}

} // namespace pto::sim
