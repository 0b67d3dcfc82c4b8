// What has changed between two profiles.
#include "Report/Stored.h"
#include "pto/Simulator/Profile.h"
#include "pto/Support/TextLimits.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

using llvm::json::Object;
/// By what they measure: the baseline's figure, and then the new one.
using Figures = llvm::MapVector<std::string, std::array<int64_t, 2>, std::map<std::string, unsigned>>;

void forEachObject(const Object &parent, llvm::StringRef key,
                   llvm::function_ref<void(const Object &)> visit) {
  if (const llvm::json::Array *list = parent.getArray(key))
    for (const llvm::json::Value &item : *list)
      if (const Object *object = item.getAsObject())
        visit(*object);
}

int64_t countIn(const Object &object, llvm::StringRef key) {
  return std::clamp<int64_t>(object.getInteger(key).value_or(0), 0, int64_t{1} << 48);
}

/// An edit moves lines, so they are matched by their text.
std::string textOf(const Object &profile, const Object &line) {
  llvm::StringRef file = line.getString("file").value_or("");
  std::string number = std::to_string(countIn(line, "line"));
  const Object *sources = profile.getObject("sources"),
               *source = sources ? sources->getObject(file) : nullptr;
  std::optional<llvm::StringRef> text = source ? source->getString(number) : std::nullopt;
  return text ? text->trim().str() : (file + ":" + number).str();
}

void gather(const Object &profile, unsigned side, Figures &totals, Figures &lines) {
  totals["kernel cycles"][side] = countIn(profile, "kernel_cycles");
  if (const Object *pipes = profile.getObject("pipe_cycles"))
    for (llvm::StringRef pipe : {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"})
      totals[(pipe + " busy cycles").str()][side] = countIn(*pipes, pipe);
  totals["GM bytes"][side] = countIn(profile, "gm_bytes");
  forEachObject(profile, "waits",
                [&](const Object &wait) { totals["waiting cycles"][side] += countIn(wait, "cycles"); });
  for (llvm::StringRef list : {"callers", "lines"})
    forEachObject(profile, list,
                  [&](const Object &line) { lines[textOf(profile, line)][side] += countIn(line, "cycles"); });
}

void printFigure(llvm::raw_ostream &out, const Figures::value_type &figure) {
  constexpr size_t longestName = 100;
  auto [before, now] = figure.second;
  std::string change = before ? llvm::formatv("{0}{1}%", now < before ? "-" : "+",
                                              llvm::divideNearest(100 * std::abs(now - before), before))
                                    .str()
                              : "new";
  llvm::StringRef name = figure.first;
  out << llvm::formatv("{0,12} {1,12} {2,7}  {3}{4}\n", before, now, change, name.take_front(longestName),
                       name.size() > longestName ? " ..." : "");
}

/// LLVM's parser recurses at each bracket.
bool nestsTooDeeply(llvm::StringRef text) {
  unsigned depth = 0;
  bool isInString = false;
  for (size_t at = 0; at < text.size() && depth <= limits::nesting; ++at)
    if (text[at] == '\\')
      ++at;
    else if (text[at] == '"')
      isInString = !isInString;
    else if (!isInString)
      depth += llvm::is_contained({'[', '{'}, text[at]) - llvm::is_contained({']', '}'}, text[at]);
  return depth > limits::nesting;
}

} // namespace

llvm::Expected<llvm::json::Value> parseProfile(llvm::StringRef text) {
  std::optional<llvm::json::Value> value =
      nestsTooDeeply(text) ? std::nullopt : llvm::expectedToOptional(llvm::json::parse(text));
  if (!value || !value->getAsObject() || value->getAsObject()->getString("format") != profileFormat)
    return llvm::createStringError("the baseline is not a profile; save one as a .json report");
  return std::move(*value);
}

llvm::Expected<std::string> compareProfiles(llvm::StringRef profile, llvm::StringRef baseline) {
  constexpr size_t mostLines = 10;
  Figures totals, lines;
  for (auto [side, text] : llvm::enumerate(std::array{baseline, profile})) {
    llvm::Expected<llvm::json::Value> parsed = parseProfile(text);
    if (!parsed)
      return parsed.takeError();
    gather(*parsed->getAsObject(), side, totals, lines);
  }
  std::string text = "    baseline          now  change\n";
  llvm::raw_string_ostream out(text);
  for (const auto &figure : totals)
    if (figure.second[0] || figure.second[1])
      printFigure(out, figure);
  auto changed = lines.takeVector();
  auto changeOf = [](const Figures::value_type &figure) {
    return std::abs(figure.second[1] - figure.second[0]);
  };
  llvm::erase_if(changed, std::not_fn(changeOf));
  std::ranges::sort(changed, std::greater(), changeOf);
  out << (changed.empty() ? "" : "\nThe lines whose cycles changed most:\n");
  for (const auto &figure : llvm::ArrayRef(changed).take_front(mostLines))
    printFigure(out, figure);
  return text;
}

} // namespace pto::sim
