#include "HostStub.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/Dialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace pto;

static bool canNameFunction(StringRef name) {
  constexpr StringLiteral reserved =
      "aicore alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t "
      "char32_t class compl const const_cast constexpr continue decltype default delete do double "
      "dynamic_cast else enum explicit export extern false float for friend goto if inline int long main "
      "mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
      "register reinterpret_cast return short signed sizeof static static_assert static_cast struct "
      "switch template this thread_local throw true try typedef typeid typename union unsigned using "
      "virtual void volatile wchar_t while xor xor_eq";
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name, [](char letter) { return llvm::isAlnum(letter) || letter == '_'; }) &&
         !llvm::is_contained(llvm::split(reserved, ' '), name);
}

/// A C type that the host passes as it passes `type`; empty if there is none.
static StringRef hostTypeOf(Type type) {
  if (isa<PtrType>(type))
    return "__gm__ void *";
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  switch (type.isIndex() ? 64 : type.isInteger(1) ? 8 : elementBits(type)) {
  case 8:
    return "signed char";
  case 16:
    return "short";
  case 32:
    return "int";
  case 64:
    return "long long";
  default:
    return {};
  }
}

static FailureOr<std::string> declareKernel(func::FuncOp kernel) {
  if (!canNameFunction(kernel.getSymName()))
    return kernel.emitError() << "a kernel's name must be a C identifier that C++ does not reserve, and "
                              << kernel.getSymNameAttr() << " is not";
  SmallVector<StringRef> parameters;
  for (Type type : kernel.getArgumentTypes())
    if (parameters.emplace_back(hostTypeOf(type)).empty())
      return kernel.emitError() << "the host cannot pass a " << type << " to a kernel; pass it through GM";
  return ("extern \"C\" __global__ [aicore] void " + kernel.getSymName() + "(" +
          llvm::join(parameters, ", ") + ") {}\n")
      .str();
}

LogicalResult pto::writeHostStub(ModuleOp program, std::string &stub) {
  llvm::StringMap<std::string> declarations;
  for (ModuleOp core : program.getOps<ModuleOp>()) {
    for (auto kernel : llvm::make_filter_range(core.getOps<func::FuncOp>(), isKernel)) {
      FailureOr<std::string> declaration = declareKernel(kernel);
      if (failed(declaration))
        return failure();
      auto [entry, isNew] = declarations.try_emplace(kernel.getSymName(), *declaration);
      if (entry->second != *declaration)
        return kernel.emitError() << "the cube and vector halves of " << kernel.getSymNameAttr()
                                  << " take different parameters";
      if (isNew)
        stub += *declaration;
    }
  }
  return success();
}
