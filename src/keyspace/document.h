#pragma once

#include <deque>
#include <optional>

#include "keyspace/hash_body.h"
#include "keyspace/index.h"

namespace winnow::keyspace {

// A column holds finite numbers, so an infinity is kept as the largest.
inline constexpr double kInfinite = std::numeric_limits<double>::max();
Result<double> ParseNumeric(std::string_view text);

Result<Value> VectorOf(std::string_view bytes, const FieldSpec& field);

// The fields of a hash or a JSON value. Each is found and parsed once, however many indexes ask.
class Document {
 public:
  // `body` must outlive it.
  Document(KeyKind kind, std::string_view body);

  // As it was written. The matches of a path, if there are several, make an array.
  std::optional<std::string_view> TextOf(const Field& field) { return SourceOf(field).text; }
  // For the field's column. It is NULL if the field is absent.
  const Result<Value>& ValueOf(const Field& field);

 private:
  struct Source {
    const Field* field;
    std::optional<std::string_view> text = {};
    std::string joined = {};
    std::optional<Result<Value>> value = {};
  };

  Source& SourceOf(const Field& field);
  Result<void> FindInJson(Source& source) const;

  KeyKind kind_;
  std::string_view body_;
  HashFields hash_;
  std::deque<Source> sources_;
};

}  // namespace winnow::keyspace
