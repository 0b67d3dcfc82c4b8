// A profile as tables for a terminal.
#include "pto/Simulator/Profile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

uint64_t percentOf(uint64_t part, uint64_t whole) {
  return whole ? llvm::divideNearest(100 * part, whole) : 0;
}

template <typename Rows, typename Print>
void printTable(llvm::raw_ostream &out, llvm::StringRef heading, const Rows &rows, Print printRow) {
  constexpr size_t mostRows = 10;
  size_t count = 0;
  for (const auto &row : rows) {
    out << (count ? "" : heading);
    if (++count <= mostRows)
      printRow(row);
  }
  if (count > mostRows)
    out << llvm::formatv("{0,12} and {1} more\n", "", count - mostRows);
}

std::string describeLine(const Profile::Line &line) {
  constexpr size_t mostMnemonics = 6;
  return line.location.str() + ": " +
         llvm::join(llvm::ArrayRef(line.mnemonics).take_front(mostMnemonics), ", ") +
         (line.mnemonics.size() > mostMnemonics ? ", ..." : "") +
         (line.isCalibrated ? "" : " (uncalibrated)");
}

void printTotals(llvm::raw_ostream &out, const Profile &profile) {
  out << llvm::formatv("Kernel: about {0} cycles, or {1:F2} microseconds; bound by {2}\nBusy pipes: ",
                       profile.kernelCycles, microsecondsOf(profile.kernelCycles), profile.bound());
  llvm::ListSeparator pipes, transfers;
  for (const auto &[pipe, cycles] : profile.pipeCycles)
    if (cycles)
      out << pipes << pipe << ' ' << percentOf(cycles, profile.kernelCycles) << '%';
  out << (profile.transfers.empty() ? "" : "\nBytes moved: ");
  for (const Profile::Transfer &transfer : profile.transfers)
    out << transfers << transfer.bytes << " from " << transfer.from << " to " << transfer.to;
  auto share = [&](uint64_t amount, double peakPerCycle) {
    return percentOf(amount, static_cast<uint64_t>(peakPerCycle * static_cast<double>(profile.kernelCycles)));
  };
  out << "\nRoofline: GM at " << share(profile.globalBytes, profile.peakGlobalBytesPerCycle)
      << "% of its peak";
  for (const Profile::Arithmetic &each : profile.arithmetic) {
    out << "; " << each.unit << " at " << share(each.operations, each.peakPerCycle) << '%';
    if (profile.globalBytes)
      out << llvm::formatv(", with {0:F1} operations a byte",
                           static_cast<double>(each.operations) / static_cast<double>(profile.globalBytes));
  }
  out << '\n';
}

void printScopes(llvm::raw_ostream &out, llvm::ArrayRef<Profile::Scope> scopes, uint64_t total) {
  if (!scopes.empty())
    out << "Vector scopes: about " << total << " cycles over all cores\n";
  printTable(out, "      cycles  share          runs  scope\n", scopes, [&](const Profile::Scope &scope) {
    out << llvm::formatv("{0,12} {1,5}% {2,13}  {3}: bound by {4} ({5}{6}% of the time)\n", scope.cycles,
                         percentOf(scope.cycles, total), scope.runs, scope.location.str(), scope.bound,
                         scope.bound == scope.busiest ? "" : scope.busiest + " ",
                         percentOf(scope.busyCycles, scope.cycles));
  });
  const auto *waiting =
      llvm::find_if(scopes, [](const Profile::Scope &each) { return each.bound != each.busiest; });
  if (waiting != scopes.end())
    printTable(out,
               "\nThe longest chain of dependent instructions in one run of " + waiting->location.str() +
                   ":\n      cycles         instructions  line\n",
               waiting->chain, [&](const Profile::Line &line) {
                 out << llvm::formatv("{0,12} {1,20}  {2}\n", line.cycles, line.instructions,
                                      describeLine(line));
               });
}

} // namespace

void Profile::print(llvm::raw_ostream &out) const {
  uint64_t total = 0;
  for (const Scope &scope : scopes)
    total += scope.cycles;
  printTotals(out, *this);
  printScopes(out, scopes, total);
  auto printLine = [&](const Line &line) {
    out << llvm::formatv("{0,12} {1,6} {2,13}  {3}\n", line.cycles,
                         line.isInScope ? std::to_string(percentOf(line.cycles, total)) + "%" : line.pipe,
                         line.instructions, describeLine(line));
  };
  auto linesWhere = [&](bool isInScope) {
    return llvm::make_filter_range(lines, [=](const Line &line) { return line.isInScope == isInScope; });
  };
  printTable(out, "\nCostliest calls, with all that they call:\n      cycles  share  instructions  line\n",
             callers, printLine);
  printTable(out, "\nCostliest lines in vector scopes:\n      cycles  share  instructions  line\n",
             linesWhere(true), printLine);
  printTable(
      out,
      "\nCostliest lines outside vector scopes, over all cores:\n      cycles   pipe  instructions  line\n",
      linesWhere(false), printLine);
  printTable(out, "\nLongest waits, over all cores:\n      cycles   pipe         times  line\n", waits,
             [&](const Wait &wait) {
               out << llvm::formatv("{0,12} {1,6} {2,13}  {3}: for {4}{5}\n", wait.cycles, wait.pipe,
                                    wait.count, wait.location.str(), wait.otherPipe,
                                    wait.otherLocation.file.empty() ? "" : " at " + wait.otherLocation.str());
             });
}

} // namespace pto::sim
