#include "table/row_load.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "expr/format.h"
#include "table/key_merge.h"
#include "table/vector_writer.h"
#include "table/words_writer.h"
#include "text/memory_index.h"

namespace winnow {
namespace {

// What a chunk takes until its segment is written: to be held, sorted and indexed.
std::size_t MemoryToWrite(const RowChunk& chunk, const Schema& schema) {
  constexpr std::size_t kSortingBytes = 32;
  std::size_t bytes = chunk.rows() * (sizeof(std::uint64_t) + kSortingBytes);
  for (std::size_t place = 0; place < chunk.columns.size(); ++place) {
    const Batch& values = chunk.columns[place];
    const Column& column = schema.columns[place];
    bytes += values.size() * (HoldingOf(values.type) == Holding::kBytes ? 17 : 9);
    bytes += values.arena.bytes() * (column.analyzer ? 3 : 1);
    if (column.index)
      bytes +=
          values.size() * VectorBytesPerRow(*column.index, GuessRecordBytes(*column.index, {}));
  }
  return bytes;
}

template <class T>
void GatherFrom(std::span<const RowChunk> chunks, std::size_t place,
                std::span<const RowAddress> rows, std::vector<T> Batch::* values, Batch& into) {
  // Rows in no order each miss the cache, and a loop that is this short has many misses in flight.
  struct Source {
    const std::uint8_t* nulls;
    const T* values;
  };
  std::vector<Source> sources(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Batch& from = chunks[rows[i].part].columns[place];
    sources[i] = {&from.nulls[rows[i].row], &(from.*values)[rows[i].row]};
  }
  T* const to = (into.*values).data();
  for (std::size_t i = 0; i < rows.size(); ++i) to[i] = *sources[i].values;
  std::ranges::transform(sources, into.nulls.begin(), [](Source from) { return *from.nulls; });
}

// Makes one segment of chunks that are in memory.
class ChunkWriter {
 public:
  ChunkWriter(const Workshop& workshop, const RowLoad& load, std::span<const RowChunk> chunks,
              std::string source)
      : workshop_(workshop), load_(load), chunks_(chunks), source_(std::move(source)) {}

  // `so_far` is the table with the segments before this one.
  Result<Segment> Run(const LiveTable& so_far) {
    WINNOW_TRY(schema().key_column().type == Type::kInt ? Order(&Batch::integers)
                                                        : Order(&Batch::bytes));
    WINNOW_TRY(CheckKeysAreNew());
    const auto supply = [&](const Column& column, std::uint32_t first, std::uint32_t count,
                            Batch& into) {
      Gather(column, first, count, into);
      return Result<void>();
    };
    WINNOW_ASSIGN(Segment segment, WriteRows(workshop_, schema(), rows(), supply));
    for (const Column& column : schema().columns) {
      if (column.index) WINNOW_TRY(WriteVectors(column, so_far.Codebooks(column.id), segment));
    }
    WINNOW_TRY(WriteWords(segment));
    return segment;
  }

  // After Run().
  [[nodiscard]] Value least_key() const { return KeyAt(order_.front()); }
  [[nodiscard]] Value largest_key() const { return KeyAt(order_.back()); }

 private:
  [[nodiscard]] const Schema& schema() const { return load_.rows.schema(); }
  [[nodiscard]] std::uint32_t rows() const { return static_cast<std::uint32_t>(order_.size()); }
  [[nodiscard]] std::uint64_t LineOf(RowAddress at) const { return chunks_[at.part].lines[at.row]; }
  [[nodiscard]] Value KeyAt(RowAddress at) const {
    return chunks_[at.part].columns[schema().key].Get(at.row);
  }
  [[nodiscard]] Failure Taken(RowAddress at, std::string_view by) const {
    return Fail(ErrorCode::kExists, "{}, line {}, column '{}': {} is already {}", source_,
                LineOf(at), schema().key_column().name, QuotedExcerpt(ToText(KeyAt(at))), by);
  }

  template <class Key>
  Result<void> Order(std::vector<Key> Batch::* keys) {
    const auto key_of = [&](RowAddress at) {
      return (chunks_[at.part].columns[schema().key].*keys)[at.row];
    };
    for (std::uint32_t part = 0; part < chunks_.size(); ++part) {
      for (std::uint32_t row = 0; row < chunks_[part].rows(); ++row) order_.push_back({part, row});
    }
    if (std::ranges::adjacent_find(order_, std::greater_equal(), key_of) == order_.end()) return {};
    std::vector<std::tuple<Key, std::uint32_t, std::uint32_t>> sorted;
    sorted.reserve(order_.size());
    for (const RowAddress at : order_) sorted.emplace_back(key_of(at), at.part, at.row);
    std::ranges::sort(sorted);
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      order_[i] = {std::get<1>(sorted[i]), std::get<2>(sorted[i])};
      if (i > 0 && std::get<0>(sorted[i - 1]) == std::get<0>(sorted[i]))
        return Taken(order_[i], fmt::format("on line {}", LineOf(order_[i - 1])));
    }
    return {};
  }

  Result<void> CheckKeysAreNew() const {
    const Value least = least_key();
    // The largest integer is the one first id that may be in use.
    const bool are_above = least.type() == Type::kInt && least.integer() >= load_.first_id &&
                           load_.first_id != std::numeric_limits<std::int64_t>::max();
    if (load_.rows.live_rows() == 0 || are_above) return {};
    return workshop_.pool.TryEach(rows(), kBlockRows, [&](ThreadPool::Chunk some) -> Result<void> {
      ReadStream stream(workshop_.reading);
      const PartStreams reads = [&](std::uint32_t) -> ReadStream& { return stream; };
      for (std::size_t i = some.begin; i < some.end; ++i) {
        WINNOW_ASSIGN(const auto found, load_.rows.FindKey(KeyAt(order_[i]), reads));
        if (found) return Taken(order_[i], "in the table");
      }
      return {};
    });
  }

  void Gather(const Column& column, std::size_t first, std::size_t count, Batch& into) const {
    const std::size_t place = *schema().Find(column.id);
    const auto wanted = std::span(order_).subspan(first, count);
    into.Reset(column.type, count);
    if (chunks_[0].columns[place].size() == 0) {
      for (std::size_t i = 0; i < count; ++i) into.Point(i, column.fill);
    } else if (HoldingOf(column.type) == Holding::kInteger) {
      GatherFrom(chunks_, place, wanted, &Batch::integers, into);
    } else if (HoldingOf(column.type) == Holding::kReal) {
      GatherFrom(chunks_, place, wanted, &Batch::reals, into);
    } else {
      GatherFrom(chunks_, place, wanted, &Batch::bytes, into);
    }
  }

  Result<void> WriteVectors(const Column& column, std::vector<SharedCodebook> codebooks,
                            Segment& segment) const {
    VectorWriter writer(workshop_, column);
    Batch vectors;
    for (std::uint32_t first = 0; first < rows(); first += kBlockRows) {
      Gather(column, first, std::min(kBlockRows, rows() - first), vectors);
      WINNOW_TRY(writer.Append(vectors));
    }
    if (writer.empty()) return {};
    WINNOW_TRY(writer.Encode(std::move(codebooks), false, {}));
    WINNOW_TRY(writer.Link({}, 0));
    WINNOW_ASSIGN(segment.vectors.emplace_back(), writer.Finish(false));
    return {};
  }

  Result<std::shared_ptr<const FieldIndex>> IndexWords(const Column& column,
                                                       ThreadPool::Chunk some) const {
    WINNOW_ASSIGN(const auto index, MemoryIndex::Create(*column.analyzer, workshop_.memory));
    Batch texts;
    for (std::size_t first = some.begin; first < some.end; first += kBlockRows) {
      Gather(column, first, std::min<std::size_t>(kBlockRows, some.end - first), texts);
      WINNOW_TRY(index->Add(texts.bytes));
    }
    return index->View(index->rows());
  }

  // Each thread indexes stretches of rows, which are then merged as a flush merges tails.
  Result<void> WriteWords(Segment& segment) const {
    constexpr std::size_t kStretchRowsMax = Tail::kRowsMax;
    const std::size_t stretch =
        std::min(kStretchRowsMax, DivideUp(rows(), workshop_.pool.threads()));
    std::vector<std::uint32_t> numbers(rows());
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<ReadStream> reads(DivideUp(rows(), stretch), ReadStream(workshop_.reading));
    std::vector<std::shared_ptr<const FieldIndex>> pins;
    std::vector<FieldSources> fields;
    for (const std::size_t place : TextFields(schema())) {
      const Column& column = schema().columns[place];
      std::vector<IndexSource> sources(reads.size());
      pins.resize(pins.size() + reads.size());
      WINNOW_TRY(workshop_.pool.TryEach(rows(), stretch, [&](auto some) -> Result<void> {
        const std::size_t i = some.begin / stretch;
        auto& index = pins[pins.size() - reads.size() + i];
        WINNOW_ASSIGN(index, IndexWords(column, some));
        sources[i] = {index.get(), {&numbers[some.begin], some.end - some.begin}, &reads[i]};
        return {};
      }));
      fields.push_back({column.id, std::move(sources)});
    }
    return WriteWordsFile(workshop_, fields, segment);
  }

  const Workshop& workshop_;
  const RowLoad& load_;
  const std::span<const RowChunk> chunks_;
  const std::string source_;
  std::vector<RowAddress> order_;  // By key. A part is a chunk.
};

class ChunkLoader {
 public:
  ChunkLoader(const Workshop& workshop, const RowLoad& load, ChunkSource& source)
      : workshop_(workshop), load_(load), source_(source), so_far_(load.table) {
    loaded_->definition = load.table.definition;
  }

  Result<LoadedSegments> Run() {
    Reservation memory(workshop_.memory, MemoryUse::kMerges);
    for (std::size_t rows = 0;;) {
      WINNOW_ASSIGN(std::optional<RowChunk> chunk, source_.Next(workshop_.pool));
      if (chunk && chunk->rows() == 0) continue;
      if (rows > 0 && (!chunk || rows + chunk->rows() > load_.segment_rows_max ||
                       memory.bytes() > workshop_.memory.limit() / 4)) {
        WINNOW_TRY(WriteSegment());
        memory.Set(rows = 0);
      }
      if (!chunk) break;
      WINNOW_TRY(GenerateKeys(*chunk));
      rows += chunk->rows();
      memory.Set(memory.bytes() + MemoryToWrite(*chunk, load_.rows.schema()));
      chunks_.push_back(std::move(*chunk));
    }
    if (overlap_) WINNOW_TRY(CheckKeysAcrossSegments());
    result_.largest_key = largest_.type() == Type::kInt ? largest_.integer() : -1;
    return std::move(result_);
  }

 private:
  Result<void> GenerateKeys(RowChunk& chunk) {
    const Schema& schema = load_.rows.schema();
    Batch& keys = chunk.columns[schema.key];
    if (keys.size() != 0) return {};
    if (std::cmp_greater(chunk.rows(), schema.key_column().most - next_id_)) {
      return Fail(ErrorCode::kInvalidInput, "no ids are left for {} after {}", source_.name(),
                  next_id_);
    }
    keys.Reset(Type::kInt, chunk.rows());
    std::ranges::generate(keys.integers, [this] { return next_id_++; });
    return {};
  }

  Result<void> WriteSegment() {
    ChunkWriter writer(workshop_, load_, chunks_, source_.name());
    WINNOW_ASSIGN(const Segment segment, writer.Run(so_far_));
    overlap_ |= !largest_.is_null() && writer.least_key() <= largest_;
    largest_ = std::max(largest_, writer.largest_key());
    lines_.push_back(
        fmt::format("{} to {}", chunks_.front().lines[0], chunks_.back().lines.back()));
    const auto no_changes = std::make_shared<Changes>(workshop_.memory);
    so_far_.AddSegment(segment, no_changes);
    loaded_->AddSegment(segment, no_changes);
    result_.segments.push_back(segment);
    chunks_.clear();
    return {};
  }

  // In one merge, since looking for each key in each segment would grow with the file's square.
  Result<void> CheckKeysAcrossSegments() const {
    const TableView view = ViewOf(loaded_, 1);
    std::vector<ReadStream> streams(view.parts.size(), ReadStream(workshop_.reading));
    const PartStreams reads = [&](std::uint32_t part) -> ReadStream& { return streams[part]; };
    const auto choose = [&](std::uint32_t part, std::uint32_t block, auto& rows) -> Result<bool> {
      const std::uint32_t end = std::min(view.parts[part].rows(), (block + 1) * kBlockRows);
      for (std::uint32_t row = block * kBlockRows; row < end; ++row) rows.push_back(row);
      return end < view.parts[part].rows();
    };
    KeyMerge merge(view, choose, reads);
    ColumnGatherer gatherer;
    Batch keys;
    std::vector<RowAddress> rows;
    for (bool more = true; more;) {
      if (!rows.empty()) rows = {rows.back()};
      WINNOW_ASSIGN(more, merge.Next(kBlockRows, rows));
      WINNOW_TRY(gatherer.Read(view, view.schema().key_column(), rows, keys, reads));
      for (std::size_t i = 1; i < rows.size(); ++i) {
        if (keys.type == Type::kInt ? keys.integers[i - 1] != keys.integers[i]
                                    : keys.bytes[i - 1] != keys.bytes[i]) {
          continue;
        }
        const auto [first, second] = std::minmax(rows[i - 1].part, rows[i].part);
        return Fail(ErrorCode::kExists, "{}, column '{}': {} is in lines {}, and again in lines {}",
                    source_.name(), view.schema().key_column().name,
                    QuotedExcerpt(ToText(keys.Get(i))), lines_[first], lines_[second]);
      }
    }
    return {};
  }

  const Workshop& workshop_;
  const RowLoad& load_;
  ChunkSource& source_;
  LiveTable so_far_;
  const std::shared_ptr<LiveTable> loaded_ = std::make_shared<LiveTable>();  // The new rows alone.
  std::vector<std::string> lines_;                                           // Of each segment.
  std::vector<RowChunk> chunks_;
  std::int64_t next_id_ = load_.first_id;
  Value largest_;
  bool overlap_ = false;  // Of the segments' ranges of keys.
  LoadedSegments result_;
};

}  // namespace

Result<LoadedSegments> WriteChunks(const Workshop& workshop, const RowLoad& load,
                                   ChunkSource& source) {
  return ChunkLoader(workshop, load, source).Run();
}

}  // namespace winnow
