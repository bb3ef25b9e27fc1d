#include "doors/mysql/replies.h"

#include <algorithm>
#include <bit>

#include "expr/format.h"

namespace winnow::mysql {
namespace {

constexpr std::uint16_t kUnsignedFlag = 0x20;
constexpr std::uint16_t kBinaryFlag = 0x80;
constexpr std::uint8_t kAnyDecimals = 31;

// How a column appears to clients.
struct Field {
  FieldType type;
  std::uint32_t display_bytes;
  std::uint16_t flags = kBinaryFlag;
  std::uint8_t decimals = 0;
};

Field FieldOf(const ResultColumn& column) {
  if (column.type == Type::kBool || (column.type == Type::kInt && column.is_uint32)) {
    return {FieldType::kLong, 10, kBinaryFlag | kUnsignedFlag};
  }
  if (column.type == Type::kInt) return {FieldType::kLongLong, 20};
  if (column.type == Type::kFloat) return {FieldType::kFloat, 12, kBinaryFlag, kAnyDecimals};
  if (column.type == Type::kDouble) return {FieldType::kDouble, 22, kBinaryFlag, kAnyDecimals};
  return {FieldType::kString, 1020, 0};
}

std::uint64_t WarningsOf(Status status) { return std::min<std::size_t>(status.warnings, 0xffff); }

void WriteText(const Batch& batch, std::size_t row, MessageWriter& message) {
  if (batch.type == Type::kString) {
    message.PackedText(batch.bytes[row]);
  } else {
    message.PackedTextFrom([&](std::string& out) { AppendText(batch, row, out); });
  }
}

void WriteBinary(FieldType type, const Batch& batch, std::size_t row, MessageWriter& message) {
  if (type == FieldType::kLong || type == FieldType::kLongLong) {
    message.Number(batch.integers[row], type == FieldType::kLong ? 4 : 8);
  } else if (type == FieldType::kFloat) {
    message.Number(std::bit_cast<std::uint32_t>(static_cast<float>(batch.reals[row])), 4);
  } else if (type == FieldType::kDouble) {
    message.Number(std::bit_cast<std::uint64_t>(batch.reals[row]), 8);
  } else {
    WriteText(batch, row, message);
  }
}

}  // namespace

void Replies::Ok(Status status, std::uint64_t affected_rows, std::uint64_t last_insert_id) {
  MessageWriter message = Message();
  message.Byte(kOkMark).PackedNumber(affected_rows).PackedNumber(last_insert_id);
  message.Number(status.flags, 2).Number(WarningsOf(status), 2).Finish();
}

void Replies::Error(ErrorNumber number, std::string_view message) {
  MessageWriter error = Message();
  error.Byte(kErrorMark).Number(number.number, 2).Byte('#').Text(number.sql_state);
  error.Text(message).Finish();
}

void Replies::Columns(std::span<const ResultColumn> columns, Status status) {
  Message().PackedNumber(columns.size()).Finish();
  for (const ResultColumn& column : columns) Definition(column).Finish();
  EndDefinitions(status);
}

void Replies::Row(RowFormat format, std::span<const ResultColumn> columns, const RowBatch& rows,
                  std::size_t row) {
  MessageWriter message = Message();
  // A binary row starts with a zero byte, and a bitmap of NULLs whose first two bits are unused.
  const std::size_t bitmap = out_.size() + 1;
  if (format == RowFormat::kBinary) message.Zeros(1 + DivideUp(columns.size() + 2, 8));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Batch& batch = *rows.columns[i];
    const bool is_null = batch.type == Type::kNull || batch.nulls[row] != 0;
    if (format == RowFormat::kText) {
      is_null ? void(message.Byte(kNullMark)) : WriteText(batch, row, message);
    } else if (is_null) {
      char& bits = out_[bitmap + (i + 2) / 8];
      bits = static_cast<char>(bits | 1 << ((i + 2) % 8));
    } else {
      WriteBinary(FieldOf(columns[i]).type, batch, row, message);
    }
  }
  message.Finish();
}

void Replies::End(Status status) {
  if (marks_ends_) return EndDefinitions(status);
  Message().Byte(kEofMark).Zeros(2).Number(status.flags, 2).Number(WarningsOf(status), 2).Finish();
}

void Replies::Prepared(std::uint32_t id, std::size_t parameters,
                       std::span<const ResultColumn> columns, Status status) {
  MessageWriter message = Message();
  message.Byte(kOkMark).Number(id, 4).Number(columns.size(), 2).Number(parameters, 2);
  message.Zeros(3).Finish();
  for (std::size_t i = 0; i < parameters; ++i) Definition({"?", Type::kString}).Finish();
  if (parameters > 0) EndDefinitions(status);
  for (const ResultColumn& column : columns) Definition(column).Finish();
  if (!columns.empty()) EndDefinitions(status);
}

void Replies::FieldList(std::string_view table, std::span<const ResultColumn> columns,
                        Status status) {
  // Here a definition ends with the column's default.
  for (const ResultColumn& column : columns) Definition(column, table).Byte(kNullMark).Finish();
  End(status);
}

MessageWriter Replies::Definition(const ResultColumn& column, std::string_view table) {
  const Field field = FieldOf(column);
  MessageWriter message = Message();
  message.PackedText("def").PackedText({}).PackedText(table).PackedText(table);
  message.PackedText(column.name).PackedText(column.name);
  message.Byte(12);  // The length of what follows.
  message.Number(field.type == FieldType::kString ? kUtf8Collation : kBinaryCollation, 2);
  message.Number(field.display_bytes, 4).Byte(static_cast<std::uint8_t>(field.type));
  message.Number(field.flags, 2).Byte(field.decimals).Zeros(2);
  return message;
}

void Replies::EndDefinitions(Status status) {
  if (!marks_ends_) return;
  Message().Byte(kEofMark).Number(WarningsOf(status), 2).Number(status.flags, 2).Finish();
}

}  // namespace winnow::mysql
