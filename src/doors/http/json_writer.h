#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "expr/batch.h"

namespace winnow::http {

// Makes JSON a piece at a time. In an object, each value follows a Key().
class JsonWriter {
 public:
  JsonWriter& Object() { return Open('{', '}'); }
  JsonWriter& Array() { return Open('[', ']'); }
  JsonWriter& Close();
  JsonWriter& Key(std::string_view name);

  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& String(std::string_view value);
  JsonWriter& Integer(std::int64_t value);
  JsonWriter& Count(std::uint64_t value) { return Integer(static_cast<std::int64_t>(value)); }
  JsonWriter& Bool(bool value) { return Raw(value ? "true" : "false"); }
  JsonWriter& Raw(std::string_view json);
  // A set or a vector is an array, and JSON is itself.
  JsonWriter& Cell(const Batch& batch, std::size_t row);

  // The brackets that are due, outermost first.
  [[nodiscard]] std::string_view unclosed() const { return unclosed_; }
  // What has been made. The caller may take it away.
  [[nodiscard]] std::string& text() { return text_; }

 private:
  JsonWriter& Open(char opener, char closer);
  void Separate();

  std::string text_;
  std::string unclosed_;
  bool needs_comma_ = false;
};

}  // namespace winnow::http
