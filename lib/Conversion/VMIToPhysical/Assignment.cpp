#include "Assignment.h"

#include "pto/Analysis/Flow.h"

#include "pto/Layout/Solver.h"
#include "pto/Target/VectorUnit.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <random>

using namespace mlir;
using pto::layout::Solver;

namespace pto::vmi {
namespace {

/// One decision: the option of an op that has a rule, or the layout shared by a group of lanewise ops and of
/// joins of control flow. Such groups are merged wherever their elements are equally wide, which keeps the
/// graph small and loses little, as a shuffle can still go on any edge into or out of the group.
struct Decision {
  Operation *op = nullptr;
  const Rule *rule = nullptr;
  unsigned length = 0;
  /// Absent while a group holds only masks.
  std::optional<Width> width;
  /// For a group, the sum over its ops, in which slow ones count several times.
  Solver::Price frequency = 0;
  Options options;
};

struct Use {
  Value value;
  unsigned user;
  unsigned operand;
};

class Assigner {
public:
  Assigner(Operation *scope, ScopeFacts &facts) : scope(scope), facts(facts) {}

  LogicalResult collect() {
    return failure(scope->walk<WalkOrder::PreOrder>([&](Operation *op) { return WalkResult(visit(op)); })
                       .wasInterrupted());
  }

  Assignment choose(const LowerVMIOptions &options) {
    listOptions();
    std::vector<unsigned> choice(decisions.size());
    if (options.layouts == LayoutChoice::Best) {
      choice = solve();
    } else if (options.layouts == LayoutChoice::Random) {
      std::mt19937 random(decisions.size() * uses.size());
      for (auto [picked, decision] : llvm::zip(choice, decisions))
        picked = random() % std::max<size_t>(decision.options.size(), 1);
    }

    Assignment result;
    auto layoutOf = [&](unsigned id) {
      unsigned leader = groups.findLeader(id);
      return decisions[leader].options[choice[leader]].results;
    };
    result.layouts.reserve(producers.size());
    for (auto [value, producer] : producers)
      result.layouts[value] = layoutOf(producer);
    for (auto [use, join] : joins)
      result.handedOn[use] = layoutOf(join);
    for (auto [picked, decision] : llvm::zip(choice, decisions))
      if (decision.rule)
        result.options[decision.op] = decision.options[picked];
    return result;
  }

private:
  /// A guess at how often a block runs.
  Solver::Price frequencyOf(Block *block) {
    constexpr Solver::Price tripsPerLoop = 8, limit = 1 << 24;
    Operation *parent = block->getParentOp();
    if (parent == scope)
      return 1;
    if (Solver::Price known = frequencies.lookup(block))
      return known;
    Solver::Price trips = isa<LoopLikeOpInterface>(parent) ? tripsPerLoop : 1;
    Solver::Price frequency = std::min(limit, trips * frequencyOf(parent->getBlock()));
    return frequencies[block] = frequency;
  }

  unsigned add(Decision decision) {
    decisions.push_back(std::move(decision));
    groups.grow(decisions.size());
    return decisions.size() - 1;
  }

  /// A value that no VMI op makes is a join of control flow.
  unsigned producerOf(Value value) {
    if (auto found = producers.find(value); found != producers.end())
      return found->second;
    Operation *op = value.getDefiningOp();
    unsigned producer =
        op && isVMI(op) ? addOp(op) : add({.length = lengthOf(value), .width = elementWidthOf(value)});
    return producers[value] = producer;
  }

  unsigned addOp(Operation *op) {
    Decision decision{op, ruleFor(op)};
    decision.frequency = frequencyOf(op->getBlock());
    if (!decision.rule) {
      decision.length = lengthOf(op->getResult(0));
      decision.width = elementWidthOf(op->getResult(0));
      if (!decision.width)
        decision.width = elementWidthOf(op->getOperand(0));
      // The unit that slow ops hold works beside the others, which hides about half of their time.
      unsigned interval = vector_unit::timingOf(mnemonicOf(op), 8U << decision.width.value_or(0)).interval;
      decision.frequency *= llvm::divideCeil(interval, 2);
    }
    unsigned id = add(std::move(decision));
    for (Value result : op->getResults())
      producers[result] = id;
    return id;
  }

  void merge(unsigned a, unsigned b) {
    a = groups.findLeader(a);
    b = groups.findLeader(b);
    if (a == b)
      return;
    Decision &leader = decisions[groups.join(a, b)];
    leader.frequency = decisions[a].frequency + decisions[b].frequency;
    leader.width = std::max(decisions[a].width, decisions[b].width);
  }

  void addUse(OpOperand &use, unsigned user) {
    if (!isLogical(use.get().getType()))
      return;
    if (isGenerated(use.get())) {
      // A store prices a mask that is a known prefix together with its transfers.
      if (!isa<StoreOp>(use.getOwner()) || !activePrefix(use.get()))
        generatedUses.push_back({use.get(), user, use.getOperandNumber()});
      return;
    }
    unsigned producer = producerOf(use.get());
    const Decision &from = decisions[groups.findLeader(producer)], &to = decisions[groups.findLeader(user)];
    if (!from.rule && !to.rule && (!from.width || !to.width || from.width == to.width))
      merge(producer, user);
    else
      uses.push_back({use.get(), user, use.getOperandNumber()});
  }

  LogicalResult visit(Operation *op) {
    for (Value result : op->getResults())
      if (isa<VMIVRegType>(result.getType()))
        shapes.insert({lengthOf(result), widthOf(result.getType())});
    if (!isVMI(op))
      return visitControlFlow(op);
    if (op->getNumResults() && isGenerated(op->getResult(0)))
      return success();
    unsigned id = op->getNumResults() ? producerOf(op->getResult(0)) : addOp(op);
    for (OpOperand &use : op->getOpOperands())
      addUse(use, id);
    return success();
  }

  LogicalResult visitControlFlow(Operation *op) {
    if (!holdsLogical(op) || (op->getNumResults() && isGenerated(op->getResult(0))))
      return success();
    size_t joinsBefore = joins.size();
    forEachFlow(op, [&](OpOperand &from, Value to) {
      if (!isLogical(to.getType()))
        return;
      unsigned join = producerOf(to);
      // An operand is lowered once, so all the places that it goes to must agree.
      merge(joins.try_emplace(&from, join).first->second, join);
      addUse(from, join);
    });
    size_t handedOn = joins.size() - joinsBefore, taken = llvm::count_if(op->getOperandTypes(), isLogical);
    if (handedOn != taken || (taken == 0 && !isa<RegionBranchOpInterface>(op)))
      return op->emitOpError("cannot take or make a logical vector; only pto.vmi ops, loops, branches and "
                             "arith.select can");
    return success();
  }

  void listOptions() {
    for (auto [length, width] : shapes)
      facts.proposeUsualLayouts(length, width);
    for (const Decision &decision : decisions)
      if (decision.rule && decision.rule->propose)
        decision.rule->propose(decision.op, facts);
    for (auto [id, decision] : llvm::enumerate(decisions)) {
      if (decision.rule)
        decision.options = decision.rule->options(decision.op, facts);
      else if (groups.findLeader(id) == id)
        for (Layout layout : facts.candidates(decision.length, decision.width.value_or(0)))
          decision.options.push_back({layout, layout, {layout.numRegisters(decision.length)}});
    }
  }

  /// The iterations of a loop overlap, so depth is paid once.
  static Solver::Price priceOf(Cost cost, Solver::Price frequency) {
    return instructionPrice * (((cost.each + cost.stalls) * frequency) + cost.setup + cost.depth);
  }

  /// The uses of `all` that are the first to want their value in the layout of some decision, as one shuffle
  /// or generator serves them all. Their users are the leaders of groups.
  std::vector<Use> distinctUses(ArrayRef<Use> all) const {
    std::vector<Use> result;
    DenseSet<std::tuple<Value, unsigned, unsigned>> seen;
    for (Use use : all) {
      use.user = groups.findLeader(use.user);
      const Rule *rule = decisions[use.user].rule;
      if (seen.insert({use.value, use.user, rule && rule->operandLikeResults == use.operand}).second)
        result.push_back(use);
    }
    return result;
  }

  Layout wantedLayout(const Use &use, unsigned option) const {
    const Decision &user = decisions[use.user];
    return user.rule ? user.rule->layoutOf(use.operand, user.options[option]) : user.options[option].operands;
  }

  void addVariables(Solver &solver) {
    std::vector<SmallVector<Solver::Price, 4>> prices(decisions.size());
    for (auto [own, decision] : llvm::zip(prices, decisions))
      for (const Option &option : decision.options)
        own.push_back(priceOf(option.cost, decision.frequency));
    for (Use use : distinctUses(generatedUses))
      for (auto [option, price] : llvm::enumerate(prices[use.user]))
        price += priceOf(generationCost(use.value, wantedLayout(use, option)),
                         frequencyOf(use.value.getParentBlock()));
    for (ArrayRef<Solver::Price> own : prices)
      solver.addVariable(own);
  }

  /// A variable of the solver, and the layout that each of its options gives to some value.
  struct Endpoint {
    unsigned variable;
    SmallVector<Layout, 8> layouts;
  };

  void addShuffle(Solver &solver, Value value, const Endpoint &from, const Endpoint &to) {
    if (from.variable == to.variable || from.layouts.size() * to.layouts.size() == 1)
      return;
    Solver::Price frequency = frequencyOf(value.getParentBlock());
    unsigned length = lengthOf(value);
    std::optional<Width> element = elementWidthOf(value);
    solver.addEdge(from.variable, to.variable, [&](unsigned i, unsigned j) -> Solver::Price {
      Layout made = from.layouts[i], wanted = to.layouts[j];
      return made == wanted
                 ? 0
                 : priceOf(facts.shuffle(made, wanted, length, element).cost, frequency) + frequency;
    });
  }

  void addShuffles(Solver &solver) {
    llvm::MapVector<Value, SmallVector<Use, 1>> usesByValue;
    for (Use use : distinctUses(uses))
      usesByValue[use.value].push_back(use);
    for (auto &[value, valueUses] : usesByValue) {
      Endpoint source{groups.findLeader(producers.at(value))};
      for (const Option &option : decisions[source.variable].options)
        source.layouts.push_back(option.results);
      llvm::erase_if(valueUses, [&](const Use &use) { return use.user == source.variable; });
      // Users that want the same layout share a shuffle. A variable between them and the producer prices it
      // once.
      if (valueUses.size() > 1) {
        Endpoint shared{0, facts.candidates(lengthOf(value), elementWidthOf(value).value_or(0))};
        for (Layout layout : source.layouts)
          if (!llvm::is_contained(shared.layouts, layout))
            shared.layouts.push_back(layout);
        shared.variable = solver.addVariable(SmallVector<Solver::Price, 16>(shared.layouts.size()));
        addShuffle(solver, value, source, shared);
        source = std::move(shared);
      }
      for (const Use &use : valueUses) {
        Endpoint user{use.user};
        for (unsigned option = 0; option < decisions[use.user].options.size(); ++option)
          user.layouts.push_back(wantedLayout(use, option));
        addShuffle(solver, value, source, user);
      }
    }
  }

  std::vector<unsigned> solve() {
    Solver solver;
    addVariables(solver);
    addShuffles(solver);
    return std::move(solver).solve();
  }

  /// A shuffle's price is one more than its cost, so that ties go to the choice without it.
  static constexpr Solver::Price instructionPrice = 8;

  Operation *scope;
  ScopeFacts &facts;
  std::vector<Decision> decisions;
  llvm::IntEqClasses groups;
  DenseMap<Value, unsigned> producers;
  DenseMap<OpOperand *, unsigned> joins;
  std::vector<Use> uses, generatedUses;
  DenseMap<Block *, Solver::Price> frequencies;
  llvm::SmallSetVector<std::pair<unsigned, Width>, 8> shapes;
};

} // namespace

std::optional<Assignment> assignLayouts(Operation *scope, ScopeFacts &facts, const LowerVMIOptions &options) {
  Assigner assigner(scope, facts);
  if (failed(assigner.collect()))
    return std::nullopt;
  return assigner.choose(options);
}

} // namespace pto::vmi
