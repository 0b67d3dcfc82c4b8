#include "pto/Layout/Solver.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <limits>
#include <queue>

namespace pto::layout {

void Solver::addFactor(Factor factor) {
  for (unsigned variable : factor.variables)
    factorsOf[variable].push_back(factors.size());
  factors.push_back(std::move(factor));
}

unsigned Solver::addVariable(llvm::ArrayRef<Price> options) {
  unsigned variable = numOptions.size();
  numOptions.push_back(options.size());
  factorsOf.emplace_back();
  if (options.size() > 1)
    addFactor({{variable}, llvm::SmallVector<Price, 4>(options)});
  return variable;
}

void Solver::addEdge(unsigned a, unsigned b, llvm::function_ref<Price(unsigned, unsigned)> price) {
  if (numOptions[a] == 1 && numOptions[b] == 1)
    return;
  Factor factor{{a, b}};
  factor.table.reserve(size_t{numOptions[a]} * numOptions[b]);
  for (unsigned i = 0; i < numOptions[a]; ++i)
    for (unsigned j = 0; j < numOptions[b]; ++j)
      factor.table.push_back(price(i, j));
  addFactor(std::move(factor));
}

class Solver::Elimination {
public:
  explicit Elimination(Solver &problem)
      : problem(problem), choice(problem.numOptions.size()), open(choice.size()), neighbours(choice.size()) {
    for (unsigned variable = 0; variable < choice.size(); ++variable)
      open[variable] = problem.numOptions[variable] > 1;
    for (const Factor &factor : problem.factors)
      connect(factor.variables);
    for (unsigned variable = 0; variable < choice.size(); ++variable)
      if (open[variable])
        enqueue(variable);
  }

  std::vector<unsigned> run(size_t maxTable) {
    std::vector<unsigned> eliminated;
    while (!queue.empty()) {
      auto [degree, variable] = queue.top();
      queue.pop();
      if (!open[variable] || degree != neighbours[variable].size())
        continue;
      llvm::SmallVector<unsigned, 2> scope(neighbours[variable].begin(), neighbours[variable].end());
      llvm::sort(scope);
      size_t entries = problem.numOptions[variable];
      for (unsigned other : scope)
        entries = std::min(entries * problem.numOptions[other], maxTable + 1);
      if (entries <= maxTable || scope.empty()) {
        eliminate(variable, scope);
        eliminated.push_back(variable);
      } else {
        fixGreedily(*llvm::max_element(
            scope, [&](unsigned a, unsigned b) { return neighbours[a].size() < neighbours[b].size(); }));
      }
    }
    for (unsigned variable : llvm::reverse(eliminated))
      chooseBest(variable, [&] { return priceOfFactors(variable); });
    return std::move(choice);
  }

private:
  static constexpr Price infinite = std::numeric_limits<Price>::max();

  void enqueue(unsigned variable) { queue.emplace(neighbours[variable].size(), variable); }

  void connect(llvm::ArrayRef<unsigned> variables) {
    for (unsigned a : variables)
      for (unsigned b : variables)
        if (a != b && open[a] && open[b])
          neighbours[a].insert(b);
  }

  /// Takes `variable` out of the graph. It keeps the factors that no other variable has absorbed.
  void close(unsigned variable) {
    open[variable] = false;
    llvm::erase_if(problem.factorsOf[variable], [&](unsigned id) { return problem.factors[id].absorbed; });
    for (unsigned other : neighbours[variable]) {
      neighbours[other].erase(variable);
      enqueue(other);
    }
  }

  Price priceOf(const Factor &factor) const {
    size_t at = 0;
    for (unsigned variable : factor.variables)
      at = (at * problem.numOptions[variable]) + choice[variable];
    return factor.table[at];
  }

  Price priceOfFactors(unsigned variable) const {
    Price sum = 0;
    for (unsigned id : problem.factorsOf[variable])
      sum += priceOf(problem.factors[id]);
    return sum;
  }

  template <typename PriceFn> Price chooseBest(unsigned variable, PriceFn price) {
    std::pair<Price, unsigned> best{infinite, 0};
    for (choice[variable] = 0; choice[variable] < problem.numOptions[variable]; ++choice[variable])
      best = std::min(best, {price(), choice[variable]});
    choice[variable] = best.second;
    return best.first;
  }

  /// Runs `visit` with `choice` set to each combination of the options of `variables`, in table order.
  void forEachCombination(llvm::ArrayRef<unsigned> variables, llvm::function_ref<void()> visit) {
    if (variables.empty())
      return visit();
    for (unsigned option = 0; option < problem.numOptions[variables.front()]; ++option) {
      choice[variables.front()] = option;
      forEachCombination(variables.drop_front(), visit);
    }
  }

  /// Replaces the factors of `variable` with one over its neighbours, which prices its best reply to them.
  void eliminate(unsigned variable, const llvm::SmallVector<unsigned, 2> &scope) {
    connect(scope);
    close(variable);
    Factor summary{scope};
    forEachCombination(scope, [&] {
      summary.table.push_back(chooseBest(variable, [&] { return priceOfFactors(variable); }));
    });
    for (unsigned id : problem.factorsOf[variable])
      problem.factors[id].absorbed = true;
    problem.addFactor(std::move(summary));
  }

  /// Takes the option that would be best if each factor could have its own way with the other variables.
  void fixGreedily(unsigned variable) {
    close(variable);
    chooseBest(variable, [&] {
      Price sum = 0;
      for (unsigned id : problem.factorsOf[variable]) {
        const Factor &factor = problem.factors[id];
        auto others =
            llvm::to_vector(llvm::make_filter_range(factor.variables, [&](unsigned v) { return open[v]; }));
        Price least = infinite;
        forEachCombination(others, [&] { least = std::min(least, priceOf(factor)); });
        sum += least;
      }
      return sum;
    });
  }

  Solver &problem;
  std::vector<unsigned> choice;
  std::vector<bool> open;
  std::vector<llvm::SmallDenseSet<unsigned, 4>> neighbours;
  /// Degrees and variables, lowest first. An entry whose degree is out of date is skipped.
  using Entry = std::pair<unsigned, unsigned>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
};

std::vector<unsigned> Solver::solve(size_t maxTable) && {
  if (factors.empty())
    return std::vector<unsigned>(numOptions.size());
  return Elimination(*this).run(maxTable);
}

} // namespace pto::layout
