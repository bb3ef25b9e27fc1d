#include "sql/postgres/run/text_translation.h"

#include <algorithm>

namespace winnow::pg::run {
namespace {

class Translator {
 public:
  explicit Translator(std::uint32_t field) : field_(field) {}

  std::optional<TextTranslation> Run(const TsQuery& query) {
    std::optional<TextQuery> translated = Translate(query);
    if (!translated) return std::nullopt;
    constexpr std::size_t kSafeWordsMax = 30;
    return TextTranslation{std::move(*translated), is_exact_,
                           has_prefix_ || words_ > kSafeWordsMax};
  }

 private:
  // Nothing stands for all rows.
  std::optional<TextQuery> Translate(const TsQuery& query) {
    if (query.kind == TsQuery::Kind::kLexeme) return WordOf(query);
    if (query.kind == TsQuery::Kind::kEmpty || query.kind == TsQuery::Kind::kNot) {
      is_exact_ = false;
      return std::nullopt;
    }
    is_exact_ &= query.kind != TsQuery::Kind::kPhrase;
    TextQuery joined;
    joined.kind = query.kind == TsQuery::Kind::kOr ? TextQuery::Kind::kOr : TextQuery::Kind::kAnd;
    for (const TsQuery& child : query.children) {
      std::optional<TextQuery> part = Translate(child);
      if (!part) {
        if (joined.kind == TextQuery::Kind::kOr) return std::nullopt;
      } else if (part->kind == joined.kind) {
        std::ranges::move(part->parts, std::back_inserter(joined.parts));
      } else {
        joined.parts.push_back(std::move(*part));
      }
    }
    if (joined.parts.empty()) return std::nullopt;
    if (joined.parts.size() == 1) return std::move(joined.parts[0]);
    return joined;
  }

  std::optional<TextQuery> WordOf(const TsQuery& query) {
    // The index shortens longer words, and marks wildcards with these control characters.
    constexpr std::size_t kPlainBytesMax = 200;
    const bool is_plain = query.lexeme.size() <= kPlainBytesMax &&
                          query.lexeme.find_first_of("\3\4\5") == std::string::npos;
    is_exact_ &= is_plain && query.weights == 0;
    if (!is_plain) return std::nullopt;
    ++words_;
    has_prefix_ |= query.is_prefix;
    TextQuery word;
    word.kind = TextQuery::Kind::kWords;
    word.fields = {field_};
    word.has_wildcards = query.is_prefix;
    for (const char letter : query.lexeme) {
      if (query.is_prefix && std::string_view("*?%\\").find(letter) != std::string_view::npos) {
        word.text += '\\';
      }
      word.text += letter;
    }
    if (query.is_prefix) word.text += '*';
    return word;
  }

  std::uint32_t field_;
  bool is_exact_ = true;
  bool has_prefix_ = false;
  std::size_t words_ = 0;
};

}  // namespace

std::optional<TextTranslation> TranslateTsQuery(const TsQuery& query, std::uint32_t field) {
  return Translator(field).Run(query);
}

}  // namespace winnow::pg::run
