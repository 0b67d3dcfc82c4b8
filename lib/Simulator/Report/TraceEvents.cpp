// A trace in the Trace Event Format.
#include "pto/Simulator/Trace.h"

#include "llvm/Support/JSON.h"

#include <set>

namespace pto::sim {
namespace {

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
