#include "pto/Layout/Solver.h"

#include <gtest/gtest.h>

#include <random>

using pto::layout::Solver;

namespace {

struct RandomProblem {
  static constexpr unsigned maxOptions = 3;
  struct Edge {
    unsigned a, b;
    std::array<Solver::Price, size_t{maxOptions} * maxOptions> prices;
  };
  std::vector<std::vector<Solver::Price>> options;
  std::vector<Edge> edges;

  RandomProblem(std::mt19937 &random, unsigned numVariables, unsigned numEdges)
      : options(numVariables), edges(numEdges) {
    auto price = [&] { return random() % 20; };
    for (auto &prices : options)
      std::generate_n(std::back_inserter(prices), 1 + (random() % maxOptions), price);
    for (Edge &edge : edges) {
      edge.a = random() % numVariables;
      edge.b = (edge.a + 1 + (random() % (numVariables - 1))) % numVariables;
      std::ranges::generate(edge.prices, price);
    }
  }

  std::vector<unsigned> solve(size_t maxTable) const {
    Solver solver;
    for (const auto &prices : options)
      solver.addVariable(prices);
    for (const Edge &edge : edges)
      solver.addEdge(edge.a, edge.b,
                     [&](unsigned i, unsigned j) { return edge.prices[(i * maxOptions) + j]; });
    return std::move(solver).solve(maxTable);
  }

  Solver::Price price(const std::vector<unsigned> &choice) const {
    Solver::Price sum = 0;
    for (size_t variable = 0; variable < options.size(); ++variable)
      sum += options[variable].at(choice[variable]);
    for (const Edge &edge : edges)
      sum += edge.prices[(choice[edge.a] * maxOptions) + choice[edge.b]];
    return sum;
  }

  Solver::Price leastByBruteForce(std::vector<unsigned> choice = {}) const {
    size_t variable = choice.size();
    if (variable == options.size())
      return price(choice);
    Solver::Price least = UINT64_MAX;
    for (choice.push_back(0); choice.back() < options[variable].size(); ++choice.back())
      least = std::min(least, leastByBruteForce(choice));
    return least;
  }
};

TEST(Solver, MatchesBruteForce) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 300; ++trial) {
    RandomProblem problem(random, 7, random() % 16);
    EXPECT_EQ(problem.price(problem.solve(4096)), problem.leastByBruteForce());
  }
}

TEST(Solver, BeatsTheFirstOptionsOnGraphsTooDenseToSolve) {
  std::mt19937 random(4);
  RandomProblem problem(random, 400, 3000);
  EXPECT_LT(problem.price(problem.solve(81)), problem.price(std::vector<unsigned>(400)));
}

TEST(Solver, BreaksTiesTowardsEarlierOptions) {
  Solver solver;
  solver.addEdge(solver.addVariable({2, 1, 1}), solver.addVariable({2, 1, 1}),
                 [](unsigned i, unsigned j) { return i == j ? 0 : 5; });
  EXPECT_EQ(std::move(solver).solve(), (std::vector<unsigned>{1, 1}));
}

} // namespace
