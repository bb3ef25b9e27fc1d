// The types that a routine takes and gives, read from text at compile time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sql/postgres/types/type.h"

namespace winnow::pg {

// A parameter's or a result's type, which may depend on the arguments.
struct TypePattern {
  enum class Form : std::uint8_t {
    kExact,
    kAny,       // "any". An unknown literal becomes text.
    kNonArray,  // "nonarray": likewise, but no array.
    // These two stand for one element type throughout a signature: the arguments' common type.
    kElement,  // "T".
    kArray,    // "T[]".
  };

  Form form = Form::kExact;
  TypeId id = TypeId::kUnknown;
  bool is_array = false;

  [[nodiscard]] constexpr SqlType type() const { return {id, is_array}; }
};

// Written as "text int4 -> text[]", with the names of pg_type. A last parameter that ends in "..."
// stands for one argument or more. A mistake in the text fails to compile.
struct Signature {
  static constexpr std::size_t kParametersMax = 7;

  constexpr Signature() = default;
  constexpr Signature(TypeId left, TypeId right, TypeId gives) : count(2), result{{}, gives} {
    parameters[0].id = left;
    parameters[1].id = right;
  }
  consteval Signature(const char* text) {  // NOLINT(google-explicit-constructor)
    while (*text != '-') {
      parameters.at(count++) = Read(text);
      is_variadic = *text == '.';
      while (*text == ' ' || *text == '.') ++text;
    }
    text += 3;
    result = Read(text);
  }

  std::array<TypePattern, kParametersMax> parameters = {};
  std::uint8_t count = 0;
  bool is_variadic = false;
  TypePattern result = {};

 private:
  // In the order of TypeId, and then of TypePattern::Form.
  static constexpr std::size_t kTypeCount = static_cast<std::size_t>(TypeId::kVoid) + 1;
  static constexpr std::array<std::string_view, kTypeCount + 3> kNames = {
      "unknown",     "bool",       "int2",    "int4",     "int8",     "float4",  "float8",
      "numeric",     "text",       "varchar", "bpchar",   "name",     "char",    "bytea",
      "uuid",        "json",       "jsonb",   "jsonpath", "date",     "time",    "timestamp",
      "timestamptz", "interval",   "bit",     "varbit",   "vector",   "halfvec", "sparsevec",
      "tsvector",    "tsquery",    "oid",     "regclass", "regtype",  "regproc", "regnamespace",
      "regconfig",   "int2vector", "void",    "any",      "nonarray", "T"};
  static_assert(kNames.back() == "T");

  static constexpr TypePattern Read(const char*& text) {
    std::size_t size = 0;
    while (text[size] >= '0' && text[size] != '[') ++size;
    std::size_t place = 0;
    while (kNames.at(place).size() != size || kNames[place] != std::string_view(text, size)) {
      ++place;
    }
    const bool is_array = text[size] == '[';
    text += size + (is_array ? 2 : 0);
    if (place < kTypeCount) return {{}, static_cast<TypeId>(place), is_array};
    if (is_array) return {TypePattern::Form::kArray};
    return {static_cast<TypePattern::Form>(place - kTypeCount + 1)};
  }
};

}  // namespace winnow::pg
