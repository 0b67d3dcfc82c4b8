#include "Buffers.h"

#include "pto/Support/OutputFile.h"
#include "pto/Support/Spelling.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

namespace pto::sim {
namespace {

Error unknownType(StringRef name) {
  llvm::SmallVector<StringRef> known;
  for (int index = 0; index <= static_cast<int>(Element::E1M2); ++index)
    known.push_back(nameOf(static_cast<Element>(index)));
  return createStringError("the type '" + name + "' is not one of " + llvm::join(known, ", ") +
                           didYouMean(name, known));
}

std::optional<Argument> parseNumber(StringRef text) {
  unsigned radix = text.contains_insensitive('x') ? 0 : 10;
  if (int64_t value = 0; !text.getAsInteger(radix, value))
    return value;
  if (uint64_t value = 0; !text.getAsInteger(radix, value))
    return value;
  if (double value = 0; !text.empty() && llvm::to_float(text, value))
    return value;
  return std::nullopt;
}

} // namespace

Expected<Buffers::Flag> Buffers::parseFlag(StringRef option, StringRef text, bool takesPath) {
  auto [left, path] = text.split('=');
  auto [name, typeName] = left.split(':');
  if (name.empty() || llvm::isDigit(name[0]) || path.empty() == takesPath)
    return createStringError("--" + option + "=" + text + " should have the form NAME[:TYPE]" +
                             (takesPath ? "=FILE" : ""));
  std::optional<Element> type = parseElement(typeName);
  if (!type && !typeName.empty())
    return unknownType(typeName);
  return Flag{name.str(), path.str(), type};
}

Expected<Buffers::Entry> Buffers::openEntry(Flag flag) {
  Expected<Array> array = Array::open(flag.path);
  if (!array)
    return array.takeError();
  if (Error error = flag.type ? array->reinterpret(*flag.type) : Error::success())
    return llvm::createFileError(flag.path, std::move(error));
  return Entry{std::move(flag), std::move(*array)};
}

Expected<Buffers> Buffers::open(llvm::ArrayRef<std::string> flags) {
  Buffers buffers;
  for (const std::string &text : flags) {
    Expected<Flag> flag = parseFlag("buffer", text, true);
    if (!flag)
      return flag.takeError();
    if (buffers.find(flag->name))
      return createStringError("buffer '" + flag->name + "' is given twice");
    Expected<Entry> entry = openEntry(std::move(*flag));
    if (!entry)
      return entry.takeError();
    buffers.entries.push_back(std::move(*entry));
  }
  return buffers;
}

std::vector<Buffer> Buffers::views() const {
  std::vector<Buffer> views;
  views.reserve(entries.size());
  for (const Entry &entry : entries)
    views.push_back({entry.flag.name, entry.array.bytes});
  return views;
}

Buffers::Entry *Buffers::find(StringRef name) {
  auto found = llvm::find_if(entries, [&](const Entry &entry) { return entry.flag.name == name; });
  return found == entries.end() ? nullptr : &*found;
}

std::string Buffers::suggest(StringRef name, const llvm::Twine &otherwise) const {
  auto names = llvm::map_to_vector(entries, [](const Entry &entry) { return StringRef(entry.flag.name); });
  std::string suggestion = didYouMean(name, names);
  return suggestion.empty() ? otherwise.str() : suggestion;
}

std::optional<BufferArgument> Buffers::findPlace(StringRef text) {
  auto [name, bytes] = find(text) ? std::pair<StringRef, StringRef>(text, "0") : text.rsplit('+');
  Entry *entry = find(name);
  uint64_t offset = 0;
  if (!entry || bytes.getAsInteger(10, offset) || offset > entry->array.bytes.size())
    return std::nullopt;
  return BufferArgument{static_cast<size_t>(entry - entries.data()), offset};
}

Error Buffers::storeAddresses(StringRef flag, const Program &program) {
  auto [table, targets] = flag.split('=');
  llvm::SmallVector<StringRef> texts{table};
  targets.split(texts, ',');
  llvm::SmallVector<BufferArgument> places;
  for (StringRef text : texts) {
    std::optional<BufferArgument> place = findPlace(text);
    if (!place)
      return createStringError("in --addresses=" + flag + ", '" + text +
                               "' is not NAME or NAME+BYTES within a buffer" + suggest(text, ""));
    places.push_back(*place);
  }
  llvm::MutableArrayRef<std::byte> room = entries[places[0].index].array.bytes.drop_front(places[0].offset);
  if (room.size() < (places.size() - 1) * sizeof(uint64_t))
    return createStringError(
        llvm::formatv("'{0}' has no room for {1} addresses of 8 bytes", table, places.size() - 1));
  for (auto [index, place] : llvm::enumerate(llvm::drop_begin(places)))
    llvm::support::endian::write64le(&room[index * sizeof(uint64_t)], program.addressOf(place));
  return Error::success();
}

Expected<std::vector<Argument>> Buffers::pass(llvm::ArrayRef<std::string> flags, const Kernel &kernel,
                                              unsigned ranks) {
  std::vector<llvm::SmallVector<StringRef, 1>> choices;
  for (StringRef text : flags) {
    text.split(choices.emplace_back(), ',', ranks > 1 ? -1 : 0);
    if (size_t count = choices.back().size(); count != 1 && count != ranks)
      return createStringError(llvm::formatv("--arg={0} has {1} values for {2} ranks", text, count, ranks));
  }
  std::vector<Argument> all;
  for (unsigned rank = 0; rank < ranks; ++rank) {
    auto own =
        llvm::map_to_vector(choices, [&](const auto &texts) { return texts[rank % texts.size()].str(); });
    Expected<std::vector<Argument>> arguments = passToRank(own, kernel);
    if (!arguments)
      return arguments;
    llvm::append_range(all, *arguments);
  }
  return all;
}

Expected<std::vector<Argument>> Buffers::passToRank(llvm::ArrayRef<std::string> flags, const Kernel &kernel) {
  std::vector<Argument> arguments;
  for (const std::string &text : flags) {
    std::optional<BufferArgument> place = findPlace(text);
    std::optional<Argument> argument = place ? *place : parseNumber(text);
    if (!argument)
      return createStringError("--arg=" + text + " is neither a buffer's name nor a number" +
                               suggest(text, ""));
    arguments.push_back(*argument);
  }
  // Running reports a wrong count, which would make what follows misleading.
  if (flags.size() != kernel.parameters.size())
    return arguments;
  for (auto [index, text, parameter] : llvm::enumerate(flags, kernel.parameters)) {
    Entry *entry = find(text);
    if (!entry || !parameter.isPointer || entry->flag.type)
      continue;
    Array &array = entry->array;
    if (array.type && !canStandFor(*array.type, parameter.type))
      return createStringError(llvm::formatv(
          "'{0}' holds {1}, but parameter {2} of kernel '{3}' points to {4}; convert the array, or keep its "
          "bytes with --buffer={5}:{4}={0}",
          entry->flag.path, nameOf(*array.type), index + 1, kernel.name, nameOf(parameter.type), text));
  }
  for (auto [text, parameter] : llvm::zip_equal(flags, kernel.parameters))
    if (Entry *entry = find(text); entry && !entry->array.type && parameter.type != Element::U8)
      llvm::consumeError(entry->array.reinterpret(parameter.type));
  return arguments;
}

Expected<Buffers::Flag> Buffers::parseUse(StringRef option, StringRef text, bool takesPath) {
  Expected<Flag> flag = parseFlag(option, text, takesPath);
  if (!flag)
    return flag;
  Entry *entry = find(flag->name);
  if (!entry)
    return createStringError("there is no buffer '" + flag->name + "'" +
                             suggest(flag->name, "; make it with --buffer=" + flag->name + "=FILE"));
  if (!flag->type)
    flag->type = entry->array.type;
  else if (Error error = entry->array.checkSize(*flag->type))
    return error;
  return flag;
}

Array &Buffers::use(const Flag &flag) {
  Array &array = find(flag.name)->array;
  llvm::cantFail(array.reinterpret(flag.type.value_or(Element::U8)));
  return array;
}

Error Buffers::planSave(StringRef flag) {
  return parseUse("save", flag, true).moveInto(saves.emplace_back());
}

Error Buffers::planPrint(StringRef flag) {
  return parseUse("print", flag, false).moveInto(prints.emplace_back());
}

Error Buffers::planComparison(StringRef flag) {
  Expected<Flag> use = parseUse("expect", flag, true);
  if (!use)
    return use.takeError();
  Expected<Entry> expected = openEntry(cantFail(parseFlag("expect", flag, true)));
  if (!expected)
    return expected.takeError();
  size_t bytes = find(use->name)->array.bytes.size();
  if (bytes != expected->array.bytes.size())
    return createStringError(
        llvm::formatv("buffer '{0}' has {1} bytes of {2}, but '{3}' has {4} bytes of {5}", use->name, bytes,
                      nameOf(use->type.value_or(Element::U8)), use->path, expected->array.bytes.size(),
                      nameOf(expected->array.type.value_or(Element::U8))));
  comparisons.push_back({std::move(*use), std::move(expected->array)});
  return Error::success();
}

Error Buffers::save() {
  for (const Flag &flag : saves)
    if (Error error = use(flag).save(flag.path))
      return error;
  return Error::success();
}

Error Buffers::print() {
  if (prints.empty())
    return Error::success();
  return writeOutputFile("-", [&](llvm::raw_ostream &out) {
    for (const Flag &flag : prints)
      printArray(out, flag.name, use(flag));
  });
}

Error Buffers::compare(Tolerance tolerance) {
  Error mismatches = Error::success();
  std::string matches;
  for (const auto &[flag, expected] : comparisons)
    if (Expected<size_t> count = compareArrays(flag.name, use(flag), expected, tolerance))
      matches += llvm::formatv("{0} matches {1} ({2} values)\n", flag.name, flag.path, *count);
    else
      mismatches = joinErrors(std::move(mismatches), count.takeError());
  return joinErrors(writeOutputFile("-", matches), std::move(mismatches));
}

} // namespace pto::sim
