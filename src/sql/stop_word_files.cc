#include "sql/stop_word_files.h"

#include <fmt/format.h>

#include "access/paths.h"
#include "base/text.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

constexpr std::size_t kStopWordFileBytesMax = std::size_t{1} << 20;

Result<std::vector<std::string>> ReadStopWords(const Context& context, std::string_view name) {
  WINNOW_ASSIGN(const std::string path,
                ResolvePath(name, {"stopwords_dir", context.engine.options.stopwords_dir},
                            context.handle.identity()));
  WINNOW_ASSIGN(const auto file, context.store().runtime().files.Open(path));
  if (file->size() > kStopWordFileBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "the file is over {}",
                Counted(kStopWordFileBytesMax, "byte"));
  }
  std::string text(file->size(), '\0');
  WINNOW_TRY(file->ReadAt(0, std::as_writable_bytes(std::span(text))));
  if (!IsValidUtf8(text)) return Fail(ErrorCode::kInvalidInput, "the file is not in UTF-8");
  return SplitList(
      std::string_view(text).substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
}

Result<void> ReadFilesOf(const Context& context, std::vector<Property>& properties) {
  const auto named = std::ranges::find(properties, "stopwords", &Property::name);
  // No built-in list has either mark in its name.
  if (named == properties.end() || named->value.find_first_of("./") == std::string::npos) return {};
  std::vector<std::string> languages;
  std::vector<std::string> words;
  for (std::string& name : SplitList(named->value)) {
    if (name.find_first_of("./") == std::string::npos) {
      languages.push_back(std::move(name));
      continue;
    }
    Result<std::vector<std::string>> read = ReadStopWords(context, name);
    if (!read) {
      if (read.error().code != ErrorCode::kDenied) read.error().code = ErrorCode::kInvalidInput;
      return FailWithin(read.error(), "stopwords={}", QuotedExcerpt(name));
    }
    words.insert(words.end(), read->begin(), read->end());
  }
  named->value = languages.empty() ? "none" : fmt::to_string(fmt::join(languages, " "));
  auto list = std::ranges::find(properties, "stopwords_list", &Property::name);
  if (list == properties.end()) list = properties.insert(list, {"stopwords_list", ""});
  if (!list->value.empty()) words.insert(words.begin(), list->value);
  list->value = fmt::to_string(fmt::join(words, "; "));
  return {};
}

}  // namespace

Result<Definition> WithStopWordFilesRead(const Context& context, Definition definition) {
  if (auto* const create = std::get_if<CreateTable>(&definition)) {
    WINNOW_TRY(ReadFilesOf(context, create->properties));
    for (ColumnDeclaration& column : create->columns)
      WINNOW_TRY(ReadFilesOf(context, column.properties));
  } else if (auto* const alter = std::get_if<AlterTable>(&definition)) {
    for (Alteration& change : alter->alterations) {
      WINNOW_TRY(ReadFilesOf(context, change.properties));
      WINNOW_TRY(ReadFilesOf(context, change.column.properties));
    }
  }
  return definition;
}

}  // namespace winnow::sql
