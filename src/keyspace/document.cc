#include "keyspace/document.h"

#include <cmath>

#include "base/ascii.h"
#include "base/text.h"
#include "expr/format.h"
#include "expr/json_edit.h"
#include "expr/parse.h"
#include "vector/distance.h"

namespace winnow::keyspace {
namespace {

float FloatOfHalf(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 31  ? std::numeric_limits<float>::infinity()
                     : exponent == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(fraction + 1024, exponent - 25);
  return (bits >> 15) != 0 ? -size : size;
}

Result<Value> FromBytes(std::string_view text, const Field& field) {
  if (field.type == FieldType::kVector) return VectorOf(text, field);
  if (field.type == FieldType::kNumeric) {
    WINNOW_ASSIGN(const double number, ParseNumeric(text));
    return Value::Double(number);
  }
  if (field.type == FieldType::kText && !IsValidUtf8(text)) {
    return Fail(ErrorCode::kInvalidInput, "the text is not valid UTF-8");
  }
  return Value::String(std::string(text));
}

// Tags may be any scalars, and text only strings.
Result<void> AppendScalars(std::string_view json, const Field& field,
                           std::optional<std::string>& out) {
  const JsonKind kind = KindOfJson(json);
  if (kind == JsonKind::kArray) {
    for (JsonItems items(json); items.Next();) WINNOW_TRY(AppendScalars(items.value(), field, out));
    return {};
  }
  if (kind == JsonKind::kNull) return {};
  const bool is_tag = field.type == FieldType::kTag;
  if (kind != JsonKind::kString && (kind == JsonKind::kObject || !is_tag)) {
    return Fail(ErrorCode::kInvalidInput, "{} is not a string", QuotedExcerpt(json));
  }
  if (out) *out += is_tag ? field.separator : '\n';
  std::string scratch;
  (out ? *out : out.emplace()) += kind == JsonKind::kString ? JsonString(json, scratch) : json;
  return {};
}

Result<Value> FromJson(std::string_view json, const Field& field) {
  if (field.type == FieldType::kTag || field.type == FieldType::kText) {
    std::optional<std::string> text;
    WINNOW_TRY(AppendScalars(json, field, text));
    return text ? Value::String(std::move(*text)) : Value();
  }
  std::string scratch;
  if (KindOfJson(json) == JsonKind::kString) json = JsonString(json, scratch);
  if (field.type == FieldType::kNumeric) return FromBytes(json, field);
  WINNOW_ASSIGN(Value vector, ParseVector(json));
  if (vector.floats().size() != field.vector.dimension) {
    return Fail(ErrorCode::kInvalidInput, "the vector has {}, and the index expects {}",
                Counted(vector.floats().size(), "value"), field.vector.dimension);
  }
  WINNOW_TRY(CheckValues(vector.floats()));
  return vector;
}

}  // namespace

Result<double> ParseNumeric(std::string_view text) {
  const std::string_view bare = text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
  if (SameWord(bare, "inf") || SameWord(bare, "infinity")) {
    return text[0] == '-' ? -kInfinite : kInfinite;
  }
  return ParseDouble(text);
}

Result<Value> VectorOf(std::string_view bytes, const FieldSpec& field) {
  const bool is_full = field.element == Element::kFloat32;
  const std::size_t expected = std::size_t{field.vector.dimension} * (is_full ? 4 : 2);
  if (bytes.size() != expected) {
    return Fail(ErrorCode::kInvalidInput,
                "vector blob size ({}) does not match index's expected size ({}).", bytes.size(),
                expected);
  }
  Value vector;
  if (is_full) {
    vector = Value::OfBytes(Type::kVector, std::string(bytes));
  } else {
    std::vector<float> floats;
    for (const std::uint16_t bits : Unpack<std::uint16_t>(bytes)) {
      floats.push_back(field.element == Element::kFloat16
                           ? FloatOfHalf(bits)
                           : std::bit_cast<float>(std::uint32_t{bits} << 16));
    }
    vector = Value::Vector(floats);
  }
  WINNOW_TRY(CheckValues(vector.floats()));
  return vector;
}

Document::Document(KeyKind kind, std::string_view body)
    : kind_(kind), body_(body), hash_(kind == KeyKind::kHash ? body : std::string_view()) {}

Result<void> Document::FindInJson(Source& source) const {
  WINNOW_ASSIGN(const std::vector<JsonMatch> matches, source.field->path.Find(body_));
  std::vector<std::string_view> values;
  std::size_t bytes = 0;
  for (const JsonMatch& match : matches) {
    if (match.value != "null") bytes += values.emplace_back(match.value).size();
  }
  if (bytes > kBodyBytesMax) return Fail(ErrorCode::kInvalidInput, "its path matches too much");
  if (values.size() == 1) source.text = values[0];
  if (values.size() > 1) source.text = source.joined = JsonArrayOf(values);
  return {};
}

Document::Source& Document::SourceOf(const Field& field) {
  for (Source& known : sources_) {
    if (known.field->source == field.source) return known;
  }
  Source& source = sources_.emplace_back(Source{&field});
  if (kind_ == KeyKind::kHash) {
    source.text = hash_.Find(field.identifier);
  } else if (const Result<void> found = FindInJson(source); !found) {
    source.text = body_;
    source.value = Fail(found.error());
  }
  return source;
}

const Result<Value>& Document::ValueOf(const Field& field) {
  Source& source = SourceOf(field);
  if (source.value) return *source.value;
  return source.value.emplace(!source.text              ? Value()
                              : kind_ == KeyKind::kHash ? FromBytes(*source.text, field)
                                                        : FromJson(*source.text, field));
}

}  // namespace winnow::keyspace
