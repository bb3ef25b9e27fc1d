// Text fields whose texts are ready lexemes.
#include <gmock/gmock.h>

#include <set>

#include "base/random.h"
#include "support/test_store.h"

namespace winnow {
namespace {

using Occurrence = std::pair<std::uint16_t, std::string>;

TextQuery OfLexeme(std::string text, bool has_wildcards = false) {
  TextQuery query;
  query.kind = TextQuery::Kind::kWords;
  query.text = std::move(text);
  query.has_wildcards = has_wildcards;
  return query;
}

class Lexemes : public testing::Test {
 protected:
  // Half of the rows are in a segment. Positions have gaps, and some are shared.
  Lexemes() {
    Column words = NewColumn("words", Type::kString);
    words.analyzer.emplace().reads_lexemes = true;
    db_.Create(NewSchema({NewColumn("id", Type::kInt), words}));
    Random random(1);
    for (std::int64_t id = 0; id < 200; ++id) {
      std::set<Occurrence>& row = rows_.emplace_back();
      for (auto left = random.Below(6); left > 0; --left) {
        row.emplace(254 + random.Below(5), lexemes_[random.Below(lexemes_.size())]);
      }
      std::string text;
      for (const auto& [position, lexeme] : row) AppendLexeme(lexeme, position, text);
      Must(db_.Put({{Value::Int(id), Value::String(text)}}));
      if (id == 99) db_.Flush();
    }
  }

  template <class Test>
  void ExpectFinds(TextQuery text, const Test& matches) {
    std::vector<Row> wanted;
    for (std::size_t id = 0; id < rows_.size(); ++id) {
      const auto is_match = [&](const Occurrence& each) { return matches(rows_[id], each); };
      if (std::ranges::none_of(rows_[id], is_match)) continue;
      wanted.push_back({Value::Int(static_cast<std::int64_t>(id))});
    }
    Query query;
    query.text.emplace().query = std::move(text);
    query.outputs.push_back(Expression::Input(0, Type::kInt));
    EXPECT_EQ(Must(RunQuery(db_.View(), query)).rows, wanted);
  }

  const std::vector<std::string> lexemes_ = {
      "cat", "Cat", "c@t.org", "two words", "café", "日本", "a*", std::string(300, 'x') + "y"};
  TestStore db_;
  std::vector<std::set<Occurrence>> rows_;
};

TEST_F(Lexemes, AreNeitherSplitNorFolded) {
  std::vector<std::string> sought = {"two", "cafe", "日", std::string(300, 'x') + "z"};
  sought.insert(sought.end(), lexemes_.begin(), lexemes_.end());
  for (const std::string& lexeme : sought) {
    ExpectFinds(OfLexeme(lexeme),
                [&](const auto&, const auto& each) { return each.second == lexeme; });
  }
}

TEST_F(Lexemes, AreFoundByTheirStarts) {
  for (const std::string start : {"c", "two ", "xx"}) {
    ExpectFinds(OfLexeme(start + "*", true),
                [&](const auto&, const auto& each) { return each.second.starts_with(start); });
  }
}

TEST_F(Lexemes, KeepTheirOwnPositions) {
  for (const std::string& second : lexemes_) {
    TextQuery phrase;
    phrase.kind = TextQuery::Kind::kPhrase;
    phrase.parts = {OfLexeme("cat"), OfLexeme(second)};
    ExpectFinds(phrase, [&](const auto& row, const Occurrence& each) {
      return each.second == "cat" && row.contains(Occurrence(each.first + 1, second));
    });
  }
}

}  // namespace
}  // namespace winnow
