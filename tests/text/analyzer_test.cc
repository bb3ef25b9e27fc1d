#include "text/analyzer.h"

#include "base/utf8.h"
#include "support/check.h"
#include "text/corpus.h"

namespace winnow::text_test {
namespace {

// With a dot for each stop word before a term.
std::string TermsOf(std::string_view text, const AnalyzerOptions& options = {}) {
  std::string terms;
  std::uint32_t position = 0;
  for (const AnalyzedWord& word : Must(AnalyzeText(options, text))) {
    while (++position < word.position) terms += ". ";
    terms += word.term + " ";
  }
  return terms.substr(0, terms.size() - 1);
}

TEST(Analyzer, SplitsAtPunctuationAndFoldsCase) {
  EXPECT_EQ(TermsOf("  Hello, WORLD!\tIT-500 snake_case 3.14"),
            "hello world it 500 snake_case 3 14");
  EXPECT_EQ(TermsOf(""), "");
  EXPECT_EQ(TermsOf(" — … 😀 "), "");
  EXPECT_EQ(TermsOf("a—b\u00a0c\u200bd😀e"), "a b c d e");
  AnalyzerOptions options;
  options.word_punctuation = "-+";
  EXPECT_EQ(TermsOf("IT-500, C++ é－1", options), "it-500 c++ e-1");
}

TEST(Analyzer, NormalisesUnicode) {
  EXPECT_EQ(TermsOf("Straße ＦＵＬＬ ﬁne ΟΔΟΣ οδός H₂O"), "strasse full fine οδοσ οδοσ h2o");
  EXPECT_EQ(TermsOf("Café cafe\u0301 co\u00adop İzmir Łódź Ёлка май"),
            "cafe cafe coop izmir lodz елка май");
  EXPECT_EQ(TermsOf("Acme™ 1½ \u0301x"), "acme tm 1 1 2 x");
  EXPECT_EQ(TermsOf("हिन्दी שָׁלוֹם"), "हिन्दी שלום");
  AnalyzerOptions options;
  options.keeps_accents = true;
  EXPECT_EQ(TermsOf("CAFÉ cafe\u0301 cafe", options), "café café cafe");
}

TEST(Analyzer, GivesAWordForEachIdeograph) {
  EXPECT_EQ(TermsOf("東京タワーへgo5回"), "東 京 タ ワ ー へ go5 回");
  EXPECT_EQ(TermsOf("ｶﾞ か\u3099 한국 \u1112\u1161\u11ab"), "ガ が 한 국 한");
}

TEST(Analyzer, DropsStopWordsButKeepsTheirPositions) {
  AnalyzerOptions options;
  options.stop_words = Must(StopWordsOf("en"));
  EXPECT_EQ(TermsOf("It is THE owl of Athens", options), ". . . owl . athens");
  options.stop_words = {"FÜR"};
  options.word_length_min = 3;
  EXPECT_EQ(TermsOf("für dà été 東", options), ". . ete 東");
  EXPECT_TRUE(Fails(StopWordsOf("xx"), ErrorCode::kInvalidInput, "'xx'; there are de, en"));
}

TEST(Analyzer, StemsTheSameWithItsCacheAsWithout) {
  AnalyzerOptions options;
  options.stemmer = "english";
  EXPECT_EQ(TermsOf("Running ponies generously", options), "run poni generous");
  Analyzer analyzer = Must(Analyzer::Open(options));
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string word(1 + random.Below(16), static_cast<char>('a' + random.Below(26)));
    word += std::array{"ating", "ies", "ational", "ed"}[random.Below(4)];
    ASSERT_EQ(analyzer.TermOf(word), Must(Stemmer::Open("english")).Stem(word));
  }
}

TEST(Analyzer, TakesTheSameWordsOnItsGeneralPathAsOnItsAsciiOne) {
  Random random(2);
  for (int i = 0; i < 300; ++i) {
    std::string ascii;
    std::string wide;
    for (std::size_t left = random.Below(600); left > 0; --left) {
      const auto code =
          static_cast<char32_t>(i % 2 == 0 ? '!' + random.Below(94) : 'A' + random.Below(26));
      AppendCharacter(code, ascii);
      AppendCharacter(random.Below(2) == 0 || code == '$' ? code : code + 0xfee0, wide);
    }
    ASSERT_EQ(TermsOf(wide), TermsOf(ascii));
  }
}

TEST(Analyzer, AVeryLongWordFindsItselfAndNoOther) {
  std::string start;
  for (int i = 0; i < 2000; ++i) start += "яa";
  EXPECT_LE(TermsOf(start).size(), kWordBytesMax);
  const Corpus corpus({{start + "x", start + "y", start}}, {});
  EXPECT_EQ(corpus.Find(Word(start + "Y")), Numbers{1});
  EXPECT_EQ(corpus.Find(Wild("яaя*")), (Numbers{0, 1, 2}));
  EXPECT_TRUE(
      Fails(corpus.Open(Wild(start + "*"), Ranker::kNone), ErrorCode::kInvalidInput, "255 bytes"));
}

TEST(Analyzer, PartsWordsAtBadBytes) {
  EXPECT_EQ(TermsOf("x\xffy\xc0\x80z\xed\xa0\x80w\xe6\x9d"), "x y z w");
  Random random(3);
  Tokenizer tokenizer({});
  for (int i = 0; i < 3000; ++i) {
    std::string text;
    while (text.size() < 40) {
      if (random.Below(4) == 0) text += static_cast<char>(random.Next());
      AppendCharacter(static_cast<char32_t>(random.Below(std::size_t{1} << random.Below(18))),
                      text);
    }
    tokenizer.Start(text);
    for (TextWord word{}; tokenizer.Next(word);) {
      ASSERT_TRUE(!word.written.empty() && word.begin < word.end && word.end <= text.size());
    }
  }
}

TEST(AnalyzerOptions, AreCheckedAndStored) {
  const AnalyzerOptions options{"french", {"le", "la"}, "-", 2, 3, true, true};
  Must(options.Check());
  ByteWriter out;
  options.Write(out);
  ByteReader in(out.bytes());
  EXPECT_EQ(AnalyzerOptions::Read(in), options);
  EXPECT_TRUE(in.finished());
  const auto is_refused = [](const AnalyzerOptions& bad, std::string_view cause) {
    return Fails(bad.Check(), ErrorCode::kInvalidInput, cause);
  };
  EXPECT_TRUE(is_refused({"klingon", {}, ""}, "no stemmer 'klingon'; there are arabic"));
  EXPECT_TRUE(is_refused({"", {}, "- "}, "only ASCII punctuation"));
  EXPECT_TRUE(is_refused({"", {}, "", 33}, "limit is 32"));
  EXPECT_TRUE(is_refused({"", Texts(4097, "a"), ""}, "4097 stop words"));
}

}  // namespace
}  // namespace winnow::text_test
