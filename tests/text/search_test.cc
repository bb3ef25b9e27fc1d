#include <cmath>

#include "support/check.h"
#include "text/corpus.h"

namespace winnow::text_test {
namespace {

AnalyzerOptions English() { return {"english", Must(StopWordsOf("en")), "", 1, 1, false, true}; }

TEST(TextSearch, ChainedNearUsesAnyOccurrenceOfTheMiddleWord) {
  const Corpus corpus(
      {{"bee x ant x x bee cow", "ant bee bee cow", "ant cow bee", "bee ant x x x cow"}}, {});
  EXPECT_EQ(corpus.Find(Of(Kind::kNear, {OfWords(Kind::kNear, "ant bee", 3), Word("cow")}, 1)),
            (Numbers{0, 1, 2}));
}

TEST(TextSearch, NotNearLooksBothWays) {
  const Corpus corpus({{"hot dog", "dog hot", "dog a b c d hot", "dog", "hot dog a b dog"}}, {});
  EXPECT_EQ(corpus.Find(OfWords(Kind::kNotNear, "dog hot", 2)), (Numbers{2, 3, 4}));
}

TEST(TextSearch, NegationsAloneMatchTheOtherRows) {
  const Corpus corpus({{"tea", "milk", "juice", ""}}, {});
  EXPECT_EQ(corpus.Find(Of(Kind::kAnd, {OfWords(Kind::kNot, "tea"), OfWords(Kind::kNot, "milk")})),
            (Numbers{2, 3}));
}

TEST(TextSearch, APhraseWithStopWordsFindsItself) {
  const Corpus corpus({{"the state of the art", "state art", "art of the state", "of the"}},
                      {English()});
  EXPECT_EQ(corpus.Find(OfWords(Kind::kPhrase, "the state of the art")), Numbers{0});
  EXPECT_EQ(corpus.Find(Word("state-of-the-art")), Numbers{0});
  EXPECT_EQ(
      corpus.Find(Of(Kind::kPhrase, {Word("state"), OfWords(Kind::kOr, "of x"), Word("the-art")})),
      Numbers{0});
  EXPECT_EQ(corpus.Find(OfWords(Kind::kProximity, "state of the art", 1)), (Numbers{0, 1, 2}));
  EXPECT_EQ(corpus.Find(OfWords(Kind::kPhrase, "state of")), (Numbers{0, 1, 2}));
  TextQuery anchored = OfWords(Kind::kPhrase, "the state");
  anchored.parts[0].starts_field = true;
  EXPECT_EQ(corpus.Find(anchored), Numbers{0});
}

TEST(TextSearch, StopWordsAreLeftOutOfTheirParents) {
  const Corpus corpus({{"the owl", "a fox", "the"}}, {English()});
  for (const Kind kind :
       {Kind::kAnd, Kind::kOr, Kind::kMaybe, Kind::kQuorum, Kind::kBefore, Kind::kNear}) {
    EXPECT_EQ(corpus.Find(OfWords(kind, "with owl", 2)), Numbers{0});
    EXPECT_EQ(corpus.Find(OfWords(kind, "with the", 2)), Numbers{});
  }
  EXPECT_EQ(corpus.Find(OfWords(Kind::kNot, "the")), Numbers{});
  EXPECT_EQ(corpus.Find(OfWords(Kind::kNotNear, "owl the", 1)), Numbers{0});
  EXPECT_EQ(corpus.Find(OfWords(Kind::kNotNear, "the owl", 1)), Numbers{});
  EXPECT_EQ(corpus.Find(Of(Kind::kAnd, {})), Numbers{});
}

TEST(TextSearch, AWordMayBeAStopWordInOnlySomeFields) {
  const Corpus corpus(
      {{"it works", "works well", "holds 500", "other"}, {"AB-1", "IT-500", "XY-500", "IT-7"}},
      {English(), {}});
  EXPECT_EQ(corpus.Find(Word("IT-500", {1})), Numbers{1});
  EXPECT_EQ(corpus.Find(Word("IT-500")), (Numbers{1, 2}));
  EXPECT_EQ(corpus.Find(Word("it")), (Numbers{1, 3}));
  EXPECT_EQ(corpus.Find(OfWords(Kind::kAnd, "it works")), (Numbers{0, 1}));
  EXPECT_EQ(corpus.Find(Of(Kind::kAnd, {Word("it", {1}), Word("works")})), Numbers{1});
  EXPECT_EQ(corpus.Find(Of(Kind::kAnd, {Word("it"), OfWords(Kind::kNot, "works")})), Numbers{3});
  EXPECT_EQ(corpus.Find(OfWords(Kind::kQuorum, "it works well", 3)), Numbers{1});
  const std::vector<double> scores = corpus.Scores(OfWords(Kind::kAnd, "it works"), Ranker::kOkapi);
  EXPECT_GT(scores[1], scores[0]);
}

TEST(TextSearch, FindsStemsAndWordsAsWritten) {
  const Texts texts = {"running", "runs", "run", "rung"};
  const Corpus corpus({texts}, {English()});
  TextQuery exact = Word("Runs");
  exact.is_exact = true;
  EXPECT_EQ(corpus.Find(Word("runs")), (Numbers{0, 1, 2}));
  EXPECT_EQ(corpus.Find(exact), Numbers{1});
  EXPECT_EQ(corpus.Find(Wild("*ning")), Numbers{0});
  EXPECT_EQ(corpus.Find(Fuzzy("runnimg", 1)), Numbers{0});
  EXPECT_EQ(corpus.Find(Fuzzy("running", 1)), (Numbers{0, 1, 2}));
  EXPECT_TRUE(Fails(Corpus({texts}, {{"english", {}, ""}}).Open(exact, Ranker::kNone),
                    ErrorCode::kInvalidInput, "'Runs' is to be found as written"));
  EXPECT_EQ(Corpus({texts}, {}).Find(exact), Numbers{1});
}

TEST(TextSearch, WildcardsWorkAmongOtherWordsAndIdeographs) {
  const Corpus corpus({{"IT-500", "it 61", "東京都に住む", "京東", "東の京", "a*b"}},
                      {{"", {}, "*"}});
  EXPECT_EQ(corpus.Find(Wild("IT-5*")), Numbers{0});
  EXPECT_EQ(corpus.Find(Wild("IT-*")), (Numbers{0, 1}));
  EXPECT_EQ(corpus.Find(Word("東京")), Numbers{2});
  EXPECT_EQ(corpus.Find(Wild("*京東*")), Numbers{3});
  EXPECT_EQ(corpus.Find(Wild("東?京")), Numbers{4});
  EXPECT_EQ(corpus.Find(Wild(R"(?\*?)")), Numbers{5});
}

TEST(TextSearch, ManticoreWeightsFollowItsFormula) {
  EXPECT_EQ(Corpus({{"owl"}}, {}).Scores(Word("owl"), Ranker::kProximityBm25)[0], 1500);
  Corpus corpus({{"red fox", "fox red red", "x", "y"}, {"", "fox", "red", ""}}, {},
                {Storage::kFile, Storage::kMemory});
  corpus.weights = {1, 10};
  // red is in three rows of four, and fox in two.
  const double red = std::log(2.0 / 3) / (2 * std::log(5.0)) / 2;
  const double fox = std::log(3.0 / 2) / (2 * std::log(5.0)) / 2;
  const double second = std::trunc(1000 * (0.5 + red * 2 / 3.2 + fox * 2 / 3.2));
  const TextQuery both = OfWords(Kind::kAnd, "red fox");
  EXPECT_EQ(corpus.Scores(both, Ranker::kManticoreBm25)[1], 11'000 + second);
  EXPECT_NEAR(corpus.Scores(both, Ranker::kProximityBm25)[0], 2500, 1);
  EXPECT_EQ(corpus.Scores(Word("fox", {0}), Ranker::kProximityBm25)[1],
            1000 + std::trunc(1000 * (0.5 + 2 * fox * 2 / 3.2)));
}

TEST(TextSearch, CountsKeywordsOverAllFieldsAndParts) {
  const Corpus corpus({{"foxes fox", "owl", "the fox"}, {"foxes", "foxes", ""}}, {English(), {}},
                      {Storage::kFile, Storage::kMemory});
  const TextQuery query =
      Of(Kind::kAnd, {Word("Foxes"), Wild("o*"), OfWords(Kind::kNot, "elk"), Word("foxes")});
  for (const Ranker ranker : {Ranker::kOkapi, Ranker::kProximityBm25}) {
    std::string shown;
    for (const Keyword& word : Must(corpus.Open(query, ranker))->keywords(Always(corpus.reads))) {
      shown += fmt::format("{} {} {}, ", word.word, word.rows, word.occurrences);
    }
    EXPECT_EQ(shown, "fox 3 5, o* 1 1, elk 0 0, ");
  }
}

TEST(TextSearch, RefusesWhatIsPastItsLimits) {
  Texts texts;
  for (std::size_t i = 0; i <= kWordExpansionsMax; ++i) texts.push_back(fmt::format("w{}", i));
  Corpus corpus({texts}, {}, {Storage::kFile, Storage::kMemory});
  const auto is_refused = [&](const TextQuery& query, std::string_view cause) {
    return Fails(corpus.Open(query, Ranker::kOkapi), ErrorCode::kInvalidInput, cause);
  };
  EXPECT_TRUE(is_refused(Wild("W*"), "'w*' stands for more than the limit of 8,192"));
  EXPECT_EQ(corpus.Find(Wild("w1*")).size(), 1111);
  EXPECT_TRUE(is_refused(Of(Kind::kOr, std::vector(60, Wild("w1*"))), "limit of 65,536"));
  const AnalyzerOptions plain;
  EXPECT_TRUE(Fails(TextSearch::Open(Wild("w1*"), Ranker::kNone, {{&plain, 1}}, corpus.parts(),
                                     MemoryBudget(1 << 20), Always(corpus.reads), StopSignal()),
                    ErrorCode::kNoRoom, "the text search needs"));
  EXPECT_TRUE(is_refused(Fuzzy("w", 4), "4 edits, and the limit is 3"));
  EXPECT_TRUE(is_refused(Word("w", {1}), "does not exist"));
  EXPECT_TRUE(is_refused(Of(Kind::kPhrase, {Word("a"), OfWords(Kind::kNot, "b")}), "no position"));
  EXPECT_TRUE(is_refused(OfWords(Kind::kNear, "a"), "wrong number of parts"));
  TextQuery deep = Word("a");
  for (std::size_t i = 0; i <= kTextQueryDepthMax; ++i) deep = Of(Kind::kAnd, {deep});
  EXPECT_TRUE(is_refused(deep, "nested 64 deep"));
  corpus.weights = {-1};
  EXPECT_TRUE(is_refused(Word("a"), "weight of a field is -1"));
}

TEST(TextSearch, PositionalWorkIsLinearAtTheTopAndBoundedBelow) {
  std::string text;
  for (int i = 0; i < 3000; ++i) text += "a b c ";
  const Corpus corpus({{text}}, {});
  const TextQuery near = OfWords(Kind::kNear, "a b", 100'000);
  for (const TextQuery& query :
       {near, OfWords(Kind::kBefore, "c b a c"), OfWords(Kind::kProximity, "a a c b b", 9999)}) {
    EXPECT_GT(corpus.Scores(query, Ranker::kProximityBm25)[0], 2000) << Describe(query);
  }
  const auto search = Must(corpus.Open(Of(Kind::kNear, {near, Word("c")}, 1), Ranker::kNone));
  StopSignal stop;
  Numbers rows = {0};
  EXPECT_TRUE(Fails(TextMatcher(search, 0, corpus.reads, stop).Keep(rows), ErrorCode::kInvalidInput,
                    "4,194,304 ways"));
  stop.Stop();
  TextMatcher stopped(Must(corpus.Open(Word("a"), Ranker::kOkapi)), 0, corpus.reads, stop);
  EXPECT_TRUE(Fails(stopped.FindBest({1, 0, false, {}}), ErrorCode::kCancelled, "cancelled"));
}

}  // namespace
}  // namespace winnow::text_test
