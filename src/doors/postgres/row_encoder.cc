#include "doors/postgres/row_encoder.h"

#include <algorithm>

#include "doors/postgres/wire.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

constexpr std::size_t kRowBytesMax = std::size_t{1} << 30;

void AppendEscaped(std::string_view text, char delimiter, std::string& out) {
  constexpr std::string_view kLetters = "btnvfr";  // For the bytes from \b on.
  for (const char byte : text) {
    const bool is_control = byte >= '\b' && byte <= '\r';
    if (is_control || byte == '\\' || byte == delimiter) out += '\\';
    out += is_control ? kLetters[byte - '\b'] : byte;
  }
}

}  // namespace

Result<void> RowEncoder::Add(const RowBatch& batch, std::size_t row, std::string& out) {
  const pg::Copy* const copy = portal_.copy();
  MessageWriter message(out, copy == nullptr ? 'D' : 'd');
  if (const auto& columns = portal_.description().columns; copy == nullptr) {
    if (columns) WINNOW_TRY(AppendFields(*columns, batch, row, out));
  } else if (copy->format.kind == pg::CopyFormat::Kind::kBinary) {
    AppendSignatureOnce(out);
    WINNOW_TRY(AppendFields(copy->columns, batch, row, out));
  } else {
    AppendLine(batch, row, out);
  }
  if (message.size() > kRowBytesMax) return pg::Raise("54000", "a row of the result is over 1 GiB");
  message.Finish();
  return {};
}

void RowEncoder::BeginCopy(std::string& out) {
  const pg::Copy& copy = *portal_.copy();
  if (copy.format.header == pg::CopyFormat::Header::kNone) return;
  MessageWriter message(out, 'd');
  for (const pg::OutputColumn& column : copy.columns) {
    if (&column != copy.columns.data()) out += copy.format.delimiter;
    AppendCell(column.name, false, out);
  }
  message.Byte('\n').Finish();
}

void RowEncoder::EndCopy(std::string& out) {
  if (portal_.copy()->format.kind != pg::CopyFormat::Kind::kBinary) return;
  MessageWriter message(out, 'd');
  AppendSignatureOnce(out);
  message.Int16(-1).Finish();
}

// Drivers that read by the row expect it in the first row's message.
void RowEncoder::AppendSignatureOnce(std::string& out) {
  if (!std::exchange(has_signature_, true)) out.append(kCopySignature).append(8, '\0');
}

Result<void> RowEncoder::AppendFields(std::span<const pg::OutputColumn> columns,
                                      const RowBatch& batch, std::size_t row,
                                      std::string& out) const {
  const bool is_copy = portal_.copy() != nullptr;
  const std::vector<bool>& binary = portal_.binary();
  AppendInt16(std::ssize(columns), out);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const pg::Datum value = pg::Datum::Of(*batch.columns[i], row);
    AppendInt32(-1, out);
    if (value.is_null) continue;
    const std::size_t start = out.size();
    if (is_copy || (i < binary.size() && binary[i])) {
      WINNOW_TRY(pg::AppendBinary(columns[i].type, value, out));
    } else {
      pg::AppendText(columns[i].type, value, environment_, out);
    }
    SetInt32(start - 4, out.size() - start, out);
  }
  return {};
}

void RowEncoder::AppendLine(const RowBatch& batch, std::size_t row, std::string& out) {
  const pg::Copy& copy = *portal_.copy();
  for (std::size_t i = 0; i < copy.columns.size(); ++i) {
    if (i > 0) out += copy.format.delimiter;
    const pg::Datum value = pg::Datum::Of(*batch.columns[i], row);
    if (value.is_null) {
      out += copy.format.null;
      continue;
    }
    cell_.clear();
    pg::AppendText(copy.columns[i].type, value, environment_, cell_);
    AppendCell(cell_, i < copy.format.force_quote.size() && copy.format.force_quote[i], out);
  }
  out += '\n';
}

void RowEncoder::AppendCell(std::string_view text, bool must_quote, std::string& out) const {
  const pg::Copy& copy = *portal_.copy();
  const pg::CopyFormat& format = copy.format;
  if (format.kind == pg::CopyFormat::Kind::kText) {
    AppendEscaped(text, format.delimiter, out);
    return;
  }
  const auto is_special = [&format](char byte) {
    return byte == format.delimiter || byte == format.quote || byte == '\n' || byte == '\r';
  };
  const bool is_ambiguous = text == format.null || (copy.columns.size() == 1 && text == "\\.");
  if (!must_quote && !is_ambiguous && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += format.quote;
  for (const char byte : text) {
    if (byte == format.quote || byte == format.escape) out += format.escape;
    out += byte;
  }
  out += format.quote;
}

}  // namespace winnow::postgres
