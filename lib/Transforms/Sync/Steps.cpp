#include "Steps.h"

#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/CubeComputeOps.h"
#include "pto/Dialect/Tile/MatrixOps.h"
#include "pto/Target/Cube.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

static Step stepWithBodies(Step::Kind kind, Operation *op, AccessAnalysis &analysis);

static bool mayBeSmallProduct(Operation *op, ScalarAnalysis &scalars) {
  std::pair<Value, Value> extents;
  if (std::optional<Product> product = Product::of(op))
    extents = {Tile::of(product->lhs).validRows, Tile::of(product->rhs).validCols};
  TypeSwitch<Operation *>(op).Case<MadOp, MadAccOp, MadBiasOp, MadMxOp, MadMxAccOp, MadMxBiasOp>(
      [&](auto mad) { extents = {mad.getM(), mad.getN()}; });
  auto fractals = [&](Value extent) {
    return std::clamp<int64_t>(scalars.rangeOf(extent).least, 0, INT32_MAX) / fractalRows;
  };
  return extents.first && fractals(extents.first) * fractals(extents.second) < chip::selfOrderingFractals;
}

static std::optional<Step> workOf(Operation *op, AccessAnalysis &analysis) {
  Step work{.kind = Step::Kind::Work, .op = op, .pipe = pipeOf(op), .isTileOp = op->hasTrait<IsTileOp>()};
  if (auto call = dyn_cast<func::CallOp>(op))
    if (SymbolTable::lookupNearestSymbolFrom(op, call.getCalleeAttr())->hasAttr(simtEntryAttrName))
      work.pipe = Pipe::V;
  for (const Access &access : analysis.within(op))
    if (access.memory != chip::Memory::Stack)
      work.accesses.push_back(access);
  if (work.accesses.empty())
    return std::nullopt;
  work.isSmallProduct = work.pipe == Pipe::M && mayBeSmallProduct(op, analysis.scalars());
  work.isCached = isa<LoadOp, StoreOp, LoadScalarOp, StoreScalarOp>(op) &&
                  work.accesses.front().memory == chip::Memory::GM;
  return work;
}

static std::optional<Step> stepOf(Operation *op, AccessAnalysis &analysis) {
  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, PmuOp>(op)) {
    Step step = stepWithBodies(isa<scf::ForOp>(op)     ? Step::Kind::For
                               : isa<scf::WhileOp>(op) ? Step::Kind::While
                                                       : Step::Kind::Branch,
                               op, analysis);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      step.maySkip |= analysis.scalars().tripsOf(loop).least == 0;
    if (llvm::all_of(step.bodies, [](const Sequence &body) { return body.steps.empty(); }))
      return std::nullopt;
    return step;
  }
  if (Ordering ordering = orderingOf(op))
    return Step{.kind = Step::Kind::Order, .op = op, .ordering = ordering};
  return workOf(op, analysis);
}

static Step stepWithBodies(Step::Kind kind, Operation *op, AccessAnalysis &analysis) {
  Step step{.kind = kind, .op = op};
  for (Region &region : op->getRegions()) {
    Sequence body;
    for (Operation &inner : region.getOps())
      if (std::optional<Step> found = stepOf(&inner, analysis))
        body.steps.push_back(std::move(*found));
    body.gaps.resize(body.steps.size() + 1);
    if (body.steps.empty() && kind != Step::Kind::While)
      step.maySkip = true;
    else
      step.bodies.push_back(std::move(body));
  }
  return step;
}

Kernel::Kernel(func::FuncOp function, AccessAnalysis &analysis)
    : function(function), chip(architectureOf(function)), analysis(analysis),
      root(stepWithBodies(Step::Kind::Branch, function, analysis)) {
  readSourceOrder(*this);
}

void pto::sync::forEachStep(Step &step, function_ref<void(Step &)> visit) {
  visit(step);
  for (Sequence &body : step.bodies)
    for (Step &inner : body.steps)
      forEachStep(inner, visit);
}
