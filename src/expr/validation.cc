// What simdjson does for us. Its header is large, so only this file includes it.
#include <simdjson.h>

#include "expr/json.h"
#include "expr/parse.h"

namespace winnow {
namespace {

std::string CauseOf(simdjson::error_code error) {
  switch (error) {
    case simdjson::DEPTH_ERROR:
      return fmt::format("it is nested deeper than the limit of {}", kJsonDepthMax);
    case simdjson::EMPTY:
      return "it is empty";
    case simdjson::NUMBER_ERROR:
      return "a number is malformed or out of range";
    case simdjson::T_ATOM_ERROR:
    case simdjson::F_ATOM_ERROR:
    case simdjson::N_ATOM_ERROR:
      return "a bare word is not true, false or null";
    case simdjson::STRING_ERROR:
      return "a string has a bad escape";
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return "a string has a control character that is not escaped";
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8";
    case simdjson::TAPE_ERROR:
      return "a bracket, comma, colon, key or value is missing or out of place";
    default:
      return simdjson::error_message(error);
  }
}

}  // namespace

Result<Value> ParseJson(std::string_view text) {
  const simdjson::padded_string padded(text);
  simdjson::dom::parser parser;
  simdjson::error_code error = parser.allocate(text.size(), kJsonDepthMax + 1);
  if (error == simdjson::SUCCESS) error = parser.parse(padded).error();
  std::string minified(text.size() + simdjson::SIMDJSON_PADDING, '\0');
  std::size_t size = 0;
  if (error == simdjson::SUCCESS) {
    error = simdjson::minify(padded.data(), padded.size(), minified.data(), size);
  }
  if (error != simdjson::SUCCESS) {
    return Fail(ErrorCode::kInvalidInput, "invalid JSON: {}", CauseOf(error));
  }
  minified.resize(size);
  return Value::OfBytes(Type::kJson, std::move(minified));
}

bool IsValidUtf8(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace winnow
