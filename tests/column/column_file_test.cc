#include "column/column_file.h"

#include <numeric>

#include "column/column_writer.h"
#include "support/check.h"
#include "support/memory_file_system.h"
#include "support/queries.h"

namespace winnow {
namespace {

constexpr std::uint32_t kRows = 2 * kBlockRows + 77;

// A key, and then columns whose cells take every width, in one group or each in its own.
class Columns : public testing::TestWithParam<bool> {
 protected:
  Columns() {
    Random random(1);
    Add(Type::kInt, [](std::uint32_t row) { return Value::Int(row < kBlockRows ? row : 5 * row); });
    for (const int bits : {0, 7, 8, 9, 17, 33, 64}) {
      const std::uint64_t mask = bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits);
      Add(Type::kInt, [&](std::uint32_t row) {
        const auto number = static_cast<std::int64_t>((random.Next() & mask) - 100);
        return row > kBlockRows && random.Below(5) == 0 ? Value() : Value::Int(number);
      });
    }
    Add(Type::kFloat,
        [&](auto) { return Value::Float(static_cast<float>(random.Uniform() - 0.5)); });
    Add(Type::kDouble, [&](auto) { return Value::Double(1e300 * (random.Uniform() - 0.5)); });
    Add(Type::kString, [&](auto) {
      return random.Below(9) == 0 ? Value() : Value::String(std::string(random.Below(9), 'x'));
    });
    Add(Type::kString, [](auto) { return Value(); });

    CheckedWriter file = Must(CheckedWriter::Create(files_, "f", kColumnFileFormat));
    ColumnWriter writer(file);
    Write(writer, 0, 1);
    const std::uint32_t step = GetParam() ? static_cast<std::uint32_t>(types_.size()) - 1 : 1;
    for (std::uint32_t first = 1; first < types_.size(); first += step) Write(writer, first, step);
    BloomFilter keys = BloomFilter::For(kRows);
    for (const Value& key : values_[0]) keys.Add(Hash(key));
    Must(writer.Finish(keys));
    file_ = Must(ColumnFile::Open(files_, "f", Must(file.Finish()), kRows));
  }

  void Add(Type type, const std::function<Value(std::uint32_t)>& value_of) {
    types_.push_back(type);
    values_.emplace_back();
    for (std::uint32_t row = 0; row < kRows; ++row) values_.back().push_back(value_of(row));
  }

  void Write(ColumnWriter& writer, std::uint32_t first_column, std::uint32_t count) {
    std::vector<std::uint32_t> ids(count);
    std::iota(ids.begin(), ids.end(), first_column);
    std::vector<Batch> batches(count);
    for (std::uint32_t first = 0; first < kRows; first += kBlockRows) {
      for (std::size_t i = 0; i < count; ++i) {
        batches[i].Reset(types_[ids[i]], std::min(kBlockRows, kRows - first));
        for (std::size_t row = 0; row < batches[i].size(); ++row) {
          batches[i].Point(row, values_[ids[i]][first + row]);
        }
      }
      Must(writer.AddBlock(ids, batches));
    }
  }

  Batch Read(std::uint32_t id, std::span<const std::uint32_t> rows) {
    Batch batch;
    batch.Reset(types_[id], rows.size());
    Must(file_->Read(*file_->Find(id), rows, batch, bytes_read_));
    return batch;
  }

  MemoryFileSystem files_;
  std::vector<Type> types_;
  std::vector<std::vector<Value>> values_;
  std::optional<ColumnFile> file_;
  std::uint64_t bytes_read_ = 0;
};

TEST_P(Columns, ReadBackInAnyOrder) {
  std::vector<std::uint32_t> rows(kRows);
  std::iota(rows.begin(), rows.end(), 0);
  Random(2).Shuffle(std::span(rows).subspan(kRows / 2));
  for (std::uint32_t id = 0; id < types_.size(); ++id) {
    const Batch batch = Read(id, rows);
    for (std::size_t i = 0; i < kRows; ++i) ASSERT_EQ(batch.Get(i), values_[id][rows[i]]) << id;
  }
}

TEST_P(Columns, RangesOnCellsAgreeWithTheValues) {
  Random random(3);
  std::vector<std::uint32_t> rows(kRows);
  std::iota(rows.begin(), rows.end(), 0);
  for (std::uint32_t id = 0; HoldingOf(types_[id]) != Holding::kBytes; ++id) {
    const Batch all = Read(id, rows);
    for (const std::size_t count : {0, 1, 3, 40, 300}) {
      std::set<std::int64_t> ends;
      for (std::size_t i = 0; i < 2 * count; ++i)
        ends.insert(OrdinalAt(all, random.Below(kBlockRows)));
      Ranges ranges;
      for (auto end = ends.begin(); end != ends.end();) {
        const std::int64_t least = *end++;
        ranges.push_back({least, end == ends.end() ? least : *end++});
      }
      std::vector<std::uint64_t> mask(DivideUp(kRows, 64));
      SetFirstBits(mask, kRows);
      for (std::size_t block = 0; block < 3; ++block) {
        const Words rest = Words(mask).subspan(block * kBlockWords);
        Must(file_->KeepInRanges(*file_->Find(id), block, ranges,
                                 rest.first(std::min(kBlockWords, rest.size())), bytes_read_));
      }
      for (std::size_t row = 0; row < kRows; ++row) {
        const auto holds = [&](Range range) {
          return range.least <= OrdinalAt(all, row) && OrdinalAt(all, row) <= range.most;
        };
        ASSERT_EQ(TestBit(mask, row), all.nulls[row] == 0 && std::ranges::any_of(ranges, holds))
            << id;
      }
    }
  }
}

TEST_P(Columns, FindJustTheKeysThatAreThere) {
  for (std::int64_t number = -3; number < 5 * kRows + 3; ++number) {
    const Value key = Value::Int(number);
    const auto stored = std::lower_bound(values_[0].begin(), values_[0].end(), key);
    const std::optional<std::uint32_t> row = Must(file_->FindKey(key, Hash(key)));
    ASSERT_EQ(row.has_value(), stored != values_[0].end() && *stored == key) << number;
    ASSERT_TRUE(!row || *row == stored - values_[0].begin());
  }
}

INSTANTIATE_TEST_SUITE_P(, Columns, testing::Bool());

TEST(BloomFilter, SeldomClaimsWhatWasNotAdded) {
  BloomFilter filter = BloomFilter::For(10'000);
  for (std::int64_t key = 0; key < 10'000; ++key) filter.Add(Hash(Value::Int(key)));
  std::size_t claimed = 0;
  for (std::int64_t key = -10'000; key < 0; ++key)
    claimed += filter.MayContain(Hash(Value::Int(key)));
  EXPECT_LT(claimed, 150);
}

}  // namespace
}  // namespace winnow
