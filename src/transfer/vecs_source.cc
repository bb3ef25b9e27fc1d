#include "transfer/vecs_source.h"

#include "vector/distance.h"

namespace winnow::transfer {
namespace {

constexpr std::size_t kCountBytes = sizeof(std::int32_t);

Failure CutShort(const InputStream& input, std::uint64_t row) {
  return Fail(ErrorCode::kInvalidInput, "{}, row {}: the file ends inside the row", input.name(),
              row);
}

class VecsSource final : public VectorSource {
 public:
  VecsSource(InputStream input, NumberType type, std::size_t dimension)
      : input_(std::move(input)),
        type_(type),
        dimension_(dimension),
        row_bytes_(kCountBytes + dimension * type.bytes) {}

  [[nodiscard]] std::string name() const override { return input_.name(); }
  [[nodiscard]] std::size_t dimension() const override { return dimension_; }
  [[nodiscard]] std::optional<std::uint64_t> expected_rows() const override {
    const std::optional<std::uint64_t> size = input_.size();
    return size ? std::optional(*size / row_bytes_) : std::nullopt;
  }

  Result<std::size_t> Read(std::span<float> values) override {
    stored_.resize(values.size() / dimension_ * row_bytes_);
    WINNOW_ASSIGN(const std::size_t bytes, input_.Read(stored_));
    std::size_t rows = 0;
    for (std::size_t at = 0; at < bytes; at += row_bytes_, ++rows, ++next_row_) {
      if (bytes - at < kCountBytes) return CutShort(input_, next_row_);
      const auto count = LoadUnaligned<std::int32_t>(&stored_[at]);
      if (std::cmp_not_equal(count, dimension_)) {
        return Fail(ErrorCode::kInvalidInput, "{}, row {}: its dimension is {}, and row 0's is {}",
                    name(), next_row_, count, dimension_);
      }
      if (bytes - at < row_bytes_) return CutShort(input_, next_row_);
      type_.ToFloats(&stored_[at + kCountBytes], values.subspan(rows * dimension_, dimension_));
    }
    return rows;
  }

 private:
  InputStream input_;
  NumberType type_;
  std::size_t dimension_;
  std::size_t row_bytes_;
  std::uint64_t next_row_ = 0;
  std::vector<std::byte> stored_;
};

}  // namespace

Result<std::unique_ptr<VectorSource>> OpenVecs(InputStream input, NumberType type) {
  WINNOW_ASSIGN(const Bytes start, input.Peek(kCountBytes));
  if (start.size() < kCountBytes) return CutShort(input, 0);
  const std::size_t dimension = LoadUnaligned<std::uint32_t>(start.data());
  if (const Result<void> checked = CheckDimension(dimension); !checked) {
    return Fail(ErrorCode::kInvalidInput, "{}, row 0: {}; is the file of another format?",
                input.name(), checked.error().message);
  }
  return std::make_unique<VecsSource>(std::move(input), type, dimension);
}

}  // namespace winnow::transfer
