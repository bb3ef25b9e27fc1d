#include "sql/text_options.h"

#include "expr/format.h"
#include "expr/parse.h"
#include "sql/columns.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

// What the options say, before one implies another.
struct TextSettings {
  AnalyzerOptions analyzer;
  bool has_wildcards = false;
};

Result<std::string> StemmerOf(const std::string& morphology) {
  constexpr std::string_view kSnowball = "libstemmer_";
  if (morphology.empty() || morphology == "none") return "";
  if (morphology == "stem_en") return "english";
  if (morphology == "stem_ru") return "russian";
  if (morphology == "stem_ar") return "arabic";
  if (morphology.starts_with(kSnowball)) return morphology.substr(kSnowball.size());
  return Fail(ErrorCode::kUnsupported,
              "it must be none, stem_en, stem_ru, stem_ar, or libstemmer_ and a language");
}

Result<std::uint32_t> SmallNumber(std::string_view text, std::int64_t least, std::int64_t most) {
  const Result<std::int64_t> number = ParseInteger(text);
  if (number && *number >= least && *number <= most) return static_cast<std::uint32_t>(*number);
  return Fail(ErrorCode::kInvalidInput, "it must be a number from {} to {}", least, most);
}

// These are accepted where they ask for what is done anyway.
Result<void> CheckAlwaysSo(std::string_view name, const std::string& value) {
  const std::vector<std::string> items = SplitList(value);
  const auto is_spaced = [](std::string_view set) { return IsOneOf(set, {"non_cont", "non_cjk"}); };
  const auto is_continuous = [](std::string_view set) {
    return IsOneOf(set, {"cont", "cjk", "chinese", "japanese", "korean"});
  };
  if (name == "charset_table") {
    if (std::ranges::any_of(items, is_spaced) && std::ranges::all_of(items, [&](const auto& set) {
          return is_spaced(set) || is_continuous(set);
        })) {
      return {};
    }
    return Fail(ErrorCode::kUnsupported,
                "the letters of every script are indexed, so it must be non_cont; word_chars adds "
                "marks to them");
  }
  if (name == "ngram_chars" ? std::ranges::all_of(items, is_continuous)
                            : value == (name == "dict" ? "keywords" : "1")) {
    return {};
  }
  return Fail(ErrorCode::kUnsupported, "that value is not supported");
}

Result<void> ApplyTextValue(std::string_view name, const std::string& value,
                            TextSettings& settings) {
  constexpr std::int64_t kLengthMax = 64;
  AnalyzerOptions& analyzer = settings.analyzer;
  if (name == "morphology") {
    WINNOW_ASSIGN(analyzer.stemmer, StemmerOf(Lower(value)));
  } else if (name == "stopwords") {
    for (const std::string& language : SplitList(Lower(value))) {
      if (language == "none") continue;
      WINNOW_ASSIGN(const std::vector<std::string> words, StopWordsOf(language));
      analyzer.stop_words.insert(analyzer.stop_words.end(), words.begin(), words.end());
    }
  } else if (name == "stopwords_list") {
    for (std::string& word : SplitList(value)) analyzer.stop_words.push_back(std::move(word));
  } else if (name == "word_chars") {
    analyzer.word_punctuation = value;
  } else if (name == "min_word_len") {
    WINNOW_ASSIGN(analyzer.word_length_min, SmallNumber(value, 1, kLengthMax));
  } else if (name == "keep_accents") {
    WINNOW_ASSIGN(analyzer.keeps_accents, SmallNumber(value, 0, 1));
  } else if (name == "index_exact_words") {
    WINNOW_ASSIGN(analyzer.keeps_exact_words, SmallNumber(value, 0, 1));
  } else if (name == "min_prefix_len" || name == "min_infix_len") {
    WINNOW_ASSIGN(const std::uint32_t length, SmallNumber(value, 0, kLengthMax));
    settings.has_wildcards |= length != 0;
  } else {
    return CheckAlwaysSo(name, value);
  }
  return analyzer.Check();
}

Result<void> ApplyTextOption(std::string_view name, const std::string& value,
                             TextSettings& settings) {
  const Result<void> applied = IsValidUtf8(value)
                                   ? ApplyTextValue(name, value, settings)
                                   : Fail(ErrorCode::kInvalidInput, "it is not valid UTF-8");
  if (applied) return {};
  Error cause = applied.error();
  if (cause.code == ErrorCode::kNotFound) cause.code = ErrorCode::kInvalidInput;  // Not a table.
  return FailWithin(cause, "{}={}", name, QuotedExcerpt(value));
}

Result<TextSettings> SettingsOf(const Column& column, const Schema& schema) {
  Notes notes = column.notes;
  // A field that names stop words of either kind has none of the table's.
  if (notes.contains("stopwords") || notes.contains("stopwords_list")) {
    notes.insert({{"stopwords", ""}, {"stopwords_list", ""}});
  }
  notes.insert(schema.notes.begin(), schema.notes.end());
  TextSettings settings;
  for (const auto& [name, value] : notes) {
    if (IsTextOption(name)) WINNOW_TRY(ApplyTextOption(name, value, settings));
  }
  AnalyzerOptions& analyzer = settings.analyzer;
  // A pattern is about words as they were written.
  analyzer.keeps_exact_words =
      !analyzer.stemmer.empty() && (analyzer.keeps_exact_words || settings.has_wildcards);
  return settings;
}

}  // namespace

bool IsTextOption(std::string_view name) {
  return IsOneOf(name, {"morphology", "stopwords", "stopwords_list", "word_chars", "min_word_len",
                        "keep_accents", "index_exact_words", "min_prefix_len", "min_infix_len",
                        "charset_table", "ngram_len", "ngram_chars", "dict"});
}

Result<void> CheckTextOption(const Property& property) {
  TextSettings settings;
  return ApplyTextOption(property.name, property.value, settings);
}

Result<void> ResolveAnalyzers(Schema& schema, bool anew) {
  for (Column& column : schema.columns) {
    if (!IsIndexed(column) || (column.analyzer && !anew)) continue;
    WINNOW_ASSIGN(TextSettings settings, SettingsOf(column, schema));
    column.analyzer = std::move(settings.analyzer);
  }
  return {};
}

bool HasSingleWildcards(const Schema& schema) {
  const auto asks = [](const Notes& notes) {
    return std::ranges::any_of(std::array{"min_prefix_len", "min_infix_len"}, [&](auto name) {
      const auto note = notes.find(name);
      return note != notes.end() && ParseInteger(note->second).value_or(0) != 0;
    });
  };
  return asks(schema.notes) || std::ranges::any_of(schema.columns, asks, &Column::notes);
}

}  // namespace winnow::sql
