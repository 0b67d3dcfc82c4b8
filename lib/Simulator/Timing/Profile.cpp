// The printed forms of a profile and a trace.
#include "pto/Simulator/Profile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <set>

namespace pto::sim {
namespace {

constexpr size_t mostRows = 10;

uint64_t percentOf(uint64_t part, uint64_t whole) { return (100 * part + whole / 2) / whole; }

void printOmitted(llvm::raw_ostream &out, size_t rows) {
  if (rows > mostRows)
    out << llvm::formatv("{0,12} and {1} more\n", "", rows - mostRows);
}

void printScopes(llvm::raw_ostream &out, llvm::ArrayRef<Profile::Scope> scopes, uint64_t total) {
  out << "      cycles  share          runs  scope\n";
  for (const Profile::Scope &scope : scopes.take_front(mostRows))
    out << llvm::formatv("{0,12} {1,5}% {2,13}  {3}: bound by {4} ({5}{6}% of the time)\n", scope.cycles,
                         percentOf(scope.cycles, total), scope.runs, scope.location.str(), scope.bound,
                         scope.bound == scope.busiest ? "" : scope.busiest + " ",
                         percentOf(scope.busyCycles, scope.cycles));
  printOmitted(out, scopes.size());
}

/// Only lines in scopes have a share of `total`.
void printLines(llvm::raw_ostream &out, llvm::ArrayRef<Profile::Line> all, bool inScopes, uint64_t total) {
  auto lines = llvm::to_vector(llvm::make_pointer_range(
      llvm::make_filter_range(all, [&](const Profile::Line &line) { return line.isInScope == inScopes; })));
  if (lines.empty())
    return;
  out << (inScopes ? "\nCostliest lines in vector scopes:\n      cycles  share"
                   : "\nCostliest lines outside them:\n      cycles   pipe")
      << "  instructions  line\n";
  for (const Profile::Line *line : llvm::ArrayRef(lines).take_front(mostRows))
    out << llvm::formatv("{0,12} {1,6} {2,13}  {3}: {4}{5}\n", line->cycles,
                         inScopes ? std::to_string(percentOf(line->cycles, total)) + "%"
                                  : llvm::StringRef(line->pipe).rsplit('_').second.str(),
                         line->instructions, line->location.str(), llvm::join(line->mnemonics, ", "),
                         line->isCalibrated ? "" : " (uncalibrated)");
  printOmitted(out, lines.size());
}

/// Perfetto treats process and thread 0 as the idle task, so ids start at 1.
void writeTrackName(llvm::json::OStream &json, llvm::StringRef kind, uint32_t core, uint32_t thread,
                    llvm::StringRef name) {
  json.value(llvm::json::Object{{"ph", "M"},
                                {"name", kind},
                                {"pid", core + 1},
                                {"tid", thread},
                                {"args", llvm::json::Object{{"name", name}}}});
}

} // namespace

void Profile::print(llvm::raw_ostream &out) const {
  uint64_t total = 0;
  for (const Scope &scope : scopes)
    total += scope.cycles;
  out << "Kernel: about " << kernelCycles << " cycles\nBusy pipes: ";
  llvm::ListSeparator separator;
  for (const auto &[pipe, cycles] : pipeCycles)
    if (cycles)
      out << separator << pipe << ' ' << percentOf(cycles, kernelCycles) << '%';
  out << "\nVector scopes: about " << total << " cycles over all cores\n";
  if (total) {
    printScopes(out, scopes, total);
    printLines(out, lines, true, total);
  }
  printLines(out, lines, false, total);
}

void Trace::write(llvm::raw_ostream &out) const {
  std::vector<std::string> sources;
  sources.reserve(activities.size());
  for (const Activity &activity : activities)
    sources.push_back(llvm::json::fixUTF8(activity.location.str()));
  llvm::json::OStream json(out);
  std::set<std::pair<uint32_t, uint32_t>> namedTracks;
  auto writeEvent = [&](const Event &event) {
    const Activity &activity = activities[event.activity];
    auto thread = static_cast<uint32_t>(event.core * pipes.size() + event.pipe + 1);
    if (namedTracks.emplace(event.core, event.pipe).second)
      writeTrackName(json, "thread_name", event.core, thread, pipes[event.pipe]);
    json.object([&] {
      json.attribute("ph", "X");
      json.attribute("name",
                     activity.name + (activity.isCalibrated || activity.isWait ? "" : " (uncalibrated)"));
      json.attribute("cat", activity.isWait ? "wait" : activity.isCalibrated ? "calibrated" : "uncalibrated");
      json.attribute("pid", event.core + 1);
      json.attribute("tid", thread);
      json.attribute("ts", event.start);
      json.attribute("dur", event.cycles);
      json.attributeObject("args",
                           [&] { json.attribute("source", llvm::StringRef(sources[event.activity])); });
    });
  };
  json.object([&] {
    json.attributeObject("otherData", [&] {
      json.attribute("unit", "a microsecond stands for a cycle");
      json.attribute("droppedEvents", droppedEvents);
    });
    json.attributeArray("traceEvents", [&] {
      for (auto [index, name] : llvm::enumerate(cores))
        writeTrackName(json, "process_name", index, 0, name);
      llvm::for_each(events, writeEvent);
    });
  });
  out << '\n';
}

} // namespace pto::sim
