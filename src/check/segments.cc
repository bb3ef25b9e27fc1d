#include <atomic>
#include <numeric>

#include "check/parts.h"
#include "column/bucket_builder.h"
#include "text/analyzer.h"
#include "text/index_file.h"
#include "text/posting_cursor.h"
#include "vector/distance.h"
#include "vector/vector_scan.h"

namespace winnow::check {
namespace {

std::vector<std::uint32_t> RowsOfBlock(std::uint32_t block, std::uint32_t rows) {
  std::vector<std::uint32_t> numbers(std::min(kBlockRows, rows - block * kBlockRows));
  std::iota(numbers.begin(), numbers.end(), block * kBlockRows);
  return numbers;
}

// The zone maps and the secondary index of one stripe of one column.
class StripeCheck {
 public:
  StripeCheck(const Segment& segment, const StoredColumn& column, std::uint32_t first_block,
              ReadStream& reads)
      : segment_(segment),
        column_(column),
        first_block_(first_block),
        reads_(reads),
        stripe_(segment.columns->ReadStripe(column, first_block, reads)),
        counts_(stripe_.entries() + 1),
        blocks_(stripe_.entries()) {}

  Result<void> Run() {
    if (stripe_.entries() != 0) {
      WINNOW_TRY(stripe_.ReadEntries(values_));
      for (std::uint32_t code = 0; code < stripe_.entries(); ++code)
        codes_[values_.Get(code)] = code;
    }
    for (std::uint32_t done = 0; done * kBlockRows < stripe_.rows(); ++done)
      WINNOW_TRY(AddBlock(first_block_ + done));
    if (stripe_.entries() != 0) WINNOW_TRY(CompareDictionary());
    return CompareBuckets();
  }

 private:
  [[nodiscard]] Failure Wrong(std::string_view what) const {
    return segment_.columns->data().Damaged(
        fmt::format("{} of column number {}, from row {} on, does not match the rows", what,
                    column_.id, first_block_ * kBlockRows));
  }

  Result<void> AddBlock(std::uint32_t block) {
    const std::vector<std::uint32_t> rows = RowsOfBlock(block, segment_.rows);
    values_.Reset(column_.type, rows.size());
    WINNOW_TRY(segment_.columns->Read(column_, rows, values_, reads_));
    const LaneBlock& zone = column_.values[block];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (values_.nulls[i] != 0) {
        ++counts_.back();
        continue;
      }
      std::optional<std::int64_t> zoned;
      if (!column_.is_variable()) zoned = OrdinalAt(values_, i);
      if (stripe_.entries() != 0) {
        const auto code = codes_.find(values_.Get(i));
        if (code == codes_.end()) return Wrong("the dictionary");
        ++counts_[code->second];
        blocks_[code->second] |= std::uint64_t{1} << (block - first_block_);
        if (stripe_.is_coded()) zoned = code->second;
      }
      if (zoned && (*zoned < zone.least || *zoned > zone.most)) return Wrong("the zone map");
      if (const std::uint32_t buckets = stripe_.stripe().buckets; buckets != 0) {
        if (column_.type != Type::kInt && column_.type != Type::kString) return Wrong("the index");
        bucketed_.emplace_back(BucketHash(values_, i, scratch_) & (buckets - 1), rows[i]);
      }
    }
    return {};
  }

  Result<void> CompareDictionary() const {
    std::vector<std::uint32_t> stored;
    WINNOW_TRY(stripe_.ReadCounts(stored));
    if (stored != counts_) return Wrong("the index");
    for (std::uint32_t code = 0; code < stripe_.entries(); ++code) {
      WINNOW_ASSIGN(const std::uint64_t blocks, stripe_.BlocksWith(std::array{Range{code, code}}));
      if ((blocks_[code] & ~blocks) != 0) return Wrong("the index");
    }
    return {};
  }

  Result<void> CompareBuckets() {
    std::ranges::sort(bucketed_);
    std::vector<std::pair<std::uint32_t, std::uint32_t>> stored;
    for (std::uint32_t bucket = 0; bucket < stripe_.stripe().buckets; ++bucket) {
      std::vector<std::uint32_t> rows;
      WINNOW_TRY(stripe_.ListRows(static_cast<std::uint16_t>(bucket), kStripeRows, rows));
      for (const std::uint32_t row : rows) stored.emplace_back(bucket, row);
    }
    return stored == bucketed_ ? Result<void>() : Wrong("the index");
  }

  const Segment& segment_;
  const StoredColumn& column_;
  const std::uint32_t first_block_;
  ReadStream& reads_;
  const StripeReader stripe_;
  std::map<Value, std::uint32_t> codes_;
  std::vector<std::uint32_t> counts_;  // For each code, and then of NULLs.
  std::vector<std::uint64_t> blocks_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> bucketed_;  // Buckets and rows.
  Batch values_;
  std::string scratch_;
};

// Sums of these are equal for equal sets of occurrences, in whatever order they come.
std::uint64_t HashOfOccurrence(std::string_view term, std::uint32_t row, std::uint32_t position) {
  return Hash(AsBytes(term), std::uint64_t{row} << 32 | position);
}

Result<std::uint64_t> SumOfPostings(const FieldIndex& field, ReadStream& reads) {
  std::uint64_t sum = 0;
  std::vector<std::uint32_t> positions;
  for (const std::unique_ptr<TermWalk> walk = field.Walk(reads);;) {
    WINNOW_ASSIGN(const bool has_term, walk->Next());
    if (!has_term) return sum;
    // As a query finds it.
    WINNOW_ASSIGN(const Postings postings, field.Find(walk->term(), reads));
    if (postings.rows == 0) continue;
    TextLedger ledger(reads);
    PostingCursor cursor(postings, ledger);
    for (std::uint32_t block = 0; block <= cursor.last_block(); ++block) {
      cursor.Load(block);
      for (std::uint32_t i = 0; i < cursor.size(); ++i) {
        positions.clear();
        cursor.AppendPositions(i, positions);
        for (const std::uint32_t at : positions)
          sum += HashOfOccurrence(walk->term(), cursor.row(i), at);
      }
    }
    WINNOW_TRY(ledger.Check());
  }
}

Result<bool> HasWordsOf(const Segment& segment, const Column& column, const FieldIndex& field,
                        ReadStream& reads) {
  WINNOW_ASSIGN(Analyzer analyzer, Analyzer::Open(*column.analyzer));
  WINNOW_ASSIGN(const RowLengths lengths, field.Lengths(reads));
  std::uint64_t sum = 0;
  Batch texts;
  for (std::uint32_t block = 0; block * kBlockRows < segment.rows; ++block) {
    const std::vector<std::uint32_t> rows = RowsOfBlock(block, segment.rows);
    texts.Reset(Type::kString, rows.size());
    WINNOW_TRY(segment.Read(column, rows, texts, reads));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::uint32_t length = analyzer.ForEachTerm(
          texts.nulls[i] != 0 ? "" : texts.bytes[i], [&](std::string_view term, std::uint32_t at) {
            sum += HashOfOccurrence(term, rows[i], at);
          });
      if (length != lengths[rows[i]]) return false;
    }
  }
  WINNOW_ASSIGN(const std::uint64_t stored, SumOfPostings(field, reads));
  return stored == sum;
}

Result<void> CheckReach(const StoredGraph& stored) {
  WINNOW_ASSIGN(const Graph graph, stored.Load());
  std::vector<bool> is_reached(graph.nodes());
  std::vector<std::uint32_t> reached = {0};
  is_reached[0] = true;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const std::uint32_t node : graph.Slots(reached[next])) {
      if (!is_reached[node]) reached.push_back(node);
      is_reached[node] = true;
    }
  }
  if (reached.size() == graph.nodes()) return {};
  return stored.slots().Damaged(
      fmt::format("no search can reach {} of its nodes", graph.nodes() - reached.size()));
}

}  // namespace

Result<void> CheckAttributes(const Segment& segment, const Schema& schema) {
  ReadStream reads(schema.background_reading());
  for (const StoredColumn& column : segment.columns->columns()) {
    for (std::uint32_t block = 0; block * kBlockRows < segment.rows; block += kStripeBlocks) {
      WINNOW_TRY(StripeCheck(segment, column, block, reads).Run());
    }
  }
  return {};
}

Result<void> CheckWords(const Segment& segment, const Schema& schema) {
  ReadStream reads(schema.background_reading());
  for (const Column& column : schema.columns) {
    // A field that is newer than the segment has no words in it.
    const auto field = column.analyzer && segment.words ? segment.words->Find(column.id) : nullptr;
    if (field == nullptr) continue;
    WINNOW_ASSIGN(const bool agrees, HasWordsOf(segment, column, *field, reads));
    if (agrees) continue;
    return segment.words->data().Damaged(fmt::format(
        "it does not have the words of column '{}' in {}", column.name, segment.rows_file.name()));
  }
  return {};
}

// A code has the same bits on any processor, so each is made again.
Result<void> CheckVectors(const SegmentVectors& vectors, ReadOptions reading, ThreadPool& pool) {
  WINNOW_ASSIGN(const CodeSet codes, vectors.codes->Load());
  const std::size_t bytes = codes.codebook->record_bytes();
  const std::vector<std::uint32_t> rows = vectors.raw->PresentRows();
  std::atomic<std::size_t> wrong = 0;
  const auto compare = [&](ThreadPool::Chunk chunk, std::span<const float* const> raw) {
    Buffer<std::byte> records(raw.size() * bytes);
    std::vector<CodeBounds> bounds(raw.size());
    Encoder(*codes.codebook).Encode(raw, records.data(), bounds.data());
    for (std::size_t i = 0; i < raw.size(); ++i) {
      const std::uint32_t node = codes.node_of_row[rows[chunk.begin + i]];
      const bool agrees =
          node != NodeMap::kNoNode &&
          std::equal(&records[i * bytes], &records[i * bytes] + bytes, codes.Record(node)) &&
          (codes.codebook->holds_floats() || bounds[i].loss() == codes.bounds[node].loss());
      if (!agrees) ++wrong;
    }
  };
  WINNOW_TRY(VectorScan(*vectors.raw, reading).ForEach(rows, pool, compare));
  if (wrong != 0) {
    return vectors.codes->records().Damaged(
        fmt::format("{} of its codes are not those of the vectors in {}", wrong.load(),
                    vectors.files.vectors.name()));
  }
  return vectors.graph != nullptr ? CheckReach(*vectors.graph) : Result<void>();
}

}  // namespace winnow::check
