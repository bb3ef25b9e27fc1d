#include "doors/http/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "expr/format.h"
#include "expr/json.h"
#include "expr/parse.h"

namespace winnow::http {
namespace {

std::string RepairedUtf8(std::string_view text) {
  std::string repaired;
  while (!text.empty()) {
    const std::string_view letter =
        text.substr(0, std::max(1, std::countl_one(static_cast<std::uint8_t>(text[0]))));
    const bool is_valid = IsValidUtf8(letter);
    repaired += is_valid ? letter : "\uFFFD";
    text.remove_prefix(is_valid ? letter.size() : 1);
  }
  return repaired;
}

}  // namespace

void JsonWriter::Separate() {
  if (std::exchange(needs_comma_, true)) text_ += ',';
}

JsonWriter& JsonWriter::Open(char opener, char closer) {
  Separate();
  text_ += opener;
  unclosed_ += closer;
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::Close() {
  text_ += unclosed_.back();
  unclosed_.pop_back();
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) {
  String(name);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::String(std::string_view value) {
  Separate();
  const bool is_ascii = std::ranges::none_of(value, [](char c) { return (c & 0x80) != 0; });
  is_ascii || IsValidUtf8(value) ? AppendJsonString(value, text_)
                                 : AppendJsonString(RepairedUtf8(value), text_);
  return *this;
}

JsonWriter& JsonWriter::Integer(std::int64_t value) {
  Separate();
  AppendInteger(value, text_);
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  Separate();
  text_ += json;
  return *this;
}

JsonWriter& JsonWriter::Cell(const Batch& batch, std::size_t row) {
  if (batch.type == Type::kNull || batch.nulls[row] != 0) return Raw("null");
  if (batch.type == Type::kBool) return Bool(batch.integers[row] != 0);
  if (batch.type == Type::kString) return String(batch.bytes[row]);
  if (batch.type == Type::kJson) return Raw(batch.bytes[row]);
  const Holding holding = HoldingOf(batch.type);
  if (holding == Holding::kReal && !std::isfinite(batch.reals[row])) return Raw("null");
  holding == Holding::kBytes ? void(Array()) : Separate();
  AppendText(batch, row, text_);
  return holding == Holding::kBytes ? Close() : *this;
}

}  // namespace winnow::http
