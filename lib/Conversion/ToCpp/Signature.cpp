#include "Signature.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pto;
using namespace pto::cpp;

/// A parameter's strides are all open, since its type has none.
static ViewForm formOf(ViewType type) {
  ViewForm form{.element = type.getElementType(), .layout = ViewLayout::ND};
  form.shape.fill(1);
  form.strides.fill(ShapedType::kDynamic);
  llvm::copy(type.getShape(), form.shape.end() - type.getRank());
  return form;
}

Signature::Signature(func::FuncOp function) : function(function), sourceType(function.getFunctionType()) {
  if (auto noted = function->getAttrOfType<TypeAttr>(sourceTypeAttrName))
    sourceType = cast<FunctionType>(noted.getValue());
}

std::string Signature::typeName(Type type) {
  if (auto tile = dyn_cast<TileType>(type))
    return tileTypeName(tile, tile.getPitch(), architectureOf(function));
  if (auto view = dyn_cast<ViewType>(type))
    return view.getRank() > ViewForm::rank ? "" : viewTypeName(formOf(view));
  return parameterTypeName(type);
}

LogicalResult Signature::check() {
  StringRef name = function.getSymName();
  if (!isIdentifier(name) || isKeyword(name))
    return function.emitError() << "'" << name << "' cannot be the name of a C++ function";
  for (Type type : sourceType.getInputs())
    if (typeName(type).empty())
      return function.emitError() << "'" << name << "' takes a " << type << ", which has no type in C++";
  ArrayRef<Type> results = sourceType.getResults();
  if (results.size() > 1 ||
      (!results.empty() && (parameterTypeName(results[0]).empty() || isChipPointer(results[0]))))
    return function.emitError() << "in C++ a function gives at most one scalar or pointer to GM, but '"
                                << name << "' gives " << results;
  return success();
}

bool Signature::takesObjects() const { return llvm::any_of(sourceType.getInputs(), isHandleType); }

std::string Signature::declare(Writer *writer) {
  SmallVector<std::string> parameters;
  unsigned next = 0;
  for (Type type : sourceType.getInputs()) {
    std::string &parameter = parameters.emplace_back(typeName(type));
    if (!writer)
      continue;
    std::string name = writer->nameFor(function.getArgument(next), "arg");
    parameter += (parameter.ends_with("*") ? "" : " ") + name;
    auto give = [&](std::string text) { writer->bind(function.getArgument(next++), std::move(text)); };
    if (auto tile = dyn_cast<TileType>(type)) {
      give("int64_t(" + name + ".data())");
      if (ShapedType::isDynamic(tile.getValidRows()))
        give("int64_t(" + name + ".GetValidRow())");
      if (ShapedType::isDynamic(tile.getValidCols()))
        give("int64_t(" + name + ".GetValidCol())");
    } else if (auto view = dyn_cast<ViewType>(type)) {
      give(name + ".data()");
      size_t first = ViewForm::rank - view.getRank();
      for (auto [axis, extent] : llvm::enumerate(view.getShape()))
        if (ShapedType::isDynamic(extent))
          give(llvm::formatv("{0}.GetShape({1})", name, first + axis));
      for (size_t axis = first; axis < ViewForm::rank; ++axis)
        give(llvm::formatv("{0}.GetStride({1})", name, axis));
    } else {
      give(isChipPointer(type) ? "int64_t(" + name + ")" : name);
    }
  }
  std::string result = sourceType.getNumResults() ? parameterTypeName(sourceType.getResult(0)) : "void";
  return llvm::formatv("{0} {1}({2})", result, function.getSymName(), llvm::join(parameters, ", "));
}

std::string Signature::pass(Writer &writer, ValueRange operands) {
  auto take = [&] { return std::exchange(operands, operands.drop_front()).front(); };
  auto takeIfOpen = [&](int64_t extent) { return ShapedType::isDynamic(extent) ? take() : Value(); };
  SmallVector<std::string> arguments;
  for (Type type : sourceType.getInputs()) {
    Value first = take();
    if (auto tile = dyn_cast<TileType>(type)) {
      Value rows = takeIfOpen(tile.getValidRows()), cols = takeIfOpen(tile.getValidCols());
      arguments.push_back(declareTile(writer, first, {tile, first, rows, cols, tile.getPitch()}).name);
    } else if (auto viewType = dyn_cast<ViewType>(type)) {
      View view{.pointer = first, .shape = llvm::map_to_vector(viewType.getShape(), takeIfOpen)};
      while (view.strides.size() < view.shape.size())
        view.strides.push_back(take());
      arguments.push_back(declareView(writer, first, formOf(viewType), view).name);
    } else {
      arguments.push_back(isChipPointer(type)
                              ? "reinterpret_cast<" + typeName(type) + ">(" + writer.text(first) + ")"
                              : writer.text(first));
    }
  }
  return llvm::join(arguments, ", ");
}
