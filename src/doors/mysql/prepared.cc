#include "doors/mysql/prepared.h"

#include "base/text.h"

namespace winnow::mysql {

Result<void> PreparedStatement::Reserve(std::size_t text_bytes) {
  text_bytes_ = text_bytes;
  return held_.Resize(text_bytes, "the prepared statement");
}

void PreparedStatement::AddLongData(std::size_t parameter, std::string_view piece,
                                    std::size_t total_bytes_max) {
  if (long_data_failure_) return;
  const auto add = [&]() -> Result<void> {
    if (parameter >= count_) {
      return Fail(ErrorCode::kInvalidInput, "data came for parameter {}, but the statement has {}",
                  parameter + 1, count_);
    }
    long_bytes_ += piece.size();
    if (long_bytes_ > total_bytes_max) {
      return Fail(ErrorCode::kInvalidInput, "the parameters are over max_packet_size, which is {}",
                  Counted(total_bytes_max, "byte"));
    }
    WINNOW_TRY(held_.Resize(text_bytes_ + long_bytes_, "the parameter"));
    long_data_[parameter] += piece;
    return {};
  };
  if (Result<void> added = add(); !added) {
    DropLongData();
    long_data_failure_ = std::move(added.error());
  }
}

void PreparedStatement::DropLongData() {
  long_data_.clear();
  long_data_failure_.reset();
  if (std::exchange(long_bytes_, 0) > 0) held_.Set(text_bytes_);
}

Result<std::vector<Value>> PreparedStatement::Bind(FieldReader& fields) {
  Result<std::vector<Value>> values = ReadValues(fields);
  DropLongData();
  return values;
}

Result<std::vector<Value>> PreparedStatement::ReadValues(FieldReader& fields) {
  const std::string_view nulls = fields.Text(DivideUp(count_, 8));
  if (count_ > 0 && fields.Byte() != 0) {
    types_.resize(count_);
    for (ParameterType& type : types_) {
      type.type = static_cast<FieldType>(fields.Byte());
      type.is_unsigned = (fields.Byte() & 0x80) != 0;
    }
  }
  if (long_data_failure_) return Fail(*long_data_failure_);
  if (!fields.ok() || types_.size() != count_) {
    return Fail(ErrorCode::kInvalidInput, "the parameters came without their types");
  }
  std::vector<Value> values(count_);
  for (std::size_t i = 0; i < count_; ++i) {
    const auto sent = long_data_.find(i);
    if (sent == long_data_.end() && (nulls[i / 8] >> (i % 8) & 1) != 0) continue;
    Result<Value> value = sent == long_data_.end() ? ReadParameter(types_[i], fields)
                                                   : ParameterFromBytes(types_[i], sent->second);
    if (!value) return FailWithin(value.error(), "parameter {}", i + 1);
    values[i] = std::move(*value);
  }
  return values;
}

}  // namespace winnow::mysql
