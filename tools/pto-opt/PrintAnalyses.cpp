#include "PrintAnalyses.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/Pass.h"
#include "pto/Analysis/Alignment.h"
#include "pto/Analysis/Hazards.h"

using namespace mlir;
using namespace pto;

namespace {

class Printer {
public:
  explicit Printer(func::FuncOp function) : function(function), names(function) {}

  /// Only ops with the attribute `test.print`.
  void scalars() {
    AlignmentAnalysis alignment;
    function.walk([&](Operation *op) {
      if (!op->hasAttr("test.print"))
        return;
      Value value = op->getResult(0);
      Affine form = analysis.scalars().affineOf(value);
      print(form);
      stream << " in " << form.span() << ", a multiple of " << (1U << alignment.residueOf(value).zeros());
      remarkAt(op);
    });
  }

  void accesses() {
    for (const Access &access : analysis.within(function)) {
      stream << (!access.writes ? "reads "
                 : access.reads ? "updates "
                                : "writes ")
             << chip::infoOf(access.memory).name << " bytes " << access.bytes << ": "
             << Interval{0, access.length} + Interval{0, -1} << " from ";
      print(access.start);
      for (const Access::Level &level : access.levels)
        stream << " + " << level.stride << " * [" << level.steps << "]";
      if (access.end) {
        stream << " below ";
        print(*access.end);
      }
      remarkAt(access.op);
    }
  }

  void aliasing() {
    forEachPair([&](const Access &earlier, const Access &later) {
      if (&earlier >= &later || !mayOverlap(earlier, later))
        return;
      stream << "may overlap line " << lineOf(earlier.op);
      remarkAt(later.op);
    });
  }

  void hazards() {
    forEachPair([&](const Access &earlier, const Access &later) {
      SmallVector<Operation *> carriers(&earlier < &later ? 1 : 0, nullptr);
      for (Operation *loop = later.op->getParentOp(); loop; loop = loop->getParentOp())
        if (isa<LoopLikeOpInterface>(loop) && loop->isAncestor(earlier.op))
          carriers.push_back(loop);
      for (Operation *loop : carriers) {
        std::optional<unsigned> distance = hazardDistance(earlier, later, loop, analysis.scalars());
        if (!distance)
          continue;
        stream << (later.writes ? "write" : "read") << " after the " << (earlier.writes ? "write" : "read")
               << " on line " << lineOf(earlier.op);
        if (loop)
          stream << ", at distance " << *distance << " in the loop on line " << lineOf(loop);
        remarkAt(later.op);
      }
    });
  }

private:
  static unsigned lineOf(Operation *op) {
    auto place = dyn_cast<FileLineColLoc>(op->getLoc());
    return place ? place.getLine() : 0;
  }

  void forEachPair(function_ref<void(const Access &, const Access &)> visit) {
    std::vector<Access> all = analysis.within(function);
    for (const Access &later : all)
      for (const Access &earlier : all)
        visit(earlier, later);
  }

  void print(const Affine &form) {
    stream << form.constant;
    for (const Affine::Term &term : form.terms) {
      stream << " + " << term.factor << " * " << (loopOfTripTerm(term.value) ? "trip of " : "");
      term.value.printAsOperand(stream, names);
    }
  }

  void remarkAt(Operation *op) { emitRemark(op->getLoc()) << std::exchange(text, {}); }

  func::FuncOp function;
  AsmState names;
  AccessAnalysis analysis;
  std::string text;
  llvm::raw_string_ostream stream{text};
};

struct PrintAnalysis : PassWrapper<PrintAnalysis, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PrintAnalysis)

  enum Analysis { Scalars, Accesses, Aliasing, Hazards };

  PrintAnalysis() = default;
  PrintAnalysis(const PrintAnalysis &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "pto-test-print"; }
  StringRef getDescription() const override { return "Print an analysis as remarks"; }

  void runOnOperation() override {
    static constexpr std::array methods{&Printer::scalars, &Printer::accesses, &Printer::aliasing,
                                        &Printer::hazards};
    getOperation().walk([&](func::FuncOp function) { (Printer(function).*methods[analysis.getValue()])(); });
  }

  Option<Analysis> analysis{
      *this, "analysis",
      llvm::cl::values(clEnumValN(Scalars, "scalars", "Sums, ranges and low bits"),
                       clEnumValN(Accesses, "accesses", "The bytes that each op touches"),
                       clEnumValN(Aliasing, "aliasing", "Pairs that overlap in one trip"),
                       clEnumValN(Hazards, "hazards", "Pairs that must keep their order"))};
};

} // namespace

void pto::registerAnalysisPrinter() { PassRegistration<PrintAnalysis>(); }
