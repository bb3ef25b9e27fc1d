// JSON values. All but ParseJson() take the text of a kJson value, and read it in place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "expr/value.h"

namespace winnow {

inline constexpr std::size_t kJsonDepthMax = 100;

// Validates `text` and drops the spaces between its tokens. Numbers stay as they were written.
Result<Value> ParseJson(std::string_view text);

// A key of an object, or a place in an array, from 0.
using JsonStep = std::variant<std::string, std::int64_t>;

// In the order in which they sort.
enum class JsonKind : std::uint8_t { kNull, kNumber, kString, kArray, kObject };

// true and false count as numbers.
JsonKind KindOfJson(std::string_view json);

// Of a number. Exact for every 64-bit integer, signed or not; any other is the nearest double.
long double JsonNumber(std::string_view json);
// Of a string: its contents, which lie in `json` or, if it has escapes, in `scratch`.
std::string_view JsonString(std::string_view json, std::string& scratch);

// The reverse, of valid UTF-8.
void AppendJsonString(std::string_view text, std::string& out);

// Goes through the elements of an array, or the members of an object.
class JsonItems {
 public:
  explicit JsonItems(std::string_view json) : json_(json) {}

  bool Next();
  [[nodiscard]] std::string_view key() const { return key_; }  // A JSON string.
  [[nodiscard]] std::string_view value() const { return value_; }

 private:
  std::string_view json_;
  std::size_t next_ = 1;
  std::string_view key_;
  std::string_view value_;
};

// Part of `json`. Of two members with one key, the first counts.
std::optional<std::string_view> JsonMember(std::string_view json, std::string_view key,
                                           std::string& scratch);
std::optional<std::string_view> JsonElement(std::string_view json, std::int64_t index);

// How a value is shown: a string without its quotes, true and false as 1 and 0, and all else as it
// is. The result lies in `json`, in `scratch`, or in static memory.
std::string_view JsonText(std::string_view json, std::string& scratch);

}  // namespace winnow
