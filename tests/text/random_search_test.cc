// Seeded random queries of random texts, in every kind of index.
#include "support/check.h"
#include "text/naive_search.h"

namespace winnow::text_test {
namespace {

constexpr std::array kRankers = {Ranker::kOkapi, Ranker::kNone, Ranker::kManticoreBm25,
                                 Ranker::kProximityBm25};

// The numbers in base 3, with the first far the commonest.
std::string RandomWord(Random& random, std::size_t vocabulary) {
  auto number =
      static_cast<std::size_t>(std::pow(static_cast<double>(vocabulary), random.Uniform()));
  std::string word;
  for (; number != 0; number = (number - 1) / 3) word += static_cast<char>('a' + (number - 1) % 3);
  return word;
}

Texts RandomTexts(Random& random, std::size_t rows, std::size_t vocabulary, std::size_t longest) {
  Texts texts(rows);
  for (std::string& text : texts) {
    for (std::size_t left = random.Below(1 + random.Below(longest)); left > 0; --left) {
      text += RandomWord(random, vocabulary) + (left == 1 ? "" : " ");
    }
  }
  return texts;
}

class QueryMaker {
 public:
  QueryMaker(Random& random, std::size_t vocabulary) : random_(random), vocabulary_(vocabulary) {}

  TextQuery Make() {
    has_plain_ranks = true;
    return Rows(static_cast<int>(random_.Below(4)));
  }

  // The model says what Manticore's rankers give the last query.
  bool has_plain_ranks = true;

 private:
  bool OneIn(std::uint64_t times) { return random_.Below(times) == 0; }
  std::uint32_t UpTo(std::uint32_t most) {
    return 1 + static_cast<std::uint32_t>(random_.Below(most));
  }

  TextQuery Leaf() {
    TextQuery word = Word(RandomWord(random_, vocabulary_), fields_);
    if (OneIn(8)) {
      word.has_wildcards = true;
      word.text.insert(random_.Below(word.text.size() + 1), 1, "**?%"[random_.Below(4)]);
    } else if (OneIn(16)) {
      word.edits = 1;
    }
    word.starts_field = OneIn(25);
    word.ends_field = OneIn(25);
    word.position_max = OneIn(25) ? UpTo(4) : 0;
    word.boost = OneIn(40) ? 2.5F : 1;
    has_plain_ranks &=
        word.boost == 1 && (fields_.empty() || (!word.has_wildcards && word.edits == 0));
    return word;
  }

  TextQuery Places(int depth, bool is_top = false) {
    constexpr std::array kKinds = {Kind::kPhrase, Kind::kPhrase,    Kind::kNear, Kind::kNotNear,
                                   Kind::kBefore, Kind::kProximity, Kind::kOr,   Kind::kOr,
                                   Kind::kAnd,    Kind::kQuorum,    Kind::kMaybe};
    if (depth == 0 || (!is_top && OneIn(2))) return Leaf();
    TextQuery query = Of(kKinds[random_.Below(is_top ? 6 : kKinds.size())], {}, UpTo(4));
    const bool is_pair = query.kind == Kind::kNear || query.kind == Kind::kNotNear;
    for (std::size_t left = is_pair || !OneIn(3) ? 2 : 3; left > 0; --left) {
      TextQuery part = Places(depth - 1);
      // A phrase in a phrase is just a longer one.
      if (query.kind == Kind::kPhrase && part.kind == Kind::kPhrase) part = Leaf();
      has_plain_ranks &=
          query.kind != Kind::kProximity && (query.kind != Kind::kBefore || part.parts.empty());
      query.parts.push_back(std::move(part));
    }
    if (query.kind == Kind::kPhrase && OneIn(4)) {
      query.parts.insert(query.parts.begin() + UpTo(3) - 1, Of(Kind::kAnyWord, {}));
    }
    return query;
  }

  TextQuery Rows(int depth) {
    constexpr std::array kKinds = {Kind::kAnd,   Kind::kAnd,    Kind::kOr, Kind::kOr,
                                   Kind::kMaybe, Kind::kQuorum, Kind::kNot};
    if (depth == 0 || OneIn(4)) {
      fields_ = OneIn(5) ? Numbers{UpTo(2) - 1} : Numbers{};
      return OneIn(2) ? Leaf() : Places(static_cast<int>(UpTo(3)), true);
    }
    TextQuery query = Of(kKinds[random_.Below(kKinds.size())], {}, UpTo(3));
    for (std::size_t left = query.kind == Kind::kNot ? 1 : 1 + UpTo(3); left > 0; --left) {
      query.parts.push_back(Rows(depth - 1));
    }
    return query;
  }

  Random& random_;
  std::size_t vocabulary_;
  Numbers fields_;
};

using Ranking = std::vector<std::pair<double, std::uint32_t>>;  // Scores are negated.

void ExpectBestOf(const Numbers& matches, const std::vector<double>& scores, TextMatcher& matcher,
                  Random& random) {
  const std::uint32_t modulus = std::array{1U, 1U, 2U, 20U}[random.Below(4)];
  TextMatcher::BestRequest request{std::array{1U, 3U, 10U, 200U}[random.Below(4)],
                                   -std::numeric_limits<double>::infinity(),
                                   random.Below(2) == 0,
                                   {}};
  if (!matches.empty() && random.Below(3) == 0)
    request.floor = scores[random.Below(matches.size())];
  if (modulus != 1) {
    request.allow = [&](Numbers& rows) -> Result<void> {
      std::erase_if(rows, [&](std::uint32_t row) { return row % modulus != 0; });
      return {};
    };
  }
  Ranking expected;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i] % modulus == 0 && scores[i] >= request.floor) {
      expected.emplace_back(-scores[i], matches[i]);
    }
  }
  std::ranges::sort(expected);
  while (expected.size() > request.k &&
         !(request.keeps_ties && expected.back().first == expected[request.k - 1].first)) {
    expected.pop_back();
  }
  Ranking best;
  for (const ScoredRow& row : Must(matcher.FindBest(request)))
    best.emplace_back(-row.score, row.row);
  std::ranges::sort(best);
  ASSERT_EQ(best, expected);
}

// Every way of asking a part gives what Keep() and Score() of all its rows do.
void ExpectAgreement(TextMatcher& matcher, std::uint32_t rows, Random& random) {
  Numbers matches = Upto(rows);
  Must(matcher.Keep(matches));
  std::vector<double> scores(matches.size());
  Must(matcher.Score(matches, scores.data()));
  for (const std::uint64_t sparseness : {1, 50}) {
    ExpectBestOf(matches, scores, matcher, random);
    const auto first = static_cast<std::uint32_t>(random.Below(rows) / 64 * 64);
    std::vector<std::uint64_t> mask(1 + random.Below(64));
    Numbers asked;
    for (std::uint32_t row = first; row < std::min<std::size_t>(rows, first + 64 * mask.size());
         ++row) {
      if (random.Below(sparseness) != 0) continue;
      SetBit(mask, row - first);
      asked.push_back(row);
    }
    std::vector<double> asked_scores(asked.size());
    Must(matcher.Score(asked, asked_scores.data()));
    Numbers expected;
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const auto match = std::ranges::lower_bound(matches, asked[i]);
      const bool is_match = match != matches.end() && *match == asked[i];
      if (is_match) expected.push_back(asked[i]);
      ASSERT_EQ(asked_scores[i], is_match ? scores[match - matches.begin()] : 0);
    }
    Must(matcher.Narrow(first, mask));
    Numbers narrowed;
    AppendBits(mask, first, narrowed);
    ASSERT_EQ(narrowed, expected);
  }
}

class RandomTextSearch : public testing::TestWithParam<int> {};

TEST_P(RandomTextSearch, MatchesAndScoresAsTheNaiveModelDoes) {
  Random random(GetParam());
  const std::size_t vocabulary = GetParam() % 2 == 0 ? 6 : 30;
  std::vector<Texts> texts = {RandomTexts(random, 200, vocabulary, 20),
                              RandomTexts(random, 200, vocabulary, 8)};
  std::fill_n(texts[1].begin(), 50, "");
  Corpus corpus(texts, {},
                {Storage::kFile, Storage::kMemory, Storage::kMergedFile, Storage::kGrownMemory});
  corpus.weights = {1, 3};
  NaiveSearch model(texts, corpus.weights);
  QueryMaker maker(random, vocabulary);
  std::size_t matched = 0;
  for (int i = 0; i < 120; ++i) {
    const TextQuery query = maker.Make();
    const Ranker ranker = kRankers[random.Below(maker.has_plain_ranks ? 4 : 1)];
    SCOPED_TRACE(fmt::format("ranker {}: {}", static_cast<int>(ranker), Describe(query)));
    const std::vector<std::optional<double>> expected = model.Run(query, ranker);
    const Numbers found = corpus.Find(query);
    const std::vector<double> scores = corpus.Scores(query, ranker);
    for (std::uint32_t row = 0; row < expected.size(); ++row) {
      const std::string text = texts[0][row] + " | " + texts[1][row];
      ASSERT_EQ(std::ranges::binary_search(found, row), expected[row].has_value()) << text;
      ASSERT_NEAR(scores[row], expected[row].value_or(0), 1e-9) << text;
    }
    matched += found.empty() ? 0 : 1;
  }
  EXPECT_GT(matched, 60);
}

TEST_P(RandomTextSearch, PrunesToTheAnswerOfTheExhaustiveScorerInEveryKindOfIndex) {
  Random random(GetParam());
  constexpr std::uint32_t kRows = 3000;
  const std::size_t vocabulary = GetParam() % 2 == 0 ? 40 : 1000;
  const std::vector<Texts> texts = {
      RandomTexts(random, kRows, vocabulary, GetParam() % 4 == 1 ? 200 : 24),
      RandomTexts(random, kRows, vocabulary, 6)};
  std::vector<AnalyzerOptions> options(2);
  if (GetParam() % 3 == 0) {
    options[0] = {"english", {"b", "aa"}, "", 1, 1, false, true};
    options[1].stop_words = {"aa", "c"};
  }
  const Corpus plain(texts, options, {Storage::kMemory});
  const Corpus other(texts, options, {static_cast<Storage>(1 + GetParam() / 2 % 3)});
  QueryMaker maker(random, vocabulary);
  const StopSignal stop;
  for (int i = 0; i < 60 && !HasFailure(); ++i) {
    const TextQuery query = maker.Make();
    const Ranker ranker = kRankers[random.Below(2) * random.Below(4)];
    SCOPED_TRACE(fmt::format("ranker {}: {}", static_cast<int>(ranker), Describe(query)));
    other.reads = ReadStream({kAccesses[random.Below(2)], {}});
    ASSERT_EQ(plain.Scores(query, ranker), other.Scores(query, ranker));
    TextMatcher matcher(Must(other.Open(query, ranker)), 0, other.reads, stop);
    ExpectAgreement(matcher, kRows, random);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomTextSearch, testing::Range(0, 6));

// What a search for the best ten does, as a share of what scoring every match does.
double ShareOfWork(const Corpus& corpus, const TextQuery& query, Ranker ranker,
                   std::uint64_t TextWork::* measure) {
  const StopSignal stop;
  const auto work = [&](std::size_t k) {
    TextMatcher matcher(Must(corpus.Open(query, ranker)), 0, corpus.reads, stop);
    EXPECT_GE(Must(matcher.FindBest({k, 0, false, {}})).size(), 10);
    return static_cast<double>(matcher.TakeWork().*measure);
  };
  return work(10) / work(~0U);
}

TEST(TextPruning, SkipsMostOfTheWork) {
  Random random(1);
  const Corpus corpus({RandomTexts(random, 100'000, 3000, 24)}, {});
  const auto decoded = &TextWork::postings_decoded;
  const auto scored = &TextWork::rows_scored;
  EXPECT_LT(ShareOfWork(corpus, Word("a"), Ranker::kOkapi, decoded), 0.25);
  EXPECT_LT(ShareOfWork(corpus, Word("b"), Ranker::kProximityBm25, decoded), 0.25);
  EXPECT_LT(ShareOfWork(corpus, Word("a"), Ranker::kNone, decoded), 0.01);
  EXPECT_LT(ShareOfWork(corpus, OfWords(Kind::kOr, "a b abca"), Ranker::kOkapi, scored), 0.1);
  EXPECT_LT(ShareOfWork(corpus, OfWords(Kind::kAnd, "a cc"), Ranker::kOkapi, decoded), 0.9);
  EXPECT_LT(
      ShareOfWork(corpus, OfWords(Kind::kPhrase, "a b"), Ranker::kOkapi, &TextWork::bytes_read),
      0.8);

  const StopSignal stop;
  TextMatcher matcher(Must(corpus.Open(Word("a"), Ranker::kOkapi)), 0, corpus.reads, stop);
  std::array<std::uint64_t, 64> mask{1};
  Must(matcher.Narrow(64'000, mask));
  EXPECT_EQ(matcher.TakeWork().postings_decoded, 128);
}

}  // namespace
}  // namespace winnow::text_test
