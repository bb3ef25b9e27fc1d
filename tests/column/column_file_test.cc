#include "column/column_file.h"

#include <numeric>

#include "column/column_writer.h"
#include "support/check.h"
#include "support/memory_file_system.h"
#include "support/queries.h"
#include "support/sections.h"

namespace winnow {
namespace {

// A key, and then other columns: in one group if the parameter is true, or each in its own.
class ColumnsOnDisk : public testing::TestWithParam<bool> {
 protected:
  explicit ColumnsOnDisk(std::uint32_t count) : rows_(count) {
    std::iota(rows_.begin(), rows_.end(), 0);
    Add(Type::kInt, [](std::uint32_t row) { return Value::Int(row < kBlockRows ? row : 5 * row); });
  }

  std::uint32_t Add(Type type, const std::function<Value(std::uint32_t)>& value_of) {
    Batch& column = columns_.emplace_back();
    column.Reset(type, rows_.size());
    for (const std::uint32_t row : rows_) column.Set(row, value_of(row));
    return static_cast<std::uint32_t>(columns_.size() - 1);
  }

  void Write() {
    CheckedWriter file = Must(CheckedWriter::Create(files_, "f", kColumnFileFormat));
    ColumnWriter writer(file);
    WriteGroup(writer, 0, 1);
    const auto step = static_cast<std::uint32_t>(GetParam() ? columns_.size() - 1 : 1);
    for (std::uint32_t id = 1; id < columns_.size(); id += step) WriteGroup(writer, id, step);
    BloomFilter keys = BloomFilter::For(rows_.size());
    for (const std::uint32_t row : rows_) keys.Add(Hash(columns_[0].Get(row)));
    Must(writer.Finish(keys));
    Must(file.Finish());
    file_ = Must(Open("f"));
  }

  Result<ColumnFile> Open(const std::string& path) {
    WINNOW_ASSIGN(auto file, OpenShared(files_, path, kColumnFileFormat, kColumnFileSections));
    return ColumnFile::Open(std::move(file), NewCache(files_, MemoryBudget(4 << 20)),
                            static_cast<std::uint32_t>(rows_.size()));
  }

  void WriteGroup(ColumnWriter& writer, std::uint32_t first_column, std::size_t count) {
    std::vector<std::uint32_t> ids(count);
    std::iota(ids.begin(), ids.end(), first_column);
    std::vector<Batch> batches(count);
    for (std::size_t first = 0; first < rows_.size(); first += kBlockRows) {
      for (std::size_t i = 0; i < count; ++i) {
        const Batch& all = columns_[ids[i]];
        batches[i].Reset(all.type, std::min<std::size_t>(kBlockRows, rows_.size() - first));
        for (std::size_t row = 0; row < batches[i].size(); ++row) {
          batches[i].Set(row, all.Get(first + row));
        }
      }
      Must(writer.AddBlock(ids, batches));
    }
  }

  StripeReader StripeOf(std::uint32_t id, std::uint32_t block = 0) {
    return file_->ReadStripe(*file_->Find(id), block, reads_);
  }

  void ExpectReadsBack(std::span<const std::uint32_t> rows) {
    for (std::uint32_t id = 0; id < columns_.size(); ++id) {
      for (const Access access : kAccesses) {
        Batch batch;
        batch.Reset(columns_[id].type, rows.size());
        ReadStream reads({access, {}});
        Must(file_->Read(*file_->Find(id), rows, batch, reads));
        file_->data().Uncache();  // What has been read must not depend on the cache.
        for (std::size_t i = 0; i < rows.size(); ++i) {
          ASSERT_EQ(batch.Get(i), columns_[id].Get(rows[i])) << id << " at " << rows[i];
        }
      }
    }
  }

  Random random_{1};
  MemoryFileSystem files_;
  std::vector<std::uint32_t> rows_;
  std::vector<Batch> columns_;
  std::optional<ColumnFile> file_;
  ReadStream reads_;
};

class Columns : public ColumnsOnDisk {
 protected:
  static constexpr std::uint32_t kRows = 2 * kBlockRows + 77;

  Columns() : ColumnsOnDisk(kRows) {
    const auto maybe = [&](std::uint32_t row, Value value) {
      return row > kBlockRows && random_.Below(5) == 0 ? Value() : std::move(value);
    };
    for (const int bits : {0, 7, 8, 9, 17, 33, 64}) {
      const std::uint64_t mask = bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits);
      Add(Type::kInt, [&](std::uint32_t row) {
        return maybe(row, Value::Int(static_cast<std::int64_t>((random_.Next() & mask) - 100)));
      });
    }
    rising_ = Add(Type::kInt, [&](std::uint32_t row) { return maybe(row, Value::Int(row / 20)); });
    Add(Type::kFloat,
        [&](auto) { return Value::Float(static_cast<float>(random_.Uniform() - 0.5)); });
    prices_ = Add(Type::kFloat, [&](std::uint32_t row) {
      return maybe(row, Value::Float(static_cast<float>(random_.Below(30)) / 10 - 1));
    });
    Add(Type::kDouble, [&](auto) { return Value::Double(1e300 * (random_.Uniform() - 0.5)); });
    Add(Type::kString,
        [&](auto row) { return maybe(row, Value::String(std::string(random_.Below(9), 'x'))); });
    names_ = Add(Type::kString, [&](auto row) {
      return maybe(row, Value::String(fmt::format("Name {}", random_.Below(1'000'000))));
    });
    Add(Type::kString, [](auto) { return Value(); });
    Write();
  }

  // The file with its directory changed, and checksums that agree.
  Result<ColumnFile> WithDirectory(const std::function<void(Buffer<std::byte>&)>& change) {
    const CheckedFile file =
        Must(CheckedFile::Open(files_, "f", kColumnFileFormat, kColumnFileSections, {}));
    std::ignore = files_.Remove("g");
    CheckedWriter copy = Must(CheckedWriter::Create(files_, "g", kColumnFileFormat));
    for (std::size_t section = 0; section < kColumnFileSections; ++section) {
      Buffer<std::byte> bytes = Must(file.Load<std::byte>(section));
      if (section == 1) change(bytes);
      Must(copy.AddSection(AsBytes(bytes)));
    }
    Must(copy.Finish());
    return Open("g");
  }

  Result<void> ReadSample(const ColumnFile& file, const StoredColumn& column) {
    Batch batch;
    const std::vector<std::uint32_t> rows = {0, 1, kBlockRows - 1, kBlockRows + 9, kRows - 1};
    batch.Reset(column.type, rows.size());
    WINNOW_TRY(file.Read(column, rows, batch, reads_));
    const StripeReader stripe = file.ReadStripe(column, 0, reads_);
    std::array<std::uint32_t, kBlockRows> codes{};
    std::vector<std::uint32_t> numbers;
    std::vector<std::uint64_t> mask(kBlockWords, ~std::uint64_t{0});
    WINNOW_TRY(stripe.KeepInRanges(1, Ranges{{1, 2}, {5, 9}}, true, mask));
    if (stripe.is_coded()) WINNOW_TRY(stripe.ReadCodes(1, codes));
    if (stripe.entries() != 0) WINNOW_TRY(stripe.ReadEntries(batch));
    if (stripe.entries() != 0) WINNOW_TRY(stripe.ReadCounts(numbers));
    if (stripe.stripe().buckets != 0) WINNOW_TRY(stripe.ListRows(7, kRows, numbers));
    return {};
  }

  std::uint32_t rising_;
  std::uint32_t prices_;
  std::uint32_t names_;
};

TEST_P(Columns, ReadBackInAnyOrder) {
  random_.Shuffle(std::span(rows_).subspan(kRows / 2));
  ExpectReadsBack(rows_);
}

TEST_P(Columns, AreCodedWhereValuesRepeat) {
  EXPECT_EQ(StripeOf(prices_).entries(), 30);
  EXPECT_EQ(StripeOf(prices_).is_coded(), !GetParam());
  EXPECT_EQ(file_->Find(prices_)->values[0].lane.width, GetParam() ? 32 : 5);
  EXPECT_EQ(StripeOf(names_).entries(), 0);
  EXPECT_EQ(file_->Find(0)->values[1].lane.width, 0);
}

TEST_P(Columns, RangesOnCellsAgreeWithTheValues) {
  for (std::uint32_t id = 0; HoldingOf(columns_[id].type) != Holding::kBytes; ++id) {
    const Batch& all = columns_[id];
    const StripeReader stripe = StripeOf(id);
    for (const std::size_t count : {0, 1, 3, 40, 300}) {
      std::set<std::int64_t> ends;
      for (std::size_t i = 0; i < 2 * count; ++i)
        ends.insert(OrdinalAt(all, random_.Below(kBlockRows)));
      Ranges ranges;
      for (auto end = ends.begin(); end != ends.end();) {
        const std::int64_t least = *end++;
        ranges.push_back({least, end == ends.end() ? least : *end++});
      }
      const Ranges stored = stripe.is_coded() ? Must(stripe.CodesIn(ranges)) : ranges;
      const bool keeps_nulls = count % 2 == 0;
      std::vector<std::uint64_t> mask(DivideUp(kRows, 64));
      SetFirstBits(mask, kRows);
      for (std::uint32_t block = 0; block < 3; ++block) {
        const Words rest = Words(mask).subspan(block * kBlockWords);
        Must(stripe.KeepInRanges(block, stored, keeps_nulls,
                                 rest.first(std::min(kBlockWords, rest.size()))));
      }
      for (std::size_t row = 0; row < kRows; ++row) {
        ASSERT_EQ(TestBit(mask, row),
                  all.nulls[row] != 0 ? keeps_nulls : Contains(ranges, OrdinalAt(all, row)))
            << id;
      }
    }
  }
}

TEST_P(Columns, DictionariesCountAndPlaceTheirEntries) {
  for (std::uint32_t id = 0; id < columns_.size(); ++id) {
    const StripeReader stripe = StripeOf(id);
    if (stripe.entries() == 0) continue;
    std::map<Value, std::pair<std::uint32_t, std::uint64_t>> truth;
    for (const std::uint32_t row : rows_) {
      auto& [count, blocks] = truth[columns_[id].Get(row)];
      ++count;
      blocks |= std::uint64_t{1} << (row / kBlockRows);
    }
    Batch entries;
    std::vector<std::uint32_t> counts;
    Must(stripe.ReadEntries(entries));
    Must(stripe.ReadCounts(counts));
    ASSERT_EQ(counts.back(), truth[Value()].first);
    ASSERT_EQ(entries.size(), truth.size());
    for (std::uint32_t code = 0; code < stripe.entries(); ++code) {
      ASSERT_EQ(std::pair(counts[code], Must(stripe.BlocksWith(Ranges{{code, code}}))),
                truth[entries.Get(code)]);
    }
    std::array<std::uint32_t, kBlockRows> codes{};
    for (std::uint32_t row = 0; row < kRows && stripe.is_coded(); ++row) {
      if (row % kBlockRows == 0) Must(stripe.ReadCodes(row / kBlockRows, codes));
      ASSERT_EQ(entries.Get(codes[row % kBlockRows]), columns_[id].Get(row)) << id;
    }
  }
}

TEST_P(Columns, BucketsListEachRowAmongFewOthers) {
  EXPECT_EQ(StripeOf(rising_).stripe().buckets, 0);
  std::string scratch;
  for (const std::uint32_t id : {6U, names_}) {
    ASSERT_NE(StripeOf(id).stripe().buckets, 0);
    for (const std::uint32_t row : rows_) {
      if (columns_[id].nulls[row] != 0) continue;
      std::vector<std::uint32_t> listed;
      ASSERT_TRUE(Must(StripeOf(id).ListRows(BucketHash(columns_[id], row, scratch), 30, listed)));
      ASSERT_EQ(std::ranges::count(listed, row), 1);
    }
  }
}

TEST_P(Columns, FindJustTheKeysThatAreThere) {
  const std::vector<std::int64_t>& keys = columns_[0].integers;
  for (std::int64_t number = -3; number < 5 * kRows + 3; ++number) {
    const Value key = Value::Int(number);
    const auto stored = std::ranges::lower_bound(keys, number);
    const std::optional<std::uint32_t> row = Must(file_->FindKey(key, Hash(key), reads_));
    ASSERT_EQ(row.has_value(), stored != keys.end() && *stored == number) << number;
    ASSERT_TRUE(!row || *row == stored - keys.begin());
  }
}

TEST_P(Columns, ADamagedDictionaryOrIndexIsAnError) {
  const Stripe prices = StripeOf(prices_).stripe();
  const Stripe names = StripeOf(names_).stripe();
  for (const auto& [id, lane] :
       {std::pair(prices_, prices.values), std::pair(prices_, prices.counts),
        std::pair(names_, names.bucket_starts), std::pair(names_, names.bucket_rows)}) {
    std::byte& byte = files_.Contents("f")[kPageBytes + lane.cells + 40];
    byte ^= std::byte{4};
    const ColumnFile file = Must(Open("f"));
    EXPECT_TRUE(Fails(ReadSample(file, *file.Find(id)), ErrorCode::kDamaged, "f is damaged"));
    byte ^= std::byte{4};
  }
}

// The sanitizers would see a stray read.
TEST_P(Columns, AMalformedDirectoryIsRefusedOrHarmless) {
  std::size_t refused = 0;
  for (int round = 0; round < 150; ++round) {
    const Result<ColumnFile> file = WithDirectory([&](Buffer<std::byte>& bytes) {
      for (int i = 0; i < 3; ++i)
        bytes[random_.Below(bytes.size())] ^= std::byte{1} << random_.Below(8);
    });
    ASSERT_TRUE(file || Fails(file, ErrorCode::kDamaged, "its directory is malformed"));
    refused += file ? 0 : 1;
    for (const StoredColumn& column : file ? file->columns() : std::span<const StoredColumn>()) {
      const Result<void> read = ReadSample(*file, column);
      ASSERT_TRUE(read || Fails(read, ErrorCode::kDamaged, "g is damaged"));
    }
  }
  EXPECT_GT(refused, 30);
  EXPECT_LT(refused, 140);
}

INSTANTIATE_TEST_SUITE_P(, Columns, testing::Bool());

class Stripes : public ColumnsOnDisk {
 protected:
  Stripes() : ColumnsOnDisk(kStripeRows + kBlockRows + 5) {}
};

TEST_P(Stripes, EachChoosesForItself) {
  const std::uint32_t early = Add(Type::kString, [&](std::uint32_t row) {
    return Value::String(std::to_string(row < kStripeRows ? random_.Below(100) : row));
  });
  // Its dictionary overflows only after many blocks.
  const std::uint32_t late = Add(Type::kInt, [&](std::uint32_t row) {
    return Value::Int(row > kStripeRows / 2 && row < kStripeRows ? row : row % 3);
  });
  Write();
  EXPECT_EQ(StripeOf(early).entries(), 100);
  EXPECT_EQ(StripeOf(early, kStripeBlocks).entries(), 0);
  EXPECT_EQ(StripeOf(late).entries(), 0);
  EXPECT_EQ(StripeOf(late, kStripeBlocks).entries(), 3);
  std::vector<std::uint32_t> rows = random_.SampleEvenly(rows_.size(), 20'000);
  ExpectReadsBack(rows);
  random_.Shuffle(std::span(rows));
  ExpectReadsBack(rows);
}

INSTANTIATE_TEST_SUITE_P(, Stripes, testing::Bool());

TEST(BloomFilter, SeldomClaimsWhatWasNotAdded) {
  BloomFilter filter = BloomFilter::For(10'000);
  for (std::int64_t key = 0; key < 10'000; ++key) filter.Add(Hash(Value::Int(key)));
  const auto claims = [bytes = filter.bytes()](std::int64_t key) {
    const std::uint64_t hash = Hash(Value::Int(key));
    return BloomFilter::MayContain(&bytes[BloomFilter::LineOf(hash, bytes.size())], hash);
  };
  std::size_t claimed = 0;
  for (std::int64_t key = 0; key < 10'000; ++key) {
    ASSERT_TRUE(claims(key));
    claimed += claims(-1 - key);
  }
  EXPECT_LT(claimed, 150);
}

}  // namespace
}  // namespace winnow
