// Puts the JSON of one or two profiles into page.html, whose script draws them.
#include "Report/Stored.h"
#include "pto/Simulator/Profile.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {

llvm::Expected<std::string> makeProfilePage(llvm::StringRef profile, llvm::StringRef baseline) {
  static constexpr llvm::StringLiteral page =
#include "page.inc"
      ;
  llvm::json::Array runs;
  for (llvm::StringRef text : {profile, baseline}) {
    if (text.empty())
      continue;
    llvm::Expected<llvm::json::Value> parsed = parseProfile(text);
    if (!parsed)
      return parsed.takeError();
    runs.push_back(std::move(*parsed));
  }
  auto [head, tail] = page.split("PROFILES");
  std::string text = head.str();
  // Without a '<', no source line can end the script element.
  for (char c : llvm::formatv("{0}", llvm::json::Value(std::move(runs))).str())
    c == '<' ? text += "\\u003c" : text += c;
  return text + tail.str();
}

} // namespace pto::sim
