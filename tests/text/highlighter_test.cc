#include "text/highlighter.h"

#include "base/utf8.h"
#include "support/check.h"
#include "text/corpus.h"

namespace winnow::text_test {
namespace {

HighlightOptions Brackets(std::uint32_t characters = 0, std::uint32_t around = 1) {
  return {"[", "]", "~", characters, around};
}

std::string Marked(const TextQuery& query, std::string_view text,
                   const HighlightOptions& options = Brackets(), std::uint32_t field = 0) {
  const AnalyzerOptions stemmed{"english", {"the", "of"}, "", 1, 1, false, true};
  const AnalyzerOptions plain;
  const std::array<SearchedField, 2> fields = {{{&stemmed, 1}, {&plain, 1}}};
  Highlighter highlighter = Must(Highlighter::Open(query, fields, options));
  Must(highlighter.Highlight(field, "an earlier red fox"));
  const Highlighter::Passages passages = Must(highlighter.Highlight(field, text));
  EXPECT_EQ(passages.has_match, passages.text.find(options.before_match) != std::string::npos);
  return passages.text;
}

TEST(Highlighter, MarksJustWhatMatches) {
  const std::string_view text = "A Red fox, the red hen; foxes.";
  EXPECT_EQ(Marked(OfWords(Kind::kAnd, "red fox elk"), text),
            "A [Red fox], the [red] hen; [foxes].");
  EXPECT_EQ(Marked(OfWords(Kind::kPhrase, "red fox"), text), "A [Red fox], the red hen; foxes.");
  EXPECT_EQ(Marked(OfWords(Kind::kPhrase, "fox the red"), text),
            "A Red [fox, the red] hen; foxes.");
  EXPECT_EQ(Marked(OfWords(Kind::kNear, "hen fox", 1), text), "A Red fox, the red [hen; foxes].");
  EXPECT_EQ(Marked(OfWords(Kind::kNotNear, "red hen", 1), text),
            "A [Red] fox, the red hen; foxes.");
  EXPECT_EQ(Marked(Of(Kind::kAnd, {Wild("*es"), OfWords(Kind::kNot, "red")}), text),
            "A Red fox, the red hen; [foxes].");
  EXPECT_EQ(Marked(Fuzzy("pen", 1), text), "A Red fox, the red [hen]; foxes.");
  EXPECT_EQ(Marked(Word("fox", {1}), text), text);
  EXPECT_EQ(Marked(Word("fox", {1}), text, Brackets(), 1), "A Red [fox], the red hen; foxes.");
  EXPECT_EQ(Marked(OfWords(Kind::kOr, "cafe 京都 2"), "Cafe\u0301 東京都 ½"),
            "[Cafe\u0301] 東[京都 ½]");
}

TEST(Highlighter, EscapesTheTextButNotItsTags) {
  HighlightOptions options;
  options.escapes_html = true;
  EXPECT_EQ(Marked(OfWords(Kind::kAnd, "a b"), "<i>\"a\"&'b'", options),
            "&lt;i&gt;&quot;<b>a&quot;&amp;&#39;b</b>&#39;");
  EXPECT_EQ(Marked(Word("z"), "<i>", options), "&lt;i&gt;");
}

TEST(Highlighter, ChoosesPassagesThatShowEachWord) {
  const std::string_view text = "owl one two owl six ten owl red big elk far off end.";
  const TextQuery query = OfWords(Kind::kOr, "owl elk");
  EXPECT_EQ(Marked(query, text, Brackets(18)), "[owl] one~big [elk] far~");
  EXPECT_EQ(Marked(query, text, Brackets(6)), "[owl]~[elk]~");
  EXPECT_EQ(Marked(query, text, Brackets(12, 0)), "[owl]~[owl]~[owl]~[elk]~");
  EXPECT_EQ(Marked(Word("end"), text, Brackets(20, 2)), "~far off [end].");
  HighlightOptions one = Brackets(30);
  one.snippets_max = 1;
  EXPECT_EQ(Marked(query, text, one), "[owl] one two [owl] six~");
  EXPECT_EQ(Marked(Word("none"), text, Brackets(9)), "owl one");
  EXPECT_EQ(Marked(Word("none"), "éééé", Brackets(2)), "éé");
  EXPECT_EQ(Marked(Word("eeee"), "x éééé", Brackets(2)), "~[éé]~");
}

TEST(Highlighter, KeepsToItsLimitAndShowsOnlyTheText) {
  Random random(1);
  const Texts pieces = {"ab", "é", "東", " ", " ", ", ", "x", "½", "the "};
  for (int i = 0; i < 1500; ++i) {
    std::string text;
    for (std::size_t left = random.Below(60); left > 0; --left)
      text += pieces[random.Below(pieces.size())];
    const auto limit = static_cast<std::uint32_t>(1 + random.Below(40));
    std::string shown = Marked(OfWords(Kind::kOr, "ab 東 2 e"), text, Brackets(limit, i % 4));
    ASSERT_EQ(std::ranges::count(shown, '['), std::ranges::count(shown, ']'));
    std::erase_if(shown, [](char byte) { return byte == '[' || byte == ']'; });
    ASSERT_LE(CountCharacters(shown) - std::ranges::count(shown, '~'), limit) << shown;
    for (std::size_t at = 0; at < shown.size();)
      ASSERT_NE(TakeCharacter(shown, at), kReplacementCharacter);
    for (std::size_t begin = 0, at = 0; begin < shown.size();) {
      const std::size_t end = std::min(shown.find('~', begin), shown.size());
      at = text.find(shown.substr(begin, end - begin), at);
      ASSERT_NE(at, std::string::npos) << shown;
      at += end - begin;
      begin = end + 1;
    }
  }
}

}  // namespace
}  // namespace winnow::text_test
