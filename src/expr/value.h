// The types that columns and expressions have, and one value of any of them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace winnow {

// The numbers are stored.
enum class Type : std::uint8_t {
  kNull,  // Of the literal NULL alone. A value of any other type may be NULL too.
  kBool,
  kInt,  // 64 bits. A column may allow fewer, and a timestamp is its Unix seconds.
  kFloat,
  kDouble,
  kString,
  kJson,    // Valid JSON text, with no spaces between its tokens.
  kIntSet,  // The bytes of distinct int64s, ascending.
  kVector,  // The bytes of floats.
};

// How values of a type are held in memory. A float is held as the double that equals it.
enum class Holding : std::uint8_t { kInteger, kReal, kBytes };

constexpr Holding HoldingOf(Type type) {
  return type <= Type::kInt      ? Holding::kInteger
         : type <= Type::kDouble ? Holding::kReal
                                 : Holding::kBytes;
}

// For messages: "integer", "string", ...
std::string_view NameOf(Type type);

class Value {
 public:
  Value() = default;  // NULL.

  static Value Bool(bool value) { return OfInteger(Type::kBool, value ? 1 : 0); }
  static Value Int(std::int64_t value) { return OfInteger(Type::kInt, value); }
  static Value Float(float value) { return OfReal(Type::kFloat, value); }
  static Value Double(double value) { return OfReal(Type::kDouble, value); }
  static Value String(std::string text) { return OfBytes(Type::kString, std::move(text)); }
  // Sorts them, and drops repeats.
  static Value IntSet(std::vector<std::int64_t> members);
  static Value Vector(std::span<const float> values);

  // The contents must be as Type describes.
  static Value OfInteger(Type type, std::int64_t value) { return {type, value, {}}; }
  static Value OfReal(Type type, double value) {
    return {type, std::bit_cast<std::int64_t>(value), {}};
  }
  static Value OfBytes(Type type, std::string bytes) { return {type, 0, std::move(bytes)}; }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is_null() const { return type_ == Type::kNull; }

  // Whichever the type's Holding names.
  [[nodiscard]] std::int64_t integer() const { return number_; }
  [[nodiscard]] double real() const { return std::bit_cast<double>(number_); }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  // Of a vector.
  [[nodiscard]] std::span<const float> floats() const {
    return {reinterpret_cast<const float*>(bytes_.data()), bytes_.size() / sizeof(float)};
  }

  // Stored as: u8 type | nothing, or 8 bytes, or u32 length and bytes.
  void Write(ByteWriter& out) const;
  static Value Read(ByteReader& in);

  // The same type and the same bits, which is not SQL's equality. The order is right for keys:
  // among integers, and among strings.
  friend auto operator<=>(const Value&, const Value&) = default;

 private:
  Value(Type type, std::int64_t number, std::string bytes)
      : type_(type), number_(number), bytes_(std::move(bytes)) {}

  Type type_ = Type::kNull;
  std::int64_t number_ = 0;
  std::string bytes_;
};

// Stable across versions and machines, so it may be stored.
std::uint64_t Hash(const Value& value);

// The members of a set or of a vector, from bytes that need not be aligned.
template <Plain T>
std::vector<T> Unpack(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), AsBytes(bytes).data(), values.size() * sizeof(T));
  return values;
}

}  // namespace winnow
