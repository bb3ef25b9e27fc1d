#include <thread>

#include "support/check.h"
#include "text/index_file.h"
#include "text/index_writer.h"
#include "text/memory_index.h"
#include "text/naive_search.h"
#include "text/posting_cursor.h"

namespace winnow::text_test {
namespace {

TEST(BitPacking, BlocksAndRunsOfEveryWidthComeBack) {
  Random random(1);
  for (unsigned bits = 0; bits <= 32; ++bits) {
    for (const std::size_t count : {1, 5, 127, 128}) {
      Numbers values(count);
      for (std::uint32_t& value : values) {
        value = static_cast<std::uint32_t>(random.Below(std::uint64_t{1} << bits));
      }
      std::string packed = "x";
      AppendPackedBlock(values, bits, packed);
      ASSERT_EQ(packed.size(), 1 + PackedBytes(count, bits));
      packed.append(kPackedSlackBytes, '\xff');
      UnpackedBlock block{};
      UnpackBlock(AsBytes(packed).data() + 1, count, bits, block);
      ASSERT_EQ(Numbers(block.begin(), block.begin() + count), values) << bits;
      SumGaps(block, count, 9, block);
      for (std::uint32_t i = 0, sum = 9; i < count; ++i) ASSERT_EQ(block[i], sum += values[i] + 1);
    }
  }
}

TEST(Impacts, BoundEveryPosting) {
  Random random(2);
  for (int i = 0; i < 2000; ++i) {
    const auto any = [&] {
      return static_cast<std::uint32_t>(1 + random.Below(1 << random.Below(20)));
    };
    std::vector<std::pair<std::uint32_t, std::uint32_t>> postings(1 + random.Below(40));
    ImpactFinder finder;
    for (auto& [count, length] : postings) {
      count = any();
      length = count + any();
      finder.Add(count, length);
    }
    const Impacts impacts = finder.Find();
    for (const auto& posting : postings) {
      const auto bounds = [&](Impact impact) {
        return impact.count_max() >= posting.first && impact.length_min() <= posting.second;
      };
      ASSERT_TRUE(std::ranges::any_of(impacts, bounds) && bounds(LoosestImpact(impacts)));
    }
  }
  EXPECT_EQ((Impact{1, Impact::CodeOf(127)}.length_min()), 127);
  EXPECT_EQ((Impact{1, Impact::CodeOf(1000)}.length_min()), 992);
}

// For each term: each row, and then its positions.
using Contents = std::map<std::string, std::vector<Numbers>>;

Result<Contents> ContentsOf(const FieldIndex& index, Access access = Access::kMapped) {
  Contents contents;
  ReadStream reads({access, {}});
  TextLedger ledger(reads);
  WINNOW_ASSIGN(const RowLengths lengths, index.Lengths(reads));
  for (std::uint32_t row = 0; row < index.rows(); ++row) contents[""].push_back({lengths[row]});
  for (const auto walk = index.Walk(reads);;) {
    WINNOW_ASSIGN(const bool has_term, walk->Next());
    if (!has_term) return contents;
    WINNOW_ASSIGN(const Postings postings, index.Find(walk->term(), reads));
    if (postings.rows == 0) continue;
    PostingCursor cursor(postings, ledger);
    std::vector<Numbers>& rows = contents[std::string(walk->term())];
    std::uint64_t occurrences = 0;
    cursor.ForEachRow(0, index.rows(), [&](std::uint32_t row) {
      cursor.AppendPositions(cursor.Search(row), rows.emplace_back(1, row));
      occurrences += rows.back().size() - 1;
    });
    WINNOW_TRY(ledger.Check());
    EXPECT_EQ(postings.rows, rows.size());
    EXPECT_EQ(postings.occurrences, occurrences);
  }
}

Contents ContentsOf(std::span<const std::string> texts) {
  Contents contents;
  for (std::uint32_t row = 0; row < texts.size(); ++row) {
    std::uint32_t position = 0;
    for (const std::string& word : SplitAtSpaces(texts[row])) {
      std::vector<Numbers>& rows = contents[word];
      if (rows.empty() || rows.back()[0] != row) rows.push_back({row});
      rows.back().push_back(++position);
    }
    contents[""].push_back({position});
  }
  return contents;
}

Texts NumberedTexts(std::size_t rows) {
  Texts texts;
  for (std::size_t row = 0; row < rows; ++row) {
    texts.push_back(fmt::format("all m{} n{} m{} own{}", row % 3, row % 200, row % 2, row));
  }
  return texts;
}

TEST(FieldIndex, HoldsEveryPostingInEveryKindOfStorage) {
  for (const std::size_t rows : {1, 127, 128, 129, 256, 1000}) {
    Texts texts = NumberedTexts(rows);
    for (std::size_t i = 0; i < rows * rows / 14; ++i) texts[rows / 2] += " long";
    const Contents expected = ContentsOf(texts);
    for (const int storage : {0, 1, 2, 3}) {
      const Corpus corpus({texts}, {}, {static_cast<Storage>(storage)});
      const FieldIndex& index = *corpus.parts()[0].fields[0];
      for (const Access access : kAccesses) {
        ASSERT_EQ(Must(ContentsOf(index, access)), expected) << rows << " " << storage;
      }
      EXPECT_EQ(index.words(), 5 * rows + rows * rows / 14);
      EXPECT_EQ(Must(index.Find("all", corpus.reads)).rows, rows);
      for (const char* absent : {"", "a", "gone", "own", "zzz"}) {
        EXPECT_EQ(Must(index.Find(absent, corpus.reads)).rows, 0);
      }
    }
  }
}

TEST(FieldIndex, FindsTheTermsOfAPatternAsAScanWould) {
  Random random(3);
  const auto any = [&](std::string_view letters) {
    std::string word;
    for (std::size_t left = 1 + random.Below(6); left > 0; --left)
      word += letters[random.Below(letters.size())];
    return word;
  };
  // The index has я where the model has d.
  const auto widen = [](std::string word) {
    for (std::size_t at = 0; (at = word.find('d')) != std::string::npos;) word.replace(at, 1, "я");
    return word;
  };
  Texts words(1500);
  for (std::string& word : words) word = any("abcd");
  Texts texts = words;
  for (std::string& text : texts) text = widen(text);
  const Corpus corpus({texts}, {}, {Storage::kFile, Storage::kMemory});
  for (int i = 0; i < 100; ++i) {
    const auto edits = static_cast<std::uint8_t>(i % 2 == 0 ? 0 : 1 + random.Below(3));
    const std::string typed = any(edits == 0 ? "abcdabcd**?%" : "abcd");
    Numbers expected;
    for (std::uint32_t row = 0; row < words.size(); ++row) {
      if (edits == 0 ? FitsWildcards(typed, words[row])
                     : EditsBetween(typed, words[row]) <= edits) {
        expected.push_back(row);
      }
    }
    ASSERT_EQ(corpus.Find(edits == 0 ? Wild(widen(typed)) : Fuzzy(widen(typed), edits)), expected)
        << typed;
  }
}

TEST(MemoryIndex, ChargesItsBudgetUntilItsLastViewGoes) {
  const MemoryBudget budget(1 << 30);
  auto index = Must(MemoryIndex::Create({}, budget));
  const Texts texts = NumberedTexts(1000);
  Must(index->Add(std::vector<std::string_view>(texts.begin(), texts.end())));
  EXPECT_GT(index->bytes(), 50'000);
  EXPECT_EQ(budget.used(MemoryUse::kTails), index->bytes());
  auto view = index->View(0);
  index.reset();
  EXPECT_EQ(Must(ContentsOf(*view)), Contents());
  view.reset();
  EXPECT_EQ(budget.used(), 0);
}

TEST(MemoryIndex, ThreadedViewsSeeJustTheirRows) {
  const auto index = Must(MemoryIndex::Create({}, MemoryBudget(1 << 30)));
  const Texts texts = NumberedTexts(1500);
  std::atomic<int> views = 0;
  const auto read = [&] {
    for (std::uint32_t rows = 0; rows != texts.size();) {
      rows = index->rows();
      const auto view = index->View(rows);
      ++views;
      EXPECT_EQ(Must(ContentsOf(*view)), ContentsOf(std::span(texts).first(rows)));
      EXPECT_EQ(view->words(), 5 * rows);
    }
  };
  const std::jthread first(read);
  const std::jthread second(read);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    while (static_cast<std::size_t>(views) < row / 100) std::this_thread::yield();
    const std::string_view text = texts[row];
    Must(index->Add({&text, 1}));
  }
}

TEST(IndexFile, NoticesDamageInAnyPageWhenItIsRead) {
  MemoryFileSystem files;
  const Texts texts = NumberedTexts(3000);
  WriteField(files, "f", 3000, {InMemory(texts)}, {Upto(3000)});
  EXPECT_EQ(Must(OpenIndex(files, "f", 3000)).Find(8), nullptr);
  EXPECT_TRUE(Fails(OpenIndex(files, "f", 2999), ErrorCode::kDamaged, "number of rows"));
  std::size_t opened = 0;
  for (std::size_t at = 100; at < files.Contents("f").size(); at += kPageBytes) {
    files.Contents("f")[at] ^= std::byte{4};
    Result<IndexFile> file = OpenIndex(files, "f", 3000);
    opened += file ? 1 : 0;
    const Result<Contents> read =
        file ? ContentsOf(*file->Find(7)) : Result<Contents>(Fail(file.error()));
    EXPECT_TRUE(Fails(read, ErrorCode::kDamaged, "f is damaged")) << at;
    files.Contents("f")[at] ^= std::byte{4};
  }
  EXPECT_GT(opened, 10);
}

TEST(IndexFile, ASearchOrAMergeOfDamagedPostingsFails) {
  MemoryFileSystem files;
  Random random(4);
  Texts texts(20'000);
  for (std::string& text : texts) {
    for (int i = 0; i < 6; ++i) text += random.Below(4) == 0 ? "a " : "b ";
  }
  const auto rows = static_cast<std::uint32_t>(texts.size());
  const Numbers same = Upto(rows);
  WriteField(files, "f", rows, {InMemory(texts)}, {same});
  const AnalyzerOptions options;
  const StopSignal stop;
  const auto search = [&](Kind kind, Ranker ranker) -> Result<void> {
    WINNOW_ASSIGN(const IndexFile file, OpenIndex(files, "f", rows));
    ReadStream reads({Access::kCached, {}});
    WINNOW_ASSIGN(const auto opened, TextSearch::Open(OfWords(kind, "a b", 2), ranker,
                                                      {{&options, 1}}, {{rows, {file.Find(7)}}},
                                                      MemoryBudget(1 << 30), Always(reads), stop));
    WINNOW_TRY(TextMatcher(opened, 0, reads, stop).FindBest({rows, 0, true, {}}));
    return {};
  };
  const auto merge = [&](std::size_t name) -> Result<void> {
    WINNOW_ASSIGN(const IndexFile file, OpenIndex(files, "f", rows));
    CheckedWriter out = Must(CheckedWriter::Create(files, std::to_string(name), kIndexFileFormat));
    ThreadPool pool(1);
    ReadStream reads;
    return WriteIndexFile(out, rows,
                          std::array{FieldSources{7, {{file.Find(7).get(), same, &reads}}}}, pool);
  };
  Must(search(Kind::kPhrase, Ranker::kOkapi));
  for (std::size_t at = kPageBytes; at < files.Contents("f").size(); at += 2 * kPageBytes) {
    files.Contents("f")[at] ^= std::byte{1};
    EXPECT_TRUE(Fails(search(Kind::kPhrase, Ranker::kOkapi), ErrorCode::kDamaged, "f is")) << at;
    EXPECT_TRUE(Fails(search(Kind::kNear, Ranker::kProximityBm25), ErrorCode::kDamaged, "f is"))
        << at;
    EXPECT_TRUE(Fails(merge(at), ErrorCode::kDamaged, "f is")) << at;
    files.Contents("f")[at] ^= std::byte{1};
  }
}

TEST(IndexFile, WritingStopsWhenAsked) {
  MemoryFileSystem files;
  CheckedWriter out = Must(CheckedWriter::Create(files, "f", kIndexFileFormat));
  StopSignal stop;
  stop.Stop();
  ThreadPool pool(1, &stop);
  const auto index = InMemory({"a"});
  const Numbers same = Upto(1);
  ReadStream reads;
  EXPECT_TRUE(Fails(
      WriteIndexFile(out, 1, std::array{FieldSources{7, {{index.get(), same, &reads}}}}, pool),
      ErrorCode::kCancelled, "cancelled"));
}

TEST(IndexFile, HoldsADictionaryThatIsWrittenInPieces) {
  Random random(5);
  Texts texts(3000);
  for (std::string& text : texts) text = std::to_string(random.Next()) + std::string(200, 'x');
  const Corpus corpus({texts}, {});
  EXPECT_EQ(Must(ContentsOf(*corpus.parts()[0].fields[0])), ContentsOf(texts));
}

}  // namespace
}  // namespace winnow::text_test
