#include "transfer/array_source.h"

#include <algorithm>

#include "base/text.h"
#include "vector/distance.h"

namespace winnow::transfer {
namespace {

// Keeps every offset in the file far below 2^63.
constexpr std::uint64_t kArrayRowsMax = std::uint64_t{1} << 40;

struct ArrayLayout {
  NumberType type;
  std::uint64_t rows;
  std::size_t dimension;
  std::uint64_t start;
  std::size_t block_rows;  // 0 if the values are stored row by row.
};

class ArraySource final : public VectorSource {
 public:
  ArraySource(InputStream input, const ArrayLayout& array)
      : input_(std::move(input)), array_(array) {}

  [[nodiscard]] std::string name() const override { return input_.name(); }
  [[nodiscard]] std::size_t dimension() const override { return array_.dimension; }
  [[nodiscard]] std::optional<std::uint64_t> expected_rows() const override { return array_.rows; }

  Result<std::size_t> Read(std::span<float> values) override {
    const std::size_t rows = std::min(values.size() / array_.dimension, array_.rows - next_row_);
    if (rows == 0) return CheckEnd();
    values = values.first(rows * array_.dimension);
    WINNOW_ASSIGN(const std::size_t got,
                  array_.block_rows == 0 ? ReadRows(values) : TakeFromColumns(values));
    next_row_ += got;
    return got;
  }

 private:
  Result<std::size_t> CheckEnd() {
    WINNOW_ASSIGN(const Bytes rest, input_.Peek(1));
    if (rest.empty()) return 0;
    return Fail(ErrorCode::kInvalidInput, "{}: more data follows the {} that its header counts",
                name(), Counted(array_.rows, "row"));
  }

  // Returns how many values were there.
  Result<std::size_t> ReadValues(std::span<float> values) {
    stored_.resize(values.size() * array_.type.bytes);
    WINNOW_ASSIGN(const std::size_t bytes, input_.Read(stored_));
    array_.type.ToFloats(stored_.data(), values);
    return bytes / array_.type.bytes;
  }

  [[nodiscard]] Failure CutShort(std::uint64_t row) const {
    return Fail(ErrorCode::kInvalidInput, "{}, row {}: the file ends, but its header counts {}",
                name(), row, Counted(array_.rows, "row"));
  }

  Result<std::size_t> ReadRows(std::span<float> values) {
    WINNOW_ASSIGN(const std::size_t got, ReadValues(values));
    if (got < values.size()) return CutShort(next_row_ + got / array_.dimension);
    return got / array_.dimension;
  }

  Result<std::size_t> TakeFromColumns(std::span<float> values) {
    const std::size_t first = next_row_ % array_.block_rows;
    if (first == 0) WINNOW_TRY(ReadColumns());
    const std::size_t held = columns_.size() / array_.dimension;
    const std::size_t rows = std::min(values.size() / array_.dimension, held - first);
    for (std::size_t d = 0; d < array_.dimension; ++d) {
      for (std::size_t row = 0; row < rows; ++row) {
        values[row * array_.dimension + d] = columns_[d * held + first + row];
      }
    }
    return rows;
  }

  Result<void> ReadColumns() {
    const std::size_t rows = std::min<std::uint64_t>(array_.block_rows, array_.rows - next_row_);
    columns_.resize(rows * array_.dimension);
    for (std::size_t d = 0; d < array_.dimension; ++d) {
      WINNOW_TRY(input_.Seek(array_.start + (d * array_.rows + next_row_) * array_.type.bytes));
      WINNOW_ASSIGN(const std::size_t got, ReadValues({&columns_[d * rows], rows}));
      if (got < rows) return CutShort(next_row_ + got);
    }
    return {};
  }

  InputStream input_;
  ArrayLayout array_;
  std::uint64_t next_row_ = 0;
  std::vector<std::byte> stored_;
  std::vector<float> columns_;  // A block of rows, column by column.
};

}  // namespace

Result<std::unique_ptr<VectorSource>> OpenArray(InputStream input, const ArrayHeader& header,
                                                std::size_t transpose_bytes) {
  const auto refuse = [&](std::string_view cause) {
    return Fail(ErrorCode::kInvalidInput, "{}: {}", input.name(), cause);
  };
  std::vector<std::uint64_t> shape = header.shape;
  if (shape.empty()) return refuse("it holds a single number, not vectors");
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  if (shape[0] > kArrayRowsMax) return refuse("its header is damaged: it counts too many rows");
  if (header.by_column && shape.size() > 2) {
    return refuse("it has over two axes in Fortran's order; save numpy.ascontiguousarray() of it");
  }
  std::uint64_t dimension = 1;
  for (const std::uint64_t length : std::span(shape).subspan(1)) {
    if (__builtin_mul_overflow(dimension, length, &dimension))
      return refuse("its header is damaged");
  }
  if (const Result<void> checked = CheckDimension(dimension); !checked) {
    const bool flat = header.shape.size() == 1;
    return refuse((flat ? "it has one axis, so is one vector: " : "") + checked.error().message);
  }
  const std::size_t block_rows = DivideUp(transpose_bytes, dimension * sizeof(float));
  return std::make_unique<ArraySource>(
      std::move(input), ArrayLayout{.type = header.type,
                                    .rows = shape[0],
                                    .dimension = dimension,
                                    .start = header.bytes,
                                    .block_rows = header.by_column ? block_rows : 0});
}

}  // namespace winnow::transfer
