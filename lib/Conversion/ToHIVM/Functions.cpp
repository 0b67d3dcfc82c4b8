// Modules and functions: symbol names, target attributes and kernel annotations.
#include "Emitter.h"
#include "pto/Dialect/Core/SourceNames.h"
#include "pto/Toolchain/HIVMText.h"

using namespace mlir;
using namespace pto;

static std::string symbolName(func::FuncOp function, KernelKind kind, CannVersion cann) {
  bool isCube = kind == KernelKind::Cube;
  StringRef name = function.getSymName();
  if (!isKernel(function) &&
      ((function.isPrivate() && !function.isExternal()) || function->hasAttr(simtEntryAttrName)))
    return name.str();
  if (!isKernel(function) && cann.hasExportSuffixes())
    return (name + (isCube ? ".cube" : ".vector")).str();
  return (name + (isCube ? "_mix_aic" : "_mix_aiv")).str();
}

static void addTargetAttributes(llvm::Function &function, KernelKind kind) {
  std::string cpu = kind == KernelKind::Cube ? "dav-c310-cube" : "dav-c310-vec";
  function.addFnAttr("target-cpu", cpu);
  // The space after AtomicForB8 is in the vendor's own list.
  function.addFnAttr("target-features",
                     "+ATOMIC,+ArchV130,+AregRedefinable,+ArithmeticBf16,+AtomicForB8 ,+F8e4m3,+F8e5m2,"
                     "+F8e8m0,+FFTSBlk,+Fp4e1m2x2,+Fp4e2m1x2,+LDExtRefine,+MOVX8,+SPR7bits,+SyncV,+" +
                         cpu);
}

/// pto-sim wants the names for its findings, and the element types to check and print the buffers.
static void describeParameters(func::FuncOp source, llvm::Function &kernel) {
  for (auto [argument, parameter] : llvm::zip(source.getArguments(), kernel.args())) {
    if (auto pointer = dyn_cast<PtrType>(argument.getType());
        pointer && !isa<VectorType>(pointer.getElementType()))
      parameter.addAttr(llvm::Attribute::get(kernel.getContext(), elementTypeAttribute,
                                             elementName(pointer.getElementType())));
    if (StringRef name = sourceNameAt(argument.getLoc()); !name.empty())
      parameter.addAttr(llvm::Attribute::get(kernel.getContext(), parameterNameAttribute, name));
  }
}

/// The SIMT functions, and all that lead to a call of one.
static llvm::SetVector<const llvm::Function *> findLaunchers(const llvm::Module &module) {
  llvm::SetVector<const llvm::Function *> reached;
  for (const llvm::Function &function : module)
    if (function.getCallingConv() == simtEntryConvention)
      reached.insert(&function);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const llvm::User *call : reached[next]->users())
      reached.insert(cast<llvm::CallInst>(call)->getFunction());
  return reached;
}

void Emitter::annotate(llvm::Function *function, StringRef key, unsigned value) {
  llvm::LLVMContext &context = module.getContext();
  module.getOrInsertNamedMetadata("hivm.annotations")
      ->addOperand(llvm::MDNode::get(context, {llvm::ConstantAsMetadata::get(function),
                                               llvm::MDString::get(context, key),
                                               llvm::ConstantAsMetadata::get(builder.getInt32(value))}));
}

LogicalResult Emitter::declareFunction(func::FuncOp source) {
  SmallVector<llvm::Type *> parameters, results;
  for (auto [from, to] :
       {std::pair(source.getArgumentTypes(), &parameters), std::pair(source.getResultTypes(), &results)})
    for (Type type : from)
      if (!to->emplace_back(convertType(type)))
        return source.emitError() << "a function cannot take or return a " << type
                                  << "; pass memory as !pto.ptr";
  if (isKernel(source) && !results.empty())
    return source.emitError("a kernel cannot return a value; store it to GM");
  std::string name = symbolName(source, kind, options.cann);
  if (StringRef(name).starts_with("llvm.") || module.getFunction(name))
    return source.emitError() << "the symbol '" << name << "' is reserved, or belongs to another function";

  bool isLocal = source.isPrivate() && !source.isExternal() && !isKernel(source);
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(packTypes(results), parameters, false),
      isLocal ? llvm::Function::InternalLinkage : llvm::Function::ExternalLinkage, name, module);
  functions[source.getSymNameAttr()] = function;
  if (source.isExternal())
    return success();
  addTargetAttributes(*function, kind);
  if (isKernel(source)) {
    annotate(function, "kernel", 1);
    annotate(function, "kernel_with_simd", 1);
    if (options.lineInfo)
      describeParameters(source, *function);
  }
  if (source->hasAttr(simtEntryAttrName))
    markSimtEntry(*this, *function, source);
  return success();
}

LogicalResult Emitter::defineFunction(func::FuncOp source) {
  llvm::Function *function = getFunction(source.getSymNameAttr());
  values.clear();
  for (auto [argument, parameter] : llvm::zip(source.getArguments(), function->args()))
    set(argument, &parameter);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  if (lines)
    lines->enter(*function, source.getLoc());
  return emitBlock(source.front());
}

LogicalResult Emitter::emitModule(ModuleOp source) {
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  if (options.lineInfo)
    lines.emplace(module, source.getLoc());
  for (auto function : source.getOps<func::FuncOp>())
    if (failed(declareFunction(function)))
      return failure();
  for (auto function : source.getOps<func::FuncOp>())
    if (!function.isExternal() && failed(defineFunction(function)))
      return failure();
  for (auto function : source.getOps<func::FuncOp>())
    if (isKernel(function) && !function.isExternal())
      setUpSpecialRegisters(*this, *getFunction(function.getSymNameAttr()));
  for (auto function : source.getOps<func::FuncOp>())
    if (options.optimize && !function.isExternal())
      removeRepeatedSetUp(*getFunction(function.getSymNameAttr()), isKernel(function));
  llvm::SetVector<const llvm::Function *> launchers = findLaunchers(module);
  for (auto function : source.getOps<func::FuncOp>())
    if (llvm::Function *kernel = getFunction(function.getSymNameAttr());
        isKernel(function) && launchers.contains(kernel))
      annotate(kernel, "kernel_with_simt", 1);
  if (lines)
    lines->finish();
  return success();
}

std::unique_ptr<llvm::Module> pto::translateToHIVM(ModuleOp source, llvm::LLVMContext &context,
                                                   const HIVMOptions &options) {
  KernelKind kind = getKernelKind(source).value_or(KernelKind::Vector);
  auto module =
      std::make_unique<llvm::Module>(("ptoas.hivm.official." + stringifyKernelKind(kind)).str(), context);
  return succeeded(Emitter(*module, kind, options).emitModule(source)) ? std::move(module) : nullptr;
}
