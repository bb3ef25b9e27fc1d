// tsvector and tsquery. Each is held in PostgreSQL's binary format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "expr/value.h"

namespace winnow::pg {

inline constexpr std::size_t kLexemeBytesMax = 2046;
inline constexpr std::size_t kLexemePositionMax = 16383;
inline constexpr std::size_t kLexemePositionsMax = 256;
inline constexpr std::size_t kTsQueryDepthMax = 500;
inline constexpr std::size_t kPhraseDistanceMax = 16384;

struct LexemePosition {
  std::uint16_t position = 0;  // From 1.
  std::uint8_t weight = 0;     // D is 0, and A is 3.
};

// Goes through the lexemes of a tsvector, which are distinct and in the order of their bytes.
class TsVectorReader {
 public:
  explicit TsVectorReader(std::string_view bytes);

  [[nodiscard]] std::size_t size() const { return size_; }
  bool Next();
  [[nodiscard]] std::string_view lexeme() const { return lexeme_; }
  // They ascend. There may be none.
  [[nodiscard]] std::size_t position_count() const { return positions_.size() / 2; }
  [[nodiscard]] LexemePosition position(std::size_t index) const;

 private:
  std::string_view rest_;
  std::size_t size_ = 0;
  std::string_view lexeme_;
  std::string_view positions_;
};

// Takes lexemes in any order, and merges repeats.
class TsVectorBuilder {
 public:
  // Position 0 is none, and one past kLexemePositionMax becomes that. An empty lexeme is dropped.
  void Add(std::string_view lexeme, std::size_t position = 0, std::uint8_t weight = 0);
  // 54000 if a lexeme, or all of them, are too long.
  Result<Value> Finish();

 private:
  struct Entry {
    std::size_t begin;  // In `lexemes_`.
    std::size_t size;
    LexemePosition at;
  };

  std::string lexemes_;
  std::vector<Entry> entries_;
};

// Whoever builds one keeps it within kTsQueryDepthMax, as JoinTsQueries() does.
struct TsQuery {
  // kEmpty is only ever the whole query. kNot has one child, and the later kinds have two.
  enum class Kind : std::uint8_t { kEmpty, kLexeme, kNot, kAnd, kOr, kPhrase };

  Kind kind = Kind::kEmpty;
  std::string lexeme = {};
  bool is_prefix = false;
  std::uint8_t weights = 0;    // Those that match, each as 1 << weight. None means all.
  std::uint16_t distance = 1;  // Of a phrase.
  std::vector<TsQuery> children = {};
};

// tsquery's own syntax, which to_tsquery() shares. Lexemes stay as they were written.
Result<TsQuery> ParseTsQuery(std::string_view text);
// If either is empty, it gives the other. 54001 if it would be too deep.
Result<TsQuery> JoinTsQueries(TsQuery::Kind kind, TsQuery left, TsQuery right,
                              std::uint16_t distance = 1);

Result<Value> PackTsQuery(const TsQuery& query);
TsQuery UnpackTsQuery(std::string_view bytes);

}  // namespace winnow::pg
