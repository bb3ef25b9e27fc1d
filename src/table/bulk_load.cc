#include "table/bulk_load.h"

#include <algorithm>
#include <numeric>

#include "vector/distance.h"

namespace winnow {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{2} << 20;

// Reads a source in checked batches, one ahead of the batch that is being written.
class ReadAhead {
 public:
  ReadAhead(VectorSource& source, std::size_t dimension)
      : source_(source),
        dimension_(dimension),
        current_(DivideUp(kBatchBytes / sizeof(float), dimension) * dimension),
        next_(current_.size()) {}

  Result<void> ReadNext() {
    WINNOW_ASSIGN(next_rows_, source_.Read(next_));
    if (next_rows_ > next_.size() / dimension_) {
      return Fail(ErrorCode::kInvalidInput, "{} gave more rows than it had room for",
                  source_.name());
    }
    for (std::size_t i = 0; i < next_rows_; ++i, ++rows_read_) {
      const Result<void> checked = CheckValues({&next_[i * dimension_], dimension_});
      if (!checked) return FailWithin(checked.error(), "{}, row {}", source_.name(), rows_read_);
    }
    return {};
  }

  // The batch that was read last. It stays valid through the next ReadNext().
  std::span<const float> Take() {
    std::swap(current_, next_);
    return {current_.data(), next_rows_ * dimension_};
  }

  [[nodiscard]] std::uint64_t rows_read() const { return rows_read_; }

 private:
  VectorSource& source_;
  std::size_t dimension_;
  Buffer<float> current_;
  Buffer<float> next_;
  std::size_t next_rows_ = 0;
  std::uint64_t rows_read_ = 0;
};

Result<Segment> Finish(const Workshop& workshop, const BulkLoad& load, VectorWriter& writer) {
  WINNOW_TRY(writer.Encode(load.codebooks, false, {}));
  WINNOW_TRY(writer.Link({}, 0));
  WINNOW_ASSIGN(SegmentVectors vectors, writer.Finish(false));

  Schema key_alone;
  key_alone.columns = {load.schema.key_column()};
  const auto supply = [&](const Column&, std::uint32_t first, std::uint32_t count, Batch& into) {
    into.Reset(Type::kInt, count);
    std::iota(into.integers.begin(), into.integers.end(), load.first_id + first);
    return Result<void>();
  };
  WINNOW_ASSIGN(Segment segment, WriteRows(workshop, key_alone, writer.rows(), supply));
  segment.vectors.push_back(std::move(vectors));
  return segment;
}

}  // namespace

Result<std::vector<Segment>> WriteSegments(const Workshop& workshop, BulkLoad load,
                                           VectorSource& source) {
  const std::size_t dimension = load.column.index->dimension;
  ReadAhead input(source, dimension);
  WINNOW_TRY(input.ReadNext());
  std::span<const float> batch = input.Take();

  std::vector<Segment> segments;
  std::size_t record_bytes = GuessRecordBytes(*load.column.index, load.codebooks);
  while (!batch.empty()) {
    const std::size_t row_bytes = VectorBytesPerRow(*load.column.index, record_bytes);
    const std::size_t rows_max = std::min(
        load.segment_rows_max, std::max(workshop.memory.limit() / 2 / row_bytes, kLearnedRowsMin));
    VectorWriter writer(workshop, load.column);
    while (!batch.empty() && writer.rows() < rows_max) {
      workshop.progress("reading", input.rows_read(), source.expected_rows().value_or(0));
      const std::size_t room = (rows_max - writer.rows()) * dimension;
      if (room < batch.size()) {
        WINNOW_TRY(writer.Append(batch.first(room)));
        batch = batch.subspan(room);
        break;
      }
      WINNOW_TRY(workshop.pool.TryEach(2, 1, [&](ThreadPool::Chunk task) {
        return task.begin == 0 ? writer.Append(batch) : input.ReadNext();
      }));
      batch = input.Take();
    }
    if (batch.empty()) workshop.progress("reading", input.rows_read(), input.rows_read());
    if (writer.rows() > load.schema.key_column().most - load.first_id) {
      return Fail(ErrorCode::kInvalidInput, "no ids are left for {} after {}", source.name(),
                  load.first_id);
    }
    Reservation memory(workshop.memory, MemoryUse::kMerges);
    memory.Set(writer.rows() * row_bytes);
    WINNOW_ASSIGN(Segment segment, Finish(workshop, load, writer));
    const SharedCodebook& codebook = segment.vectors[0].codebook;
    if (!codebook->holds_floats()) load.codebooks = {codebook};
    record_bytes = codebook->record_bytes();
    load.first_id += segment.rows;
    segments.push_back(std::move(segment));
  }
  return segments;
}

}  // namespace winnow
